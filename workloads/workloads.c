#include "workloads/workloads.h"

#include <string.h>

const fc_workload *const fc_workloads[] = {FC_WORKLOADS(FC_ADDRESS), NULL};

const fc_workload *fc_workload_named(const char *name) {
    const fc_workload *const *workload = fc_workloads;
    while (*workload && strcmp((*workload)->name, name) != 0)
        workload++;
    return *workload;
}
