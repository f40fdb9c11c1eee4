#include "validate/compare/validation.h"

#include "base/statistics.h"
#include "base/text.h"

#include <math.h>

static void clear_comparison(void *comparison) {
    fc_result_free(((fc_comparison *)comparison)->run);
}

fc_validation *fc_validation_new(bool published) {
    fc_validation made = {published, g_array_new(FALSE, FALSE, sizeof(fc_comparison)), json_array(),
                          json_array()};
    g_array_set_clear_func(made.comparisons, clear_comparison);
    return g_memdup2(&made, sizeof made);
}

void fc_validation_free(fc_validation *validation) {
    g_array_unref(validation->comparisons);
    json_decref(validation->notes);
    json_decref(validation->refused);
    g_free(validation);
}

fc_comparison *fc_validation_add(fc_validation *validation, fc_comparison comparison) {
    comparison.group = fc_valid_text(comparison.group);
    comparison.name = fc_valid_text(comparison.name);
    g_array_append_val(validation->comparisons, comparison);
    return &g_array_index(validation->comparisons, fc_comparison, validation->comparisons->len - 1);
}

/* ---- Summaries ---- */

static bool is_test(const fc_comparison *comparison) {
    return !g_str_equal(comparison->remark, "fitted");
}

int fc_count_remarks(const fc_comparison *first, int cases, const char *remark) {
    int count = 0;
    for (int i = 0; i < cases; i++)
        count += g_str_equal(first[i].remark, remark);
    return count;
}

GArray *fc_absolute_shares(const fc_comparison *first, int cases, int share) {
    GArray *values = fc_samples_new();
    for (int i = 0; i < cases; i++)
        if (is_test(&first[i]) && isfinite(first[i].shares[share]))
            fc_samples_add(values, fabs(first[i].shares[share]));
    return values;
}

/* A run's rank, less the mean rank, is half the runs below it less half those above. Ties need no more. */
static double rank_correlation(const fc_comparison *first, int cases) {
    double sums[3] = {0};
    for (const fc_comparison *own = first; own < first + cases; own++) {
        double predicted = 0;
        double measured = 0;
        for (const fc_comparison *other = first; is_test(own) && other < first + cases; other++) {
            predicted += is_test(other) *
                         ((other->run->gflops < own->run->gflops) - (other->run->gflops > own->run->gflops));
            measured +=
                is_test(other) * ((other->measured < own->measured) - (other->measured > own->measured));
        }
        sums[0] += predicted * measured;
        sums[1] += predicted * predicted;
        sums[2] += measured * measured;
    }
    return sums[1] > 0 && sums[2] > 0 ? sums[0] / sqrt(sums[1] * sums[2]) : 0;
}

static fc_group_summary summarise(const fc_comparison *first, int cases, bool published) {
    enum { FEWEST_TO_RANK = 5 };
    fc_group_summary group = {first, cases, cases - fc_count_remarks(first, cases, "fitted")};
    for (int share = 0; share < FC_SHARES; share++) {
        g_autoptr(GArray) values = fc_absolute_shares(first, cases, share);
        group.shares[share] = values->len == 0 ? NAN
                              : published      ? fc_spread_of(values).mean
                                               : fc_median(values);
    }
    g_autoptr(GArray) errors = fc_absolute_shares(first, cases, FC_OWN_ERROR);
    group.median = errors->len > 0 ? fc_median(errors) : NAN;
    group.worst = errors->len > 0 ? fc_quantile(errors, 1) : NAN;
    group.rank_correlation =
        published && group.tested >= FEWEST_TO_RANK ? rank_correlation(first, cases) : NAN;
    return group;
}

GArray *fc_validation_groups(const fc_validation *validation) {
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(fc_group_summary));
    for (guint first = 0, end = 1; end <= validation->comparisons->len; end++) {
        const fc_comparison *head = fc_comparison_at(validation, first);
        if (end < validation->comparisons->len &&
            g_str_equal(fc_comparison_at(validation, end)->group, head->group))
            continue;
        fc_group_summary group = summarise(head, (int)(end - first), validation->published);
        g_array_append_val(groups, group);
        first = end;
    }
    return groups;
}

/* ---- JSON. Jansson makes no number of NaN, so such a member is left out. ---- */

static json_t *with_shares(json_t *object, const double *shares, bool published) {
    static const char *const keys[2][FC_SHARES] = {
        {"spread", "error", "error_at_speed_seen", "naive_error"},
        {"deviation", "rate_error", "smpi_rate_error", "naive_rate_error"}};
    for (int share = 0; share < FC_SHARES; share++)
        json_object_set_new(object, keys[published][share], json_real(shares[share]));
    return object;
}

static json_t *comparison_json(const fc_comparison *each, bool published) {
    json_t *run = fc_result_json(each->run);
    json_object_update_new(run, json_pack("{s:s, s:s, s:s*, s:s*, s:s, s:f}", "group", each->group, "case",
                                          each->name, "source", each->source, "placement", each->placement,
                                          published ? "status" : "verdict", each->remark,
                                          published ? "measured_gflops" : "measured_s", each->measured));
    if (!published)
        json_object_update_new(run, json_pack("{s:f, s:i, s:[ff]}", "predicted_s",
                                              fc_compared_time(each->run, each->by_mean), "measurements",
                                              each->measurements, "measured_range_s", each->range_s[0],
                                              each->range_s[1]));
    return with_shares(run, each->shares, published);
}

static json_t *group_json(const fc_group_summary *group, bool published) {
    json_t *summary = json_pack("{s:s, s:s*, s:i, s:o*, s:o*}", "group", group->first->group, "source",
                                group->first->source, "cases", group->cases, "tested",
                                published ? json_integer(group->tested) : NULL, "rank_correlation",
                                json_real(group->rank_correlation));
    for (const char *const *verdict = (const char *const[]){"pass", "marginal", "fail", NULL};
         !published && *verdict; verdict++)
        json_object_set_new(summary, *verdict,
                            json_integer(fc_count_remarks(group->first, group->cases, *verdict)));
    if (published) {
        json_object_set_new(summary, "median_rate_error", json_real(group->median));
        json_object_set_new(summary, "worst_rate_error", json_real(group->worst));
    }
    return with_shares(summary, group->shares, published);
}

json_t *fc_validation_json(const fc_validation *validation) {
    g_autoptr(GArray) groups = fc_validation_groups(validation);
    bool published = validation->published;
    json_t *runs = json_array();
    json_t *summary = json_array();
    for (guint i = 0; i < validation->comparisons->len; i++)
        json_array_append_new(runs, comparison_json(fc_comparison_at(validation, i), published));
    for (guint i = 0; i < groups->len; i++)
        json_array_append_new(summary, group_json(&g_array_index(groups, fc_group_summary, i), published));
    return json_pack("{s:o, s:o, s:O*, s:O*}", "runs", runs, "summary", summary, "notes",
                     published ? NULL : validation->notes, "refused", published ? NULL : validation->refused);
}
