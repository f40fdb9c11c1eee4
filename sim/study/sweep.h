/* A simulation for every combination of some lists and ranges. */
#pragma once

#include "study/axes.h"
#include "study/crew.h"
#include "study/ranking.h"

typedef struct {
    const fc_job_request *job;
    char *const *words; /* KEY=VALUES; ends with NULL */
    fc_crew_request crew;
    fc_run_options options; /* with `profile`, the leading point is run again to get one */
} fc_sweep_request;

typedef struct {
    fc_lists *axes;  /* those with more than one value */
    fc_runs *points; /* in order, failures too */
    fc_ranking ranking;
    GPtrArray *idle_keys; /* whose values all give the same result */
    GPtrArray *notes;
    int reused; /* points that were found finished */
} fc_sweep;

/* Clear it even if this fails. */
bool fc_sweep_run(const fc_sweep_request *request, fc_sweep *sweep, GError **error);
void fc_sweep_clear(fc_sweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_sweep, fc_sweep_clear)

static inline guint fc_sweep_failures(const fc_sweep *sweep) {
    return sweep->points->len - sweep->ranking.runs->len;
}
