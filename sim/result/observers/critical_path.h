/* An observer that follows each wait to what ended it. The chain that reaches the end of the run is the
 * critical path: shortening anything else does not shorten the run. */
#pragma once

#include "result/observers/observers.h"

extern const fc_observer fc_critical_path_observer;

/* Its state, which is NULL where no path is followed. */
typedef struct fc_critical_path fc_critical_path;

/* Marks are counted: each that these return is released, or given to an event as its cause. NULL is no mark.
 */
fc_mark *fc_mark_of(fc_critical_path *path, int rank);
fc_mark *fc_mark_hold(fc_mark *mark);
void fc_mark_release(fc_critical_path *path, fc_mark *mark);
