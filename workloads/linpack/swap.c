/* HPL's two ways to swap the pivot rows and give U to a whole process column. See swap_plan.h. */
#include "workloads/linpack/linpack.h"

typedef struct {
    const fc_panel *panel;
    const fc_comm *comm;
    const fc_swap_plan *plan;
    int64_t columns;
    fc_data slots;
    fc_data gathered; /* outside rows on their way to the slots, in a binary exchange */
    fc_watch *watch;
} swap;

/* Consecutive slots. */
typedef struct {
    int64_t first, count;
} range;

static range pieces(const swap *self, int first_position, int end_position) {
    const int32_t *starts = fc_swap_starts(self->plan);
    return (range){starts[first_position], starts[end_position] - starts[first_position]};
}

/* The slots whose outside rows are this rank's. */
static range own_piece(const swap *self) {
    int position = fc_swap_positions(self->plan)[self->comm->me];
    return position == 0 ? (range){0, self->plan->root_exchanges} : pieces(self, position, position + 1);
}

static fc_data list_at(const swap *self, int list, int64_t slot) {
    return fc_skip(self->panel->lu->lists, (list * self->panel->width + slot) * (int64_t)sizeof(int32_t));
}

static void move_rows(const swap *self, const fc_kernel *kernel, int list, fc_data packed, range slots) {
    if (slots.count > 0)
        fc_compute(self->comm->rank,
                   &(fc_call){kernel, slots.count, self->columns,
                              .a = fc_at(self->panel->lu->a, 0, self->panel->next_column),
                              .b = list_at(self, list, slots.first), .c = fc_at(packed, 0, slots.first)});
}

/* ---- Spread and roll: two to three times U in all, however many ranks there are ---- */

static void spread_and_roll(const swap *self) {
    fc_ring ring = {.comm = self->comm,
                    .size = self->comm->size,
                    .me = fc_swap_positions(self->plan)[self->comm->me],
                    .members = fc_swap_members(self->plan),
                    .data = self->slots,
                    .units = self->panel->width,
                    .unit_bytes = fc_doubles(self->columns),
                    .starts = fc_swap_starts(self->plan),
                    .tag = FC_TAG_SWAP,
                    .watch = self->watch};
    fc_ring_scatter(&ring);
    move_rows(self, &fc_exchange_rows, FC_LIST_OUTSIDE, self->slots, own_piece(self));
    if (self->panel->lu->settings->equil && ring.size > 2)
        fc_ring_level(&ring);
    fc_ring_roll(&ring);
}

/* ---- Binary exchange: log2 P rounds, in which those that hold U send all of it ----
 * Ranks are named by their distance from the root. One beyond the cube is served by its partner inside. */

static const range nothing = {0, 0};

static void exchange(const swap *self, int distance, fc_data out, range sent, fc_data in, range received) {
    fc_exchange(self->comm, (self->panel->row + distance) % self->comm->size, FC_TAG_SWAP,
                fc_at(out, 0, sent.first), fc_doubles(sent.count * self->columns),
                fc_at(in, 0, received.first), fc_doubles(received.count * self->columns));
}

/* The slots of the `span` ranks of the cube that include `distance`, and of those whom they serve. */
static range subcube(const swap *self, int cube, int distance, int span) {
    int ranks = self->comm->size;
    int first = distance & -span;
    return pieces(self, fc_cube_position(first, cube, ranks),
                  first + span == cube ? ranks : fc_cube_position(first + span, cube, ranks));
}

static void settle(const swap *self, range slots) {
    if (slots.count > 0)
        fc_compute(self->comm->rank, &(fc_call){&fc_copy, self->columns, slots.count,
                                                .a = fc_at(self->gathered, 0, slots.first),
                                                .c = fc_at(self->slots, 0, slots.first)});
}

static void exchange_in_cube(const swap *self, int cube, int me, range served) {
    range all = {0, self->panel->width};
    for (int span = 1; span < cube; span *= 2) {
        range mine = subcube(self, cube, me, span);
        range theirs = subcube(self, cube, me ^ span, span);
        if (me < span) {
            exchange(self, me ^ span, self->slots, all, self->gathered, theirs);
            settle(self, theirs);
        } else if (me < 2 * span) {
            exchange(self, me ^ span, self->gathered, mine, self->slots, all);
            move_rows(self, &fc_unpack_rows, FC_LIST_OUTSIDE, self->slots, own_piece(self));
            exchange(self, me + cube, self->slots, served, self->slots, nothing);
            settle(self, mine);
        } else {
            exchange(self, me ^ span, self->gathered, mine, self->gathered, theirs);
        }
        fc_poll(self->watch);
    }
}

static void exchange_by_bits(const swap *self) {
    int ranks = self->comm->size;
    int me = (self->comm->me + ranks - self->panel->row) % ranks;
    int cube = 1;
    while (2 * cube <= ranks)
        cube *= 2;
    range all = {0, self->panel->width};
    range own = own_piece(self);
    move_rows(self, me == 0 ? &fc_exchange_rows : &fc_pack_rows, FC_LIST_OUTSIDE,
              me == 0 ? self->slots : self->gathered, own);
    if (me >= cube) {
        exchange(self, me - cube, self->gathered, own, self->slots, own);
        move_rows(self, &fc_unpack_rows, FC_LIST_OUTSIDE, self->slots, own);
        exchange(self, me - cube, self->slots, nothing, self->slots, all);
        return;
    }
    bool serves = me + cube < ranks;
    int position = fc_cube_position(me + cube, cube, ranks);
    range served = serves ? pieces(self, position, position + 1) : nothing;
    exchange(self, me + cube, self->slots, me == 0 ? served : nothing, self->gathered, served);
    if (me == 0)
        settle(self, served);
    exchange_in_cube(self, cube, me, served);
    exchange(self, me + cube, self->slots, serves ? all : nothing, self->slots, nothing);
}

fc_data fc_panel_swap(const fc_panel *panel, int64_t columns, fc_watch *watch) {
    const fc_lu *lu = panel->lu;
    const fc_lu_settings *settings = lu->settings;
    bool is_long = settings->swap == FC_SWAP_LONG ||
                   (settings->swap == FC_SWAP_MIXED && columns > settings->swap_threshold);
    fc_activity(lu->rank, FC_IN_SWAP);
    fc_call question = {
        &fc_plan_swap,
        panel->width,
        lu->column.size,
        settings->n - panel->index * settings->nb,
        .a = fc_at(panel->l1, 0, panel->width),
        .b = lu->lists,
        .option = {panel->row, panel->top, is_long ? FC_ORDER_TREE : FC_ORDER_CUBE, settings->nb}};
    fc_data u = fc_matrix(lu->u, columns);
    swap self = {panel,
                 &lu->column,
                 fc_ask(lu->rank, &question, fc_swap_plan_bytes(lu->column.size)),
                 columns,
                 fc_matrix(lu->slots, columns),
                 u,
                 watch};
    if (panel->has_top)
        move_rows(&self, &fc_pack_rows, FC_LIST_TOP, self.slots, (range){0, panel->width});
    if (is_long)
        spread_and_roll(&self);
    else
        exchange_by_bits(&self);
    fc_compute(lu->rank, &(fc_call){&fc_permute, columns, panel->width, .a = self.slots,
                                    .b = list_at(&self, FC_LIST_FINAL, 0), .c = u});
    return u;
}
