/* Writing a whole run as a time-independent trace of SimGrid. */
#pragma once

#include "base/lanes.h"
#include "platform/platform.h"
#include "trace/event.h"

typedef struct {
    const char *folder;
    const fc_platform *platform;
    const fc_cast *cast;
    fc_lanes *lines; /* a lane for each rank */
    struct fc_ti_rank *ranks;
    GHashTable *posts, *messages; /* that have begun, and whose receive has not been waited for */
    int64_t largest_bytes;
    bool incomplete; /* a message was received whose sending was not seen */
} fc_ti_trace;

/* The folder must be a declared output. */
bool fc_ti_trace_open(fc_ti_trace *trace, const char *folder, const fc_platform *platform,
                      const fc_cast *cast, GError **error);
void fc_ti_trace_observe(fc_ti_trace *trace, const fc_event *event);
bool fc_ti_trace_write(fc_ti_trace *trace, GError **error);
void fc_ti_trace_clear(fc_ti_trace *trace);
