#include "study/ranking.h"

#include "base/json_runs.h"
#include "result/observers.h"
#include "workloads/workloads.h"

#include <math.h>
#include <string.h>

/* A setting has one spelling, which a swept value need not. */
static json_t *values_of(const json_t *run) {
    json_t *values = json_object();
    json_object_update(values, json_object_get(run, "point"));
    json_object_update(values, json_object_get(run, "settings"));
    return values;
}

/* An object whose keys are those in which the runs differ. */
static json_t *differing_keys(const json_t *runs) {
    g_autoptr(json_t) first = values_of(json_array_get(runs, 0));
    json_t *keys = json_object();
    for (size_t i = 1; i < json_array_size(runs); i++) {
        g_autoptr(json_t) own = values_of(json_array_get(runs, i));
        g_autoptr(json_t) both = json_copy(first);
        json_object_update(both, own);
        const char *key = NULL;
        const json_t *value = NULL;
        json_object_foreach(both, key, value) {
            if (!json_equal(json_object_get(first, key), json_object_get(own, key)))
                json_object_set_new(keys, key, json_null());
        }
    }
    return keys;
}

static bool is_of_problem(const char *path, const fc_workload *workload) {
    g_autofree char *key = g_strndup(path, strcspn(path, "."));
    return g_str_equal(key, "workload") ||
           !(fc_setting_named(fc_job_settings, key) || fc_is_setup_key(workload, key));
}

/* Whether all have a rate, and count the same kind of work for it. */
static bool are_rated(const json_t *runs) {
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (!json_object_get(json_array_get(runs, i), "gflops") ||
            !json_equal(json_object_get(json_array_get(runs, i), "workload"),
                        json_object_get(json_array_get(runs, 0), "workload")))
            return false;
    return true;
}

static double gflop_of(const json_t *run) {
    return fc_number_in(run, "gflops") * fc_number_in(run, "time_s");
}

static bool do_the_same_work(const json_t *runs) {
    for (size_t i = 1; i < json_array_size(runs); i++)
        if (fabs(gflop_of(json_array_get(runs, i)) / gflop_of(json_array_get(runs, 0)) - 1) > 1e-9)
            return false;
    return true;
}

json_t *fc_problem_keys(const json_t *runs, const fc_workload *workload) {
    bool rated = are_rated(runs);
    if (rated && do_the_same_work(runs))
        return json_array();
    g_autoptr(json_t) differing = differing_keys(runs);
    const json_t *swept = json_object_get(json_array_get(runs, 0), "point");
    json_t *keys = json_array();
    g_autoptr(json_t) derived = json_array(); /* from the swept keys, so named only if those say nothing */
    const char *key = NULL;
    const json_t *value = NULL;
    g_autoptr(json_t) in_order = values_of(json_array_get(runs, 0));
    json_object_update(in_order, differing);
    json_object_foreach(in_order, key, value) {
        bool named = json_object_get(swept, key) || g_strcmp0(key, workload->size_key) == 0 || !swept;
        if (json_object_get(differing, key) && is_of_problem(key, workload))
            json_array_append_new(named ? keys : derived, json_string(key));
    }
    if (json_array_size(keys) == 0)
        json_array_extend(keys, derived);
    if (rated && json_array_size(keys) == 0)
        json_array_append_new(keys, json_string("flops"));
    return keys;
}

bool fc_runs_compare(const json_t *runs, const fc_workload *workload) {
    g_autoptr(json_t) keys = fc_problem_keys(runs, workload);
    return are_rated(runs) || json_array_size(keys) == 0;
}

static bool differ_only_in_seed(const json_t *run, const json_t *other) {
    g_autoptr(json_t) both = json_pack("[O,O]", run, other);
    g_autoptr(json_t) keys = differing_keys(both);
    return json_object_size(keys) == 1 && json_object_get(keys, "seed");
}

void fc_rank_by_gains(json_t *document, const fc_workload *workload, const fc_gain *gains) {
    const json_t *runs = json_object_get(document, "runs");
    const json_t *first = fc_best_run(runs);
    json_t *leaders = json_array();
    for (size_t i = fc_runs_compare(runs, workload) ? 0 : SIZE_MAX; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        fc_gain gain = gains ? gains[i] : fc_gain_between(first, run, fc_run_merit, 0);
        if (gain.gain > 0 || !fc_gain_is_clear(gain) || differ_only_in_seed(first, run))
            json_array_append_new(leaders, json_integer((json_int_t)i));
    }
    json_t *keys = fc_problem_keys(runs, workload);
    bool has_best = json_array_size(runs) > 1 && json_array_size(leaders) == 1 && json_array_size(keys) == 0;
    json_object_set_new(document, "ranking",
                        json_pack("{s:o, s:o, s:O?}", "problems_differ_in", keys, "leaders", leaders, "best",
                                  has_best ? json_array_get(leaders, 0) : NULL));
}
