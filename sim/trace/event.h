/* The record of what a rank did, which both runtimes stream to observers. */
#pragma once

#include "runtime/flopcast.h"

typedef enum {
    FC_EVENT_KERNEL,  /* on the rank's own cores */
    FC_EVENT_OFFLOAD, /* a wait for the accelerator */
    FC_EVENT_SEND,    /* starting a send */
    FC_EVENT_SENT,    /* a wait for a send to complete */
    FC_EVENT_RECEIVE, /* a wait for a message, and taking it in */
    FC_EVENT_RING     /* rounds of a roll that were merged */
} fc_event_kind;

/* A point in a rank's history; see critical_path.h. */
typedef struct fc_mark fc_mark;

/* A rank's events come in order and do not overlap. Times are the runtime's own; see time_map.h. */
typedef struct {
    fc_event_kind kind;
    int rank;
    int activity;
    int peer, tag;   /* the peer is a world rank */
    int kernel;      /* a slot of fc_kernels */
    bool unfinished; /* a later event of the same call follows */
    double start_s, end_s;
    double weight; /* how many such events of the whole run this one stands for */
    int64_t m, n, k, bytes;
    int64_t message; /* its number among those of its sender, which ties a wait to the send that ended it */
    fc_mark *cause;  /* what the rank had to wait for, if it had to and the critical path is followed */
} fc_event;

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
} fc_cast;
