/* Contending flows that have the same path and the same limit, and so always have the same rate.
 *
 * Such an aggregate is one weighted flow to SimGrid, and has one timer. It counts the amount that each of its
 * members has been served, so a new rate costs the same however many they are. A member ends when that count
 * reaches its goal. This is the virtual time of fair queueing (Parekh and Gallager, 1993). */
#pragma once

#include "base/pool.h"
#include "engine/machine/machine.h"

typedef struct fc_aggregate {
    fc_timer timer;
    double limit, rate; /* of each member */
    double fair_rate;   /* as last found */
    uint64_t visit;     /* see patterns.c */
    int count;          /* of its members, with those that have yet to get a goal */
    int hop_count;
    fc_hop *hops;                  /* `short_path`, or memory of its own for a longer one */
    struct fc_solver_flow *shared; /* NULL unless SimGrid knows it as it is */
    double served, since_s;
    GQueue members; /* by their goals */
    fc_machine *machine;
    fc_pool *pool;
    fc_hop short_path[FC_SHORT_PATH];
} fc_aggregate;

/* Takes the flow off its resources' lists, and counts it in an aggregate. Once the rates are settled, the
 * second call must give it its goal. When it has reached that, its own timer calls the handler that it had.
 */
void fc_aggregate_join(fc_pool *pool, fc_flow *flow);
void fc_aggregate_enqueue(fc_flow *flow, double left);

/* Returns the amount that was left. */
double fc_aggregate_leave(fc_flow *flow);

/* As if it had had that rate for `overdue_s` already. */
void fc_aggregate_set_rate(fc_aggregate *aggregate, double rate, double overdue_s);

/* Takes it from SimGrid, if that has it. */
void fc_aggregate_withdraw(fc_aggregate *aggregate);
