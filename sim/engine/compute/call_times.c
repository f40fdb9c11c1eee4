/* How long a kernel call takes a rank: on its own cores, or on its share of an accelerator that holds its
 * data. */
#include "base/random.h"
#include "engine/compute/compute.h"
#include "engine/gpu/device.h"
#include "flopcast/shared_kernels.h"
#include "model/kernel_cost.h"

#include <string.h>

typedef struct {
    double time_s; /* at its type's speed */
    fc_lognormal variation;
} call_cost;

/* Many ranks make the same calls at about the same time, so the costs of the latest ones on cores are kept.
 */
typedef struct fc_known_call {
    const fc_node_type *type;
    int64_t m, n, k;
    double crowding;
    int slot, threads, sharers;
    call_cost cost;
} fc_known_call;

enum { KNOWN_CALL_BITS = 10 };

void fc_call_times_init(fc_engine *engine) {
    const fc_job *job = engine->job;
    g_autofree fc_core_rating *cores = fc_rate_cores(job);
    g_autofree double *spills = fc_job_spills(job);
    g_autofree int *on_node = g_new0(int, (size_t)engine->platform->node_count);
    for (int id = 0; id < job->ranks; id++)
        on_node[job->places[id].node]++;
    for (fc_sim_rank *rank = engine->ranks; rank < engine->ranks + job->ranks; rank++) {
        rank->node_ranks = on_node[rank->place.node];
        memcpy(rank->crowding, cores[rank->id].crowding, sizeof rank->crowding);
        rank->socket = cores[rank->id].socket;
        rank->spill = spills[rank->id];
        rank->speed_seen = engine->options->rank_speeds ? engine->options->rank_speeds[rank->id] : 1;
        rank->speed = cores[rank->id].speed * rank->speed_seen;
        fc_draws_restart(rank, -1);
    }
    engine->known_calls = fc_engine_alloc(engine, sizeof(fc_known_call) << KNOWN_CALL_BITS, NULL);
}

fc_event fc_event_of_call(const fc_sim_rank *rank, const fc_call *call) {
    bool on_device = fc_memory_of_call(&rank->common, call) == FC_IN_ACCELERATOR;
    return fc_call_event(rank->engine->process.kernels, call, on_device ? FC_EVENT_OFFLOAD : FC_EVENT_KERNEL);
}

/* The share of a call's data that lies in the host's memory: bulk operands that were put there, and what has
 * spilled of the others. Only a DGEMM's operands have known sizes; any other call's count alike. */
static double far_share(const fc_sim_rank *rank, const fc_call *call) {
    const fc_data operands[] = {call->a, call->b, call->c};
    const double of_product[] = {(double)call->m * (double)call->k, (double)call->k * (double)call->n,
                                 2 * (double)call->m * (double)call->n};
    double far = 0;
    double all = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(operands); i++) {
        double part = operands[i].base ? 0 : call->kernel == &fc_dgemm ? of_product[i] : 1;
        all += operands[i].memory != FC_NOWHERE ? part : 0;
        far += operands[i].memory == FC_IN_HOST ? part : 0;
    }
    return far == 0 || rank->type->accelerator.host_memory == FC_ONE_POOL
               ? rank->spill
               : (far + (all - far) * rank->spill) / all;
}

static fc_kernel_speed speed_on_device(const fc_sim_rank *rank, const fc_call *call) {
    const fc_node_type *type = rank->type;
    const fc_accelerator *model = &type->accelerator;
    fc_kernel_speed speed = fc_speed_on_accelerator(model, call->kernel);
    double share = far_share(rank, call);
    if (share == 0)
        return speed;
    double far_bytes =
        share * fc_kernel_bytes(&speed, call->kernel, (double)call->m, (double)call->n, (double)call->k);
    for (int outward = 0; outward < 2; outward++)
        fc_link_count(rank->device, outward,
                      far_bytes / 2 / model->link_bandwidth * rank->weight * rank->fold);
    speed.bandwidth = 1 / ((1 - share) / speed.bandwidth + share / fc_far_bandwidth(type));
    return speed;
}

static call_cost cost_at(const fc_kernel_speed *speed, const fc_call *call, int threads) {
    return (call_cost){
        fc_kernel_time(speed, call->kernel, threads, (double)call->m, (double)call->n, (double)call->k),
        fc_lognormal_of(speed->variation)};
}

static void work_out(fc_known_call *known, const fc_call *call) {
    const fc_node_type *type = known->type;
    fc_kernel_speed speed = fc_speed_in_crowd(type, known->slot, known->crowding);
    if (call->sharers > 0) {
        int64_t streaming = (int64_t)call->sharers * known->threads;
        double of_streaming =
            fc_crowding((streaming + type->sockets - 1) / type->sockets, type->cores / type->sockets);
        speed = fc_speed_among(type, known->slot, known->crowding, MIN(known->crowding, of_streaming));
    }
    known->cost = cost_at(&speed, call, known->threads);
}

static const call_cost *cost_on_cores(const fc_sim_rank *rank, const fc_call *call, int slot,
                                      double crowding) {
    int threads = fc_threads_of(call, rank->place.threads);
    fc_known_call *known = &rank->engine->known_calls[fc_cache_place(
        (const uint64_t[]){(uint64_t)call->m, (uint64_t)call->n, (uint64_t)call->k,
                           (uintptr_t)rank->type + (uint64_t)slot, fc_bits_of(crowding)},
        5, KNOWN_CALL_BITS)];
    if (known->m != call->m || known->n != call->n || known->k != call->k || known->slot != slot ||
        known->type != rank->type || known->crowding != crowding || known->threads != threads ||
        known->sharers != call->sharers) {
        *known =
            (fc_known_call){rank->type, call->m, call->n, call->k, crowding, slot, threads, call->sharers};
        work_out(known, call);
    }
    return &known->cost;
}

static double draw_time(fc_sim_rank *rank, int slot, const call_cost *cost) {
    fc_tally_call(rank, slot, cost->time_s / rank->speed);
    return cost->time_s * fc_lognormal_at(cost->variation, fc_next_draw(rank)) * rank->fold / rank->speed;
}

/* The rank has an even share of it. */
static double time_on_device(fc_sim_rank *rank, const fc_call *call, const fc_event *event) {
    const fc_accelerator *model = &rank->type->accelerator;
    fc_kernel_speed speed = speed_on_device(rank, call);
    if (event->queued)
        speed.overhead_s = model->kernels[event->kernel].overhead_s + model->scheduler.dispatch_s;
    call_cost cost = cost_at(&speed, call, 1);
    double time_s = draw_time(rank, event->kernel, &cost);
    fc_note_working(rank);
    rank->device->work_s += time_s * rank->weight;
    return time_s * rank->device->users;
}

/* Coupling was measured on the cores. */
static double time_in_crowd(fc_sim_rank *rank, const fc_call *call, const fc_event *event, double crowding) {
    if (event->kind == FC_EVENT_OFFLOAD)
        return time_on_device(rank, call, event);
    double time_s = draw_time(rank, event->kernel, cost_on_cores(rank, call, event->kernel, crowding));
    bool coupled = rank->common.stage > 0 && rank->engine->job->coefficients;
    return coupled ? time_s * rank->engine->job->coefficients[rank->id][rank->common.stage - 1] : time_s;
}

/* A collective sums and copies what has only just arrived. While that fits a core's cache, the other cores do
 * not slow it. A platform that describes the kernel's use of the cache knows better. */
static double crowding_in_collective(const fc_sim_rank *rank, const fc_call *call, const fc_event *event) {
    enum { CACHED_BYTES = 256 << 10 };
    bool cached = fc_doubles(call->m) <= CACHED_BYTES && rank->type->kernels[event->kernel].cache_bytes == 0;
    return cached ? 0 : rank->crowding[0];
}

double fc_time_of_call(fc_sim_rank *rank, const fc_call *call, const fc_event *event) {
    int threads = fc_threads_of(call, rank->place.threads);
    double crowding = event->kernel == FC_SUM_SLOT ? crowding_in_collective(rank, call, event)
                                                   : rank->crowding[call->kernel->threaded || threads > 1];
    if (threads > rank->place.threads)
        crowding = MAX(crowding, fc_crowding(threads, rank->type->cores / rank->type->sockets));
    return time_in_crowd(rank, call, event, crowding);
}

double fc_call_time(fc_sim_rank *rank, const fc_call *call) {
    fc_event event = fc_event_of_call(rank, call);
    return fc_time_of_call(rank, call, &event);
}

/* A buffer that is nowhere, as a replay's, counts as the host's. */
fc_call fc_copy_call(fc_data to, const fc_copy_shape *shape) {
    to.memory = MAX(to.memory, FC_IN_HOST);
    return (fc_call){fc_shared_kernels[FC_TRANSFER_SLOT],
                     (shape->bytes * shape->count + fc_doubles(1) - 1) / fc_doubles(1), 1, .c = to};
}

/* A GPU packs all pieces at once. */
double fc_copy_time(fc_sim_rank *rank, fc_data to, const fc_copy_shape *shape) {
    fc_call call = fc_copy_call(to, shape);
    double blocks = fc_memory_of(&rank->common, to) == FC_IN_HOST ? (double)shape->blocks : 0;
    fc_event event = fc_event_of_call(rank, &call);
    return time_in_crowd(rank, &call, &event, crowding_in_collective(rank, &call, &event)) +
           blocks * rank->engine->job->libraries.pack_s * rank->fold / rank->speed;
}
