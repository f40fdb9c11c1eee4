/* In what two runs were set up differently. Each is a RUN of a result, or as much of one as is known. */
#pragma once

#include "base/json.h"

/* Returns {"key", "a", "b"} for each difference. The values are text, or null where only the other run has
 * the key. */
json_t *fc_differences(const json_t *a, const json_t *b);

/* Whether the two have the same work to do, so that their times can be set against each other: true, false,
 * or null where settings differ and nothing counts the work. */
json_t *fc_same_work(const json_t *a, const json_t *b);

/* {"gflops"}, or {"bytes_per_s"} where the size is that of a message; empty if the run has no rate. */
json_t *fc_rate_of(const json_t *run);
