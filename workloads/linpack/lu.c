/* A step's panel, and stock HPL's main loop with its look-ahead. */
#include "workloads/linpack/linpack.h"

#include <math.h>

static fc_panel *panel_at(const fc_lu *lu, int64_t ordinal) {
    return &lu->panels[ordinal % (lu->depth + 1)];
}

/* What an owner holds of the matrix from a panel's start on, and of what lies beyond the panel. */
typedef struct {
    int64_t first, next, left;
} holding;

/* Owners follow the step's ordinal. The blocks that a sample has skipped until then are taken from all owners
 * in proportion, so that each keeps its true excess at the matrix's end, and behind the panel. */
static holding holding_of(const fc_deal *deal, int owner, int64_t ordinal, int64_t index, int64_t width) {
    int64_t own = fc_deal_owner(deal, ordinal) == owner ? width : 0;
    int64_t held = fc_deal_held(deal, owner);
    int64_t first = fc_deal_held_before(deal, owner, ordinal * deal->block) +
                    fc_deal_share(deal, owner, (index - ordinal) * deal->block);
    first = fc_least(first, held - own);
    return (holding){first, first + own, held - first - own};
}

/* A stand-in has the root's place in every exchange. Its panel is as tall as that of any row that it stands
 * for, and so is the part below the diagonal block. For all rows together that needs no search. */
static holding tallest_holding(const fc_lu *lu, int64_t ordinal, int64_t index, int64_t width,
                               double *mean_rows) {
    fc_rows rows = fc_stands_for(lu->rank);
    bool all = rows.count == lu->column.size;
    int64_t left = lu->settings->n - index * lu->settings->nb;
    int64_t whole = all ? fc_most_rows(lu, left) : width;
    int64_t lower = all ? fc_most_rows(lu, left - width) : 0;
    *mean_rows = all ? (double)(left - width) / rows.count : 0;
    for (int i = 0; !all && i < rows.count; i++) {
        holding own = holding_of(&lu->rows, rows.numbers[i], ordinal, index, width);
        whole = fc_most(whole, own.next + own.left - own.first);
        lower = fc_most(lower, own.left);
        *mean_rows += (double)own.left / rows.count;
    }
    return (holding){lu->local_rows - whole, lu->local_rows - lower, lower};
}

static bool holds_row(const fc_lu *lu, int row) {
    fc_rows rows = fc_stands_for(lu->rank);
    bool holds = rows.count == 0 ? row == lu->column.me : rows.count == lu->column.size;
    for (int i = 0; !holds && i < rows.count; i++)
        holds = rows.numbers[i] == row;
    return holds;
}

fc_panel *fc_panel_begin(fc_lu *lu, const fc_loop *loop, int64_t ordinal) {
    fc_panel *panel = panel_at(lu, ordinal);
    int64_t index = fc_loop_index(loop, ordinal);
    int64_t width = fc_least(lu->settings->nb, lu->settings->n - index * lu->settings->nb);
    double mean_rows = 0;
    int row = fc_is_stand_in(lu->rank) ? lu->column.me : fc_deal_owner(&lu->rows, ordinal);
    holding rows = fc_is_stand_in(lu->rank) ? tallest_holding(lu, ordinal, index, width, &mean_rows)
                                            : holding_of(&lu->rows, lu->column.me, ordinal, index, width);
    holding columns = holding_of(&lu->columns, lu->row.me, ordinal, index, width);
    *panel = (fc_panel){.lu = lu,
                        .ordinal = ordinal,
                        .index = index,
                        .width = width,
                        .row = row,
                        .column = fc_deal_owner(&lu->columns, ordinal),
                        .is_root = holds_row(lu, fc_deal_owner(&lu->rows, ordinal)),
                        .has_top = row == lu->column.me,
                        .top = row == lu->column.me ? rows.first
                                                    : holding_of(&lu->rows, row, ordinal, index, width).first,
                        .first_row = rows.first,
                        .first_column = columns.first,
                        .lower_row = rows.next,
                        .lower_rows = rows.left,
                        .mean_rows = mean_rows,
                        .next_column = columns.next,
                        .columns_left = columns.left,
                        .buffer = panel->buffer,
                        .lists = panel->lists};

    /* A panel that is sent nowhere is used where it lies. */
    bool travels = lu->row.size > 1;
    int64_t lower_doubles = travels ? panel->lower_rows * width : 0;
    panel->l2 = travels ? fc_matrix(panel->buffer, panel->lower_rows)
                        : fc_at(lu->a, panel->lower_row, panel->first_column);
    panel->l1 = fc_matrix(fc_skip(panel->buffer, fc_doubles(lower_doubles)), width);
    panel->doubles = lower_doubles + width * (width + 1);

    /* At each step stock HPL frees and allocates one buffer for L and U. A code for accelerators keeps its
     * buffers, since they are pinned. */
    int64_t u_doubles = lu->column.size > 1 ? width * panel->columns_left : 0;
    panel->is_fresh = !fc_is_vendor(lu->settings) &&
                      fc_place_of(lu->rank, fc_world(lu->rank)->me).accelerator < 0 &&
                      fc_doubles(panel->doubles + u_doubles) > FC_LARGEST_REUSED_BYTES;
    return panel;
}

double fc_panel_share(const fc_panel *panel, int64_t more) {
    double most = (double)(panel->lower_rows + more);
    return fc_mean_share(panel->lu->rank, most > 0 ? fmin((panel->mean_rows + (double)more) / most, 1) : 1);
}

void fc_panel_touch(const fc_panel *panel, fc_data data, int64_t doubles) {
    if (panel->is_fresh)
        fc_compute(panel->lu->rank, &(fc_call){&fc_first_touch, doubles, .c = data});
}

void fc_lu_call(const fc_lu *lu, fc_call call) {
    call.threads = lu->threads;
    if (fc_is_vendor(lu->settings))
        fc_queue(lu->rank, &call);
    else
        fc_compute(lu->rank, &call);
}

/* The panel's owners bring its columns up to date with the panels still pending, and factor it. */
static fc_panel *produce(fc_lu *lu, const fc_loop *loop, int64_t ordinal) {
    fc_panel *panel = fc_panel_begin(lu, loop, ordinal);
    if (panel->column == lu->row.me) {
        for (int64_t pending = ordinal - fc_least(ordinal, lu->depth); pending < ordinal; pending++)
            fc_panel_update(panel_at(lu, pending), panel->width, NULL);
        fc_panel_factor(panel);
    }
    fc_broadcast_begin(panel);
    return panel;
}

void fc_lu_factor(fc_lu *lu) {
    fc_loop step = fc_loop_vouched(lu->rank, fc_lu_blocks(lu->settings), lu->row.size, FC_STEPS_SMOOTH);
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
