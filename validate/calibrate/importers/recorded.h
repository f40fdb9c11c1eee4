/* Runs that other programs made, as jobs of ours. */
#pragma once

#include "job/job.h"
#include "validate/calibrate/importers/evidence.h"

#define FC_HOW_TO_USE_GPUS "Give a platform with accelerators, and no key that leaves them idle"

/* Those of a Linpack run's grid; 0 for another workload. */
int64_t fc_recorded_ranks(const fc_config *settings);

/* Whether a job's `layout`, which may be NULL, states any. */
bool fc_has_accelerator_ranks(const fc_config *layout);

/* `overrides` are the user's settings of the job, and may be NULL. They must not contradict the run. */
fc_config *fc_recorded_settings(const fc_recorded_run *run, const fc_config *overrides,
                                const fc_platform *platform, GError **error);
fc_job *fc_recorded_job_of(const fc_config *settings, const fc_platform *platform, GError **error);

/* How a simulated run was placed, in words. */
char *fc_placement_of(const fc_result *run);

/* The note on a rate that was fitted to this run, and whether a platform has it. */
char *fc_anchor_note(const fc_recorded_run *run);
bool fc_is_anchor(const fc_recorded_run *run, const fc_platform *platform);
