#include "study/ranking.h"

#include <math.h>

/* A setting has one spelling, which a swept value need not. */
static fc_values *values_of(const fc_run *run) {
    fc_values *values = fc_values_copy(run->point);
    fc_values_add_settings(values, run->result);
    return values;
}

fc_values *fc_differing_keys(const fc_runs *runs) {
    g_autoptr(fc_values) shared = runs->len > 0 ? values_of(fc_run_at(runs, 0)) : fc_values_copy(NULL);
    fc_values *keys = fc_values_copy(shared);
    for (guint i = 1; i < runs->len; i++) {
        g_autoptr(fc_values) own = values_of(fc_run_at(runs, i));
        fc_values_merge(keys, own);
        fc_values_intersect(shared, own);
    }
    for (guint i = 0; i < shared->len; i++)
        fc_values_remove(keys, fc_value_at(shared, i)->name);
    return keys;
}

/* Whether all have a rate, and count the same kind of work for it. */
static bool are_rated(const fc_runs *runs) {
    for (guint i = 0; i < runs->len; i++)
        if (isnan(fc_run_at(runs, i)->result->gflops) ||
            !g_str_equal(fc_run_at(runs, i)->result->workload, fc_run_at(runs, 0)->result->workload))
            return false;
    return true;
}

static double gflop_of(const fc_run *run) {
    return run->result->gflops * run->result->time_s;
}

static bool do_the_same_work(const fc_runs *runs) {
    for (guint i = 1; i < runs->len; i++)
        if (fabs(gflop_of(fc_run_at(runs, i)) / gflop_of(fc_run_at(runs, 0)) - 1) > 1e-9)
            return false;
    return true;
}

GPtrArray *fc_problem_keys(const fc_runs *runs, const fc_workload *workload) {
    GPtrArray *keys = g_ptr_array_new();
    bool rated = are_rated(runs);
    if (rated && do_the_same_work(runs))
        return keys;
    g_autoptr(fc_values) differing = fc_differing_keys(runs);
    const fc_values *swept = fc_run_at(runs, 0)->point;
    g_autoptr(GPtrArray) derived =
        g_ptr_array_new(); /* from the swept keys, so named only if those say nothing */
    for (guint i = 0; i < differing->len; i++) {
        const char *path = fc_value_at(differing, i)->name;
        bool named = !swept || fc_values_get(swept, path) || g_strcmp0(path, workload->size_key) == 0;
        if (!fc_is_setup_key(workload, path))
            g_ptr_array_add(named ? keys : derived, (void *)path);
    }
    if (keys->len == 0)
        g_ptr_array_extend(keys, derived, NULL, NULL);
    if (rated && keys->len == 0)
        g_ptr_array_add(keys, "flops");
    return keys;
}

static bool differ_only_in_seed(const fc_run *run, const fc_run *other) {
    if (fc_same_value(fc_result_setting(run->result, "seed"), fc_result_setting(other->result, "seed")))
        return false;
    g_autoptr(fc_runs) both = g_array_append_vals(fc_runs_new(), (const fc_run[]){*run, *other}, 2);
    g_autoptr(fc_values) keys = fc_differing_keys(both);
    return keys->len == 1;
}

void fc_ranking_judge(fc_ranking *ranking, const fc_gain *gains) {
    const fc_run *first = fc_first_run(ranking);
    g_array_set_size(ranking->leaders, 0);
    for (int i = 0; ranking->comparable && i < (int)ranking->runs->len; i++) {
        const fc_run *run = fc_run_at(ranking->runs, (guint)i);
        fc_gain gain = gains ? gains[i] : fc_gain_between(first->result, run->result, fc_result_merit, 0);
        if (gain.gain > 0 || !fc_gain_is_clear(gain) || differ_only_in_seed(first, run))
            g_array_append_val(ranking->leaders, i);
    }
}

fc_ranking fc_ranking_new(const fc_runs *runs, const fc_workload *workload) {
    fc_ranking ranking = {fc_runs_new(), -1, .leaders = g_array_new(FALSE, FALSE, sizeof(int))};
    for (guint i = 0; i < runs->len; i++) {
        const fc_run *run = fc_run_at(runs, i);
        if (!run->result)
            continue;
        if (ranking.first < 0 ||
            fc_result_merit(run->result) > fc_result_merit(fc_first_run(&ranking)->result))
            ranking.first = (int)ranking.runs->len;
        g_array_append_vals(ranking.runs, run, 1);
    }
    ranking.problem_keys = fc_problem_keys(ranking.runs, workload);
    ranking.comparable = are_rated(ranking.runs) || ranking.problem_keys->len == 0;
    fc_ranking_judge(&ranking, NULL);
    return ranking;
}

fc_ranking fc_ranking_of_results(const GPtrArray *results, const fc_workload *workload) {
    g_autoptr(fc_runs) runs = fc_runs_new();
    for (guint i = 0; i < results->len; i++)
        g_array_append_vals(runs, &(fc_run){results->pdata[i]}, 1);
    return fc_ranking_new(runs, workload);
}

void fc_ranking_clear(fc_ranking *ranking) {
    g_clear_pointer(&ranking->runs, g_array_unref);
    g_clear_pointer(&ranking->problem_keys, g_ptr_array_unref);
    g_clear_pointer(&ranking->leaders, g_array_unref);
}
