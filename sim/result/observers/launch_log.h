/* An observer that lists what ran on the first accelerator, and averages the occupancy of all. */
#pragma once

#include "base/json.h"
#include "trace/event.h"
#include "trace/time_map.h"

typedef struct {
    const fc_cast *cast;
    fc_place device;
    int devices;
    guint most;        /* operations that are listed */
    GArray *listed;    /* of fc_event */
    int64_t counts[2]; /* of all launches, and of all copies */
    int64_t unlisted;
    double occupied_s;
} fc_launch_log;

fc_launch_log fc_launch_log_new(const fc_cast *cast, guint most);
void fc_launch_log_clear(fc_launch_log *log);
void fc_launch_log_observe(fc_launch_log *log, const fc_event *event);

/* Adds `launches`, `copies`, their counts and `sm_occupancy` to a RUN that has its time and notes. */
void fc_launch_log_report(fc_launch_log *log, const fc_time_map *map, json_t *run);
