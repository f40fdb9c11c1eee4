/* The main loop of the vendors' Linpacks, after rocHPL (Chalmers, Kurzak, McDougall and Bauman, SC 2023).
 *
 * Kernels wait in a queue while the rank passes messages. Its trailing columns have three parts. The update
 * of the right part hides the next panel's broadcast, and the left part's swap. The update of the left part
 * hides the right part's swap for the next panel. */
#include "workloads/linpack/swap.h"

typedef struct {
    fc_panel *panel;
    fc_swap ahead;       /* the next panel's columns, on its process column */
    fc_swap left, right; /* the right part keeps its size until the left one has shrunk to nothing */
} step;

/* With one process row there is no exchange to hide, and so no left part. */
static step divide(fc_panel *panel, bool has_next) {
    const fc_lu *lu = panel->lu;
    const fc_lu_settings *settings = lu->settings;
    bool owns_next = has_next && fc_deal_owner(&lu->columns, panel->ordinal + 1) == lu->row.me;
    int64_t ahead = owns_next ? fc_least(settings->nb, panel->columns_left) : 0;
    int64_t right = panel->columns_left - ahead;
    if (lu->column.size > 1)
        right = fc_least(right, (int64_t)(settings->right_share * (double)lu->local_columns));
    int64_t left = panel->columns_left - ahead - right;
    const fc_swap_plan *plan = lu->column.size > 1 && !fc_swaps_by_bits(settings, panel->columns_left)
                                   ? fc_swap_plan_of(panel, FC_ORDER_RANKS)
                                   : NULL;
    return (step){panel, fc_swap_of(panel, (fc_span){panel->next_column, ahead}, plan),
                  fc_swap_of(panel, (fc_span){panel->next_column + ahead, left}, plan),
                  fc_swap_of(panel, (fc_span){panel->next_column + ahead + left, right}, plan)};
}

static void update(const fc_swap *part) {
    if (part->columns.count > 0)
        fc_panel_apply(part->panel, part->columns, fc_swap_unpack(part), NULL);
}

/* Only idle cores can factor a panel beside the update. Otherwise it goes first, since other ranks wait for
 * it. */
static void factor_and_update(const fc_panel *next, const step *current) {
    const fc_lu *lu = next->lu;
    bool owns = next->column == lu->row.me;
    bool beside = lu->a.memory == FC_IN_ACCELERATOR && !fc_factors_on_accelerator(lu);
    update(&current->ahead);
    int64_t updated = fc_queue_point(lu->rank);
    if (beside || !owns)
        update(&current->right);
    if (!owns)
        return;
    fc_queue_wait(lu->rank, updated);
    fc_panel_factor(next);
    if (!beside)
        update(&current->right);
}

/* A step begins with its panel everywhere, its left part packed, and its other parts exchanged. The first
 * follows one that has no columns. */
static step advance(const step *current, fc_panel *panel, bool has_next) {
    factor_and_update(panel, current);
    fc_broadcast_begin(panel);
    fc_broadcast_finish(panel);
    fc_swap_exchange(&current->left);
    step next = divide(panel, has_next);
    fc_swap_pack(&next.right);
    update(&current->left);
    fc_swap_pack(&next.ahead);
    fc_swap_pack(&next.left);
    fc_swap_exchange(&next.right);
    fc_swap_exchange(&next.ahead);
    fc_queue_wait(panel->lu->rank, FC_QUEUE_END);
    return next;
}

void fc_lu_factor_split(fc_lu *lu) {
    fc_loop loop = fc_loop_vouched(lu->rank, fc_lu_blocks(lu->settings), lu->row.size, FC_STEPS_SMOOTH);
    step current = advance(&(step){0}, fc_panel_begin(lu, &loop, 0), loop.steps > 1);
    while (fc_loop_next(&loop)) {
        if (loop.ordinal + 1 < loop.steps) {
            current =
                advance(&current, fc_panel_begin(lu, &loop, loop.ordinal + 1), loop.ordinal + 2 < loop.steps);
            continue;
        }
        update(&current.right);
        fc_swap_exchange(&current.left);
        update(&current.left);
        fc_queue_wait(lu->rank, FC_QUEUE_END);
    }
}
