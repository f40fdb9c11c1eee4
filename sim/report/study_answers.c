/* What a study found, in sentences that claim no more than it shows. */
#include "base/json_runs.h"
#include "base/units.h"
#include "report/study_tables.h"
#include "result/observers.h"

#include <math.h>

/* ---- Sweeps and batches ---- */

static void append_problems(GString *answer, const json_t *keys, const char *noun) {
    g_string_append_printf(answer, "The %ss solve different problems: they differ in", noun);
    for (size_t i = 0; i < json_array_size(keys); i++)
        g_string_append_printf(answer, "%s%s",
                               i == 0                          ? " "
                               : i + 1 < json_array_size(keys) ? ", "
                                                               : " and ",
                               json_string_value(json_array_get(keys, i)));
    g_string_append(answer, ". ");
}

static void append_span(GString *answer, const json_t *runs) {
    double least_s = INFINITY;
    double most_s = 0;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        least_s = fmin(least_s, fc_number_in(json_array_get(runs, i), "time_s"));
        most_s = fmax(most_s, fc_number_in(json_array_get(runs, i), "time_s"));
    }
    g_string_append_printf(answer, "They take from %s to %s, and are not ranked.",
                           fc_quantity(least_s, FC_SECONDS).text, fc_quantity(most_s, FC_SECONDS).text);
}

/* The swept values that all the leaders have, as words. */
static char *values_in_common(const json_t *runs, const json_t *leaders) {
    g_autoptr(json_t) common = NULL;
    for (size_t i = 0; i < json_array_size(leaders); i++) {
        const json_t *run = json_array_get(runs, (size_t)json_integer_value(json_array_get(leaders, i)));
        json_t *point = json_object_get(run, "point");
        common = common ? common : json_copy(point);
        const char *key = NULL;
        const json_t *value = NULL;
        json_object_foreach(point, key, value) {
            if (!json_equal(value, json_object_get(common, key)))
                json_object_del(common, key);
        }
    }
    return fc_words_text(common);
}

char *fc_ranking_answer(const json_t *document, const char *noun) {
    const json_t *runs = json_object_get(document, "runs");
    const json_t *ranking = json_object_get(document, "ranking");
    const json_t *keys = json_object_get(ranking, "problems_differ_in");
    size_t leaders = json_array_size(json_object_get(ranking, "leaders"));
    size_t failed = json_array_size(json_object_get(document, "failures"));
    const json_t *first = fc_best_run(runs);
    if (!first)
        return g_strdup("Every point failed.");
    fc_label count = fc_thousands((int64_t)json_array_size(runs));
    g_autofree char *figure = fc_run_figure(first);
    g_autofree char *point = values_in_common(runs, json_object_get(ranking, "leaders"));
    GString *answer = g_string_new(NULL);
    if (json_array_size(keys) > 0)
        append_problems(answer, keys, noun);
    if (json_array_size(runs) == 1)
        g_string_append_printf(answer, "The only %s %sgives %s", noun, failed > 0 ? "that ran " : "", figure);
    else if (leaders == 0)
        append_span(answer, runs);
    else if (leaders == json_array_size(runs))
        g_string_append_printf(answer, "All %s %ss tie, within their noise, at about %s", count.text, noun,
                               figure);
    else if (leaders > 1)
        g_string_append_printf(answer, "Of %s %ss, %s tie for the lead, within their noise, at about %s",
                               count.text, noun, fc_thousands((int64_t)leaders).text, figure);
    else
        g_string_append_printf(answer, "The %s of %s %ss is %s",
                               json_array_size(keys) > 0 || !*point ? "highest rate" : "best", count.text,
                               noun, figure);
    if (leaders > 0)
        g_string_append_printf(answer, "%s%s.", *point ? ", with " : "", point);
    if (failed > 0)
        g_string_append_printf(answer, " %zu failed.", failed);
    return g_string_free(answer, FALSE);
}

/* ---- Tunings ---- */

static void append_patches(GString *answer, const json_t *runs) {
    const json_t *patches = json_object_get(json_array_get(runs, 0), "patches");
    for (size_t i = 0; i < json_array_size(patches); i++)
        g_string_append_printf(answer, "%s%s=%s", i == 0 ? " It needs an HPL that is patched for " : " and ",
                               fc_text_in(json_array_get(patches, i), "key"),
                               fc_text_in(json_array_get(patches, i), "value"));
    for (size_t i = 1; json_array_size(patches) > 0 && i < json_array_size(runs); i++) {
        if (json_array_size(json_object_get(json_array_get(runs, i), "patches")) == 0) {
            g_autofree char *figure = fc_run_figure(json_array_get(runs, i));
            g_string_append_printf(answer, "; stock HPL reaches %s", figure);
            break;
        }
    }
    g_string_append(answer, json_array_size(patches) > 0 ? "." : "");
}

static void append_gain_over_start(GString *answer, const json_t *runs) {
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        double kept = 1 - fc_number_in(run, "behind");
        if (!json_is_true(json_object_get(run, "start")))
            continue;
        if (i == 0)
            g_string_append(answer, ", with the job as given");
        else if (json_is_true(json_object_get(run, "within_noise")))
            g_string_append(answer, ", which is no clear gain over the job as given");
        else
            g_string_append_printf(
                answer, ", %s better than the job as given",
                fc_percentage(1 / kept - 1, fc_number_in(run, "margin") / kept / kept).text);
    }
    g_string_append_c(answer, '.');
}

char *fc_tuning_answer(const json_t *tuning) {
    const json_t *runs = json_object_get(tuning, "runs");
    const json_t *first = json_array_get(runs, 0);
    int screened = (int)fc_count_in(tuning, "screened");
    int tied = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        tied += json_is_true(json_object_get(json_array_get(runs, i), "within_noise"));
    g_autofree char *figure = fc_run_figure(first);
    GString *answer = g_string_new(NULL);
    if (screened == 1)
        g_string_printf(answer, "The only set-up to try gives %s", figure);
    else if (tied > 0)
        g_string_printf(answer, "Of %d set-ups, %d finalists tie within their noise. The first gives %s",
                        screened, tied + 1, figure);
    else if (!g_str_equal(fc_text_in(tuning, "aim"), "speed"))
        g_string_printf(answer, "The most efficient of %d set-ups gives %s", screened, figure);
    else if (json_object_get(first, "gflops"))
        g_string_printf(answer, "The highest rate of %d set-ups is %s", screened, figure);
    else
        g_string_printf(answer, "The fastest of %d set-ups takes %s", screened, figure);
    if (json_object_get(first, "gflops_per_watt"))
        g_string_append_printf(answer, " at %.3g Gflop/s a watt", fc_number_in(first, "gflops_per_watt"));
    append_gain_over_start(answer, runs);
    append_patches(answer, runs);
    if (json_is_true(json_object_get(tuning, "budget_ran_out")))
        g_string_append(answer, " The budget ran out, so a larger --budget may find better.");
    return g_string_free(answer, FALSE);
}

char *fc_passed_over_note(const json_t *tuning) {
    const json_t *passed_over = json_object_get(tuning, "passed_over");
    g_autofree char *words = fc_words_text(json_array_get(passed_over, 0));
    return *words ? g_strdup_printf(
                        "Passed over as slow to simulate: %zu set-ups, such as %s. Give such values on "
                        "the command line to start from them.",
                        json_array_size(passed_over), words)
                  : NULL;
}

/* ---- Explanations ---- */

char *fc_noise_answer(const json_t *explanation) {
    int seeds = (int)fc_count_in(explanation, "seeds");
    double percent = 100 * fc_number_in(explanation, "noise");
    if (seeds > 1)
        return g_strdup_printf("Another seed, or a small shift in timing, may move the time by up to %.2f "
                               "%%, judged from %d seeds. That and the margins are 95 %% intervals.",
                               percent, seeds);
    return percent < 0.005
               ? g_strdup("The seed changes nothing.")
               : g_strdup_printf("The seed changes nothing, but a small shift in timing moves the "
                                 "time by %.2f %%.",
                                 percent);
}

char *fc_path_answer(const json_t *run) {
    const json_t *part = json_array_get(json_object_get(run, "critical_path"), 0);
    const json_t *node = json_array_get(json_object_get(run, "critical_nodes"), 0);
    const json_t *awaited = json_array_get(json_object_get(run, "awaited_nodes"), 0);
    GString *answer = g_string_new(NULL);
    if (part)
        g_string_printf(answer,
                        "The largest part of the critical path, %.0f %%, is '%s' on the ranks of kind [%s].",
                        100 * fc_number_in(part, "time_s") / fc_number_in(run, "time_s"),
                        fc_text_in(part, "activity"), fc_text_in(part, "kind"));
    if (node && fc_count_in(run, "nodes") > 1)
        g_string_append_printf(answer, " Node %d holds more of the path than any other, %.1f %%.",
                               (int)fc_count_in(node, "node"), 100 * fc_number_in(node, "share"));
    if (awaited && fc_count_in(run, "nodes") > 1)
        g_string_append_printf(answer, " Node %d is waited for most: %.1f %% of all waiting for a late rank.",
                               (int)fc_count_in(awaited, "node"), 100 * fc_number_in(awaited, "share"));
    return g_string_free(answer, FALSE);
}
