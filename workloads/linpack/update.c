/* Applying a panel to the trailing matrix. An accelerator rank hands over the DGEMM, and does the rest
 * itself. */
#include "workloads/linpack/linpack.h"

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
    fc_compute(lu->rank,
               &(fc_call){&fc_dtrsm, panel->width, columns, .a = panel->l1, .c = u, .option = {transposed}});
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
    if (product.m > 0 && watch)
        fc_offload_watching(lu->rank, &product, watch);
    else if (product.m > 0)
        fc_wait(lu->rank, fc_offload(lu->rank, &product));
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
        u = fc_panel_swap(panel, columns, watch);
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
