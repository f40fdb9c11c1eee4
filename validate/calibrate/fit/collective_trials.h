/* Tables of collectives beside their estimates on a platform, and the algorithms that suit them best. */
#pragma once

#include "validate/calibrate/fit/draft.h"

enum { FC_MOST_CANDIDATES = 16 };

/* One size of one table. A candidate is 0 for the library's own choice, and otherwise an algorithm's number
 * plus 1. */
typedef struct {
    const fc_recorded_run *run; /* the first of its repetitions */
    fc_collective_operation operation;
    double measured_s;
    int candidate;                     /* that is picked */
    double errors[FC_MOST_CANDIDATES]; /* log(estimated / measured); infinite for one that is not tried */
    double losses[FC_MOST_CANDIDATES];
} fc_row_trial;

/* The rows of the tables on GPUs, or of those on cores, in the order of their placements. Tables are taken
 * from the smallest up, for as long as a fit can afford them. `sources` gets their files. */
GArray *fc_row_trials_new(fc_draft *draft, const fc_platform *platform, bool on_gpus, GPtrArray *sources);

typedef enum { FC_TRY_PICKED, FC_TRY_ALL } fc_trial_scope;

/* Sets the rows' errors, on the platform that `settings` make. Only operations in the mask `operations` are
 * tried again. It takes the settings over. */
bool fc_row_trials_run(GArray *rows, const fc_draft *draft, fc_config *settings, fc_trial_scope scope,
                       unsigned operations, GError **error);

/* How badly the picked candidates fit. A few wild rows count for little. */
double fc_row_trials_loss(const GArray *rows);

/* Picks a candidate for each operation and size, the same in all tables, with as few changes as will do.
 * Returns the loss, with a penalty for each change unless they may change `freely`. */
double fc_row_trials_pick(GArray *rows, bool freely);

/* Writes the picks as a platform's rules. */
void fc_row_trials_write(const GArray *rows, fc_config *collectives, fc_basis basis);
