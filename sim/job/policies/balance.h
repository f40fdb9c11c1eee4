/* The balancing policies: how many ranks each node gets, and what each of them has to work with. */
#pragma once

#include "job/job.h"
#include "job/layout.h"

/* The layout that the job's policy chooses on a stock of nodes. A grid and a size that are set are kept to.
 */
fc_layout *fc_balanced_layout(const fc_job *job, const GArray *stock);

/* Sets the `speed` and `cpu_share` of the job's places. */
void fc_rate_places(fc_job *job);
