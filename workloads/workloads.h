/* The workloads that both programs can run. */
#pragma once

#include "base/config.h"
#include "flopcast/flopcast.h"

extern const fc_workload fc_linpack, fc_pingpong, fc_collective, fc_halo, fc_adi, fc_streams, fc_sar,
    fc_mpi_replay, fc_gpu_replay, fc_pic, fc_tasks, fc_mix;

/* Ends with NULL. */
extern const fc_workload *const fc_workloads[];

/* NULL if there is none of that name. */
const fc_workload *fc_workload_named(const char *name);

/* Whether it can name a workload, a stage or a kernel, in a platform file too. */
bool fc_is_name(const char *name);

/* Whether a workload of that name would be a plug-in. */
bool fc_is_plugin(const char *name);

/* One of ours by its name, or a plug-in by its path, which is loaded with its kernels. */
const fc_workload *fc_workload_of(const fc_config *name, GError **error);

const fc_workload *fc_plugin_load(const fc_config *name, GError **error);

/* A checksum of the plug-in that was loaded last and of its own libraries, or "". */
const char *fc_plugins_digest(void);

/* Whether a key of the workload's own says how a problem is solved, and not which. */
bool fc_is_setup_key(const fc_workload *workload, const char *key);

/* False if it is known to make no random choice in a simulation. */
bool fc_may_use_seed(const fc_workload *workload);

/* What Linpack's rate is quoted for. */
static inline double fc_linpack_flops(double n) {
    return (2 * n / 3 + 1.5) * n * n;
}
