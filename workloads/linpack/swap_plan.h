/* Where a panel's pivots send rows. The panel's own m rows are the "top", all in the root process row.
 *
 * Every row outside the top that a pivot names ends up in U, and a top row takes its place. So U is laid out
 * as m slots, in a piece for each process row: a slot starts with the top row that leaves, and is exchanged
 * for the outside row. The root's piece ends with the top rows that stay.
 *
 * The call: m, n = P and k = rows left in the whole matrix; a = the pivots' names; b = room for four lists
 * of m int32_t; c = the answer; and these options. */
#pragma once

#include "flopcast/flopcast.h"

enum { FC_PLAN_ROOT, FC_PLAN_TOP, FC_PLAN_ORDER, FC_PLAN_BLOCK };

/* The order of the pieces, the root's first. */
enum {
    FC_ORDER_CUBE, /* every subcube of a binary exchange is contiguous */
    FC_ORDER_TREE, /* the longer the piece, the fewer hops of a binomial tree it travels */
    FC_ORDER_RANKS /* as the process rows follow the root's */
};

/* The lists: each slot's top row and outside row, as local indices; the slot of each row of U; and the
 * reverse. */
enum { FC_LIST_TOP, FC_LIST_OUTSIDE, FC_LIST_FINAL, FC_LIST_PLACE, FC_LISTS };

typedef struct {
    int32_t root_exchanges; /* how many slots of the root's piece have an outside row */
    int32_t process_rows;
    int32_t tables[];
} fc_swap_plan;

static inline size_t fc_swap_plan_bytes(int process_rows) {
    return sizeof(fc_swap_plan) + sizeof(int32_t) * (3 * (size_t)process_rows + 1);
}

/* The process row at each position; the position of each process row; and the P + 1 bounds of the pieces. */
static inline const int32_t *fc_swap_members(const fc_swap_plan *plan) {
    return plan->tables;
}

static inline const int32_t *fc_swap_positions(const fc_swap_plan *plan) {
    return plan->tables + plan->process_rows;
}

static inline const int32_t *fc_swap_starts(const fc_swap_plan *plan) {
    return plan->tables + 2 * (ptrdiff_t)plan->process_rows;
}

/* In the cube order, the position of the process row at `distance` from the root. Each one beyond the largest
 * power of two, `cube`, follows its partner in the cube. */
static inline int fc_cube_position(int distance, int cube, int process_rows) {
    int extras = process_rows - cube;
    return distance >= cube ? 2 * (distance - cube) + 1 : distance + (distance < extras ? distance : extras);
}
