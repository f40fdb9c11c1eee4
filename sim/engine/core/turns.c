/* Who goes first among those that want the same thing at the same time.
 *
 * In a regular program such ties are the rule. The order in which their timers fire is an accident of the
 * engine and of rounding, and must not decide the result. So they wait until the tie is complete, and then go
 * by the numbers of their ranks. */
#include "engine/core/core.h"

typedef struct {
    int64_t order;
    fc_timer *timer;
    fc_handler *handler;
} turn;

typedef struct fc_turns {
    fc_timer timer;
    GArray *waiting, *served;
} fc_turns;

static void turns_clear(void *record) {
    g_array_unref(((fc_turns *)record)->waiting);
    g_array_unref(((fc_turns *)record)->served);
}

void fc_turns_init(fc_engine *engine) {
    engine->turns = fc_engine_alloc(engine, sizeof(fc_turns), turns_clear);
    engine->turns->waiting = g_array_new(FALSE, FALSE, sizeof(turn));
    engine->turns->served = g_array_new(FALSE, FALSE, sizeof(turn));
}

static int by_order(const void *a, const void *b) {
    return (((const turn *)a)->order > ((const turn *)b)->order) -
           (((const turn *)a)->order < ((const turn *)b)->order);
}

static void serve(fc_timer *timer) {
    fc_turns *turns = FC_OWNER(timer, fc_turns, timer);
    GArray *served = turns->waiting;
    turns->waiting = g_array_set_size(turns->served, 0);
    turns->served = served;
    g_array_sort(served, by_order);
    for (const turn *next = (turn *)served->data; next < (turn *)served->data + served->len; next++)
        next->handler(next->timer);
}

void fc_take_turn(const fc_sim_rank *rank, fc_timer *timer, fc_handler *handler) {
    const double tie = 0x1p-42; /* of the time */
    fc_engine *engine = rank->engine;
    fc_turns *turns = engine->turns;
    if (turns->waiting->len == 0)
        fc_set_timer_after(engine, &turns->timer, tie * fc_clock(engine), serve);
    g_array_append_vals(turns->waiting, &(turn){rank - engine->ranks, timer, handler}, 1);
}

static void wake(fc_timer *timer) {
    fc_wake(FC_OWNER(timer, fc_sim_rank, timer));
}

void fc_await_turn(fc_sim_rank *rank) {
    if (rank->turn_s == rank->clock_s)
        return;
    rank->turn_s = rank->clock_s;
    fc_take_turn(rank, &rank->timer, wake);
    fc_fiber_yield(rank->engine->fibers);
}
