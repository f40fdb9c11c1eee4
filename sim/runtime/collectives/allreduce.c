/* In the first three algorithms, members beyond a power of two add 2 (a + n b) + n c. */
#include "runtime/collectives/algorithms.h"
#include "runtime/collectives/rules.h"

/* The rounds in which surplus members hand in their data, and get the result. Returns whether the member
 * takes part in this `step` of those between. */
static bool is_between(fc_round *round, const fc_core *core, int step, int steps) {
    if (step < 0)
        fc_core_gather(round, core);
    else if (step == steps && core->partner >= 0)
        (core->me < 0 ? fc_move_receive : fc_move_send)(round, core->partner, fc_whole(round));
    return step >= 0 && step < steps && core->me >= 0;
}

/* Recursive doubling: lg p (a + n b + n c). A binary exchange differs in which members are surplus. */
static int doubling(fc_round *round) {
    fc_core core = fc_core_of(round, round->parameter);
    int step = round->number - (core.surplus > 0);
    if (is_between(round, &core, step, fc_lg(core.size))) {
        int partner = fc_core_member(round, &core, core.me ^ 1 << step);
        fc_move_absorb(round, partner, fc_whole(round));
        fc_move_send(round, partner, fc_whole(round));
    }
    return fc_lg(core.size) + 2 * (core.surplus > 0);
}

/* Recursive halving, and doubling back: 2 lg p a + n (p - 1) / p (2 b + c). */
static int rabenseifner(fc_round *round) {
    fc_core core = fc_core_of(round, false);
    int levels = fc_lg(core.size);
    int step = round->number - (core.surplus > 0);
    bool takes_part = is_between(round, &core, step, 2 * levels);
    if (takes_part && step < levels) {
        fc_halve(round, &core, step);
    } else if (takes_part) {
        fc_range mine;
        fc_range theirs;
        int level = 2 * levels - 1 - step;
        int partner = fc_core_member(round, &core, core.me ^ 1 << level);
        fc_halves(round, core.me, level, &mine, &theirs);
        fc_move_receive(round, partner, theirs);
        fc_move_send(round, partner, mine);
    }
    return 2 * levels + 2 * (core.surplus > 0);
}

/* 2 (p - 1) a + n (p - 1) / p (2 b + c). */
static void ring(fc_schedule *schedule, fc_scope scope) {
    fc_add_split(schedule, &fc_ring_reduce_scatter, scope);
    fc_add_split(schedule, &fc_ring_allgather, scope);
}

/* All send to all at once, twice: 2 a + n (p - 1) / p (2 b + c). */
static void direct(fc_schedule *schedule, fc_scope scope) {
    fc_add_split(schedule, &fc_direct_reduce_scatter, scope);
    fc_add_split(schedule, &fc_direct_allgather, scope);
}

/* A switch that sums and multicasts, at an efficiency e: 2 a + n (p + 1) / p b / e. Each GPU sends its vector
 * and then its piece of the result, and receives as much. The messages are those of `direct`, and count as
 * that many bytes on the links. Without such a switch it is `direct`. */
static void in_switch(fc_schedule *schedule, fc_scope scope) {
    direct(schedule, scope);
    if (schedule->fused && schedule->map->nodes == 1 && schedule->libraries->switch_efficiency > 0)
        schedule->extra_wire =
            (schedule->size + 1) / (2.0 * (schedule->size - 1)) / schedule->libraries->switch_efficiency - 1;
}

/* Two binary trees, each with half of the vector, which sum on the way up and broadcast on the way down. With
 * one segment and one tree, as for a short vector, it takes 2 lg p a + (2 lg p - 1) n (2 b + c). A long one
 * approaches n (2 b + c). */
static int double_tree(fc_round *round) {
    enum { LEAST_BYTES = 64 << 10 };
    bool halves = round->member->schedule->divisible && round->bytes >= LEAST_BYTES;
    return fc_pipeline(round, fc_double_tree_shape, halves ? 2 * fc_channels(round, round->bytes / 2) : 1,
                       FC_UP | FC_DOWN);
}

/* NCCL rates a channel of a tree at this share of a NIC's bandwidth: 17.8 of 25 GB/s on Ampere, and 36 of 50
 * on Hopper. */
static void tree(fc_schedule *schedule, fc_scope scope) {
    static const fc_algorithm trees = {"tree", double_tree, FC_BUFFERED, FC_SEGMENT_BYTES};
    const double efficiency = 0.72;
    fc_add(schedule, &trees, scope);
    if (schedule->fused)
        schedule->extra_wire = 1 / efficiency - 1;
}

/* T(p) for the reduce, and T(p) for the broadcast. */
static void reduce_bcast(fc_schedule *schedule, fc_scope scope) {
    fc_add_chosen(schedule, FC_COLLECTIVE_REDUCE, scope);
    fc_add_chosen(schedule, FC_COLLECTIVE_BCAST, scope);
}

/* T(g) for a reduce, T(N), and T(g) for a broadcast. */
static void two_level(fc_schedule *schedule, fc_scope scope) {
    fc_add_chosen(schedule, FC_COLLECTIVE_REDUCE, FC_EACH_NODE);
    fc_add_chosen(schedule, FC_COLLECTIVE_ALLREDUCE, FC_LEADERS);
    fc_add_chosen(schedule, FC_COLLECTIVE_BCAST, FC_EACH_NODE);
}

/* All ranks of a node write to their leader's buffer, and read the result there: T(N) + 2 a + (g - 1) n (2 b
 * + c). */
static void shared_memory(fc_schedule *schedule, fc_scope scope) {
    fc_add(schedule, &fc_direct_reduce, FC_EACH_NODE);
    fc_add_chosen(schedule, FC_COLLECTIVE_ALLREDUCE, FC_LEADERS);
    fc_add(schedule, &fc_linear_bcast, FC_EACH_NODE);
}

const fc_algorithm fc_doubling_allreduce = {"recursive_doubling", doubling};

const fc_algorithm *const fc_allreduces[] = {
    &fc_doubling_allreduce,
    &(const fc_algorithm){"binary_exchange", doubling, FC_OF_PROGRAM, true},
    &(const fc_algorithm){"rabenseifner", rabenseifner, FC_CUTS},
    &(const fc_algorithm){"ring", NULL, FC_CUTS, .compose = ring},
    &(const fc_algorithm){"direct", NULL, FC_CUTS, .compose = direct},
    &(const fc_algorithm){"nvls", NULL, FC_CUTS, .compose = in_switch},
    &(const fc_algorithm){"tree", .compose = tree},
    &(const fc_algorithm){"reduce_bcast", .compose = reduce_bcast},
    &(const fc_algorithm){"two_level", NULL, FC_BY_NODE, .compose = two_level},
    &(const fc_algorithm){"shared_memory", NULL, FC_BY_NODE, .compose = shared_memory},
    NULL};
