#include "engine/messages/absent_members.h"

#include <string.h>

/* Of values, only a reduction's can be worked out: an absent member has its stand-in's. */
bool fc_can_collect_with_absent(const fc_pending *collective) {
    const fc_collective_call *call = &collective->call;
    bool has_values = call->data.base || call->other.base;
    if (fc_sim(collective->comm.rank)->engine->grid->classes > 1 &&
        (has_values || !fc_stands_for_all(&collective->comm)))
        return false;
    return !collective->comm.rank->pending && !call->uneven && call->operation != FC_COLLECTIVE_NEIGHBOURS &&
           (!has_values || call->operation == FC_COLLECTIVE_REDUCE ||
            call->operation == FC_COLLECTIVE_ALLREDUCE);
}

static void reduce_values(const fc_pending *const *calls, int count) {
    const fc_member *first = &calls[0]->member;
    size_t bytes = (size_t)calls[0]->call.bytes;
    g_autofree void *total = g_memdup2(fc_address(calls[0]->call.data), bytes);
    fc_call fold = fc_fold_call(first, &(fc_move){FC_MOVE_FOLD, .shape = {calls[0]->call.bytes, 1}});
    fold.c = fc_control(total);
    for (int member = 1; fold.kernel->stand_in && member < calls[0]->comm.size; member++) {
        fold.a = calls[member % count]->call.data;
        fold.kernel->stand_in(&fold, fc_seed(calls[0]->comm.rank));
    }
    for (int number = 0; number < count; number++)
        memcpy(fc_address(calls[number]->call.data), total, bytes);
}

/* An absent rank pays as its stand-in does. */
static void take_state(fc_sim_rank *rank, const fc_sim_rank *stand_in) {
    rank->weight = stand_in->weight;
    rank->fold = stand_in->fold;
    rank->common.fetched = stand_in->common.fetched;
    rank->common.stage = stand_in->common.stage;
    memcpy(rank->next_departure_s, stand_in->next_departure_s, sizeof rank->next_departure_s);
}

fc_array_report fc_collect_with_absent(const fc_pending *const *calls, int count, fc_array_member *outcomes) {
    const double most_messages = 0x1p20;
    const fc_group *group = calls[0]->comm.group;
    fc_engine *engine = fc_sim(calls[0]->comm.rank)->engine;
    fc_collective_call call = calls[0]->call;
    call.data.base = call.other.base = NULL;
    g_autofree fc_member *parts = g_new(fc_member, (size_t)group->size);
    g_autofree fc_array_member *members = g_new(fc_array_member, (size_t)group->size);
    fc_moves moves = {0};
    for (int me = 0; me < group->size; me++) {
        fc_sim_rank *rank = &engine->ranks[group->world[me]];
        if (rank->absent)
            take_state(rank, fc_stand_in_of(rank));
        parts[me] = fc_member_of(&calls[0]->schedule, &call, me, &moves);
        members[me] = (fc_array_member){rank, &parts[me], fc_stand_in_of(rank)->clock_s};
    }
    g_free(moves.items);

    /* The arrays go through every rank and link themselves. */
    struct fc_bundles *bundles = g_steal_pointer(&engine->bundles);
    fc_array_report report = fc_arrays_run(members, most_messages);
    engine->bundles = bundles;

    memset(outcomes, 0, sizeof *outcomes * (size_t)count);
    for (const fc_array_member *each = members; each < members + group->size; each++) {
        fc_array_member *outcome = &outcomes[fc_place_among_present(group, each->rank)];
        outcome->clock_s = MAX(outcome->clock_s, each->clock_s);
        outcome->local_s += each->local_s / fc_stand_in_of(each->rank)->common.rows.count;
        outcome->bytes += each->bytes / fc_stand_in_of(each->rank)->common.rows.count;
    }
    if (calls[0]->call.data.base)
        reduce_values(calls, count);
    return report;
}
