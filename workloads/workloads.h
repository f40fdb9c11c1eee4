/* The workloads that both programs can run. */
#pragma once

#include "runtime/flopcast.h"

extern const fc_workload fc_linpack, fc_pingpong, fc_collective;

/* Ends with NULL. */
extern const fc_workload *const fc_workloads[];

/* NULL if there is none of that name. */
const fc_workload *fc_workload_named(const char *name);
