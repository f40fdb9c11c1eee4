/* A line on stderr that shows how far the work has come and the time left, if that is a terminal. */
#pragma once

/* From now on the line follows the outermost meter of base/meter.h. */
void fc_progress_watch(void);

/* Takes the line away, so that something else can be printed. */
void fc_progress_clear(void);
