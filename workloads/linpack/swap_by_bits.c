/* HPL's binary exchange of rows: log2 P rounds, in which those that hold U send all of it. U is in its final
 * order from the start. The others gather their outside rows in the slots, until they meet a rank with U. */
#include "workloads/linpack/cube.h"
#include "workloads/linpack/swap.h"

typedef struct {
    const fc_swap *swap;
    fc_cube cube;
    fc_watch *watch;
} exchange;

/* Rows in a message: all of U, or some slots. */
typedef struct {
    fc_data data;
    int64_t doubles;
} rows;

static const rows nothing = {.doubles = 0};

static rows whole_u(const exchange *self) {
    return (rows){self->swap->u, self->swap->panel->width * self->swap->columns.count};
}

static rows in_slots(const exchange *self, fc_span slots) {
    return (rows){fc_at(self->swap->slots, 0, slots.first), slots.count * self->swap->columns.count};
}

static void trade(const exchange *self, int distance, rows out, rows in) {
    fc_queue_wait(self->cube.comm->rank, FC_QUEUE_END);
    fc_cube_exchange(&self->cube, distance, out.data, out.doubles, in.data, in.doubles);
}

/* U on its first way into a rank's buffer. */
static rows new_u(const exchange *self) {
    rows u = whole_u(self);
    u.data.fresh = self->swap->panel->is_fresh;
    return u;
}

static void receive_u(const exchange *self, int distance, rows out) {
    trade(self, distance, out, new_u(self));
}

/* As fc_swap_move, but to or from the slots' rows of U. */
static void move_in_u(const exchange *self, const fc_kernel *kernel, int list, fc_span slots) {
    const fc_swap *swap = self->swap;
    if (slots.count > 0)
        fc_lu_call(swap->panel->lu, (fc_call){kernel, slots.count, swap->columns.count,
                                              .a = fc_lu_at(swap->panel->lu, 0, swap->columns.first),
                                              .b = fc_swap_list(swap, list, slots.first), .c = swap->u,
                                              .option = {(FC_LIST_PLACE - list) * swap->panel->width}});
}

static void merge(const exchange *self, fc_span slots) {
    const fc_swap *swap = self->swap;
    if (slots.count > 0)
        fc_lu_call(swap->panel->lu,
                   (fc_call){&fc_merge_rows, swap->columns.count, slots.count,
                             .a = in_slots(self, slots).data,
                             .b = fc_swap_list(swap, FC_LIST_PLACE, slots.first), .c = swap->u});
}

/* The slots of the `span` ranks of the cube that include `distance`, and of their partners beyond it. */
static fc_span subcube(const exchange *self, int distance, int span) {
    int ranks = self->cube.comm->size;
    int size = self->cube.size;
    int first = distance & -span;
    return fc_swap_pieces(self->swap->plan, fc_cube_position(first, size, ranks),
                          first + span == size ? ranks : fc_cube_position(first + span, size, ranks));
}

static void exchange_in_cube(const exchange *self) {
    const fc_cube *cube = &self->cube;
    int position = fc_cube_position(cube->me + cube->size, cube->size, cube->comm->size);
    fc_span served =
        cube->partner >= 0 ? fc_swap_pieces(self->swap->plan, position, position + 1) : (fc_span){0};
    int beyond = cube->comm->size - cube->size;
    fc_swap_done_by(self->swap, beyond);
    trade(self, cube->partner, cube->me == 0 ? new_u(self) : nothing, in_slots(self, served));
    if (cube->me == 0)
        merge(self, served);
    for (int span = 1; span < cube->size; span *= 2) {
        int peer = cube->me ^ span;
        fc_span mine = subcube(self, cube->me, span);
        fc_span theirs = subcube(self, peer, span);
        if (cube->me < span) {
            /* So many ranks send U. Each of the others sends the slots of as many. */
            fc_swap_done_by(self->swap, span * (2 - (double)span / cube->comm->size));
            trade(self, peer, new_u(self), in_slots(self, theirs));
            merge(self, theirs);
        } else if (peer < span) {
            receive_u(self, peer, in_slots(self, mine));
            move_in_u(self, &fc_unpack_rows, FC_LIST_OUTSIDE, self->swap->own);
            merge(self, mine);
        } else {
            trade(self, peer, in_slots(self, mine), in_slots(self, theirs));
        }
        fc_poll(self->watch);
    }
    fc_swap_done_by(self->swap, beyond);
    trade(self, cube->partner, whole_u(self), nothing);
    fc_swap_done_by_all(self->swap);
}

/* These ranks need the root's U for their top rows, and get the finished one at the end. */
static void exchange_beyond_cube(const exchange *self) {
    const fc_cube *cube = &self->cube;
    if (cube->partner == 0)
        receive_u(self, 0, in_slots(self, self->swap->own));
    else
        trade(self, cube->partner, in_slots(self, self->swap->own), nothing);
    for (int span = 1; span < cube->comm->size - cube->size; span *= 2) {
        int peer = fc_cube_peer_beyond(cube, span);
        if (peer > cube->me)
            trade(self, peer, whole_u(self), nothing);
        else if (peer >= 0)
            receive_u(self, peer, nothing);
        fc_poll(self->watch);
    }
    move_in_u(self, &fc_unpack_rows, FC_LIST_OUTSIDE, self->swap->own);
    trade(self, cube->partner, nothing, whole_u(self));
}

void fc_swap_by_bits(const fc_swap *swap, fc_watch *watch) {
    const fc_panel *panel = swap->panel;
    const exchange self = {swap, fc_cube_of(&panel->lu->column, panel->row, FC_TAG_SWAP), watch};
    if (panel->has_top) {
        fc_panel_touch(panel, swap->u, whole_u(&self).doubles);
        fc_swap_done_by_root(swap);
        move_in_u(&self, &fc_pack_rows, FC_LIST_TOP, (fc_span){0, panel->is_root ? panel->width : 0});
        fc_swap_done_by_all(swap);
        move_in_u(&self, &fc_exchange_rows, FC_LIST_OUTSIDE, swap->own);
    } else {
        fc_swap_move(swap, &fc_pack_rows, FC_LIST_OUTSIDE, swap->slots, swap->own);
    }
    fc_poll(watch);
    (self.cube.me < self.cube.size ? exchange_in_cube : exchange_beyond_cube)(&self);
}
