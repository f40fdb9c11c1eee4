/* The lists of values that a user gives a tuning to search among. */
#pragma once

#include "study/axes.h"
#include "study/trials.h"

/* Reads the files that any of the values names, and refuses a value with which the job cannot be opened. */
bool fc_hold_listed_files(fc_order order, const json_t *axes, GError **error);

/* The trial's values of the keys that have lists. */
json_t *fc_listed_values(const fc_trial *trial, const json_t *axes);

/* An array of sentences on the values that no trial has: they make no valid job, or were not reached. */
json_t *fc_untried_notes(const fc_trials *trials, const json_t *axes);

/* Refuses trials that solve different problems and have no rate: the smallest problem would win. */
bool fc_check_one_problem(const fc_trials *trials, GError **error);
