/* What the ways to swap the pivot rows share. Each gives U to a whole process column. See swap_plan.h. */
#pragma once

#include "workloads/linpack/linpack.h"

/* The swap of some columns. */
typedef struct {
    const fc_panel *panel;
    fc_span columns;
    const fc_swap_plan *plan; /* lasts until the rank plans another swap; NULL if it is not planned yet */
    fc_span own;              /* the slots whose outside rows are this rank's */
    fc_data slots, u;
    int64_t packed; /* in the vendors' swap: the queue's point at which the rows are packed */
} fc_swap;

/* Whether so many columns take the binary exchange. */
bool fc_swaps_by_bits(const fc_lu_settings *settings, int64_t columns);

/* The plan for one of the orders of swap_plan.h. */
const fc_swap_plan *fc_swap_plan_of(const fc_panel *panel, int order);

/* `plan` may be NULL. */
fc_swap fc_swap_of(const fc_panel *panel, fc_span columns, const fc_swap_plan *plan);

/* The slots of the pieces from one position to before another. */
static inline fc_span fc_swap_pieces(const fc_swap_plan *plan, int first, int end) {
    return (fc_span){fc_swap_starts(plan)[first], fc_swap_starts(plan)[end] - fc_swap_starts(plan)[first]};
}

/* So many ranks of the process column do what follows: see fc_mean_share. */
static inline void fc_swap_done_by(const fc_swap *swap, double ranks) {
    fc_mean_share(swap->panel->lu->rank, ranks / swap->panel->lu->column.size);
}

/* The root does, which is one of a stand-in's rows. */
static inline void fc_swap_done_by_root(const fc_swap *swap) {
    fc_rank *rank = swap->panel->lu->rank;
    fc_mean_share(rank, 1.0 / (double)fc_most(fc_stands_for(rank).count, 1));
}

static inline void fc_swap_done_by_all(const fc_swap *swap) {
    fc_mean_share(swap->panel->lu->rank, 1);
}

static inline fc_data fc_swap_list(const fc_swap *swap, int list, int64_t slot) {
    return fc_skip(swap->panel->lists, (list * swap->panel->width + slot) * (int64_t)sizeof(int32_t));
}

/* Moves the rows that a list names for some slots, between the matrix and those slots of `packed`. */
void fc_swap_move(const fc_swap *swap, const fc_kernel *kernel, int list, fc_data packed, fc_span slots);

void fc_swap_by_bits(const fc_swap *swap, fc_watch *watch);

/* The vendors' swap has three stages, so that its messages can pass while other columns are updated. The
 * first and the last are queued. With no plan, the last is a whole binary exchange. */
void fc_swap_pack(fc_swap *swap);
void fc_swap_exchange(const fc_swap *swap);
fc_data fc_swap_unpack(const fc_swap *swap);
