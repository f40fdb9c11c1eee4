/* Predictions beside measurements. A comparison is a simulated RUN with the further keys of docs/output.md.
 */
#pragma once

#include "result/observers.h"
#include "validate/calibrate/importers/evidence.h"

typedef struct {
    const char *group, *name;
    GArray *measured_s;
    const json_t *native_runs;       /* that gave those times, if they are ours; otherwise NULL */
    const GPtrArray *platforms_seen; /* with the messages of the moment of each of those runs */
} fc_case;

/* `naive` is the job's platform as fc_naive_platform makes it. */
json_t *fc_compare(const fc_case *measured, const fc_job *job, const fc_platform *naive, GError **error);

/* The textbook model of a machine: every flop at DGEMM's best rate, free copies, and messages of one latency
 * and one bandwidth that never contend. */
fc_platform *fc_naive_platform(const fc_platform *platform, GError **error);

/* The median errors and the verdicts of each group of comparisons. */
json_t *fc_comparison_summary(const json_t *comparisons);

/* Compares every run that the evidence records. `overrides` are settings of their jobs. A run that the
 * platform cannot make goes into `refused`, with the reason, unless that leaves none. */
json_t *fc_compare_recorded(const fc_evidence *evidence, const fc_config *overrides,
                            const fc_platform *platform, json_t *refused, fc_progress *progress,
                            GError **error);
