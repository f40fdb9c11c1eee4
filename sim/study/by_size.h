/* Tuning each of several sizes by itself: a sweep over the sizes and every value of one key. */
#pragma once

#include "study/sweep.h"

/* The points of one problem, which differ only in the key. */
typedef struct {
    const fc_run *usual, *best; /* the first value's, and the fastest */
} fc_size_choice;

typedef struct {
    fc_sweep sweep;
    const char *key;
    GArray *choices; /* of fc_size_choice, in the sweep's order */
} fc_size_tuning;

/* Sets `key`, and the words of the sweep. Leaves both NULL unless the workload has a `size_tuning_key` and
 * the words list several sizes. */
bool fc_size_tuning_plan(const fc_sweep_request *request, fc_size_tuning *tuning, GStrv *words,
                         GError **error);

/* `request` has the words that the plan gave. */
bool fc_size_tuning_run(const fc_sweep_request *request, fc_size_tuning *tuning, GError **error);

void fc_size_tuning_clear(fc_size_tuning *tuning);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_size_tuning, fc_size_tuning_clear)
