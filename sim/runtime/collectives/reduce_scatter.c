#include "runtime/collectives/algorithms.h"

static fc_range piece(const fc_round *round, int member) {
    return fc_pieces(round, member, member + 1);
}

/* Each round sends one place further: (p - 1) a + n (p - 1) / p (b + c). */
static int pairwise(fc_round *round) {
    int to = fc_after(round, round->me, round->number + 1);
    fc_move_absorb(round, fc_after(round, round->me, -round->number - 1), piece(round, round->me));
    fc_move_send(round, to, piece(round, to));
    return round->size - 1;
}

/* All send to all at once: a + n (p - 1) / p (b + c). */
static int direct(fc_round *round) {
    int to = fc_after(round, round->me, round->number + 1);
    fc_range own = piece(round, round->me);
    fc_range landing = fc_moved(own, FC_TEMPORARY, round->number * (own.end - own.first));
    fc_move_receive(round, fc_after(round, round->me, -round->number - 1), landing);
    fc_move_fold(round, own, landing);
    fc_move_send(round, to, piece(round, to));
    return round->size - 1;
}

/* (p - 1) a + n (p - 1) / p (b + c). */
static int ring(fc_round *round) {
    int channels = fc_channels(round, round->bytes / round->size);
    for (int channel = 0; channel < channels; channel++) {
        fc_range in = piece(round, fc_along_ring(round, channel, channels, -round->number - 2));
        fc_range out = piece(round, fc_along_ring(round, channel, channels, -round->number - 1));
        fc_move_absorb(round, fc_along_ring(round, channel, channels, -1),
                       fc_slice(round, in, channel, channels));
        fc_move_send(round, fc_along_ring(round, channel, channels, 1),
                     fc_slice(round, out, channel, channels));
    }
    return round->size - 1;
}

/* The pieces of core members [first, end), with those of their surplus partners. */
static fc_range core_pieces(const fc_round *round, const fc_core *core, int first, int end) {
    return fc_pieces(round, first + MIN(first, core->surplus), end + MIN(end, core->surplus));
}

/* The core member whose pieces another ends up with. The butterfly's has its number's bits reversed. */
static int mirror(const fc_round *round, const fc_core *core, int number) {
    int reversed = 0;
    for (int bit = 1; bit < core->size; bit *= 2)
        reversed = 2 * reversed + ((number & bit) != 0);
    return round->parameter ? reversed : number;
}

static void hand_out(fc_round *round, const fc_core *core) {
    int own = core->me >= 0 ? core->me : round->me / 2;
    int holder = fc_core_member(round, core, mirror(round, core, own));
    if (holder != round->me)
        fc_move_receive(round, holder, piece(round, round->me));
    int held = core->me >= 0 ? mirror(round, core, core->me) : 0;
    for (int i = 0; core->me >= 0 && i <= (held < core->surplus); i++)
        if (fc_core_member(round, core, held) + i != round->me)
            fc_move_send(round, fc_core_member(round, core, held) + i,
                         piece(round, fc_core_member(round, core, held) + i));
}

/* Recursive halving: lg p a + n (p - 1) / p (b + c). The butterfly begins with the nearest partner, so that
 * the long messages stay within nodes, and needs a + n / p b more to put the pieces in place. Surplus members
 * add a + n (b + c), and that last round too. */
static int halving(fc_round *round) {
    fc_core core = fc_core_of(round, false);
    int levels = fc_lg(core.size);
    int step = round->number - (core.surplus > 0);
    if (step < 0) {
        fc_core_gather(round, &core);
    } else if (step == levels) {
        hand_out(round, &core);
    } else if (core.me >= 0) {
        int half = core.size >> (step + 1);
        int mine = mirror(round, &core, core.me) & -half;
        int partner = fc_core_member(round, &core, core.me ^ (round->parameter ? 1 << step : half));
        fc_move_absorb(round, partner, core_pieces(round, &core, mine, mine + half));
        fc_move_send(round, partner, core_pieces(round, &core, mine ^ half, (mine ^ half) + half));
    }
    return levels + 1 + (core.surplus > 0);
}

/* T(p) for the reduce, and T(p) for the scatter. */
static void reduce_then_scatter(fc_schedule *schedule, fc_scope scope) {
    fc_add_chosen(schedule, FC_COLLECTIVE_REDUCE, scope);
    fc_add_chosen(schedule, FC_COLLECTIVE_SCATTER, scope);
}

const fc_algorithm fc_ring_reduce_scatter = {"ring", ring, FC_ROUNDS_ALIKE};
const fc_algorithm fc_direct_reduce_scatter = {
    "direct", direct, FC_ROUNDS_SHIFT | FC_BUFFERED | FC_NEEDS_EVEN, .window = INT_MAX};

const fc_algorithm *const fc_reduce_scatters[] = {
    &(const fc_algorithm){"pairwise", pairwise, FC_ROUNDS_SHIFT},
    &fc_ring_reduce_scatter,
    &fc_direct_reduce_scatter,
    &(const fc_algorithm){"recursive_halving", halving},
    &(const fc_algorithm){"butterfly", halving, 0, true},
    &(const fc_algorithm){"reduce_then_scatter", .compose = reduce_then_scatter},
    NULL};
