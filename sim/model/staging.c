#include "model/staging.h"

#include "model/kernel_cost.h"

#include <math.h>

enum { WORD = 8, SMALLEST_TILE = 16 };

static fc_staging_cost tiled(const fc_accelerator *accelerator, double side, double m, double n, double k) {
    double strips = ceil(n / side);
    double tiles = ceil(m / side) * strips;
    double rows = m / ceil(m / side);
    double columns = n / strips;
    double word_s = WORD / accelerator->link_bandwidth;
    double latency_s = accelerator->link_latency_s;
    double tile_s = fc_kernel_time(&accelerator->kernels[FC_DGEMM_SLOT], fc_shared_kernels[FC_DGEMM_SLOT], 1,
                                   rows, columns, k);
    fc_staging_cost cost = {.overlaps = true,
                            .work_s = tiles * tile_s,
                            .in_s = tiles * latency_s + (m * n + m * k * strips + k * n) * word_s,
                            .out_s = tiles * latency_s + m * n * word_s,
                            .tiles = tiles};
    double link_s = fc_staging_link_s(accelerator, &cost);
    double ends_s = 2 * latency_s + (2 * rows * columns + rows * k + k * columns) * word_s;
    cost.hold_s = MAX(cost.work_s, link_s);
    /* Either the device waits only for the first tile in and the last out, or the link only for one tile's
     * work. */
    cost.lead_s = MAX(ends_s + cost.work_s, link_s + tile_s) - cost.hold_s;
    return cost;
}

/* Tiles are chosen for a link that all its accelerators use at once. */
static double time_among_sharers(const fc_accelerator *accelerator, const fc_staging_cost *cost) {
    return cost->lead_s +
           MAX(cost->hold_s, fc_staging_link_s(accelerator, cost) * (double)accelerator->link_sharers);
}

static fc_staging_cost best_tiled(const fc_accelerator *accelerator, double memory_bytes, double m, double n,
                                  double k) {
    /* Two sets of operands fit, one in work and one in transit: 2 WORD (side^2 + 2 side k) <= memory. */
    double fitting = floor(sqrt(k * k + memory_bytes / (2 * WORD)) - k);
    int64_t largest = (int64_t)MAX(1, MIN(fitting, MAX(m, n)));
    fc_staging_cost best = tiled(accelerator, (double)largest, m, n, k);
    for (int64_t side = INT64_C(1) << (g_bit_storage((gulong)largest) - 1); side >= SMALLEST_TILE;
         side /= 2) {
        fc_staging_cost cost = tiled(accelerator, (double)side, m, n, k);
        if (time_among_sharers(accelerator, &cost) < time_among_sharers(accelerator, &best))
            best = cost;
    }
    return best;
}

fc_staging_cost fc_staging_cost_of(const fc_accelerator *accelerator, double memory_bytes,
                                   const fc_call *call) {
    double m = (double)call->m, n = (double)call->n, k = (double)call->k;
    int slot = fc_kernel_slot(accelerator->kernel_table, call->kernel);
    if (slot == FC_DGEMM_SLOT)
        return best_tiled(accelerator, memory_bytes, m, n, k);
    const fc_kernel_speed *speed = &accelerator->kernels[slot];
    double work_s = fc_kernel_time(speed, call->kernel, 1, m, n, k);
    double way_s = fc_host_link_s(accelerator, fc_kernel_bytes(speed, call->kernel, m, n, k) / 2);
    return (fc_staging_cost){false, 2 * way_s, work_s, work_s, way_s, way_s, 1};
}
