/* Back substitution, pipelined as in HPL. Each process column keeps sums of its own for all rows. After its
 * part of x it first updates the rows that are solved before its next turn, and hands those on. */
#include "workloads/linpack/linpack.h"

/* The rank's rows from `first` up to `end`. */
typedef struct {
    int64_t first, end;
} rows;

static int64_t rows_before(const fc_lu *lu, int64_t block) {
    return fc_deal_held_before(&lu->rows, lu->column.me, fc_least(block * lu->settings->nb, lu->settings->n));
}

/* The rows that the owner of `block` hands on: those above it, back to its own previous block.
 * The owner of b starts, as if it owned one more block and no earlier one. */
static rows handed_on(const fc_lu *lu, int64_t block, int *owner) {
    if (block == fc_lu_blocks(lu->settings)) {
        *owner = fc_deal_owner(&lu->columns, lu->settings->n / lu->settings->nb);
        return (rows){0, lu->local_rows};
    }
    *owner = fc_deal_owner(&lu->columns, block);
    int64_t earlier = fc_deal_held_before(&lu->columns, *owner, block * lu->settings->nb);
    int64_t previous =
        earlier > 0 ? fc_deal_element(&lu->columns, *owner, earlier - 1) / lu->settings->nb : -1;
    return (rows){rows_before(lu, previous + 1), rows_before(lu, block)};
}

static void take_over(const fc_lu *lu, int64_t block) {
    int owner = 0;
    rows range = handed_on(lu, block + 1, &owner);
    if (owner == lu->row.me || range.first == range.end)
        return;
    fc_recv(&lu->row, owner, FC_TAG_SOLVE, lu->part, fc_doubles(range.end - range.first));
    fc_compute(lu->rank, &(fc_call){&fc_combine, range.end - range.first, .a = lu->part,
                                    .c = fc_at(lu->sums, range.first, 0), .option = {FC_SUM}});
}

static void hand_on(const fc_lu *lu, int64_t block, rows range) {
    if (block > 0 && range.first < range.end && fc_deal_owner(&lu->columns, block - 1) != lu->row.me)
        fc_send(&lu->row, fc_deal_owner(&lu->columns, block - 1), FC_TAG_SOLVE,
                fc_at(lu->sums, range.first, 0), fc_doubles(range.end - range.first));
}

static void subtract(const fc_lu *lu, rows range, int64_t column, int64_t width) {
    if (range.first < range.end)
        fc_compute(lu->rank, &(fc_call){&fc_dgemv, range.end - range.first, width,
                                        .a = fc_at(lu->a, range.first, column), .b = fc_at(lu->x, column, 0),
                                        .c = fc_at(lu->sums, range.first, 0)});
}

static void solve_block(const fc_lu *lu, int64_t column) {
    int64_t start = fc_deal_element(&lu->columns, lu->row.me, column);
    int64_t block = start / lu->settings->nb;
    int64_t width = fc_least(lu->settings->nb, lu->settings->n - start);
    int root = fc_deal_owner(&lu->rows, block);
    fc_data x = fc_at(lu->x, column, 0);
    take_over(lu, block);
    if (root == lu->column.me) {
        int64_t top = rows_before(lu, block);
        fc_compute(lu->rank, &(fc_call){&fc_copy, width, 1, .a = fc_at(lu->sums, top, 0), .c = x});
        fc_compute(lu->rank, &(fc_call){&fc_dtrsv, width, .a = fc_at(lu->a, top, column), .c = x});
    }
    fc_collect(&lu->column, &(fc_collective_call){FC_COLLECTIVE_BCAST, root, x, .bytes = fc_doubles(width),
                                                  .algorithm = "binomial"});
    int me = 0;
    rows urgent = handed_on(lu, block, &me);
    subtract(lu, urgent, column, width);
    hand_on(lu, block, urgent);
    subtract(lu, (rows){0, urgent.first}, column, width);
}

static void start_from_b(const fc_lu *lu, fc_data b) {
    int solver = fc_deal_owner(&lu->columns, fc_lu_blocks(lu->settings) - 1);
    if (solver == lu->row.me)
        fc_compute(lu->rank, &(fc_call){&fc_copy, lu->local_rows, 1, .a = b, .c = lu->sums});
    else
        fc_send(&lu->row, solver, FC_TAG_SOLVE, b, fc_doubles(lu->local_rows));
}

void fc_lu_solve(const fc_lu *lu) {
    fc_activity(lu->rank, FC_IN_SOLVE);
    int64_t unknowns = fc_deal_held_before(&lu->columns, lu->row.me, lu->settings->n);
    if (unknowns < lu->local_columns && lu->local_rows > 0)
        start_from_b(lu, fc_at(lu->a, 0, unknowns));
    for (int64_t own = (unknowns + lu->settings->nb - 1) / lu->settings->nb - 1; own >= 0; own--)
        solve_block(lu, own * lu->settings->nb);
}
