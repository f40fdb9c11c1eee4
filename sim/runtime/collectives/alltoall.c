/* Alltoall, and the exchange between neighbours. */
#include "runtime/collectives/algorithms.h"

/* A piece of the buffer in which they arrive. */
static fc_range incoming(const fc_round *round, int index) {
    const fc_collective_call *call = round->member->call;
    return call->other_starts
               ? (fc_range){FC_SECOND, call->other_starts[index], call->other_starts[index + 1]}
               : (fc_range){FC_SECOND, index * call->bytes, (index + 1) * call->bytes};
}

/* Each round sends one place further. With w rounds posted together: (p - 1) / w a + n (p - 1) / p b + n / p
 * d, where the first quotient is rounded up. */
static int shift(fc_round *round) {
    int to = fc_after(round, round->me, round->number + 1);
    int from = fc_after(round, round->me, -round->number - 1);
    if (round->number == 0)
        fc_move_range(round, incoming(round, round->me), fc_pieces(round, round->me, round->me + 1));
    if (round->size > 1) {
        fc_move_receive(round, from, incoming(round, from));
        fc_move_send(round, to, fc_pieces(round, to, to + 1));
    }
    return MAX(round->size - 1, 1);
}

/* Copies the pieces whose number has that bit, between their places and a packed buffer. They lie in runs.
 * Returns their bytes. */
static int64_t pack(fc_round *round, int bit, fc_spot packed, bool unpacking) {
    int64_t bytes = round->member->call->bytes;
    int64_t runs = round->size / (2 * bit);
    int64_t rest = MAX(round->size % (2 * bit) - bit, 0);
    fc_spot spread = {FC_TEMPORARY, bit * bytes};
    fc_copy_shape shapes[] = {{bit * bytes, runs, 2 * bytes * bit, bit * bytes, runs * bit},
                              {rest * bytes, rest > 0, .blocks = rest}};
    for (fc_copy_shape *shape = shapes; shape < shapes + G_N_ELEMENTS(shapes); shape++) {
        if (shape->count > 0 && unpacking)
            fc_move_copy(round, spread, packed,
                         (fc_copy_shape){shape->bytes, shape->count, shape->to_stride, shape->from_stride});
        else if (shape->count > 0)
            fc_move_copy(round, packed, spread, *shape);
        spread.offset += 2 * runs * bit * bytes;
        packed.offset += runs * bit * bytes;
    }
    return (runs * bit + rest) * bytes;
}

/* Bruck's: a piece goes as far as each bit of its distance says. lg p (a + n / 2 b + n d + p / 2 e) + 2 n d,
 * where e is the library's time to pack a piece. */
static int bruck(fc_round *round) {
    int bit = 1 << round->number;
    int64_t bytes = round->member->call->bytes;
    int me = round->me;
    fc_range tail = fc_pieces(round, me, round->size);
    if (round->number == 0) {
        fc_move_range(round, (fc_range){FC_TEMPORARY}, tail);
        fc_move_range(round, (fc_range){FC_TEMPORARY, tail.end - tail.first}, fc_pieces(round, 0, me));
    }
    if (round->size > 1) {
        int64_t packed = pack(round, bit, (fc_spot){FC_TEMPORARY, round->bytes}, false);
        fc_move_receive(round, fc_after(round, me, -bit), (fc_range){FC_SECOND, 0, packed});
        fc_move_send(round, fc_after(round, me, bit),
                     (fc_range){FC_TEMPORARY, round->bytes, round->bytes + packed});
        pack(round, bit, (fc_spot){FC_SECOND}, true);
    }
    if (2 * bit >= round->size) { /* the piece at each distance has come from as far below */
        fc_move_copy(round, (fc_spot){FC_SECOND, me * bytes}, (fc_spot){FC_TEMPORARY},
                     (fc_copy_shape){bytes, me + 1, bytes, -bytes});
        fc_move_copy(round, (fc_spot){FC_SECOND, round->bytes - bytes},
                     (fc_spot){FC_TEMPORARY, (me + 1) * bytes},
                     (fc_copy_shape){bytes, round->size - me - 1, bytes, -bytes});
    }
    return MAX(fc_lg(round->size), 1);
}

const fc_algorithm *const fc_alltoalls[] = {
    &(const fc_algorithm){"pairwise", shift, FC_ROUNDS_SHIFT | FC_ALONE_TOO},
    &(const fc_algorithm){"windowed", shift, FC_ROUNDS_SHIFT | FC_ALONE_TOO, .window = 32},
    &(const fc_algorithm){"linear", shift, FC_ROUNDS_SHIFT | FC_ALONE_TOO, .window = INT_MAX},
    &(const fc_algorithm){"bruck", bruck, FC_NEEDS_EVEN | FC_BUFFERED | FC_ALONE_TOO}, NULL};

/* All at once: a + n b. */
static int with_neighbours(fc_round *round) {
    const fc_collective_call *call = round->member->call;
    for (int i = 0; i < call->from.count; i++)
        fc_move_receive(round, call->from.ranks[i], incoming(round, i));
    for (int i = 0; i < call->to.count; i++)
        fc_move_send(round, call->to.ranks[i], fc_pieces(round, i, i + 1));
    return 1;
}

const fc_algorithm *const fc_neighbour_exchanges[] = {
    &(const fc_algorithm){"linear", with_neighbours, FC_ALONE_TOO}, NULL};
