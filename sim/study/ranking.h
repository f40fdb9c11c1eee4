/* Which of several runs lead, if they can be compared at all: the `ranking` of docs/output.md. */
#pragma once

#include "base/json_runs.h"
#include "flopcast/flopcast.h"
#include "study/gain.h"

/* The keys that make the runs solve different problems, as an array; empty if they solve the same. Runs with
 * a rate solve the same if they do the same work. Without one, only keys of the set-up may differ. */
json_t *fc_problem_keys(const json_t *runs, const fc_workload *workload);

/* Whether rates or times can be compared. */
bool fc_runs_compare(const json_t *runs, const fc_workload *workload);

/* Adds `ranking` to a document with `runs`. `gains` are theirs over fc_best_run; with none, ties are judged
 * without other seeds. */
void fc_rank_by_gains(json_t *document, const fc_workload *workload, const fc_gain *gains);

static inline void fc_rank_runs(json_t *document, const fc_workload *workload) {
    fc_rank_by_gains(document, workload, NULL);
}
