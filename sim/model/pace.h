/* How long a rank takes for the kernels of a workload's typical step. Messages are left out. */
#pragma once

#include "platform/platform.h"

/* What a rank has to work with. */
typedef struct {
    const fc_node_type *type;
    double speed; /* of its cores, against its type's */
    int64_t threads;
    int64_t busy_cores; /* of its node */
    int64_t sharers;    /* of its accelerator, itself included; 0 if it has none */
} fc_means;

typedef struct {
    double step_s;
    double cpu_share; /* of the main call, if that is split */
} fc_pace;

fc_pace fc_pace_of(const fc_means *means, const fc_demand *demand);
