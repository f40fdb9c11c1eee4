/* The layout that a site would give a job, as far as the job does not say. */
#pragma once

#include "job/job.h"
#include "job/layout.h"

/* `given` is the job's `layout`, or NULL. It leaves in the job's demand how the workload uses accelerators.
 */
fc_layout *fc_choose_layout(fc_job *job, const fc_config *given, const GArray *stock, GError **error);
