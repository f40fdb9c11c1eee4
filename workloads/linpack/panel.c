/* Recursive factorisation of a panel by its process column. Every rank there keeps a copy of the pivot rows
 * in l1 and works on it, so that the pivot search is the only communication. */
#include "workloads/linpack/linpack.h"

/* The rank's rows that are not yet pivots once `column` columns are done. */
static int64_t first_active(const fc_panel *panel, int64_t column) {
    return panel->first_row + (panel->has_top ? column : 0);
}

static int64_t active_rows(const fc_panel *panel, int64_t column) {
    return panel->lower_row + panel->lower_rows - first_active(panel, column);
}

static fc_data active(const fc_panel *panel, int64_t done, int64_t column) {
    return fc_at(panel->lu->a, first_active(panel, done), panel->first_column + column);
}

/* An accelerator takes the calls without a wait between them, as it does those of one fused kernel. */
static void run(const fc_panel *panel, fc_call call) {
    call.threads = panel->lu->panel_threads;
    call.sharers = panel->lu->panel_sharers;
    (fc_factors_on_accelerator(panel->lu) ? fc_queue : fc_compute)(panel->lu->rank, &call);
}

/* The host's side goes on once the accelerator has caught up. */
static void finish(const fc_panel *panel) {
    if (fc_factors_on_accelerator(panel->lu))
        fc_queue_wait(panel->lu->rank, FC_QUEUE_END);
}

/* c (m x n) -= a b, by the BLAS call that suits the shape. */
static void subtract_product(const fc_panel *panel, int64_t m, int64_t n, int64_t k, fc_data a, fc_data b,
                             fc_data c) {
    if (m == 0 || n == 0 || k == 0)
        return;
    if (k == 1)
        run(panel, (fc_call){&fc_dger, m, n, .a = a, .b = b, .c = c});
    else if (n == 1)
        run(panel, (fc_call){&fc_dgemv, m, k, .a = a, .b = b, .c = c});
    else
        run(panel, (fc_call){&fc_dgemm, m, n, k, .a = a, .b = b, .c = c});
}

/* Turns the pivot rows `rows` of some columns into rows of U. */
static void solve_rows(const fc_panel *panel, fc_span rows, fc_span columns) {
    if (rows.count > 1 && columns.count > 0)
        run(panel,
            (fc_call){&fc_dtrsm, rows.count, columns.count, .a = fc_at(panel->l1, rows.first, rows.first),
                      .c = fc_at(panel->l1, rows.first, columns.first)});
}

/* Applies the factored columns `by` to the active rows of the columns just after them. */
static void eliminate(const fc_panel *panel, fc_span by, fc_span columns) {
    subtract_product(panel, active_rows(panel, columns.first), columns.count, by.count,
                     active(panel, columns.first, by.first), fc_at(panel->l1, by.first, columns.first),
                     active(panel, columns.first, columns.first));
}

static void pivot_column(const fc_panel *panel, int64_t column) {
    const fc_lu *lu = panel->lu;
    int64_t first_name = first_active(panel, column) * lu->column.size + lu->column.me;
    fc_call call = {&fc_pivot_search, active_rows(panel, column),
                    panel->width,     .a = active(panel, column, 0),
                    .c = lu->pivot,   .option = {column, panel->has_top, first_name, lu->column.size}};
    run(panel, call);
    finish(panel);
    if (lu->column.size > 1 && fc_series_begin(lu->rank, column, panel->width)) {
        double before = fc_mean_share(lu->rank, 1);
        fc_pivot_exchange(panel);
        fc_mean_share(lu->rank, before);
        fc_series_end(lu->rank);
    }
    call.kernel = &fc_pivot_apply;
    call.b = lu->pivot;
    call.c = fc_at(panel->l1, column, 0);
    run(panel, call);
    if (active_rows(panel, column + 1) > 0)
        run(panel, (fc_call){&fc_dscal, active_rows(panel, column + 1), .b = fc_at(panel->l1, column, column),
                             .c = active(panel, column + 1, column)});
}

/* Cuts the columns into NDIV parts while there are more than NBMIN, and then into single ones.
 * The left-looking, Crout and right-looking variants differ only in when a part meets the others. */
static void factor_columns(const fc_panel *panel, fc_span columns) {
    const fc_lu_settings *settings = panel->lu->settings;
    bool is_leaf = columns.count <= settings->nbmin;
    int64_t variant = is_leaf ? settings->pfact : settings->rfact;
    int64_t leaves = (columns.count + settings->nbmin - 1) / settings->nbmin;
    int64_t width = is_leaf ? 1 : (leaves + settings->ndiv - 1) / settings->ndiv * settings->nbmin;
    for (fc_span done = {columns.first, 0}; done.count < columns.count; done.count += width) {
        fc_span part = {done.first + done.count, fc_least(width, columns.count - done.count)};
        fc_span rest = {part.first + part.count, columns.count - done.count - part.count};
        if (variant == FC_LEFT)
            solve_rows(panel, done, part);
        if (variant != FC_RIGHT)
            eliminate(panel, done, part);
        if (is_leaf)
            pivot_column(panel, part.first);
        else
            factor_columns(panel, part);
        if (variant == FC_CROUT)
            subtract_product(
                panel, part.count, rest.count, done.count, fc_at(panel->l1, part.first, done.first),
                fc_at(panel->l1, done.first, rest.first), fc_at(panel->l1, part.first, rest.first));
        if (variant != FC_LEFT)
            solve_rows(panel, part, rest);
        if (variant == FC_RIGHT)
            eliminate(panel, part, rest);
    }
}

void fc_panel_factor(const fc_panel *panel) {
    const fc_lu *lu = panel->lu;
    fc_activity(lu->rank, FC_IN_PANEL);
    double before = fc_panel_share(panel, 0);
    int64_t bytes = fc_doubles(active_rows(panel, 0) * panel->width);
    if (!fc_factors_on_accelerator(lu))
        fc_fetch_to_host(lu->rank, bytes);
    factor_columns(panel, (fc_span){0, panel->width});
    if (!fc_factors_on_accelerator(lu))
        fc_return_to_accelerator(lu->rank, bytes);
    if (panel->has_top)
        run(panel, (fc_call){&fc_copy, panel->width, panel->width, .a = panel->l1, .c = active(panel, 0, 0)});
    if (lu->row.size > 1)
        fc_panel_touch(panel, panel->l2, panel->lower_rows * panel->width);
    if (lu->row.size > 1 && panel->lower_rows > 0)
        run(panel, (fc_call){&fc_copy, panel->lower_rows, panel->width, .a = active(panel, panel->width, 0),
                             .c = panel->l2});
    finish(panel);
    fc_mean_share(lu->rank, before);
}
