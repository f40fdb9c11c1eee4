/* In what two runs were set up differently. Either may be known only in part. */
#pragma once

#include "result/result.h"

/* Returns {"key", "a", "b"} for each difference. The values are text, or null where only the other run has
 * the key. */
json_t *fc_differences(const fc_result *a, const fc_result *b);

/* Whether the two have the same work to do, so that their times can be set against each other: true, false,
 * or null where settings differ and nothing counts the work. */
json_t *fc_same_work(const fc_result *a, const fc_result *b);

/* {"gflops"}, or {"bytes_per_s"} where the size is that of a message; empty if the run has no rate. */
json_t *fc_rate_of(const fc_result *run);
