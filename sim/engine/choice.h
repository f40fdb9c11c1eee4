/* Which engine simulates a job that has not asked for one: `simgrid`, if that takes about half a second.
 *
 * The job's own estimate of its events decides which is tried first. A pass then shows whether that was
 * right. It goes by a count of the work and never by a timer, so the choice is the same on every computer. */
#pragma once

#include "engine/core/core.h"

/* Sets the engine of the first pass. */
void fc_choice_begin(fc_pass *pass, const fc_job *job, const fc_run_options *options);

/* Whether the pass must be run again on the other engine, which it then names. `has_ended` says that it has
 * its answer. */
bool fc_choice_changes(const fc_engine *engine, bool has_ended);
