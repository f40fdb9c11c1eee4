/* A job's ranks as a grid, of which one row stands for all. The ranks of the other rows are *absent*: they
 * have records, but no fibers. */
#pragma once

#include "flopcast/symmetry.h"

typedef struct {
    int rows, columns;
    int chosen_row; /* in the middle, where a rank has neighbours on both sides */
    bool wraps;
    int *ranks;                   /* row after row */
    fc_grid_position positions[]; /* of each rank */
} fc_rank_grid;

static inline int fc_stand_in_at(const fc_rank_grid *grid, int rank) {
    return grid->ranks[grid->chosen_row * grid->columns + grid->positions[rank].column];
}
