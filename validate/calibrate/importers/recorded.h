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

/* As the table or the user says. Otherwise its ranks fill as few nodes as hold them, evenly. */
int64_t fc_ranks_on_a_node(const fc_table *table, const fc_platform *platform);

/* The note on a rate that was fitted to this run. */
char *fc_anchor_note(const fc_recorded_run *run);

/* The note on a figure that was fitted to tables of collectives, and whether a figure has it. */
#define FC_FROM_COLLECTIVES "to tables of collectives"
bool fc_is_from_collectives(const fc_config *figure);

/* Lists those tables' files, which are fc_source, in a platform's group `collectives`. */
void fc_note_fitted_tables(fc_config *collectives, const GPtrArray *sources);

/* Whether the platform was fitted to the run in either way. */
bool fc_is_fitted(const fc_recorded_run *run, const fc_platform *platform);
