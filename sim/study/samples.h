/* The further runs of `run --samples`, shared out as a study's are. */
#pragma once

#include "study/crew.h"

/* Gives the plan's run its `samples`. `run` is NULL in a copy that only helps. */
bool fc_add_samples(fc_crew *crew, fc_plan *plan, bool exact, int count, fc_result *run, GError **error);
