/* Timers. They fire in order of time, and those of equal time in the order in
 * which they were set. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

G_BEGIN_DECLS

/* The structure that holds `member` at `pointer`. */
#define FC_OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

typedef struct fc_timer fc_timer;
typedef void fc_handler(fc_timer *timer);

/* A timer is a member of the record that it is for, which its handler finds with FC_OWNER. It starts as
 * zeros. */
struct fc_timer {
    fc_handler *handler;
    uint32_t slot;
    uint16_t bucket;
    bool is_set;
};

typedef struct {
    double now_s; /* the time of the timer that was taken last */
    struct fc_radix_heap *heap;
} fc_event_queue;

fc_event_queue fc_event_queue_new(void);
void fc_event_queue_clear(fc_event_queue *queue);

/* The timer must not be set. A time that has passed means now. */
void fc_event_queue_set(fc_event_queue *queue, fc_timer *timer, double time_s, fc_handler *handler);

/* Does nothing to a timer that is not set. */
void fc_event_queue_cancel(fc_event_queue *queue, fc_timer *timer);

/* Removes the next timer and moves `now_s` to its time. Returns NULL if there is none up to `until_s`. The
 * caller runs the handler. */
fc_timer *fc_event_queue_take(fc_event_queue *queue, double until_s);

/* After such a NULL: a later time before which there is no timer. It is infinite if the queue is empty. */
double fc_event_queue_next_s(const fc_event_queue *queue);

G_END_DECLS
