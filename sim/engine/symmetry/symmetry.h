/* The approximation in which one process row stands for all. docs/symmetry.md describes the method, and
 * messages/mirror.h has the messages of such a pass. */
#pragma once

#include "engine/core/core.h"

/* How many of the job's ranks must be run. Where that is all of them, `why` gets a literal if the workload
 * has a symmetry that the machine or the options spoil, and otherwise NULL. */
int fc_ranks_to_run(const fc_job *job, const fc_run_options *options, const char **why);

/* Leaves one row of each class to be run. */
void fc_stand_ins_init(fc_engine *engine);

/* Once all have ended: gives the absent ranks, their accelerators and the links what is theirs. */
void fc_stand_ins_conclude(fc_engine *engine);
