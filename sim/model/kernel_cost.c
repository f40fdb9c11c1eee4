#include "model/kernel_cost.h"

#include "base/random.h"

#include <math.h>

double fc_kernel_time(const fc_kernel_speed *speed, const fc_kernel *kernel, int threads, double m, double n,
                      double k) {
    double bytes = kernel->bytes(m, n, k);
    double busy_s = bytes / speed->bandwidth;
    if (kernel->flops) {
        double shape = 1 + speed->half_m / MAX(m, 1) + speed->half_n / MAX(n, 1) + speed->half_k / MAX(k, 1);
        double arithmetic_s = kernel->flops(m, n, k) / speed->rate * shape;
        busy_s = MAX(busy_s, arithmetic_s);
    }
    if (speed->cache_gain > 1 && bytes <= (double)speed->cache_bytes)
        busy_s /= speed->cache_gain;
    return speed->overhead_s + (kernel->threaded ? busy_s / threads : busy_s);
}

double fc_crowding(const fc_node_type *type, int64_t busy_cores) {
    return busy_cores >= type->cores ? 1 : (double)(busy_cores - 1) / (double)(type->cores - 1);
}

fc_kernel_speed fc_speed_in_crowd(const fc_node_type *type, int slot, double crowding) {
    fc_kernel_speed speed = type->kernels[slot];
    if (crowding < 1) {
        speed.rate /= crowding + (1 - crowding) / type->alone_rate;
        speed.bandwidth /= crowding + (1 - crowding) / type->alone_bandwidth;
    }
    return speed;
}

fc_kernel_speed fc_speed_on_accelerator(const fc_accelerator *accelerator, const fc_kernel *kernel) {
    int slot = fc_kernel_slot(accelerator->kernel_table, kernel);
    fc_kernel_speed speed = accelerator->kernels[slot];
    speed.overhead_s += slot == FC_DGEMM_SLOT ? 0 : accelerator->link_latency_s;
    return speed;
}

double fc_variation_factor(double variation, uint64_t key) {
    if (variation == 0)
        return 1;
    double log_variance = log1p(variation * variation);
    return exp(sqrt(log_variance) * fc_normal(key) - log_variance / 2);
}

enum { WORD = 8, SMALLEST_TILE = 16 };

static fc_offload_cost tiled(const fc_accelerator *accelerator, double side, double m, double n, double k) {
    double strips = ceil(n / side);
    double tiles = ceil(m / side) * strips;
    double rows = m / ceil(m / side);
    double columns = n / strips;
    double word_s = WORD * (double)accelerator->link_sharers / accelerator->link_bandwidth;
    double latency_s = accelerator->link_latency_s;

    double in_s = tiles * latency_s + (m * n + m * k * strips + k * n) * word_s;
    double out_s = tiles * latency_s + m * n * word_s;
    double bus_s = accelerator->link_duplex ? in_s : in_s + out_s;
    double tile_s = fc_kernel_time(&accelerator->kernels[FC_DGEMM_SLOT], fc_shared_kernels[FC_DGEMM_SLOT], 1,
                                   rows, columns, k);
    double ends_s = 2 * latency_s + (2 * rows * columns + rows * k + k * columns) * word_s;
    double hold_s = MAX(tiles * tile_s, bus_s);
    /* Either the device waits only for the first tile in and the last out, or the bus only for one tile's
     * work. */
    double total_s = MAX(ends_s + tiles * tile_s, bus_s + tile_s);
    return (fc_offload_cost){total_s - hold_s, hold_s, tiles * tile_s, bus_s, tiles};
}

fc_offload_cost fc_offload_time(const fc_accelerator *accelerator, double memory_bytes, double m, double n,
                                double k) {
    /* Two sets of operands fit, one in work and one in transit: 2 WORD (side^2 + 2 side k) <= memory. */
    double fitting = floor(sqrt(k * k + memory_bytes / (2 * WORD)) - k);
    int64_t largest = (int64_t)MAX(1, MIN(fitting, MAX(m, n)));
    fc_offload_cost best = tiled(accelerator, (double)largest, m, n, k);
    for (int64_t side = INT64_C(1) << (g_bit_storage((gulong)largest) - 1); side >= SMALLEST_TILE;
         side /= 2) {
        fc_offload_cost cost = tiled(accelerator, (double)side, m, n, k);
        if (cost.lead_s + cost.hold_s < best.lead_s + best.hold_s)
            best = cost;
    }
    return best;
}
