/* The engine's timers: alarms, which ring in order of time and then of setting. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The structure that holds `member` at `pointer`. */
#define FC_OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

typedef struct fc_engine fc_engine;
typedef struct fc_agenda fc_agenda;
typedef struct fc_alarm fc_alarm;
typedef void fc_handler(fc_engine *engine, fc_alarm *alarm);

/* It is part of whatever it is for, and starts as zeros. */
struct fc_alarm {
    fc_handler *handler;
    uint32_t slot;
    uint16_t bucket;
    bool is_set;
};

fc_agenda *fc_agenda_new(void);
void fc_agenda_free(fc_agenda *agenda);

/* The alarm must not be set. A time that has passed means now. */
void fc_agenda_set(fc_agenda *agenda, fc_alarm *alarm, double time_s, fc_handler *handler);

/* Does nothing to an alarm that is not set. */
void fc_agenda_cancel(fc_agenda *agenda, fc_alarm *alarm);

/* Removes the next alarm, and gives its time. Returns NULL if there is none. */
fc_alarm *fc_agenda_take(fc_agenda *agenda, double *time_s);
