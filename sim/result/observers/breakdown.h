/* An observer that sums where each kind of rank spends its time. */
#pragma once

#include "flopcast/kernels.h"
#include "trace/event.h"
#include "trace/time_map.h"

/* Sums over the ranks of one kind. */
typedef struct {
    int ranks;
    double activity_s[FC_MAX_ACTIVITIES];
    double idle_s;      /* between a rank's last event and the end of the run */
    double messaging_s; /* the part of the activities spent on messages, or waiting for them */
} fc_tally;

typedef struct {
    const fc_place *places;
    int ranks;
    double *last_end_s;
    double *dgemm_s; /* of each rank */
    double kernel_s[FC_MAX_KERNELS];
    fc_tally *kinds;
    int64_t messages; /* that were sent, whatever their weight */
} fc_breakdown;

fc_breakdown fc_breakdown_new(const fc_place *places, int ranks, int kinds);
void fc_breakdown_clear(fc_breakdown *breakdown);

/* A gap between a rank's events, which only a real run has, is booked to the later one's activity. */
void fc_breakdown_observe(fc_breakdown *breakdown, const fc_event *event);

/* What the rank's weighted events fall short of the run's time by; it may be a little below zero. */
void fc_breakdown_add_idle(fc_breakdown *breakdown, int rank, double time_s);
void fc_breakdown_finish(fc_breakdown *breakdown, double end_s, const fc_time_map *map);
