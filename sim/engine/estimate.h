/* Many collectives on one job's ranks, each from a coarse sample on arrays of clocks, in this process. It is
 * for fitting, which asks for thousands. */
#pragma once

#include "job/job.h"
#include "runtime/collectives/schedule.h"

typedef struct fc_estimator fc_estimator;

/* The job must outlast it. NULL with an error if its ranks cannot be set up. */
fc_estimator *fc_estimator_new(const fc_job *job, GError **error);
void fc_estimator_free(fc_estimator *estimator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_estimator, fc_estimator_free)

typedef struct {
    double slowest_s, mean_s;
} fc_estimate;

/* The time of one of so many calls in a row, on bulk data. Only the operation, the bytes and the algorithm
 * of `like` count. */
fc_estimate fc_estimate_collective(fc_estimator *estimator, const fc_collective_call *like, int64_t calls);

/* Returns such a call among all of the job's ranks, which `map` places, and makes its schedule. */
fc_collective_call fc_bulk_collective(const fc_job *job, const fc_node_map *map,
                                      const fc_collective_call *like, fc_schedule *schedule);
