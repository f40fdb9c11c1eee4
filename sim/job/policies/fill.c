/* The best way to put a number of ranks on one node. */
#include "job/policies/policy.h"
#include "model/pace.h"
#include "model/sockets.h"

#include <math.h>

enum { MOST_SHARERS = 16 };

static int64_t sharers_of(const fc_node_class *of, int64_t accelerator_ranks) {
    return (accelerator_ranks + of->nodes.accelerators - 1) / MAX(of->nodes.accelerators, 1);
}

/* How many ranks on the slowest socket a node's CPU ranks are worth. */
static double worth_of_cpu_ranks(const fc_job *job, const fc_node_class *of, fc_filling filling) {
    const GArray *speeds = job->platform->nodes[of->nodes.first].speeds;
    if (!speeds || speeds->len == 1)
        return (double)filling.cpu_ranks;
    g_autofree fc_sockets *sockets = fc_sockets_new(
        job->platform, of->nodes.first, (fc_socket_order)fc_socket_order_on(job, of->nodes.first));
    double worth = 0;
    for (int64_t rank = 0; rank < filling.cpu_ranks; rank++)
        worth += fc_sockets_take(sockets, filling.threads, true).speed / of->nodes.speed;
    return worth;
}

static void try_filling(const fc_job *job, const fc_demand *demand, fc_node_class *of, fc_filling filling) {
    fc_means means = {
        of->nodes.type, of->nodes.speed, filling.threads,
        filling.cpu_ranks * filling.threads + filling.accelerator_ranks * filling.accelerator_threads, 0};
    double cpu = filling.cpu_ranks > 0 ? 1 / fc_pace_of(&means, demand).step_s : 0;
    means.threads = filling.accelerator_threads;
    means.sharers = sharers_of(of, filling.accelerator_ranks);
    double accelerated = filling.accelerator_ranks > 0 ? 1 / fc_pace_of(&means, demand).step_s : 0;
    double slowest = cpu > 0 && accelerated > 0 ? fmin(cpu, accelerated) : cpu + accelerated;
    bool weighted = fc_is_weighted(job);
    double summed = cpu * (weighted ? worth_of_cpu_ranks(job, of, filling) : (double)filling.cpu_ranks) +
                    accelerated * (double)filling.accelerator_ranks;
    if (weighted ? summed > of->summed
                 : slowest > of->slowest || (slowest == of->slowest && summed > of->summed)) {
        of->filling = filling;
        of->ranks = filling.cpu_ranks + filling.accelerator_ranks;
        of->slowest = slowest;
        of->summed = summed;
    }
}

static void try_sharing(const fc_job *job, const fc_demand *demand, fc_node_class *of, int64_t cpu_ranks,
                        int64_t accelerator_ranks) {
    const fc_node_type *type = of->nodes.type;
    int64_t cores =
        type->cores - MIN(accelerator_ranks, of->nodes.accelerators) * type->accelerator.driver_cores;
    int64_t most =
        MIN((cores - cpu_ranks) / accelerator_ranks, fc_accelerator_ranks_compute(demand) ? cores : 1);
    for (int64_t threads = most; threads > 0 && (cpu_ranks > 0 || threads == most);
         threads -= 1 + threads / 8)
        try_filling(job, demand, of,
                    (fc_filling){cpu_ranks,
                                 demand->typical[0].kernel->threaded
                                     ? MAX((cores - threads * accelerator_ranks) / MAX(cpu_ranks, 1), 1)
                                     : 1,
                                 accelerator_ranks, threads});
}

void fc_class_fill(const fc_job *job, const fc_demand *demand, fc_node_class *of, int64_t ranks) {
    int64_t cores = of->nodes.type->cores;
    int64_t accelerators = demand->accelerator_use != FC_ON_CORES ? of->nodes.accelerators : 0;
    *of = (fc_node_class){.nodes = of->nodes, .bucket = of->bucket};
    if (demand->accelerator_use != FC_RESIDENT && ranks > 0 && ranks <= cores)
        try_filling(job, demand, of,
                    (fc_filling){ranks, demand->typical[0].kernel->threaded ? cores / ranks : 1, 0, 1});
    int64_t step = MIN(accelerators, ranks);
    for (int64_t handing = step; step > 0 && handing <= MIN(ranks, MOST_SHARERS * step); handing += step)
        if (demand->accelerator_use != FC_RESIDENT || handing == ranks)
            try_sharing(job, demand, of, ranks - handing, handing);
}
