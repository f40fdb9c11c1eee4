/* What ranks compute: kernel calls, typical answers, and further host threads. */
#pragma once

#include "engine/core/core.h"

/* Sets each rank's speed and crowding, and makes the table of typical answers. */
void fc_compute_init(fc_engine *engine);

/* Makes the records of the ranks' further threads, as copies of the ranks' own. */
void fc_threads_init(fc_engine *engine);

/* The life of such a thread. It never returns. */
void fc_thread_serve(fc_sim_rank *thread);

/* ---- call_times.c, for kernel_calls.c ---- */

void fc_call_times_init(fc_engine *engine);

/* As fc_call_time, for a call whose event is at hand. */
double fc_time_of_call(fc_sim_rank *rank, const fc_call *call, const fc_event *event);

/* The kernel call that a collective's copy counts as. */
fc_call fc_copy_call(fc_data to, const fc_copy_shape *shape);
