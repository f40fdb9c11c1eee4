/* Errors here are of the rate, as in the publications. */
#include "validate/compare/published.h"

#include "base/child.h"
#include "base/json_children.h"

#include <math.h>
#include <string.h>

typedef struct {
    const GArray *runs;
    fc_line_simulator *simulate;
} order;

static json_t *compare_one(const void *argument, int index, GError **error) {
    const order *ordered = argument;
    const fc_published_run *real = &g_array_index(ordered->runs, fc_published_run, index);
    json_t *run = ordered->simulate(real->job, error);
    if (!run)
        return NULL;
    json_object_update_new(run, json_pack("{s:s, s:s, s:s, s:s, s:f, s:f, s:f}", "group", real->group->name,
                                          "case", real->name, "source", real->group->source, "status",
                                          real->fitted ? "fitted" : real->group->status, "measured_gflops",
                                          real->gflops, "rate_error",
                                          fc_number_in(run, "gflops") / real->gflops - 1, "naive_rate_error",
                                          fc_number_in(run, "dgemm_gflops") / real->gflops - 1));
    if (real->deviation > 0)
        json_object_set_new(run, "deviation", json_real(real->deviation / real->gflops));
    if (real->smpi_gflops > 0)
        json_object_set_new(run, "smpi_rate_error", json_real(real->smpi_gflops / real->gflops - 1));
    return run;
}

/* Ties share the mean of their places. */
static double place_of(const json_t *runs, size_t index, const char *key) {
    double own = fc_number_in(json_array_get(runs, index), key);
    double place = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        place += (fc_number_in(json_array_get(runs, i), key) < own) -
                 (fc_number_in(json_array_get(runs, i), key) > own);
    return place;
}

/* Spearman's, between the predicted and the measured rates. */
static double rank_correlation(const json_t *runs) {
    double sums[3] = {0};
    for (size_t i = 0; i < json_array_size(runs); i++) {
        double predicted = place_of(runs, i, "gflops");
        double measured = place_of(runs, i, "measured_gflops");
        sums[0] += predicted * measured;
        sums[1] += predicted * predicted;
        sums[2] += measured * measured;
    }
    return sums[1] > 0 && sums[2] > 0 ? sums[0] / sqrt(sums[1] * sums[2]) : 0;
}

/* The mean sizes of a group's errors, without the runs that were fitted to. */
static json_t *summarise(const json_t *runs, size_t first, size_t end) {
    static const char *const keys[] = {"deviation", "rate_error", "smpi_rate_error", "naive_rate_error"};
    g_autoptr(json_t) tested = json_array();
    for (size_t i = first; i < end; i++)
        if (!g_str_equal(fc_text_in(json_array_get(runs, i), "status"), "fitted"))
            json_array_append(tested, json_array_get(runs, i));
    const json_t *head = json_array_get(runs, first);
    json_t *group = json_pack("{s:s, s:s, s:i, s:i}", "group", fc_text_in(head, "group"), "source",
                              fc_text_in(head, "source"), "cases", (int)(end - first), "tested",
                              (int)json_array_size(tested));
    for (size_t key = 0; key < G_N_ELEMENTS(keys); key++) {
        double sum = 0;
        for (size_t i = 0; i < json_array_size(tested); i++)
            sum += fabs(fc_number_in(json_array_get(tested, i), keys[key]));
        if (json_object_get(json_array_get(tested, 0), keys[key]))
            json_object_set_new(group, keys[key], json_real(sum / (double)json_array_size(tested)));
    }
    if (json_array_size(tested) >= 5)
        json_object_set_new(group, "rank_correlation", json_real(rank_correlation(tested)));
    return group;
}

static bool is_chosen(const fc_published_run *run, char *const *words) {
    g_autofree char *label = g_strjoin(" ", run->group->name, run->job, "", NULL);
    g_autofree char *lower = g_ascii_strdown(label, -1);
    for (; *words; words++) {
        g_autofree char *word = g_ascii_strdown(*words, -1);
        g_autofree char *whole = g_strconcat(word, strchr(word, '=') ? " " : "", NULL);
        if (!strstr(lower, whole))
            return false;
    }
    return true;
}

json_t *fc_compare_published(char *const *words, fc_line_simulator *simulate, fc_progress *progress,
                             GError **error) {
    g_autoptr(GArray) chosen = fc_published_runs();
    for (guint i = chosen->len; i-- > 0;)
        if (!is_chosen(&g_array_index(chosen, fc_published_run, i), words))
            g_array_remove_index(chosen, i);
    if (chosen->len == 0) {
        fc_refuse(
            error, NULL,
            "no published run has all those words; try dahu, settings, grids, sizes, anchored or tsubame");
        return NULL;
    }
    json_t *runs =
        fc_json_in_children(compare_one, &(order){chosen, simulate}, (int)chosen->len, 0, progress, error);
    if (!runs)
        return NULL;
    json_t *summary = json_array();
    for (guint first = 0, end = 1; end <= chosen->len; end++) {
        if (end == chosen->len || g_array_index(chosen, fc_published_run, end).group !=
                                      g_array_index(chosen, fc_published_run, first).group) {
            json_array_append_new(summary, summarise(runs, first, end));
            first = end;
        }
    }
    return json_pack("{s:o, s:o}", "runs", runs, "summary", summary);
}
