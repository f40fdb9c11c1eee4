/* Back substitution, pipelined as in HPL. Each process column keeps sums of its own for all rows. After its
 * part of x it first updates the rows that are solved before its next turn, and hands those on. */
#include "workloads/linpack/linpack.h"

/* The rank's rows from `first` up to `end`. */
typedef struct {
    int64_t first, end;
} rows;

/* A step of the loop, counted from the matrix's start: the block whose sizes it has, and the one whose owner
 * takes it. They differ only in a sample. */
typedef struct {
    int64_t block, turn;
} step;

static step step_at(const fc_loop *loop, int64_t ordinal) {
    return (step){loop->count - 1 - fc_loop_index(loop, ordinal), loop->count - 1 - ordinal};
}

/* Those of the blocks from `first` up to `end`. */
static rows rows_of(const fc_lu *lu, int64_t first, int64_t end) {
    int64_t nb = lu->settings->nb;
    if (fc_is_stand_in(lu->rank))
        return (rows){fc_most_rows(lu, end * nb) - fc_most_rows(lu, (end - first) * nb),
                      fc_most_rows(lu, end * nb)};
    return (rows){fc_deal_held_before(&lu->rows, lu->column.me, first * nb),
                  fc_deal_held_before(&lu->rows, lu->column.me, end * nb)};
}

/* The rows that the owner of a step hands on: those above its block, back to its own previous one.
 * The owner of b starts, as if it owned one more block and no earlier one. */
static rows handed_on(const fc_lu *lu, step at, int *owner) {
    if (at.turn == fc_lu_blocks(lu->settings)) {
        *owner = fc_deal_owner(&lu->columns, lu->settings->n / lu->settings->nb);
        return (rows){0, lu->local_rows};
    }
    *owner = fc_deal_owner(&lu->columns, at.turn);
    int64_t earlier = fc_deal_held_before(&lu->columns, *owner, at.turn * lu->settings->nb);
    int64_t previous =
        earlier > 0 ? fc_deal_element(&lu->columns, *owner, earlier - 1) / lu->settings->nb : -1;
    return rows_of(lu, at.block - fc_least(at.turn - previous - 1, at.block), at.block);
}

static void take_over(const fc_lu *lu, step before) {
    int owner = 0;
    rows range = handed_on(lu, before, &owner);
    if (owner == lu->row.me || range.first == range.end)
        return;
    fc_recv(&lu->row, owner, FC_TAG_SOLVE, lu->part, fc_doubles(range.end - range.first));
    fc_compute(lu->rank, &(fc_call){&fc_combine, range.end - range.first, .a = lu->part,
                                    .c = fc_at(lu->sums, range.first, 0), .option = {FC_SUM}});
}

static void hand_on(const fc_lu *lu, step at, rows range) {
    if (at.block > 0 && range.first < range.end && fc_deal_owner(&lu->columns, at.turn - 1) != lu->row.me)
        fc_send(&lu->row, fc_deal_owner(&lu->columns, at.turn - 1), FC_TAG_SOLVE,
                fc_at(lu->sums, range.first, 0), fc_doubles(range.end - range.first));
}

static void subtract(const fc_lu *lu, rows range, int64_t column, int64_t width) {
    if (range.first < range.end)
        fc_compute(lu->rank, &(fc_call){&fc_dgemv, range.end - range.first, width,
                                        .a = fc_at(lu->a, range.first, column), .b = fc_at(lu->x, column, 0),
                                        .c = fc_at(lu->sums, range.first, 0)});
}

static void solve_block(const fc_lu *lu, step at) {
    int64_t start = at.block * lu->settings->nb;
    int64_t column = fc_deal_held_before(&lu->columns, lu->row.me, start);
    int64_t width = fc_least(lu->settings->nb, lu->settings->n - start);
    int root = fc_is_stand_in(lu->rank) ? lu->column.me : fc_deal_owner(&lu->rows, at.block);
    fc_data x = fc_at(lu->x, column, 0);
    if (root == lu->column.me) {
        int64_t top = rows_of(lu, 0, at.block).end;
        fc_mean_share(lu->rank, 1.0 / lu->column.size);
        fc_compute(lu->rank, &(fc_call){&fc_copy, width, 1, .a = fc_at(lu->sums, top, 0), .c = x});
        fc_compute(lu->rank, &(fc_call){&fc_dtrsv, width, .a = fc_at(lu->a, top, column), .c = x});
        fc_mean_share(lu->rank, 1);
    }
    fc_collect(&lu->column, &(fc_collective_call){FC_COLLECTIVE_BCAST, root, x, .bytes = fc_doubles(width),
                                                  .algorithm = "binomial"});
    int me = 0;
    rows urgent = handed_on(lu, at, &me);
    subtract(lu, urgent, column, width);
    hand_on(lu, at, urgent);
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
    fc_loop loop = fc_loop_closing(lu->rank, fc_lu_blocks(lu->settings), lu->row.size);
    while (fc_loop_next(&loop)) {
        if (fc_deal_owner(&lu->columns, loop.count - 1 - loop.ordinal) != lu->row.me)
            continue;
        take_over(lu, step_at(&loop, loop.ordinal - 1));
        solve_block(lu, step_at(&loop, loop.ordinal));
    }
}
