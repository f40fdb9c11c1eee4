/* Why a job takes as long as it does, and what would help most. */
#pragma once

#include "result/observers.h"

/* The document of docs/output.md: one run with its critical path, and the ranked gains. No
 * `workers` means one on each core. */
json_t *fc_explain(const fc_job *job, const fc_run_options *options, int workers, GError **error);
