/* What is said of a pass once its event queue is empty. */
#pragma once

#include "engine/core/core.h"

/* Fails, and says who waits for whom, unless all ranks have finished and left no message behind. */
bool fc_check_finished(const fc_engine *engine, GError **error);

/* Adds what only a simulation knows to its result. That includes the use of the links. */
void fc_summarise(const fc_engine *engine, fc_result *run);
void fc_add_link_use(const fc_engine *engine, double time_s, fc_result *run);
