/* Process grids whose rows all do the same, so that the simulator may let one row stand for all. A real run,
 * and one with --exact, runs every rank. */
#pragma once

#include "flopcast/rank.h"

#include <stdbool.h>

FC_BEGIN_PUBLIC

typedef struct {
    int row, column;
} fc_grid_position;

/* With this table a workload vouches that the ranks of a process column do the same at the same time. */
typedef struct {
    /* The rank's place in the grid. A row of -1 says that this job's rows differ. */
    fc_grid_position (*position)(const void *settings, int world_rank);
    bool wraps; /* the first row follows the last; otherwise nothing is sent beyond either */

    /* The ranks of a column also wait for each other in every step. Rows on different nodes then form
     * classes, each with a row that stands for it. This needs `wraps`, and the world may carry no messages.
     */
    bool in_classes;

    /* No row has more to do than a stand-in. Otherwise the simulator tries the first and the last row too. */
    bool vouched;
} fc_symmetry;

/* A rank's process row and process column. So row.me is its column. */
typedef struct {
    fc_comm row, column;
} fc_grid_lines;

/* Splits the world both ways. Like fc_comm_split it is collective, and belongs in `prepare`. */
fc_grid_lines fc_grid_split(fc_rank *rank, fc_grid_position position);

/* Whether the rank stands for those of its column in several rows. It should then do what the busiest of them
 * does. All stand-ins of a column have one number in it. */
bool fc_is_stand_in(const fc_rank *rank);

typedef struct {
    const int *numbers; /* rising */
    int count;
} fc_rows;

/* Those rows; none unless it is a stand-in. */
fc_rows fc_stands_for(const fc_rank *rank);

/* Of the calls and messages that follow, the ranks that it stands for do this share on average, and wait for
 * the rest of the time. Returns the share before. Each step of a loop begins with 1. Other ranks ignore it.
 */
double fc_mean_share(fc_rank *rank, double share);

/* What a stand-in does next stands for so many equal turns in a row, until this is called with 1. It is for a
 * root that serves each row, or a pipeline through the rows. Only a stand-in may give more than 1. */
void fc_repeat(fc_rank *rank, int64_t turns);

FC_END_PUBLIC
