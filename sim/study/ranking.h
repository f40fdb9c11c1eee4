/* Which of several runs lead, if they can be compared at all: the `ranking` of docs/output.md. */
#pragma once

#include "study/gain.h"
#include "study/values.h"

typedef struct {
    fc_result *result; /* NULL if it failed */
    fc_values *point;  /* the values that a study gave it; NULL outside a study */
    GError *failure;
} fc_run;

/* An array of fc_run. */
typedef GArray fc_runs;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_runs, g_array_unref)

static inline fc_runs *fc_runs_new(void) {
    return g_array_new(FALSE, TRUE, sizeof(fc_run));
}

static inline fc_run *fc_run_at(const fc_runs *runs, guint position) {
    return &g_array_index(runs, fc_run, position);
}

/* The keys of the settings and points in which the runs differ. */
fc_values *fc_differing_keys(const fc_runs *runs);

/* The keys that make the runs solve different problems; none if they solve the same. Runs with a rate solve
 * the same if they do the same work. Without one, only keys of the set-up may differ. */
GPtrArray *fc_problem_keys(const fc_runs *runs, const fc_workload *workload);

typedef struct {
    fc_runs *runs;   /* that did not fail; their results and points are borrowed */
    int first;       /* the one of most merit; -1 if there are no runs */
    bool comparable; /* by their rates, or by their times for one problem */
    GPtrArray *problem_keys;
    GArray *leaders; /* of int: the runs that tie with the first, in order */
} fc_ranking;

/* Judges ties without further seeds. */
fc_ranking fc_ranking_new(const fc_runs *runs, const fc_workload *workload);
void fc_ranking_clear(fc_ranking *ranking);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_ranking, fc_ranking_clear)

/* The same for an array of results. */
fc_ranking fc_ranking_of_results(const GPtrArray *results, const fc_workload *workload);

/* Chooses the leaders again, from each run's gain over the first. */
void fc_ranking_judge(fc_ranking *ranking, const fc_gain *gains);

/* Whether one of several runs leads alone, and all solve the same problem. */
static inline bool fc_has_best(const fc_ranking *ranking) {
    return ranking->runs->len > 1 && ranking->leaders->len == 1 && ranking->problem_keys->len == 0;
}

/* NULL if there are no runs. */
static inline const fc_run *fc_first_run(const fc_ranking *ranking) {
    return ranking->first >= 0 ? fc_run_at(ranking->runs, (guint)ranking->first) : NULL;
}
