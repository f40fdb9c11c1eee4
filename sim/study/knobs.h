/* The knobs of a tuning: the keys that it may change, each with its list of values. A list is empty where the
 * workload says "KEY=any", and the values then depend on the present one. */
#pragma once

#include "study/trials.h"

/* Sets the trials' knobs, in the order in which they are to be turned. The user's axes pin a key or list
 * its values. Appends to `notes`. */
void fc_set_knobs(fc_trials *trials, GPtrArray *notes);

/* A choice with some keys changed. */
fc_values *fc_choice_changed(const fc_trials *trials, const fc_values *choice, const fc_values *changes);

/* Each appends to an array of choices: those that differ from the trial's in that knob, and those to begin
 * with, which no turn of a single knob might lead to. */
bool fc_add_turns(const fc_trials *trials, const fc_value_list *knob, const fc_trial *from,
                  GPtrArray *choices, GError **error);
bool fc_add_openings(const fc_trials *trials, GPtrArray *choices, GError **error);
