/* The engine's timers: a heap of alarms, which ring in order of time and then of setting. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The structure that holds `member` at `pointer`. */
#define FC_OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

typedef struct fc_engine fc_engine;
typedef struct fc_alarm fc_alarm;
typedef void fc_handler(fc_engine *engine, fc_alarm *alarm);

/* It is part of whatever it is for, and is zero or cleared when not set. */
struct fc_alarm {
    fc_handler *handler;
    size_t position; /* in the heap, from 1 */
};

typedef struct {
    double time_s;
    uint64_t order;
    fc_alarm *alarm;
} fc_agenda_entry;

typedef struct {
    fc_agenda_entry *entries; /* from 1 */
    size_t count, capacity;
    uint64_t next_order;
} fc_agenda;

void fc_agenda_clear(fc_agenda *agenda);
void fc_agenda_set(fc_agenda *agenda, fc_alarm *alarm, double time_s, fc_handler *handler);

/* Does nothing to an alarm that is not set. */
void fc_agenda_cancel(fc_agenda *agenda, fc_alarm *alarm);

/* NULL if there is none. */
static inline const fc_agenda_entry *fc_agenda_first(const fc_agenda *agenda) {
    return agenda->count > 0 ? &agenda->entries[1] : NULL;
}
