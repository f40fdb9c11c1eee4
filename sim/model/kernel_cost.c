#include "model/kernel_cost.h"

#include "base/random.h"

#include <math.h>

/* Linear between the entries, and constant beyond them. */
static fc_at_k at_k(const fc_kernel_speed *speed, double k) {
    if (!speed->by_k)
        return (fc_at_k){k, 1, speed->half_m, speed->half_n};
    const fc_at_k *below = speed->by_k->entries;
    const fc_at_k *last = below + speed->by_k->count - 1;
    while (below < last && below[1].k <= k)
        below++;
    if (below == last || k <= below->k)
        return *below;
    double part = (k - below->k) / (below[1].k - below->k);
    return (fc_at_k){k, below->speed + part * (below[1].speed - below->speed),
                     below->half_m + part * (below[1].half_m - below->half_m),
                     below->half_n + part * (below[1].half_n - below->half_n)};
}

double fc_kernel_time(const fc_kernel_speed *speed, const fc_kernel *kernel, int threads, double m, double n,
                      double k) {
    double bytes = fc_kernel_bytes(speed, kernel, m, n, k);
    double busy_s = bytes / speed->bandwidth;
    if (kernel->flops) {
        fc_at_k here = at_k(speed, k);
        double shape = 1 + here.half_m / MAX(m, 1) + here.half_n / MAX(n, 1) + speed->half_k / MAX(k, 1);
        double arithmetic_s = kernel->flops(m, n, k) / (speed->rate * here.speed) * shape;
        busy_s = MAX(busy_s, arithmetic_s);
    }
    if (speed->cache_gain > 1 && bytes <= (double)speed->cache_bytes)
        busy_s /= speed->cache_gain;
    return speed->overhead_s + busy_s / threads;
}

double fc_crowding(int64_t busy_cores, int64_t cores) {
    return busy_cores >= cores ? 1 : (double)(busy_cores - 1) / (double)(cores - 1);
}

fc_kernel_speed fc_speed_among(const fc_node_type *type, int slot, double computing, double streaming) {
    fc_kernel_speed speed = type->kernels[slot];
    double arithmetic = computing + (1 - computing) / type->alone_rate;
    double movement = streaming + (1 - streaming) / type->alone_bandwidth;
    speed.rate /= arithmetic;
    speed.bandwidth /= movement;
    if (speed.shape_is_traffic) {
        speed.half_m *= movement / arithmetic;
        speed.half_n *= movement / arithmetic;
        speed.half_k *= movement / arithmetic;
    }
    return speed;
}

fc_kernel_speed fc_speed_on_accelerator(const fc_accelerator *accelerator, const fc_kernel *kernel) {
    int slot = fc_kernel_slot(accelerator->kernel_table, kernel);
    fc_kernel_speed speed = accelerator->kernels[slot];
    speed.overhead_s += slot == FC_DGEMM_SLOT ? 0 : accelerator->link_latency_s;
    return speed;
}

fc_lognormal fc_lognormal_of(double variation) {
    double log_variance = variation == 0 ? 0 : log1p(variation * variation);
    return (fc_lognormal){-log_variance / 2, sqrt(log_variance)};
}

double fc_lognormal_at(fc_lognormal law, uint64_t key) {
    return law.sigma == 0 ? 1 : exp(law.sigma * fc_normal(key) + law.mu);
}

double fc_variation_factor(double variation, uint64_t key) {
    return fc_lognormal_at(fc_lognormal_of(variation), key);
}

double fc_far_bandwidth(const fc_node_type *type) {
    const fc_accelerator *model = &type->accelerator;
    return MIN(model->link_bandwidth * (model->link_duplex ? 2 : 1) / (double)model->link_sharers,
               type->memory_bandwidth * (double)type->sockets / (double)model->count);
}
