/* A job's ranks as a grid, whose rows fall into *classes* of equal ones. One row of each class is run, and
 * stands for the class. The ranks of the other rows are *absent*: they have records, but no fibers. */
#pragma once

#include "engine/core/detail.h"
#include "flopcast/symmetry.h"

typedef struct {
    int rows, columns, classes;
    bool wraps;
    fc_row_choice choice;
    int *ranks;                   /* row after row */
    int *class_of;                /* each row */
    int *by_class;                /* the rows, class after class, ... */
    int *first;                   /* ... where each class begins among those, and then their number */
    fc_grid_position positions[]; /* of each rank */
} fc_rank_grid;

static inline fc_rows fc_rows_of_class(const fc_rank_grid *grid, int class) {
    return (fc_rows){grid->by_class + grid->first[class], grid->first[class + 1] - grid->first[class]};
}

/* Among so many rows, the place of the one that is run. In the middle, a rank has neighbours on both sides.
 */
static inline int fc_chosen_among(const fc_rank_grid *grid, int count) {
    return grid->choice == FC_MIDDLE_ROW ? count / 2 : grid->choice == FC_LAST_ROW ? count - 1 : 0;
}

static inline int fc_chosen_row(const fc_rank_grid *grid, int class) {
    fc_rows rows = fc_rows_of_class(grid, class);
    return rows.numbers[fc_chosen_among(grid, rows.count)];
}

static inline int fc_rank_at(const fc_rank_grid *grid, int row, int column) {
    return grid->ranks[row * grid->columns + column];
}

static inline int fc_class_of_rank(const fc_rank_grid *grid, int rank) {
    return grid->class_of[grid->positions[rank].row];
}
