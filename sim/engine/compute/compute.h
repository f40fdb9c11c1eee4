/* What ranks compute: kernel calls, typical answers, and further host threads. */
#pragma once

#include "engine/core/core.h"

/* Sets each rank's speed and crowding, and makes the table of typical answers. */
void fc_compute_init(fc_engine *engine);

/* Makes the records of the ranks' further threads, as copies of the ranks' own. */
void fc_threads_init(fc_engine *engine);

/* The life of such a thread. It never returns. */
void fc_thread_serve(fc_sim_rank *thread);
