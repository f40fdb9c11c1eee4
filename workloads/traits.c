/* What a study must know of a workload, beyond what its descriptor says. */
#include "workloads/workloads.h"

bool fc_may_use_seed(const fc_workload *workload) {
    return !workload->search || !workload->search->ignores_seed;
}

bool fc_is_setup_key(const fc_workload *workload, const char *key) {
    if (g_strcmp0(key, workload->size_key) == 0)
        return false;
    if (workload == &fc_linpack)
        return true;
    g_autofree char *word = g_strconcat(key, "=", NULL);
    for (const char *const *tried = workload->tuning; tried && *tried; tried++)
        if (g_str_has_prefix(*tried, word))
            return true;
    const fc_search *known = workload->search;
    return known && known->setup_keys && g_strv_contains(known->setup_keys, key);
}
