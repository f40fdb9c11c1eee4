/* The block scheduler of one context: which blocks lie on which SM, and when they end.
 *
 * Only the first kernel of the highest priority places blocks, each on the SM with room for most more of them
 * (Amert and others, 2017; Gilman and others, 2020). Where running kernels want more arithmetic or bandwidth
 * than there is, the older is served first. */
#pragma once

#include "model/occupancy.h"

/* A launch that is ready. Its owner sets the first two members, and zeroes the rest. */
typedef struct {
    fc_launch_cost cost;
    int priority;

    bool started;
    double start_s;
    int64_t placed, resident;
    double progress_s, rate; /* its own clock, which runs slower while it shares */
    GQueue cohorts;          /* blocks that were placed together, in the order of their ends */
    uint8_t *on_sm;
    GList in_line, in_running;
} fc_grid_run;

typedef struct {
    int warps, blocks, registers, shared_bytes;
} fc_sm_room;

typedef struct {
    const fc_scheduler *scheduler;
    fc_sm_room *free;
    int64_t warps;        /* in use */
    GQueue line, running; /* of fc_grid_run: with blocks still to place; with blocks on SMs, oldest first */
    fc_grid_run *folded;  /* whose next waves are counted as one long one */
    const fc_grid_run *stuck;        /* for which there is no room, ... */
    uint64_t freed[FC_MAX_SMS / 64]; /* ... except perhaps on these SMs */
} fc_sms;

fc_sms fc_sms_new(const fc_scheduler *scheduler);
void fc_sms_clear(fc_sms *sms);

void fc_sms_submit(fc_sms *sms, fc_grid_run *run);

/* Places what fits. Unless `admit`, no further kernel starts. Returns the time until a block ends, or
 * infinity. */
double fc_sms_place(fc_sms *sms, double now_s, bool admit);

/* The least time that any running kernel still needs; 0 if none runs. */
double fc_sms_work_left(const fc_sms *sms);

/* Lets no more than that time pass, and appends the kernels that have ended to `ended`. */
void fc_sms_advance(fc_sms *sms, double time_s, GPtrArray *ended);
