#include "runtime/collectives/algorithms.h"

/* A tree of radix k, which is binomial for k = 2: log_k p (a + (k - 1) n b). */
static int down_tree(fc_round *round) {
    int levels = fc_tree_levels(round, round->parameter);
    fc_tree_level(round, levels - 1 - round->number, round->parameter, false, fc_move_send, fc_move_receive);
    return levels;
}

/* The root sends to all at once: a + (p - 1) n b. */
static int linear(fc_round *round) {
    if (round->me != round->root)
        fc_move_receive(round, round->root, fc_whole(round));
    for (int distance = 1; round->me == round->root && distance < round->size; distance++)
        fc_move_send(round, fc_after(round, round->root, distance), fc_whole(round));
    return 1;
}

/* A binary tree of height h = lg (p + 1) - 1: (h + s - 1) (a + 2 n / s b). */
static int binary(fc_round *round) {
    return fc_pipeline(round, fc_binary_shape, 1, FC_DOWN);
}

/* A pipelined ring: (p + s - 2) (a + n / s b). */
static int chain(fc_round *round) {
    return fc_pipeline(round, fc_chain_shape, fc_channels(round, round->bytes), FC_DOWN);
}

/* 2 lg p a + 2 n (p - 1) / p b. */
static void scatter_doubling(fc_schedule *schedule, fc_scope scope) {
    fc_add_split(schedule, &fc_binomial_scatter, scope);
    fc_add_split(schedule, &fc_doubling_allgather, scope);
}

/* Van de Geijn's: (lg p + p - 1) a + 2 n (p - 1) / p b. */
static void scatter_ring(fc_schedule *schedule, fc_scope scope) {
    fc_add_split(schedule, &fc_binomial_scatter, scope);
    fc_add_split(schedule, &fc_ring_allgather, scope);
}

/* T(N) + T(g). */
static void two_level(fc_schedule *schedule, fc_scope scope) {
    fc_add_chosen(schedule, FC_COLLECTIVE_BCAST, FC_LEADERS);
    fc_add_chosen(schedule, FC_COLLECTIVE_BCAST, FC_EACH_NODE);
}

/* All ranks of a node read their leader's buffer: T(N) + a + (g - 1) n b, where b is that of the node's
 * memory, as in the other algorithms of this name. */
static void shared_memory(fc_schedule *schedule, fc_scope scope) {
    fc_add_chosen(schedule, FC_COLLECTIVE_BCAST, FC_LEADERS);
    fc_add(schedule, &fc_linear_bcast, FC_EACH_NODE);
}

const fc_algorithm fc_binomial_bcast = {"binomial", down_tree, FC_ONE_ROUND_EACH, 2};
const fc_algorithm fc_linear_bcast = {"linear", linear};

const fc_algorithm *const fc_bcasts[] = {
    &fc_binomial_bcast,
    &(const fc_algorithm){"knomial", down_tree, FC_ONE_ROUND_EACH, 4},
    &fc_linear_bcast,
    &(const fc_algorithm){"binary", binary, FC_ONE_ROUND_EACH},
    &(const fc_algorithm){"pipelined_tree", binary, 0, FC_SEGMENT_BYTES},
    &(const fc_algorithm){"ring", chain, 0, FC_SEGMENT_BYTES},
    &(const fc_algorithm){"scatter_doubling", .compose = scatter_doubling},
    &(const fc_algorithm){"scatter_ring", .compose = scatter_ring},
    &(const fc_algorithm){"two_level", NULL, FC_BY_NODE, .compose = two_level},
    &(const fc_algorithm){"shared_memory", NULL, FC_BY_NODE, .compose = shared_memory},
    NULL};
