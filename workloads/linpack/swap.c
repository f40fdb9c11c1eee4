/* The swaps that end in a ring allgather, and so move two to three times U however many ranks there are:
 * HPL's spread and roll, and the vendors' direct one. */
#include "workloads/linpack/swap.h"

bool fc_swaps_by_bits(const fc_lu_settings *settings, int64_t columns) {
    return settings->swap == FC_SWAP_BINARY ||
           (settings->swap == FC_SWAP_MIXED && columns <= settings->swap_threshold);
}

const fc_swap_plan *fc_swap_plan_of(const fc_panel *panel, int order) {
    const fc_lu *lu = panel->lu;
    fc_call question = {&fc_plan_swap,
                        panel->width,
                        lu->column.size,
                        lu->settings->n - panel->index * lu->settings->nb,
                        .a = fc_on_host(fc_at(panel->l1, 0, panel->width)),
                        .b = fc_on_host(panel->lists),
                        .option = {panel->row, panel->top, order, lu->settings->nb}};
    fc_activity(lu->rank, FC_IN_SWAP);
    return fc_ask(lu->rank, &question, fc_swap_plan_bytes(lu->column.size));
}

/* The vendors' swaps overlap in time, so each has the buffers' part that belongs to its columns. */
fc_swap fc_swap_of(const fc_panel *panel, fc_span columns, const fc_swap_plan *plan) {
    const fc_lu *lu = panel->lu;
    int64_t offset =
        fc_is_vendor(lu->settings) ? fc_least(lu->settings->nb, lu->settings->n) * columns.first : 0;
    fc_swap swap = {panel, columns, plan,
                    .slots = fc_matrix(fc_skip(lu->slots, fc_doubles(offset)), columns.count),
                    .u = fc_matrix(fc_skip(lu->u, fc_doubles(offset)), columns.count)};
    int position = plan ? fc_swap_positions(plan)[lu->column.me] : 0;
    if (plan)
        swap.own =
            position == 0 ? (fc_span){0, plan->root_exchanges} : fc_swap_pieces(plan, position, position + 1);
    return swap;
}

void fc_swap_move(const fc_swap *swap, const fc_kernel *kernel, int list, fc_data packed, fc_span slots) {
    const fc_lu *lu = swap->panel->lu;
    if (slots.count > 0)
        fc_lu_call(
            lu, (fc_call){kernel, slots.count, swap->columns.count, .a = fc_lu_at(lu, 0, swap->columns.first),
                          .b = fc_swap_list(swap, list, slots.first), .c = fc_at(packed, 0, slots.first)});
}

static fc_ring ring_of(const fc_swap *swap, fc_watch *watch) {
    const fc_comm *comm = &swap->panel->lu->column;
    return (fc_ring){.comm = comm,
                     .size = comm->size,
                     .me = fc_swap_positions(swap->plan)[comm->me],
                     .members = fc_swap_members(swap->plan),
                     .data = swap->slots,
                     .units = swap->panel->width,
                     .unit_bytes = fc_doubles(swap->columns.count),
                     .starts = fc_swap_starts(swap->plan),
                     .tag = FC_TAG_SWAP,
                     .watch = watch};
}

static void pack_top(const fc_swap *swap) {
    if (!swap->panel->is_root)
        return;
    fc_swap_done_by_root(swap);
    fc_swap_move(swap, &fc_pack_rows, FC_LIST_TOP, swap->slots, (fc_span){0, swap->panel->width});
    fc_swap_done_by_all(swap);
}

static void gather(const fc_swap *swap, fc_ring *ring) {
    if (swap->panel->lu->settings->equil && ring->size > 2)
        fc_ring_level(ring);
    fc_ring_roll(ring);
}

static void put_in_order(const fc_swap *swap) {
    fc_lu_call(swap->panel->lu,
               (fc_call){&fc_permute, swap->columns.count, swap->panel->width, .a = swap->slots,
                         .b = fc_swap_list(swap, FC_LIST_FINAL, 0), .c = swap->u});
}

/* ---- HPL: a binomial tree spreads the top rows, and each rank exchanges them for its own ---- */

/* A stand-in whose class has no root finds the spreading done. */
static void spread_and_roll(const fc_swap *swap, fc_watch *watch) {
    fc_ring ring = ring_of(swap, watch);
    fc_panel_touch(swap->panel, swap->slots, swap->panel->width * swap->columns.count);
    pack_top(swap);
    if (swap->panel->is_root || !swap->panel->has_top)
        fc_ring_scatter(&ring);
    fc_swap_move(swap, &fc_exchange_rows, FC_LIST_OUTSIDE, swap->slots, swap->own);
    gather(swap, &ring);
    put_in_order(swap);
}

fc_data fc_panel_swap(const fc_panel *panel, fc_span columns, fc_watch *watch) {
    bool by_bits = fc_is_vendor(panel->lu->settings) || fc_swaps_by_bits(panel->lu->settings, columns.count);
    fc_swap swap =
        fc_swap_of(panel, columns, fc_swap_plan_of(panel, by_bits ? FC_ORDER_CUBE : FC_ORDER_TREE));
    (by_bits ? fc_swap_by_bits : spread_and_roll)(&swap, watch);
    return swap.u;
}

/* ---- Vendors: the root sends each rank its top rows directly, and those wait in `u` to be unpacked ---- */

void fc_swap_pack(fc_swap *swap) {
    fc_rank *rank = swap->panel->lu->rank;
    if (!swap->plan || swap->columns.count == 0)
        return;
    fc_activity(rank, FC_IN_SWAP);
    pack_top(swap);
    fc_swap_move(swap, swap->panel->has_top ? &fc_exchange_rows : &fc_pack_rows, FC_LIST_OUTSIDE, swap->slots,
                 swap->own);
    swap->packed = fc_queue_point(rank);
}

/* One after another, as the root's NIC would take them anyway. */
static void scatter_directly(const fc_swap *swap, const fc_ring *ring) {
    for (int position = 1; position < ring->size; position++) {
        fc_span piece = fc_swap_pieces(swap->plan, position, position + 1);
        if (piece.count > 0)
            fc_send(ring->comm, ring->members[position], ring->tag, fc_at(swap->slots, 0, piece.first),
                    piece.count * ring->unit_bytes);
    }
}

/* A stand-in repeats one piece of the mean size, to a row that is far away as most are. */
static void scatter_for_all(const fc_swap *swap, const fc_ring *ring) {
    int others = ring->size - 1;
    fc_swap_done_by_root(swap);
    fc_repeat(ring->comm->rank, others);
    fc_send(ring->comm, ring->members[ring->size / 2], ring->tag, swap->slots,
            fc_swap_pieces(swap->plan, 1, ring->size).count * ring->unit_bytes / others);
    fc_repeat(ring->comm->rank, 1);
    fc_swap_done_by_all(swap);
}

void fc_swap_exchange(const fc_swap *swap) {
    if (!swap->plan || swap->columns.count == 0)
        return;
    fc_ring ring = ring_of(swap, NULL);
    ring.in_step = true;
    fc_activity(ring.comm->rank, FC_IN_SWAP);
    fc_queue_wait(ring.comm->rank, swap->packed);
    if (swap->panel->is_root)
        (fc_is_stand_in(ring.comm->rank) ? scatter_for_all : scatter_directly)(swap, &ring);
    else if (!swap->panel->has_top && swap->own.count > 0)
        fc_recv(ring.comm, swap->panel->row, ring.tag, fc_at(swap->u, 0, swap->own.first),
                swap->own.count * ring.unit_bytes);
    gather(swap, &ring);
}

fc_data fc_swap_unpack(const fc_swap *swap) {
    if (!swap->plan)
        return swap->panel->lu->column.size > 1 ? fc_panel_swap(swap->panel, swap->columns, NULL) : swap->u;
    fc_activity(swap->panel->lu->rank, FC_IN_SWAP);
    if (!swap->panel->has_top)
        fc_swap_move(swap, &fc_unpack_rows, FC_LIST_OUTSIDE, swap->u, swap->own);
    put_in_order(swap);
    return swap->u;
}
