/* The queue, against a plain search for the earliest timer. */
#include "engine/machine/event_queue.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <math.h>

enum { TIMERS = 300 };

typedef struct {
    fc_timer timer;
    bool is_set;
    double time_s;
    int order;
} timer;

static timer *earliest(timer *timers) {
    timer *first = NULL;
    for (timer *each = timers; each < timers + TIMERS; each++)
        if (each->is_set && (!first || each->time_s < first->time_s ||
                             (each->time_s == first->time_s && each->order < first->order)))
            first = each;
    return first;
}

/* Now, a whole second that others share, the past, or anything from an ulp to days ahead. */
static double some_time(GRand *random, double now_s) {
    const double choices[] = {now_s, ceil(now_s) + g_rand_int_range(random, 0, 3), now_s - 1,
                              nextafter(now_s, INFINITY),
                              now_s + pow(10, g_rand_double_range(random, -12, 6))};
    return choices[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))];
}

Test(event_queue, timers_fire_in_order_of_time_and_then_of_setting) {
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autofree timer *timers = g_new0(timer, TIMERS);
    fc_event_queue queue = fc_event_queue_new();
    int wrong = 0;
    for (int turn = 0; turn < 100000 || earliest(timers); turn++) {
        if (turn < 100000 && g_rand_int_range(random, 0, 4) > 0) {
            timer *chosen = &timers[g_rand_int_range(random, 0, TIMERS)];
            double time_s = some_time(random, queue.now_s);
            fc_event_queue_cancel(&queue, &chosen->timer);
            *chosen =
                (timer){chosen->timer, g_rand_int_range(random, 0, 8) > 0, fmax(time_s, queue.now_s), turn};
            if (chosen->is_set)
                fc_event_queue_set(&queue, &chosen->timer, time_s, NULL);
        } else if (earliest(timers)) {
            timer *expected = earliest(timers);
            wrong +=
                fc_event_queue_take(&queue, INFINITY) != &expected->timer || queue.now_s != expected->time_s;
            expected->is_set = false;
        }
    }
    cr_assert_eq(wrong, 0);
    cr_assert_null(fc_event_queue_take(&queue, INFINITY));
    fc_event_queue_clear(&queue);
}
