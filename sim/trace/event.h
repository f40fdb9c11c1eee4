/* The record of what a rank did, which both runtimes stream to observers. */
#pragma once

#include "flopcast/flopcast.h"
#include "kernels/table.h"

typedef enum {
    FC_EVENT_KERNEL,  /* on the rank's own cores */
    FC_EVENT_OFFLOAD, /* a wait for the accelerator */
    FC_EVENT_SEND,    /* starting a send */
    FC_EVENT_SENT,    /* a wait for a send to complete */
    FC_EVENT_RECEIVE, /* a wait for a message, and taking it in */
    FC_EVENT_MERGED,  /* the messages of a merged ring, or of a collective on arrays or in a real MPI */
    FC_EVENT_ISSUE,   /* a call that puts work in a stream */
    FC_EVENT_STREAM,  /* a wait for a stream */
    FC_EVENT_SPAWN,   /* a wait for nodes, or for spawned ranks to start or end */
    FC_EVENT_PAUSE,
    FC_EVENT_ABSENT, /* until it is spawned */
    FC_EVENT_POST,   /* starting a receive, which takes no time; only an archive sees it */

    /* What its accelerator does meanwhile, in any order. The first three are as in fc_operation_kind. */
    FC_EVENT_LAUNCH,
    FC_EVENT_COPY_IN,
    FC_EVENT_COPY_OUT,
    FC_EVENT_OCCUPANCY, /* a stretch with the same blocks on the SMs */
    FC_EVENT_KINDS
} fc_event_kind;

/* A point in a rank's history; see critical_path.h. */
typedef struct fc_mark fc_mark;

/* A rank's own events are those of its first thread. They come in order and do not overlap. Times are the
 * runtime's own; see time_map.h. */
typedef struct {
    fc_event_kind kind;
    int rank;
    int activity;
    int peer, tag;   /* the peer is a world rank */
    int kernel;      /* a slot of the job's kernels */
    bool unfinished; /* a later event of the same call follows; a pause with this is a wait for a message */
    bool queued;     /* of a call of fc_queue, whose activity is the one in which it was queued */
    bool across;     /* of a stand-in's message to or from other process rows */
    double start_s, end_s;
    double weight; /* how many such events of the whole run this one stands for */
    double spared; /* the share of it that the ranks which its rank stands for do not do, on average */
    union {
        int64_t m;
        int64_t post; /* of a receive: its number among those of its rank */
    };
    int64_t n, k, bytes; /* a send to an absent rank has its repeats as n */
    int64_t message; /* its number among those of its sender, which ties a wait to the send that ended it */
    fc_mark *cause;  /* what the rank had to wait for, if it had to and the critical path is followed */

    /* Of an accelerator. The stream is `tag`, the host thread `peer`, and the operation's label `message`. */
    const char *name; /* or NULL */
    union {
        double issued_s;
        double met_s;     /* of a message across the rows: when the last class of rows had come to it */
        double occupancy; /* the share of the warps' places that is taken */
    };
} fc_event;

static inline bool fc_event_is_on_device(const fc_event *event) {
    return event->kind >= FC_EVENT_LAUNCH;
}

static inline bool fc_event_is_messaging(const fc_event *event) {
    return (event->kind >= FC_EVENT_SEND && event->kind <= FC_EVENT_MERGED) ||
           (event->kind == FC_EVENT_PAUSE && event->unfinished);
}

/* The event of a kernel call or of a GPU operation, without its rank and times. */
fc_event fc_call_event(const fc_kernel_table *kernels, const fc_call *call, fc_event_kind kind);
fc_event fc_operation_event(const fc_kernel_table *kernels, const fc_operation *operation,
                            fc_stream_role role);

/* The name of a kernel call, a launch or a copy. */
const char *fc_event_name(const fc_kernel_table *kernels, const fc_event *event);

static inline bool fc_event_computes(const fc_event *event) {
    return event->kind == FC_EVENT_KERNEL || event->kind == FC_EVENT_OFFLOAD;
}

enum { FC_MAX_ACTIVITIES = 8 };

/* The ranks of a run, and what their kinds and activities are called. Both lists end with NULL. */
typedef struct {
    int ranks;
    const fc_place *places;
    char *const *kinds;
    const char *const *activities;
    const fc_kernel_table *kernels;

    /* Where only some ranks have events: for each rank the one that stands for it, and for each of those how
     * many it stands for. Otherwise both are NULL. */
    const int *stand_ins, *stood_for;
} fc_cast;

static inline int fc_cast_stand_in(const fc_cast *cast, int rank) {
    return cast->stand_ins ? cast->stand_ins[rank] : rank;
}

static inline int fc_cast_count(const fc_cast *cast, int rank) {
    return cast->stood_for ? cast->stood_for[rank] : 1;
}

/* How many such events all ranks have in the whole run. */
static inline double fc_event_count(const fc_cast *cast, const fc_event *event) {
    return event->weight * fc_cast_count(cast, event->rank) * (1 - event->spared);
}

/* How many accelerators its ranks use. */
int fc_cast_devices(const fc_cast *cast);
