/* Watching a run of either runtime. Each observer takes the events that it cares for, and at the end adds its
 * part to the result. */
#pragma once

#include "job/job.h"
#include "result/result.h"
#include "trace/event.h"
#include "trace/time_map.h"

/* The run that is watched. */
typedef struct {
    const fc_job *job;
    const fc_run_options *options;
    fc_cast cast;
    fc_time_map map;

    /* The runtime sets these before it finishes. */
    double end_s;         /* of the last rank */
    bool whole;           /* every step and message has its events */
    const double *idle_s; /* what each rank's weighted events fall short of the run by; or NULL */
} fc_watched;

/* Sets of event kinds. */
#define FC_EVENTS(kind) (1U << (kind))
#define FC_RANK_EVENTS (FC_EVENTS(FC_EVENT_POST) - 1)
#define FC_DEVICE_EVENTS (FC_EVENTS(FC_EVENT_KINDS) - FC_EVENTS(FC_EVENT_LAUNCH))

typedef void fc_observe_event(void *state, const fc_event *event);

typedef struct {
    unsigned events;
    size_t state_bytes; /* which start as zeros */
    /* False if this run has no use for it, or with an error if it cannot start. */
    bool (*begin)(void *state, const fc_watched *run, GError **error);
    fc_observe_event *observe;
    /* The result has its time, and what the observers before this one have added. */
    bool (*report)(void *state, const fc_watched *run, fc_result *result, GError **error);
    void (*clear)(void *state); /* may be NULL */
} fc_observer;

typedef struct {
    fc_observe_event *observe;
    void *state;
} fc_listener;

typedef struct {
    fc_watched run;
    void **states;                          /* of each observer in the table; NULL where it is not at work */
    fc_listener *listeners[FC_EVENT_KINDS]; /* each list ends with zeros */
} fc_observers;

/* Clear them even if this fails. They may not move, and `options` must outlast them. `stand_ins` is as
 * in fc_cast. */
bool fc_observers_init(fc_observers *observers, const fc_job *job, const fc_run_options *options,
                       const int *stand_ins, GError **error);
void fc_observers_clear(fc_observers *observers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_observers, fc_observers_clear)

/* NULL if that one is not at work. */
void *fc_observer_state(const fc_observers *observers, const fc_observer *observer);

static inline bool fc_is_observed(const fc_observers *observers, fc_event_kind kind) {
    return observers->listeners[kind]->observe != NULL;
}

/* Shows an event to those who take that kind. */
static inline void fc_observe_as(const fc_observers *observers, fc_event_kind kind, const fc_event *event) {
    for (const fc_listener *listener = observers->listeners[kind]; listener->observe; listener++)
        listener->observe(listener->state, event);
}

static inline void fc_observe(const fc_observers *observers, const fc_event *event) {
    fc_observe_as(observers, event->kind, event);
}

fc_result *fc_observers_finish(fc_observers *observers, GError **error);

/* For an observer that writes a trace. */
static inline void fc_note_unplaced_messages(const fc_watched *run, fc_result *result) {
    if (fc_has_resident_rank(run->job))
        fc_result_note(result, "A trace does not say which memory a message is in, so a replay sends the "
                               "accelerators' messages between the hosts.");
}
