/* What a tuning may change, and to what. */
#pragma once

#include "study/trials.h"

/* Lists of values by key, in the order in which they are to be turned. The user's `axes` pin a key or list
 * its values. An empty list for the grid leaves it to be worked out from the trial. */
json_t *fc_knobs_for(const fc_job *start, const json_t *axes);

/* An array of choices that differ from the trial's in that knob. */
json_t *fc_turns_of(const json_t *knobs, const char *key, const fc_trial *from);

/* The choices to begin with: those that no turn of a single knob might lead to. */
json_t *fc_openings(const json_t *knobs, const fc_trial *start);
