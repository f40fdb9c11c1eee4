/* The process grid that a workload's symmetry gives. */
#pragma once

#include "engine/core/rank_grid.h"
#include "job/job.h"

/* NULL if the workload says that this job's rows differ, or if its positions fill no grid. The caller frees
 * it with g_free. */
fc_rank_grid *fc_rank_grid_new(const fc_job *job, const fc_run_options *options);
