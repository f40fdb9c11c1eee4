#include "runtime/collectives/algorithms.h"

/* Dissemination: lg p a. */
static int dissemination(fc_round *round) {
    fc_move_receive(round, fc_after(round, round->me, -(1 << round->number)), fc_whole(round));
    fc_move_send(round, fc_after(round, round->me, 1 << round->number), fc_whole(round));
    return fc_lg(round->size);
}

/* As the allreduce of that name: lg p a. */
static void recursive_doubling(fc_schedule *schedule, fc_scope scope) {
    fc_add(schedule, &fc_doubling_allreduce, scope);
}

/* All report to one, which answers all: 2 a, and 2 (p - 1) times its overhead for a message. */
static void linear(fc_schedule *schedule, fc_scope scope) {
    fc_add(schedule, &fc_direct_reduce, scope);
    fc_add(schedule, &fc_linear_bcast, scope);
}

/* Up and down a binomial tree: 2 lg p a. */
static void tree(fc_schedule *schedule, fc_scope scope) {
    fc_add(schedule, &fc_binomial_reduce, scope);
    fc_add(schedule, &fc_binomial_bcast, scope);
}

/* 2 lg g a + T(N). */
static void two_level(fc_schedule *schedule, fc_scope scope) {
    fc_add(schedule, &fc_binomial_reduce, FC_EACH_NODE);
    fc_add_chosen(schedule, FC_COLLECTIVE_BARRIER, FC_LEADERS);
    fc_add(schedule, &fc_binomial_bcast, FC_EACH_NODE);
}

/* All ranks of a node report to their leader, which answers all: 2 a + T(N). */
static void shared_memory(fc_schedule *schedule, fc_scope scope) {
    fc_add(schedule, &fc_direct_reduce, FC_EACH_NODE);
    fc_add_chosen(schedule, FC_COLLECTIVE_BARRIER, FC_LEADERS);
    fc_add(schedule, &fc_linear_bcast, FC_EACH_NODE);
}

const fc_algorithm *const fc_barriers[] = {
    &(const fc_algorithm){"dissemination", dissemination},
    &(const fc_algorithm){"recursive_doubling", .compose = recursive_doubling},
    &(const fc_algorithm){"linear", .compose = linear},
    &(const fc_algorithm){"tree", .compose = tree},
    &(const fc_algorithm){"two_level", NULL, FC_BY_NODE, .compose = two_level},
    &(const fc_algorithm){"shared_memory", NULL, FC_BY_NODE, .compose = shared_memory},
    NULL};
