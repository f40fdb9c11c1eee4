#include "runtime/collectives/algorithms.h"

static fc_range piece(const fc_round *round, int member) {
    return fc_pieces(round, member, member + 1);
}

/* (p - 1) a + n (p - 1) / p b. */
static int ring(fc_round *round) {
    int channels = fc_channels(round, round->bytes / round->size);
    for (int channel = 0; channel < channels; channel++) {
        fc_range in = piece(round, fc_along_ring(round, channel, channels, -round->number - 1));
        fc_range out = piece(round, fc_along_ring(round, channel, channels, -round->number));
        fc_move_receive(round, fc_along_ring(round, channel, channels, -1),
                        fc_slice(round, in, channel, channels));
        fc_move_send(round, fc_along_ring(round, channel, channels, 1),
                     fc_slice(round, out, channel, channels));
    }
    return round->size - 1;
}

/* The bytes of `count` pieces from the member's own on, round the end. */
static int64_t span(const fc_round *round, int count) {
    int unwrapped = MIN(count, round->size - round->me);
    fc_range tail = fc_pieces(round, round->me, round->me + unwrapped);
    return tail.end - tail.first + fc_pieces(round, 0, count - unwrapped).end;
}

/* Bruck's doubling, in a buffer that begins with the member's own piece: lg p a + n (p - 1) / p b + n (p + 1)
 * / p d. */
static int bruck(fc_round *round) {
    int held = 1 << round->number;
    int count = MIN(held, round->size - held);
    fc_range tail = fc_pieces(round, round->me, round->size);
    if (round->number == 0)
        fc_move_range(round, (fc_range){FC_TEMPORARY}, piece(round, round->me));
    fc_move_receive(round, fc_after(round, round->me, held),
                    (fc_range){FC_TEMPORARY, span(round, held), span(round, held + count)});
    fc_move_send(round, fc_after(round, round->me, -held), (fc_range){FC_TEMPORARY, 0, span(round, count)});
    if (held + count == round->size) {
        fc_move_range(round, tail, fc_moved(tail, FC_TEMPORARY, 0));
        fc_move_range(round, fc_whole(round), (fc_range){FC_TEMPORARY, tail.end - tail.first, round->bytes});
    }
    return fc_lg(round->size);
}

/* lg p a + n (p - 1) / p b. Unless p is a power of two, it is Bruck's. */
static int doubling(fc_round *round) {
    if (!fc_is_power_of_two(round->size))
        return bruck(round);
    int held = 1 << round->number;
    int mine = round->me & -held;
    fc_move_receive(round, round->me ^ held, fc_pieces(round, mine ^ held, (mine ^ held) + held));
    fc_move_send(round, round->me ^ held, fc_pieces(round, mine, mine + held));
    return fc_lg(round->size);
}

/* The pair of pieces that a member receives in a round: from ever further away, on alternate sides. */
static fc_range pair_due(const fc_round *round, int number) {
    int reach = (number + 1) / 2 * 2;
    int first = fc_after(round, round->me & ~1, (round->me + number) % 2 ? -reach : reach);
    return fc_pieces(round, first, first + 2);
}

/* Chen et al. (HPC Asia 2005): p / 2 a + n (p - 1) / p b. For odd p it is the ring. */
static int neighbour_exchange(fc_round *round) {
    if (round->size % 2)
        return ring(round);
    int partner = fc_after(round, round->me, (round->me + round->number) % 2 ? -1 : 1);
    fc_move_receive(round, partner,
                    round->number == 0 ? piece(round, partner) : pair_due(round, round->number));
    fc_move_send(round, partner,
                 round->number == 0 ? piece(round, round->me) : pair_due(round, round->number - 1));
    return round->size / 2;
}

/* All send to all at once: a + n (p - 1) / p b. */
static int direct(fc_round *round) {
    int from = fc_after(round, round->me, -round->number - 1);
    fc_move_receive(round, from, piece(round, from));
    fc_move_send(round, fc_after(round, round->me, round->number + 1), piece(round, round->me));
    return round->size - 1;
}

/* T(p) for the gather, and T(p) for the broadcast. */
static void gather_bcast(fc_schedule *schedule, fc_scope scope) {
    fc_add_chosen(schedule, FC_COLLECTIVE_GATHER, scope);
    fc_add_chosen(schedule, FC_COLLECTIVE_BCAST, scope);
}

/* T(g) for a gather, T(N), and T(g) for a broadcast. */
static void two_level(fc_schedule *schedule, fc_scope scope) {
    fc_add_chosen(schedule, FC_COLLECTIVE_GATHER, FC_EACH_NODE);
    fc_add_chosen(schedule, FC_COLLECTIVE_ALLGATHER, FC_LEADERS);
    fc_add_chosen(schedule, FC_COLLECTIVE_BCAST, FC_EACH_NODE);
}

/* All ranks of a node write to their leader's buffer, and read it: T(N) + 2 a + (g - 1) (n / p + n) b. */
static void shared_memory(fc_schedule *schedule, fc_scope scope) {
    fc_add(schedule, &fc_linear_gather, FC_EACH_NODE);
    fc_add_chosen(schedule, FC_COLLECTIVE_ALLGATHER, FC_LEADERS);
    fc_add(schedule, &fc_linear_bcast, FC_EACH_NODE);
}

const fc_algorithm fc_ring_allgather = {"ring", ring, FC_ROUNDS_ALIKE};
const fc_algorithm fc_doubling_allgather = {"recursive_doubling", doubling, FC_BUFFERED};
const fc_algorithm fc_direct_allgather = {"direct", direct, FC_ROUNDS_SHIFT, .window = INT_MAX};

const fc_algorithm *const fc_allgathers[] = {
    &fc_ring_allgather,
    &(const fc_algorithm){"bruck", bruck, FC_BUFFERED},
    &fc_doubling_allgather,
    &(const fc_algorithm){"neighbour_exchange", neighbour_exchange, FC_ROUNDS_ALIKE},
    &fc_direct_allgather,
    &(const fc_algorithm){"gather_bcast", .compose = gather_bcast},
    &(const fc_algorithm){"two_level", NULL, FC_BY_NODE, .compose = two_level},
    &(const fc_algorithm){"shared_memory", NULL, FC_BY_NODE, .compose = shared_memory},
    NULL};
