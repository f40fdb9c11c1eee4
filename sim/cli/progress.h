/* A line on stderr that shows how far a run is, if that is a terminal. */
#pragma once

#include "flopcast/simulator.h"

/* Returns the function to report to for run `index` of `count`, or NULL if nothing would be shown. */
fc_progress *fc_progress_begin(int index, int count);
void fc_progress_end(void);
