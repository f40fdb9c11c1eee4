/* Gather and scatter, which mirror each other. */
#include "runtime/collectives/algorithms.h"

static void with_each(fc_round *round, fc_edge_move *as_root, fc_edge_move *as_other) {
    if (round->me != round->root)
        as_other(round, round->root, fc_pieces(round, round->me, round->me + 1));
    for (int member = 0; round->me == round->root && member < round->size; member++)
        if (member != round->root)
            as_root(round, member, fc_pieces(round, member, member + 1));
}

/* All at once: a + n (p - 1) / p b. */
static int linear_gather(fc_round *round) {
    with_each(round, fc_move_receive, fc_move_send);
    return 1;
}

static int linear_scatter(fc_round *round) {
    with_each(round, fc_move_send, fc_move_receive);
    return 1;
}

/* Binomial tree: lg p a + n (p - 1) / p b + n / p d. In a gather, that copy overlaps the first a. */
static int binomial_gather(fc_round *round) {
    fc_tree_level(round, round->number, 2, true, fc_move_receive, fc_move_send);
    return fc_lg(round->size);
}

static int binomial_scatter(fc_round *round) {
    fc_tree_level(round, fc_lg(round->size) - 1 - round->number, 2, true, fc_move_send, fc_move_receive);
    return fc_lg(round->size);
}

/* T(g) + T(N). */
static void two_level_gather(fc_schedule *schedule, fc_scope scope) {
    fc_add_chosen(schedule, FC_COLLECTIVE_GATHER, FC_EACH_NODE);
    fc_add_chosen(schedule, FC_COLLECTIVE_GATHER, FC_LEADERS);
}

static void two_level_scatter(fc_schedule *schedule, fc_scope scope) {
    fc_add_chosen(schedule, FC_COLLECTIVE_SCATTER, FC_LEADERS);
    fc_add_chosen(schedule, FC_COLLECTIVE_SCATTER, FC_EACH_NODE);
}

/* A member that relays has its own piece among the others, and the caller's buffer as FC_SECOND. */
static int own_piece(fc_round *round) {
    fc_range own = fc_pieces(round, round->me, round->me + 1);
    fc_buffer from = (fc_buffer)round->parameter;
    if (round->member->relays)
        fc_move_range(round, fc_in(from == FC_MAIN ? FC_SECOND : FC_MAIN, own), fc_in(from, own));
    return 1;
}

const fc_algorithm fc_own_piece_in = {"own piece", own_piece, 0, FC_SECOND};
const fc_algorithm fc_own_piece_out = {"own piece", own_piece, 0, FC_MAIN};
const fc_algorithm fc_linear_gather = {"linear", linear_gather};
const fc_algorithm fc_binomial_scatter = {"binomial", binomial_scatter, FC_NEEDS_EVEN | FC_ONE_ROUND_EACH};

const fc_algorithm *const fc_gathers[] = {
    &fc_linear_gather, &(const fc_algorithm){"binomial", binomial_gather, FC_NEEDS_EVEN | FC_ONE_ROUND_EACH},
    &(const fc_algorithm){"two_level", NULL, FC_NEEDS_EVEN | FC_BY_NODE, .compose = two_level_gather}, NULL};

const fc_algorithm *const fc_scatters[] = {
    &(const fc_algorithm){"linear", linear_scatter}, &fc_binomial_scatter,
    &(const fc_algorithm){"two_level", NULL, FC_NEEDS_EVEN | FC_BY_NODE, .compose = two_level_scatter}, NULL};
