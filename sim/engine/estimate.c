#include "engine/estimate.h"

#include "engine/messages/arrays.h"
#include "engine/pass.h"
#include "flopcast/shared_kernels.h"

#include <string.h>

struct fc_estimator {
    fc_engine engine;
    fc_run_options options;
    fc_pass *pass;
    fc_node_map *map;
    fc_member *members;
    fc_array_member *clocks;
    fc_moves moves;
};

fc_estimator *fc_estimator_new(const fc_job *job, GError **error) {
    g_autoptr(fc_estimator) self = g_new0(fc_estimator, 1);
    self->pass = g_malloc0(sizeof(fc_pass) + sizeof(fc_work) * (size_t)job->ranks);
    if (!fc_engine_init(&self->engine, job, &self->options, self->pass, error))
        return NULL;
    self->map = fc_node_map_new(job->places, self->engine.ranks->common.world.group->world, job->ranks);
    self->members = g_new(fc_member, (size_t)job->ranks);
    self->clocks = g_new(fc_array_member, (size_t)job->ranks);
    return g_steal_pointer(&self);
}

void fc_estimator_free(fc_estimator *estimator) {
    if (!estimator)
        return;
    fc_engine_clear(&estimator->engine);
    g_free(estimator->pass);
    g_free(estimator->map);
    g_free(estimator->members);
    g_free(estimator->clocks);
    g_free(estimator->moves.items);
    g_free(estimator);
}

static fc_estimate call_once(fc_estimator *self) {
    const double most_messages = 4096;
    int ranks = self->engine.job->ranks;
    fc_estimate ends = {0};
    fc_arrays_run(self->clocks, most_messages);
    for (const fc_array_member *each = self->clocks; each < self->clocks + ranks; each++) {
        ends.slowest_s = MAX(ends.slowest_s, each->clock_s);
        ends.mean_s += each->clock_s / ranks;
    }
    return ends;
}

fc_collective_call fc_bulk_collective(const fc_job *job, const fc_node_map *map,
                                      const fc_collective_call *like, fc_schedule *schedule) {
    fc_data data = {.memory = fc_home_of(job, 0)};
    fc_collective_call call = {like->operation,
                               0,
                               data,
                               data,
                               like->bytes,
                               {fc_shared_kernels[FC_SUM_SLOT]},
                               true,
                               .algorithm = like->algorithm};
    bool on_gpus = data.memory == FC_IN_ACCELERATOR && map->accelerated;
    fc_schedule_init(schedule, &job->libraries, &call, &(fc_agreement){call.bytes, on_gpus, 0, map});
    return call;
}

/* The second call stands for all after the first. */
fc_estimate fc_estimate_collective(fc_estimator *estimator, const fc_collective_call *like, int64_t calls) {
    const fc_job *job = estimator->engine.job;
    fc_schedule schedule;
    fc_collective_call call = fc_bulk_collective(job, estimator->map, like, &schedule);
    for (int id = 0; id < job->ranks; id++) {
        fc_sim_rank *rank = &estimator->engine.ranks[id];
        memset(rank->next_departure_s, 0, sizeof rank->next_departure_s);
        fc_draws_restart(rank, -1);
        estimator->members[id] = fc_member_of(&schedule, &call, id, &estimator->moves);
        estimator->clocks[id] = (fc_array_member){rank, &estimator->members[id]};
    }
    fc_estimate first = call_once(estimator);
    fc_estimate second = calls > 1 ? call_once(estimator) : first;
    double later = (double)(calls - 1);
    return (fc_estimate){(first.slowest_s + later * (second.slowest_s - first.slowest_s)) / (double)calls,
                         (first.mean_s + later * (second.mean_s - first.mean_s)) / (double)calls};
}
