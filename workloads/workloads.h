/* The workloads that both programs can run. */
#pragma once

#include "base/config.h"
#include "flopcast/simulator.h"
#include "kernels/table.h"

#define FC_WORKLOADS(each)                                                                                   \
    each(fc_linpack), each(fc_pingpong), each(fc_collective), each(fc_halo), each(fc_adi), each(fc_streams), \
        each(fc_sar), each(fc_mpi_replay), each(fc_gpu_replay), each(fc_pic), each(fc_tasks), each(fc_mix),  \
        each(fc_lone_kernel)
extern const fc_workload FC_WORKLOADS(FC_NAME);

/* NULL if there is none of that name. */
const fc_workload *fc_workload_named(const char *name);

/* What Linpack's rate is quoted for. */
static inline double fc_linpack_flops(double n) {
    return (2 * n / 3 + 1.5) * n * n;
}
