/* The notes of several runs, each told once and kept with the runs that have it. */
#pragma once

#include "base/json.h"

/* {"common", "partial", "marks"}: the notes that all have; the others, each after words that say whose it is;
 * and for each run the numbers of those that it has, such as "[1] [3]". `keys` are those in which the runs
 * differ. Without `marked`, no table will show the marks, and runs are named by their number instead. */
json_t *fc_notes_of_runs(const json_t *runs, const json_t *keys, bool marked);

/* The text of a swept value, or else of a setting; NULL if the run has neither. */
char *fc_run_value(const json_t *run, const char *key);
