/* An observer that writes the Trace Event Format, which Perfetto and chrome://tracing show. */
#pragma once

#include "base/output.h"
#include "trace/event.h"
#include "trace/time_map.h"

typedef struct {
    const char *path;
    int first_rank, last_rank;
} fc_timeline_request;

typedef struct {
    fc_timeline_request request;
    FILE *events; /* kept on disk, since their reported times are known only at the end */
} fc_timeline;

bool fc_timeline_open(fc_timeline *timeline, fc_timeline_request request, GError **error);
void fc_timeline_clear(fc_timeline *timeline);
void fc_timeline_observe(fc_timeline *timeline, const fc_event *event);

bool fc_timeline_write(fc_timeline *timeline, const fc_cast *names, const fc_time_map *map, GError **error);
