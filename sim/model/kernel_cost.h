/* What a kernel call costs on a node's cores, and on an accelerator behind a bus. */
#pragma once

#include "platform/platform.h"

/* A roofline whose compute roof follows Hockney's n-half in each dimension:
 * overhead + max(flops / rate (1 + half_m/m + half_n/n + half_k/k), bytes / bandwidth) / threads */
double fc_kernel_time(const fc_kernel_speed *speed, const fc_kernel *kernel, int threads, double m, double n,
                      double k);

/* 0 where one core of a node is busy, and 1 where all are. */
double fc_crowding(const fc_node_type *type, int64_t busy_cores);

/* A kernel's speed on such a node. Its time grows evenly from a lone core's to a full node's. */
fc_kernel_speed fc_speed_in_crowd(const fc_node_type *type, int slot, double crowding);

/* A kernel's speed on an accelerator that holds its data, with the wait for the call. */
fc_kernel_speed fc_speed_on_accelerator(const fc_accelerator *accelerator, const fc_kernel *kernel);

/* A log-normal factor of mean 1 for a call's time, as a pure function of `key`. */
double fc_variation_factor(double variation, uint64_t key);

typedef struct {
    double lead_s; /* filling and draining the pipeline, which leaves the device free for others */
    double hold_s; /* for which the device or its bus, whichever is slower, is busy */
    double work_s; /* for which the device is */
    double bus_s;  /* for which the bus is, in its busier direction */
    double tiles;
} fc_offload_cost;

/* DGEMM on operands in host memory, cut into tiles of c. Each tile goes in with its rows of a and comes back,
 * while the device works on another; b's columns stay for a whole strip. The best tile that fits is used. */
fc_offload_cost fc_offload_time(const fc_accelerator *accelerator, double memory_bytes, double m, double n,
                                double k);
