/* Writing a run in the Trace Event Format, which Perfetto and chrome://tracing show. */
#pragma once

#include "base/json.h"
#include "base/lanes.h"
#include "base/output.h"
#include "flopcast/simulator.h"
#include "trace/event.h"
#include "trace/time_map.h"

/* About 30 MB. Without a window, a timeline ends at the time by which it has so many events. */
enum { FC_DEFAULT_TIMELINE_EVENTS = 200000 };

typedef struct {
    fc_timeline_request request;
    fc_lanes *events; /* kept on disk, since their reported times are known only at the end */
    int64_t event_count, written_count;
    double length_s; /* until the last of them ends */
} fc_timeline;

bool fc_timeline_open(fc_timeline *timeline, fc_timeline_request request, GError **error);
void fc_timeline_clear(fc_timeline *timeline);
void fc_timeline_observe(fc_timeline *timeline, const fc_event *event);

bool fc_timeline_write(fc_timeline *timeline, const fc_cast *names, const fc_time_map *map, GError **error);

/* Appends a sentence for each way in which the written timeline is only part of the run. */
void fc_timeline_add_notes(const fc_timeline *timeline, int ranks, json_t *notes);
