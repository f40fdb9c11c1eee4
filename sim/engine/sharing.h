/* How much a pass may spend on sharing the links, and what it gives up when that grows dear. */
#pragma once

#include "engine/core/core.h"

/* For fc_fast_machine, with the engine as its context. */
bool fc_should_gather(const void *context);

/* Once changes of rates are gathered: lets them wait longer as their cost grows. */
void fc_bound_sharing(const fc_engine *engine);

/* Whether a pass that does without arrays of clocks must be left to one that uses them. */
bool fc_returns_to_arrays(const fc_engine *engine);
