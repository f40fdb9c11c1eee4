/* What a call costs on an accelerator when its operands lie in the host's memory, and the host link is not
 * contended. */
#pragma once

#include "platform/platform.h"

/* The time for which a copy occupies the host link. */
static inline double fc_host_link_s(const fc_accelerator *accelerator, double bytes) {
    return accelerator->link_latency_s + bytes / accelerator->link_bandwidth;
}

typedef struct {
    bool overlaps;      /* the link works while the device does; otherwise before and after */
    double lead_s;      /* for which the device is free for others */
    double hold_s;      /* for which it is not, since it works or waits for the next tile */
    double work_s;      /* for which it works */
    double in_s, out_s; /* for which the link does */
    double tiles;
} fc_staging_cost;

/* DGEMM is cut into tiles of c. Each tile goes in with its rows of a and comes back, while the device works
 * on another; b's columns stay for a whole strip. The best tile that fits in `memory_bytes` is used. Any
 * other kernel is not cut: half of its bytes go in, and half come back. */
fc_staging_cost fc_staging_cost_of(const fc_accelerator *accelerator, double memory_bytes,
                                   const fc_call *call);

/* The link's time, in its busier direction. */
static inline double fc_staging_link_s(const fc_accelerator *accelerator, const fc_staging_cost *cost) {
    return accelerator->link_duplex ? MAX(cost->in_s, cost->out_s) : cost->in_s + cost->out_s;
}
