/* Applying a panel to the trailing matrix. An accelerator rank hands over the DGEMM, and does the rest
 * itself. */
#include "workloads/linpack/linpack.h"

/* Halving twice leaves a quarter of the work in DTRSM. */
static void solve_for_u(const fc_lu *lu, fc_data l, int64_t width, fc_data u, int64_t columns) {
    bool transposed = lu->column.size > 1;
    int64_t half = (width + 1) / 2;
    if (!lu->settings->splits_trsm || width <= (lu->settings->nb + 3) / 4) {
        fc_lu_call(lu, (fc_call){&fc_dtrsm, width, columns, .a = l, .c = u, .option = {transposed}});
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
static void apply(const fc_panel *panel, fc_span columns, fc_data u, fc_watch *watch) {
    const fc_lu *lu = panel->lu;
    bool transposed = lu->column.size > 1;
    fc_data top = fc_lu_at(lu, panel->top, columns.first);
    if (!transposed) {
        fc_activity(lu->rank, FC_IN_SWAP);
        fc_lu_call(lu, (fc_call){&fc_swap_rows, panel->width, columns.count,
                                 .a = fc_at(panel->l1, 0, panel->width), .c = fc_lu_at(lu, 0, columns.first),
                                 .option = {panel->top}});
        u = top;
    }
    fc_activity(lu->rank, FC_IN_UPDATE);
    solve_for_u(lu, panel->l1, panel->width, u, columns.count);
    /* The root has given up a block of rows, and so has time to spare for this. */
    if (transposed && panel->has_top && !fc_is_stand_in(lu->rank))
        fc_lu_call(lu, (fc_call){&fc_transpose, panel->width, columns.count, .a = u, .c = top});
    fc_call product = {&fc_dgemm,
                       panel->lower_rows,
                       columns.count,
                       panel->width,
                       panel->l2,
                       u,
                       fc_lu_at(lu, panel->lower_row, columns.first),
                       {transposed}};
    double before = fc_panel_share(panel, 0);
    if (!fc_is_vendor(lu->settings))
        fc_lu_multiply(panel->lu, &product, watch);
    else if (product.m > 0)
        fc_lu_call(lu, product);
    fc_mean_share(lu->rank, before);
}

/* Columns that have spilled get calls of their own. */
void fc_panel_apply(const fc_panel *panel, fc_span columns, fc_data u, fc_watch *watch) {
    int64_t spilled = fc_least(panel->lu->spilled_columns - columns.first, columns.count);
    spilled = spilled > 0 ? spilled : 0;
    if (spilled > 0)
        apply(panel, (fc_span){columns.first, spilled}, u, watch);
    if (spilled < columns.count)
        apply(panel, (fc_span){columns.first + spilled, columns.count - spilled}, fc_at(u, spilled, 0),
              watch);
}

void fc_panel_update(fc_panel *panel, int64_t columns, fc_watch *watch) {
    const fc_lu *lu = panel->lu;
    columns = fc_least(columns, panel->columns_left);
    if (columns == 0)
        return;
    fc_span next = {panel->next_column, columns};
    panel->next_column += columns;
    panel->columns_left -= columns;
    fc_data u = lu->u;
    if (lu->column.size > 1) {
        fc_poll(watch);
        /* A second thread has to wait while this one is in MPI. */
        u = fc_panel_swap(panel, next, lu->settings->forward == FC_FORWARD_BY_THREAD ? NULL : watch);
    }
    if (lu->settings->forward == FC_FORWARD_BY_THREAD) {
        fc_panel_apply(panel, next, u, fc_poll(watch) ? watch : NULL);
        return;
    }
    /* NB columns at a time until the watched panel has come and been passed on; then the rest at once. */
    for (int64_t done = 0; done < columns;) {
        int64_t chunk = fc_poll(watch) ? fc_least(lu->settings->nb, columns - done) : columns - done;
        fc_panel_apply(panel, (fc_span){next.first + done, chunk}, fc_at(u, done, 0), NULL);
        done += chunk;
    }
}
