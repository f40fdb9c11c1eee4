/* What a workload tells `tune`, `sweep` and `explain`, besides the values in its `tuning`. */
#pragma once

#include "flopcast/workload.h"

#define FC_KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct fc_search {
    /* The keys that say how a problem is solved, and not which problem. Those of `tuning` count too. Runs
     * that differ only in such keys can be ranked by their time. Ends with NULL, or is NULL. */
    const char *const *setup_keys;
    bool ignores_seed; /* its simulation makes no random choice, so one seed is enough */
};
