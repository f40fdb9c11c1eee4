/* The factorisation's main loop, with look-ahead. */
#include "workloads/linpack/linpack.h"

static fc_panel *panel_at(const fc_lu *lu, int64_t ordinal) {
    return &lu->panels[ordinal % (lu->depth + 1)];
}

/* Sizes come from the step's index and owners from its ordinal, so the deal is shifted by their difference.
 */
static void locate(fc_lu *lu, fc_panel *panel, int64_t ordinal, int64_t index) {
    fc_deal rows = lu->rows;
    fc_deal columns = lu->columns;
    rows.shift = columns.shift = ordinal - index;
    int64_t start = index * lu->settings->nb;
    int64_t width = fc_least(lu->settings->nb, lu->settings->n - start);
    *panel = (fc_panel){.lu = lu,
                        .ordinal = ordinal,
                        .index = index,
                        .width = width,
                        .row = fc_deal_owner(&rows, index),
                        .column = fc_deal_owner(&columns, index),
                        .first_row = fc_deal_held_before(&rows, lu->column.me, start),
                        .first_column = fc_deal_held_before(&columns, lu->row.me, start),
                        .lower_row = fc_deal_held_before(&rows, lu->column.me, start + width),
                        .next_column = fc_deal_held_before(&columns, lu->row.me, start + width),
                        .buffer = panel->buffer};
    panel->has_top = panel->row == lu->column.me;
    panel->top = fc_deal_held_before(&rows, panel->row, start);
    panel->lower_rows = fc_deal_held(&rows, lu->column.me) - panel->lower_row;
    panel->columns_left = fc_deal_held(&columns, lu->row.me) - panel->next_column;

    /* A panel that is sent nowhere is used where it lies. */
    bool travels = lu->row.size > 1;
    int64_t lower_doubles = travels ? panel->lower_rows * width : 0;
    panel->l2 = travels ? fc_matrix(panel->buffer, panel->lower_rows)
                        : fc_at(lu->a, panel->lower_row, panel->first_column);
    panel->l1 = fc_matrix(fc_skip(panel->buffer, fc_doubles(lower_doubles)), width);
    panel->doubles = lower_doubles + width * (width + 1);
}

/* The panel's owners bring its columns up to date with the panels still pending, and factor it. */
static fc_panel *produce(fc_lu *lu, const fc_loop *loop, int64_t ordinal) {
    fc_panel *panel = panel_at(lu, ordinal);
    locate(lu, panel, ordinal, fc_loop_index(loop, ordinal));
    if (panel->column == lu->row.me) {
        for (int64_t pending = ordinal - fc_least(ordinal, lu->depth); pending < ordinal; pending++)
            fc_panel_update(panel_at(lu, pending), panel->width, NULL);
        fc_panel_factor(panel);
    }
    fc_broadcast_begin(panel);
    return panel;
}

void fc_lu_factor(fc_lu *lu) {
    fc_loop step = fc_loop_over(lu->rank, fc_lu_blocks(lu->settings), lu->row.size);
    for (int64_t ordinal = 0; ordinal < fc_least(lu->depth, step.steps); ordinal++)
        fc_broadcast_finish(produce(lu, &step, ordinal));
    while (fc_loop_next(&step)) {
        fc_panel *ahead =
            step.ordinal + lu->depth < step.steps ? produce(lu, &step, step.ordinal + lu->depth) : NULL;
        fc_panel *current = panel_at(lu, step.ordinal);
        fc_broadcast_finish(current);
        fc_panel_update(current, current->columns_left, ahead ? &ahead->arrival : NULL);
        if (ahead)
            fc_broadcast_finish(ahead);
    }
}
