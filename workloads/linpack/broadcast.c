/* HPL's six ways to send a panel along a process row. Ranks are named by their distance from its owner.
 * The "modified" ones serve the next column first and spare it the forwarding, since it factors the next
 * panel. */
#include "workloads/linpack/linpack.h"

static int distance_of(const fc_panel *panel) {
    const fc_comm *row = &panel->lu->row;
    return (row->me + row->size - panel->column) % row->size;
}

static int column_at(const fc_panel *panel, int distance) {
    return (panel->column + distance) % panel->lu->row.size;
}

static int tag_of(const fc_panel *panel) {
    return FC_TAG_PANELS + (int)(panel->ordinal % (FC_TAGS - FC_TAG_PANELS));
}

/* ---- Rings: sends block, and receivers poll ---- */

static int sender_to(const fc_panel *panel, int distance) {
    int64_t kind = panel->lu->settings->bcast;
    bool modified = kind == FC_RING_MODIFIED || kind == FC_TWO_RINGS_MODIFIED;
    bool two_rings = kind == FC_TWO_RINGS || kind == FC_TWO_RINGS_MODIFIED;
    bool starts_ring =
        (modified && distance == 2) || (two_rings && distance == (panel->lu->row.size + 1) / 2);
    return starts_ring ? 0 : distance - 1;
}

/* Only the owner has more than one rank to send to. */
static void pass_on(void *context) {
    const fc_panel *panel = context;
    const fc_comm *row = &panel->lu->row;
    int before = fc_activity(row->rank, FC_IN_BROADCAST);
    double share = fc_panel_share(panel, panel->width);
    int me = distance_of(panel);
    fc_chain chain = {row,
                      me > 0 ? panel->arrival.from : -1,
                      -1,
                      tag_of(panel),
                      panel->buffer,
                      fc_doubles(panel->doubles),
                      panel->lu->settings->piece_bytes};
    chain.data.fresh = panel->is_fresh;
    for (int to = me + 1; to < (me == 0 ? row->size : fc_least(me + 2, row->size)); to++) {
        if (sender_to(panel, to) == me) {
            chain.to = column_at(panel, to);
            fc_relay(&chain);
        }
    }
    if (chain.to < 0)
        fc_relay(&chain);
    fc_mean_share(row->rank, share);
    fc_activity(row->rank, before);
}

/* ---- Long: scatter and roll, with synchronous sends. Nobody polls, so it cannot overlap the update. ---- */

static void scatter_and_roll(const fc_panel *panel) {
    const fc_comm *row = &panel->lu->row;
    int me = distance_of(panel);
    int spared = panel->lu->settings->bcast == FC_LONG_MODIFIED;
    int64_t bytes = fc_doubles(panel->doubles);
    fc_activity(row->rank, FC_IN_BROADCAST);
    if (me > 0)
        fc_panel_touch(panel, panel->buffer, panel->doubles);
    if (spared && me == 1) {
        fc_recv(row, panel->column, tag_of(panel), panel->buffer, bytes);
        return;
    }
    if (spared && me == 0)
        fc_wait(row->rank, fc_issend(row, column_at(panel, 1), tag_of(panel), panel->buffer, bytes));
    fc_ring ring = {.comm = row,
                    .size = row->size - spared,
                    .me = me > 0 ? me - spared : 0,
                    .root = panel->column,
                    .left_out = spared,
                    .data = panel->buffer,
                    .units = panel->doubles,
                    .unit_bytes = fc_doubles(1),
                    .tag = tag_of(panel),
                    .synchronous = true};
    fc_ring_scatter(&ring);
    fc_ring_roll(&ring);
}

void fc_broadcast_begin(fc_panel *panel) {
    const fc_comm *row = &panel->lu->row;
    int me = distance_of(panel);
    if (row->size == 1)
        return;
    if (panel->lu->settings->bcast >= FC_LONG) {
        double before = fc_panel_share(panel, panel->width);
        scatter_and_roll(panel);
        fc_mean_share(row->rank, before);
    } else if (me == 0) {
        pass_on(panel);
    } else {
        panel->arrival =
            (fc_watch){row, column_at(panel, sender_to(panel, me)), tag_of(panel), pass_on, panel};
    }
}

void fc_broadcast_finish(fc_panel *panel) {
    if (panel->arrival.comm) {
        panel->arrival.comm = NULL;
        pass_on(panel);
    }
}
