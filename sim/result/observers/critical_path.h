/* An observer that follows each wait to what ended it. The chain that reaches the end of the run is the
 * critical path: shortening anything else does not shorten the run. */
#pragma once

#include "base/json.h"
#include "base/pool.h"
#include "trace/event.h"

typedef struct {
    const fc_cast *cast;
    fc_mark **heads; /* of each rank; NULL if nothing is followed */
    fc_pool marks;
    int kinds, nodes;
    double *late_s;      /* by the kinds of the waiting rank and of the late one */
    double *node_late_s; /* by the late one's node */
} fc_critical_path;

fc_critical_path fc_critical_path_new(const fc_cast *cast);
void fc_critical_path_clear(fc_critical_path *path);

/* Marks are counted: each that these return is released, or given to an event as its cause. NULL is no mark.
 */
fc_mark *fc_mark_of(fc_critical_path *path, int rank);
fc_mark *fc_mark_hold(fc_mark *mark);
void fc_mark_release(fc_critical_path *path, fc_mark *mark);

void fc_critical_path_observe(fc_critical_path *path, const fc_event *event);

/* Adds `critical_path`, `critical_nodes`, `waits` and `awaited_nodes` to a RUN that has its time. */
void fc_critical_path_report(const fc_critical_path *path, double repetitions, json_t *run);
