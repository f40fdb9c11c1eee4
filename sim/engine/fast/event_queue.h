/* The engine's timers: timers, which ring in order of time and then of setting. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The structure that holds `member` at `pointer`. */
#define FC_OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

typedef struct fc_engine fc_engine;
typedef struct fc_event_queue fc_event_queue;
typedef struct fc_timer fc_timer;
typedef void fc_handler(fc_engine *engine, fc_timer *timer);

/* It is part of whatever it is for, and starts as zeros. */
struct fc_timer {
    fc_handler *handler;
    uint32_t slot;
    uint16_t bucket;
    bool is_set;
};

fc_event_queue *fc_event_queue_new(void);
void fc_event_queue_free(fc_event_queue *queue);

/* The timer must not be set. A time that has passed means now. */
void fc_event_queue_set(fc_event_queue *queue, fc_timer *timer, double time_s, fc_handler *handler);

/* Does nothing to a timer that is not set. */
void fc_event_queue_cancel(fc_event_queue *queue, fc_timer *timer);

/* Removes the next timer, and gives its time. Returns NULL if there is none. */
fc_timer *fc_event_queue_take(fc_event_queue *queue, double *time_s);
