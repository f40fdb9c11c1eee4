/* Simulating a job whose time was measured, and judging the prediction. */
#pragma once

#include "job/job.h"
#include "validate/calibrate/importers/evidence.h"
#include "validate/compare/validation.h"

typedef struct {
    const char *group, *name;
    GArray *measured_s;
    const GPtrArray *native_runs;    /* the results that gave those times, if they are ours; otherwise NULL */
    const GPtrArray *platforms_seen; /* with the messages of the moment of each of those runs */
    bool by_mean;                    /* the measurements are means over the ranks */
} fc_case;

/* Adds the comparison to `into`, and returns it. `naive` is the job's platform after fc_naive_platform. */
fc_comparison *fc_compare(fc_validation *into, const fc_case *measured, const fc_job *job,
                          const fc_platform *naive, GError **error);

/* The textbook model of a machine: every flop at DGEMM's best rate, free copies, and messages of one latency
 * and one bandwidth that never contend. */
fc_platform *fc_naive_platform(const fc_platform *platform, GError **error);

/* Compares every run that the evidence records. `overrides` are settings of their jobs. A run that the
 * platform cannot make is listed as refused, with the reason. It is an error if that leaves none. */
bool fc_compare_recorded(fc_validation *into, const fc_evidence *evidence, const fc_config *overrides,
                         const fc_platform *platform, fc_progress *progress, GError **error);
