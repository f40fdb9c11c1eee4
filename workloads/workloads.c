#include "workloads/workloads.h"

#include <string.h>

const fc_workload *const fc_workloads[] = {
    &fc_linpack,    &fc_pingpong,   &fc_collective, &fc_halo,  &fc_adi, &fc_streams, &fc_sar,
    &fc_mpi_replay, &fc_gpu_replay, &fc_pic,        &fc_tasks, &fc_mix, NULL};

const fc_kernel_table *fc_shipped_kernels(void) {
    static fc_kernel_table *table;
    if (!table) {
        table = fc_shared_kernel_table();
        for (const fc_workload *const *workload = fc_workloads; *workload; workload++)
            fc_kernel_table_add(table, (*workload)->kernels);
    }
    return table;
}

const fc_workload *fc_workload_named(const char *name) {
    const fc_workload *const *workload = fc_workloads;
    while (*workload && strcmp((*workload)->name, name) != 0)
        workload++;
    return *workload;
}
