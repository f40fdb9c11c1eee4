/* The workloads that both programs can run. */
#pragma once

#include "base/config.h"
#include "flopcast/simulator.h"
#include "kernels/table.h"

extern const fc_workload fc_linpack, fc_pingpong, fc_collective, fc_halo, fc_adi, fc_streams, fc_sar,
    fc_mpi_replay, fc_gpu_replay, fc_pic, fc_tasks, fc_mix;

/* Their kernels, and the shared ones. */
const fc_kernel_table *fc_shipped_kernels(void);

/* NULL if there is none of that name. */
const fc_workload *fc_workload_named(const char *name);

/* What Linpack's rate is quoted for. */
static inline double fc_linpack_flops(double n) {
    return (2 * n / 3 + 1.5) * n * n;
}
