/* Applying a panel to the trailing matrix. An accelerator rank hands over the DGEMM, and does the rest
 * itself. */
#include "workloads/linpack/linpack.h"

/* Halving twice leaves a quarter of the work in DTRSM. */
static void solve_for_u(const fc_lu *lu, fc_data l, int64_t width, fc_data u, int64_t columns) {
    bool transposed = lu->column.size > 1;
    int64_t half = (width + 1) / 2;
    if (!lu->settings->splits_trsm || width <= (lu->settings->nb + 3) / 4) {
        fc_compute(lu->rank, &(fc_call){&fc_dtrsm, width, columns, .a = l, .c = u, .option = {transposed}});
        return;
    }
    fc_data lower = transposed ? fc_at(u, 0, half) : fc_at(u, half, 0);
    fc_call product =
        transposed ? (fc_call){&fc_dgemm, columns, width - half, half, u, fc_at(l, half, 0), lower, {true}}
                   : (fc_call){&fc_dgemm, width - half, columns, half, fc_at(l, half, 0), u, lower};
    solve_for_u(lu, l, half, u, columns);
    fc_wait(lu->rank, fc_offload(lu->rank, &product));
    solve_for_u(lu, fc_at(l, half, half), width - half, lower, columns);
}

/* With one process row, U is swapped and solved where it lies. Otherwise `u` holds it, transposed. */
static void update_next(fc_panel *panel, int64_t columns, fc_data u, fc_watch *watch) {
    const fc_lu *lu = panel->lu;
    bool transposed = lu->column.size > 1;
    fc_data top = fc_at(lu->a, panel->top, panel->next_column);
    if (!transposed) {
        fc_activity(lu->rank, FC_IN_SWAP);
        fc_compute(lu->rank,
                   &(fc_call){&fc_swap_rows, panel->width, columns, .a = fc_at(panel->l1, 0, panel->width),
                              .c = fc_at(lu->a, 0, panel->next_column), .option = {panel->top}});
        u = top;
    }
    fc_activity(lu->rank, FC_IN_UPDATE);
    solve_for_u(lu, panel->l1, panel->width, u, columns);
    if (transposed && panel->has_top)
        fc_compute(lu->rank, &(fc_call){&fc_transpose, panel->width, columns, .a = u, .c = top});
    fc_call product = {&fc_dgemm,
                       panel->lower_rows,
                       columns,
                       panel->width,
                       panel->l2,
                       u,
                       fc_at(lu->a, panel->lower_row, panel->next_column),
                       {transposed}};
    fc_lu_multiply(panel->lu, &product, watch);
    panel->next_column += columns;
    panel->columns_left -= columns;
}

void fc_panel_update(fc_panel *panel, int64_t columns, fc_watch *watch) {
    const fc_lu *lu = panel->lu;
    columns = fc_least(columns, panel->columns_left);
    if (columns == 0)
        return;
    fc_data u = lu->u;
    if (lu->column.size > 1) {
        fc_poll(watch);
        /* A second thread has to wait while this one is in MPI. */
        u = fc_panel_swap(panel, columns, lu->settings->forward == FC_FORWARD_BY_THREAD ? NULL : watch);
    }
    if (lu->settings->forward == FC_FORWARD_BY_THREAD) {
        update_next(panel, columns, u, fc_poll(watch) ? watch : NULL);
        return;
    }
    /* NB columns at a time until the watched panel has come and been passed on; then the rest at once. */
    for (int64_t done = 0; done < columns;) {
        int64_t chunk = fc_poll(watch) ? fc_least(lu->settings->nb, columns - done) : columns - done;
        update_next(panel, chunk, fc_at(u, done, 0), NULL);
        done += chunk;
    }
}
