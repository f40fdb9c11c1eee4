/* The lists of values that a user gives a tuning to search among. */
#pragma once

#include "study/trials.h"

/* Reads the files that any of the values names, and refuses a value with which the job cannot be opened. */
bool fc_read_listed_files(const fc_job_request *job, const fc_lists *axes, GError **error);

/* The trial's values of the keys that have lists. */
fc_values *fc_listed_values(const fc_trial *trial, const fc_lists *axes);

/* Appends sentences on the values that no trial has: they make no valid job, or were not reached. */
void fc_note_untried(const fc_trials *trials, GPtrArray *notes);

/* Refuses trials that solve different problems and have no rate: the smallest problem would win. */
bool fc_check_one_problem(const fc_trials *trials, GError **error);
