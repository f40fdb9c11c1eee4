/* What a study must know of a workload, beyond what its descriptor says. */
#include "workloads/workloads.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const fc_workload *workload;
    const char *const *setup_keys; /* beside those of its `tuning` */
} trait;

/* Those whose simulation makes no random choice of its own. */
static const trait unseeded[] = {{&fc_pingpong},
                                 {&fc_collective},
                                 {&fc_halo, KEYS("grid", "rebalance")},
                                 {&fc_adi, KEYS("grid")},
                                 {&fc_streams, KEYS("order", "host_threads")},
                                 {&fc_sar, KEYS("ranks")},
                                 {&fc_mpi_replay, KEYS("region", "speedup")},
                                 {&fc_gpu_replay, KEYS("host_threads")},
                                 {&fc_pic, KEYS("cluster_nodes", "booster_nodes", "nodes")},
                                 {&fc_tasks, KEYS("groups")},
                                 {&fc_mix, KEYS("bus")}};

static const trait *trait_of(const fc_workload *workload) {
    for (size_t i = 0; i < G_N_ELEMENTS(unseeded); i++)
        if (unseeded[i].workload == workload)
            return &unseeded[i];
    return NULL;
}

bool fc_may_use_seed(const fc_workload *workload) {
    return !trait_of(workload);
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
    const trait *known = trait_of(workload);
    return known && known->setup_keys && g_strv_contains(known->setup_keys, key);
}
