#include "runtime/collectives/collectives.h"

enum { SHORT_BYTES = 2 << 10 };

/* Recursive doubling: lg p (a + n b + n c). */
static void double_recursively(const fc_comm *comm, int ranks, const fc_reduction *reduction) {
    for (int span = 1; span < ranks; span *= 2) {
        fc_exchange(comm, comm->me ^ span, FC_TAG_COLLECTIVE, reduction->data, reduction->bytes,
                    reduction->scratch, reduction->bytes);
        fc_fold(comm, reduction, 0, reduction->bytes);
    }
}

/* Rabenseifner: 2 lg p a + n (p - 1) / p (2 b + c).
 * Reduces half of [first, end) with the partner at `span`, goes on with that half, then swaps
 * halves. */
static void halve_recursively(const fc_comm *comm, int ranks, int span, const fc_reduction *reduction,
                              int64_t first, int64_t end) {
    if (span >= ranks)
        return;
    int64_t bounds[3] = {first, first + fc_doubles((end - first) / fc_doubles(2)), end};
    const int64_t *mine = comm->me & span ? bounds + 1 : bounds;
    const int64_t *theirs = comm->me & span ? bounds : bounds + 1;
    fc_exchange(comm, comm->me ^ span, FC_TAG_COLLECTIVE, fc_skip(reduction->data, theirs[0]),
                theirs[1] - theirs[0], fc_skip(reduction->scratch, mine[0]), mine[1] - mine[0]);
    fc_fold(comm, reduction, mine[0], mine[1]);
    halve_recursively(comm, ranks, span * 2, reduction, mine[0], mine[1]);
    fc_exchange(comm, comm->me ^ span, FC_TAG_COLLECTIVE, fc_skip(reduction->data, mine[0]),
                mine[1] - mine[0], fc_skip(reduction->data, theirs[0]), theirs[1] - theirs[0]);
}

/* Ranks beyond the largest power of two hand their data to a partner, and get the result back. That adds 2 (a
 * + n b) + n c. */
void fc_allreduce(const fc_comm *comm, const fc_reduction *reduction) {
    fc_collective_begin(comm, FC_CALLS_ALLREDUCE, 0, reduction->bytes);
    int ranks = fc_power_of_two_within(comm->size);
    int partner = comm->me ^ ranks;
    if (comm->me >= ranks) {
        fc_send(comm, partner, FC_TAG_COLLECTIVE, reduction->data, reduction->bytes);
        fc_recv(comm, partner, FC_TAG_COLLECTIVE, reduction->data, reduction->bytes);
        return;
    }
    if (partner < comm->size)
        fc_absorb(comm, partner, reduction);
    if (reduction->divisible && reduction->bytes > SHORT_BYTES && reduction->bytes >= fc_doubles(ranks))
        halve_recursively(comm, ranks, 1, reduction, 0, reduction->bytes);
    else
        double_recursively(comm, ranks, reduction);
    if (partner < comm->size)
        fc_send(comm, partner, FC_TAG_COLLECTIVE, reduction->data, reduction->bytes);
}
