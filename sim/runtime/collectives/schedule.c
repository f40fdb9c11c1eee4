/* Choosing a call's phases, and placing a member in each. */
#include "runtime/collectives/algorithms.h"
#include "runtime/collectives/rules.h"

fc_node_map *fc_node_map_new(const fc_place *places, const int *world, int size) {
    fc_node_map *map = g_malloc0(sizeof *map + sizeof(int) * (2 * (size_t)size + 1));
    map->node_of = map->first + size + 1;
    map->accelerated = true;
    for (int member = 0; member < size; member++) {
        if (member == 0 || places[world[member]].node != places[world[member - 1]].node)
            map->first[map->nodes++] = member;
        map->node_of[member] = map->nodes - 1;
        map->accelerated &= places[world[member]].accelerator >= 0;
    }
    map->narrowest = map->first[map->nodes] = size;
    for (int node = 0; node < map->nodes; node++) {
        map->narrowest = MIN(map->narrowest, map->first[node + 1] - map->first[node]);
        map->widest = MAX(map->widest, map->first[node + 1] - map->first[node]);
    }
    return map;
}

int fc_team_size(const fc_schedule *schedule, fc_scope scope) {
    return scope == FC_EVERYONE    ? schedule->size
           : scope == FC_EACH_NODE ? schedule->map->widest
                                   : schedule->map->nodes;
}

void fc_add(fc_schedule *schedule, const fc_algorithm *algorithm, fc_scope scope) {
    if (fc_team_size(schedule, scope) == 1 && !(algorithm->traits & FC_ALONE_TOO))
        return;
    if (algorithm->compose) {
        algorithm->compose(schedule, scope);
        return;
    }
    g_assert(schedule->count < FC_MOST_PHASES);
    schedule->phases[schedule->count++] = (fc_phase){algorithm, scope};
}

void fc_add_split(fc_schedule *schedule, const fc_algorithm *algorithm, fc_scope scope) {
    int first = schedule->count;
    fc_add(schedule, algorithm, scope);
    for (int phase = first; phase < schedule->count; phase++)
        schedule->phases[phase].split = true;
}

void fc_add_chosen(fc_schedule *schedule, fc_collective_operation operation, fc_scope scope) {
    fc_add(schedule, fc_rules_choose(schedule, operation, scope), scope);
}

/* What NCCL's own estimates allow a host thread for posting each of a GPU's messages to the network. */
static const double posting_s = 1e-6;

/* A copy of nothing, which costs what starting a kernel does. */
static int launch(fc_round *round) {
    fc_move_copy(round, (fc_spot){0}, (fc_spot){0}, (fc_copy_shape){0});
    return 1;
}

void fc_schedule_init(fc_schedule *schedule, const fc_libraries *libraries, const fc_collective_call *call,
                      const fc_agreement *agreed) {
    static const fc_algorithm launching = {"launch", launch};
    fc_collective_operation operation = call->operation;
    int size = agreed->map->first[agreed->map->nodes];
    schedule->operation = operation;
    schedule->size = size;
    schedule->root = call->root;
    schedule->whole_bytes = agreed->bytes < 0                           ? INT64_MAX / 2
                            : fc_has_pieces(operation) && !call->uneven ? agreed->bytes * size
                                                                        : agreed->bytes;
    schedule->divisible =
        call->divisible || operation == FC_COLLECTIVE_REDUCE_SCATTER || !fc_reduces(operation);
    schedule->uneven = call->uneven;
    schedule->map = agreed->map;
    schedule->libraries = libraries;
    schedule->rules = !libraries ? NULL : agreed->on_gpus ? libraries->on_gpus : libraries->on_hosts;
    schedule->fused = agreed->on_gpus && size > 1 && schedule->rules && schedule->rules->fused;
    schedule->extra_wire = 0;
    schedule->least_gap_s = schedule->fused ? posting_s : 0;
    schedule->count = 0;
    const fc_algorithm *forced = call->algorithm ? fc_algorithm_named(operation, call->algorithm) : NULL;
    schedule->algorithm = forced && fc_algorithm_works(forced, schedule)
                              ? forced
                              : fc_rules_choose(schedule, operation, FC_EVERYONE);
    bool by_mpi = libraries && !schedule->fused && !(schedule->algorithm->traits & FC_OF_PROGRAM);
    schedule->overhead_s = by_mpi ? libraries->overhead_s : 0;
    if (schedule->fused)
        fc_add(schedule, &launching, FC_EVERYONE);
    if (operation == FC_COLLECTIVE_GATHER)
        fc_add(schedule, &fc_own_piece_in, FC_EVERYONE);
    fc_add(schedule, schedule->algorithm, FC_EVERYONE);
    if (operation == FC_COLLECTIVE_SCATTER)
        fc_add(schedule, &fc_own_piece_out, FC_EVERYONE);
    if (libraries && schedule->fused && operation == FC_COLLECTIVE_ALLTOALL && agreed->map->nodes > 1)
        schedule->extra_wire = 1 / libraries->alltoall_efficiency - 1;
}

static bool has_move(const fc_member *member, fc_move_kind kind, fc_moves *moves) {
    bool found = false;
    for (int phase = 0; phase < member->schedule->count && !found; phase++) {
        fc_round round;
        for (int rounds = fc_round_begin(&round, member, phase, moves); !found && round.next < rounds;) {
            rounds = fc_round_moves(&round, round.next);
            while (moves->count > 0)
                found |= moves->items[--moves->count].kind == kind;
        }
    }
    return found;
}

/* The patterns of a gather and a scatter address the root's buffer. Another member's own piece appears at its
 * place in that. */
fc_member fc_member_of(const fc_schedule *schedule, const fc_collective_call *call, int me, fc_moves *moves) {
    fc_member member = {schedule, call, me, false, {call->data, call->other, {.memory = call->data.memory}}};
    bool gathers = call->operation == FC_COLLECTIVE_GATHER;
    if ((gathers || call->operation == FC_COLLECTIVE_SCATTER) && me != call->root) {
        member.buffers[FC_SECOND] = member.buffers[FC_MAIN] = fc_skip(call->data, -me * call->bytes);
        member.relays = has_move(&member, gathers ? FC_MOVE_RECEIVE : FC_MOVE_SEND, moves);
    }
    return member;
}

int64_t fc_whole_bytes(const fc_member *member) {
    const fc_collective_call *call = member->call;
    int pieces = call->operation == FC_COLLECTIVE_NEIGHBOURS ? call->to.count : member->schedule->size;
    return call->starts                     ? call->starts[pieces]
           : fc_has_pieces(call->operation) ? pieces * call->bytes
                                            : call->bytes;
}

/* The root leads its node. */
bool fc_round_begin(fc_round *round, const fc_member *member, int phase, fc_moves *moves) {
    const fc_schedule *schedule = member->schedule;
    const fc_node_map *map = schedule->map;
    const fc_phase *own = &schedule->phases[phase];
    *round = (fc_round){.size = schedule->size,
                        .me = member->me,
                        .root = schedule->root,
                        .parameter = own->algorithm->parameter,
                        .bytes = fc_whole_bytes(member),
                        .member = member,
                        .phase = own,
                        .moves = moves};
    if (own->scope == FC_EVERYONE)
        return true;
    int node = map->node_of[member->me];
    int leader = node == map->node_of[schedule->root] ? schedule->root : map->first[node];
    if (own->scope == FC_LEADERS) {
        round->size = map->nodes;
        round->me = node;
        round->root = map->node_of[schedule->root];
        return member->me == leader;
    }
    round->first = map->first[node];
    round->size = map->first[node + 1] - round->first;
    round->me -= round->first;
    round->root = leader - round->first;
    return round->size > 1;
}
