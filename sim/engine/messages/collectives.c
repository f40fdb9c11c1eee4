/* The approximation of a large collective: its members meet once, and its rounds are worked out on arrays of
 * clocks. The arrays see no other traffic, so the communicator must have its links to itself.
 *
 * The arrays also serve any collective with absent members, which enter when their stand-ins do. */
#include "engine/messages/absent_members.h"
#include "engine/messages/arrays.h"
#include "flopcast/shared_kernels.h"
#include "platform/topology.h"

/* With fewer, meeting costs about as much as the messages do. */
enum { FEWEST_MEMBERS = 32 };

/* The CPU time of the arrays, which is the same on both engines, and so counts against moving to another. */
static const double message_cost_s = 0.7e-6, member_cost_s = 6e-6;

typedef struct {
    const fc_pending *collective;
    fc_array_member outcome;
    fc_mark *cause; /* the arrival of the last member */
} member;

static bool has_own_links(const fc_engine *engine, const fc_group *group) {
    if (group->size == engine->job->ranks)
        return true;
    const fc_node_map *map = group->map;
    for (int node = 0; node < map->nodes; node++) {
        int cores = 0;
        for (int number = map->first[node]; number < map->first[node + 1]; number++)
            cores += engine->job->places[group->world[number]].threads;
        if (cores < engine->nodes[engine->job->places[group->world[map->first[node]]].node].cores)
            return false;
    }
    return engine->platform->module_count == 1 && engine->platform->modules[0].topology == &fc_single_switch;
}

/* The sampled phases share the usual sample. A message between two nodes that no others join costs more with
 * each link, and so does one between GPUs. */
static double most_messages(const fc_sync_point *point) {
    const double links_of_equal_cost = 8;
    const fc_node_map *map = point->group->map;
    int links[FC_MAX_HOPS];
    int hops = 0;
    for (int sevenths = 1; sevenths < 7; sevenths++)
        hops += fc_route(point->engine->platform, point->members[0].rank->place.node,
                         point->members[point->size * sevenths / 7].rank->place.node, NULL, links);
    const fc_schedule *schedule = &((const member *)point->members[0].record)->collective->schedule;
    int phases = 0;
    for (int phase = 0; phase < schedule->count; phase++)
        phases += (schedule->phases[phase].algorithm->traits & (FC_ROUNDS_ALIKE | FC_ROUNDS_SHIFT)) != 0;
    double most = (double)FC_USUAL_ON_ARRAYS / MAX(phases, 1) /
                  (1 + 2 * map->accelerated + hops / 6.0 / links_of_equal_cost / map->widest);
    return MIN(most, MAX(most / MAX(point->engine->job->demand.repetitions, 1),
                         (double)FC_ENOUGH_ROUNDS * point->size));
}

static const fc_sim_rank *last_to_come(const fc_sync_point *point) {
    const fc_sim_rank *last = point->members[0].rank;
    for (int number = 1; number < point->size; number++)
        last = point->members[number].rank->clock_s > last->clock_s ? point->members[number].rank : last;
    return last;
}

/* A member that would leave before the last has come is held until then. Flows from outside the collective
 * put all of it in doubt. */
static void on_complete(fc_sync_point *point) {
    fc_engine *engine = point->engine;
    g_autofree fc_array_member *members = g_new(fc_array_member, (size_t)point->size);
    for (int number = 0; number < point->size; number++) {
        fc_sim_rank *rank = point->members[number].rank;
        const member *own = point->members[number].record;
        members[number] = (fc_array_member){rank, &own->collective->member, rank->clock_s};
    }
    const fc_sim_rank *last = last_to_come(point);
    fc_array_report report = fc_arrays_run(members, most_messages(point));
    double held_s = 0;
    double end_s = 0;
    for (int number = 0; number < point->size; number++) {
        member *own = point->members[number].record;
        own->outcome = members[number];
        own->cause = fc_mark_now(last);
        held_s = MAX(held_s, last->clock_s - members[number].clock_s);
        end_s = MAX(end_s, members[number].clock_s);
    }
    fc_detail *detail = &engine->detail;
    detail->on_arrays = true;
    detail->arrays_doubt_s +=
        last->weight * (held_s + (engine->machine->flows > 0 ? end_s - last->clock_s : report.doubt_s));
    detail->arrays_messages += report.messages;
    detail->arrays_held_hops += report.held_hops;
    engine->machine->cost_s += message_cost_s * report.worked + member_cost_s * point->size;
    fc_sync_release(point);
}

static void record(fc_sim_rank *rank, const member *self, double start_s) {
    const fc_array_member *outcome = &self->outcome;
    const fc_comm *comm = &self->collective->comm;
    double end_s = MAX(rank->clock_s, outcome->clock_s);
    rank->clock_s = MAX(end_s - outcome->local_s, start_s);
    fc_record(rank,
              &(fc_event){.kind = FC_EVENT_MERGED,
                          .peer = comm->group->world[(comm->me + 1) % comm->size],
                          .tag = FC_TAG_COLLECTIVE,
                          .across = comm->group->absent > 0,
                          .cause = self->cause,
                          .bytes = (int64_t)outcome->bytes},
              start_s);
    const fc_collective_call *call = &self->collective->call;
    fc_call local = {fc_reduces(call->operation) ? call->combine.kernel : fc_shared_kernels[FC_TRANSFER_SLOT],
                     .c = call->data};
    fc_event event = fc_event_of_call(rank, &local);
    start_s = rank->clock_s;
    rank->progress_s = rank->clock_s = end_s;
    if (outcome->local_s > 0)
        fc_record(rank, &event, start_s);
}

static void on_complete_with_absent(fc_sync_point *point) {
    fc_engine *engine = point->engine;
    g_autofree const fc_pending **calls = g_new(const fc_pending *, (size_t)point->size);
    g_autofree fc_array_member *outcomes = g_new(fc_array_member, (size_t)point->size);
    for (int number = 0; number < point->size; number++)
        calls[number] = ((const member *)point->members[number].record)->collective;
    const fc_sim_rank *last = last_to_come(point);
    fc_array_report report = fc_collect_with_absent(calls, point->size, outcomes);
    for (int number = 0; number < point->size; number++) {
        member *own = point->members[number].record;
        own->outcome = outcomes[number];
        own->cause = fc_mark_now(last);
    }
    engine->detail.arrays_doubt_s += fc_whole_weight(last) * report.doubt_s;
    fc_sync_release(point);
}

static bool collect_with_absent(fc_pending *collective) {
    const fc_comm *comm = &collective->comm;
    fc_sim_rank *rank = fc_sim(comm->rank);
    if (!fc_can_collect_with_absent(collective))
        fc_need_every_rank(rank, "a collective across the process rows needs each rank's own part");
    double start_s = rank->clock_s;
    member self = {collective};
    fc_sync_join(comm, FC_TAG_COLLECTIVE, fc_present_in(comm), fc_place_among_present(comm->group, rank),
                 &self, "call a collective", on_complete_with_absent);
    record(rank, &self, start_s);
    return true;
}

bool fc_backend_collect(fc_pending *collective) {
    const fc_comm *comm = &collective->comm;
    fc_sim_rank *rank = fc_sim(comm->rank);
    fc_engine *engine = rank->engine;
    fc_group *group = comm->group;
    if (group->absent > 0 && !rank->tally.surveying)
        return collect_with_absent(collective);
    if (engine->grid || comm->size < FEWEST_MEMBERS || engine->pass->no_arrays || rank->tally.surveying ||
        fc_host_threads(engine->job) > 1)
        return false;
    if (group->own_links == 0)
        group->own_links = has_own_links(engine, group) ? 1 : -1;
    if (group->own_links < 0 || (comm->size < FC_FEWEST_ON_ARRAYS &&
                                 fc_schedule_messages(&collective->schedule) < FC_FEWEST_ON_ARRAYS))
        return false;
    engine->pass->took_arrays = true;
    if (rank->common.pending)
        fc_misused(comm->rank, "cannot advance its non-blocking collectives while it waits for the others");
    if (fc_reduces(collective->call.operation))
        fc_check_kernel_call(comm->rank, &collective->call.combine);
    fc_finish_computing(rank);
    double start_s = rank->clock_s;
    member self = {collective};
    fc_sync_join(comm, FC_TAG_COLLECTIVE, comm->size, comm->me, &self, "call a collective", on_complete);
    record(rank, &self, start_s);
    return true;
}
