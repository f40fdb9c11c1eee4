/* What a kernel call costs on a node's cores, and on an accelerator that holds its data. */
#pragma once

#include "platform/platform.h"

/* What a call moves to and from memory, on the processor that has that speed. */
static inline double fc_kernel_bytes(const fc_kernel_speed *speed, const fc_kernel *kernel, double m,
                                     double n, double k) {
    return (speed->of_accelerator && kernel->accelerator_bytes ? kernel->accelerator_bytes
                                                               : kernel->bytes)(m, n, k);
}

/* A roofline whose compute roof follows Hockney's n-half in each dimension:
 * overhead + max(flops / rate (1 + half_m/m + half_n/n + half_k/k), bytes / bandwidth) / threads
 * A table by k scales the rate, and replaces half_m and half_n. */
double fc_kernel_time(const fc_kernel_speed *speed, const fc_kernel *kernel, int threads, double m, double n,
                      double k);

/* How many threads run a call of a rank that has so many. */
static inline int fc_threads_of(const fc_call *call, int own) {
    if (call->threads > 0 && (call->kernel->threaded || call->kernel->divisible))
        return call->threads;
    return call->kernel->threaded ? own : 1;
}

/* 0 where one core of a socket is busy, and 1 where all are. */
double fc_crowding(int64_t busy_cores, int64_t cores);

/* A kernel's speed on a socket with one crowding of busy cores, and one of those that stream from memory. Its
 * time grows evenly from a lone core's to a full socket's. */
fc_kernel_speed fc_speed_among(const fc_node_type *type, int slot, double computing, double streaming);

static inline fc_kernel_speed fc_speed_in_crowd(const fc_node_type *type, int slot, double crowding) {
    return crowding < 1 ? fc_speed_among(type, slot, crowding, crowding) : type->kernels[slot];
}

/* A kernel's speed on an accelerator that holds its data, with the wait for the call. */
fc_kernel_speed fc_speed_on_accelerator(const fc_accelerator *accelerator, const fc_kernel *kernel);

/* A log-normal factor of mean 1 for a call's time, as a pure function of `key`. */
double fc_variation_factor(double variation, uint64_t key);

/* The same in two steps, for many draws from one law. */
typedef struct {
    double mu, sigma;
} fc_lognormal;
fc_lognormal fc_lognormal_of(double variation);
double fc_lognormal_at(fc_lognormal law, uint64_t key);

/* At which an accelerator's kernel reads and writes data in the host's memory: over its link, and no faster
 * than that memory serves all the node's accelerators. */
double fc_far_bandwidth(const fc_node_type *type);
