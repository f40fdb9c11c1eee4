/* What a thread block takes of an SM, and what it costs in time. */
#pragma once

#include "platform/platform.h"

typedef struct {
    int warps, registers, shared_bytes; /* as the SM hands them out */
    int most;                           /* such blocks on an empty SM; 0 if none can ever fit */
} fc_block_size;

fc_block_size fc_block_size_on(const fc_sm *sm, fc_geometry geometry);

/* Why no such block fits, or NULL if one does. */
char *fc_block_misfit(const fc_sm *sm, fc_geometry geometry);

typedef struct {
    fc_block_size size;
    int64_t blocks;
    double block_s;                /* while it gets all that it wants: */
    double sm_share, memory_share; /* these parts of its SM's arithmetic and of the device's bandwidth */
} fc_launch_cost;

/* The launch must fit. `recorder` is the device that a replayed one was timed on, and otherwise unused. */
fc_launch_cost fc_launch_cost_on(const fc_accelerator *device, const fc_operation *launch,
                                 const fc_accelerator *recorder);

/* Of a copy that has the link to itself. */
double fc_copy_time_on(const fc_accelerator *device, const fc_operation *copy,
                       const fc_accelerator *recorder);
