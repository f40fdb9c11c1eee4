/* How far a pass has come, which its process reports to its meter: by rank 0's steps if it runs a loop, and
 * otherwise by its work so far against what is expected. */
#pragma once

#include "engine/core/core.h"

/* Each of these takes about the same time. */
typedef struct {
    double events;
    double rates;           /* that contending flows are given; 0 where they are few, or cannot be foreseen */
    double arrays_messages; /* that are worked out on arrays of clocks */
} fc_pass_work;

/* For the pass's process. Returns the options that the pass is to run with. */
fc_run_options fc_pass_progress_begin(const fc_run_options *options, fc_pass_work expected);

/* To be called whenever a rank has run or a timer is due. */
void fc_pass_progress(const fc_engine *engine);

/* For a round of a collective on arrays. */
void fc_pass_progress_on_arrays(const fc_engine *engine, double messages);
