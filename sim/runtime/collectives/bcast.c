#include "runtime/collectives/collectives.h"

enum { SHORT_BYTES = 12 << 10, LONG_BYTES = 512 << 10, FEWEST_RANKS_TO_SCATTER = 8 };

/* Binomial tree: lg p (a + n b). */
static void bcast_down_tree(const fc_ring *ring) {
    for (int span = fc_power_of_two_within(ring->size); span > 0; span /= 2) {
        if (ring->me % (2 * span) == span)
            fc_recv(ring->comm, fc_ring_member(ring, ring->me - span), FC_TAG_COLLECTIVE, ring->data,
                    ring->units);
        else if (ring->me % (2 * span) == 0 && ring->me + span < ring->size)
            fc_send(ring->comm, fc_ring_member(ring, ring->me + span), FC_TAG_COLLECTIVE, ring->data,
                    ring->units);
    }
}

/* Scatter and recursive doubling: 2 lg p a + 2 n (p - 1) / p b.
 * Gives half of bytes [first, end) to the partner at `span`, goes on with the other half, then swaps halves.
 * The longest messages go to the nearest ranks, so they stay within nodes. */
static void scatter_and_double(const fc_ring *ring, int span, int64_t first, int64_t end) {
    if (span >= ring->size)
        return;
    int partner = fc_ring_member(ring, ring->me ^ span);
    int64_t bounds[3] = {first, first + (end - first) / 2, end};
    const int64_t *mine = ring->me & span ? bounds + 1 : bounds;
    const int64_t *theirs = ring->me & span ? bounds : bounds + 1;
    fc_data own = fc_skip(ring->data, mine[0]);
    fc_data other = fc_skip(ring->data, theirs[0]);
    if (ring->me < span)
        fc_send(ring->comm, partner, FC_TAG_COLLECTIVE, other, theirs[1] - theirs[0]);
    else if (ring->me < 2 * span)
        fc_recv(ring->comm, partner, FC_TAG_COLLECTIVE, own, mine[1] - mine[0]);
    scatter_and_double(ring, span * 2, mine[0], mine[1]);
    fc_exchange(ring->comm, partner, FC_TAG_COLLECTIVE, own, mine[1] - mine[0], other, theirs[1] - theirs[0]);
}

/* A long buffer is scattered and then gathered round the ring: (lg p + p - 1) a + 2 n (p - 1) / p b. */
void fc_bcast(const fc_comm *comm, int root, fc_data data, int64_t bytes) {
    fc_collective_begin(comm, FC_CALLS_BCAST, root, bytes);
    fc_ring ring = fc_ring_of(comm, root, data, bytes, 1);
    if (comm->size < FEWEST_RANKS_TO_SCATTER || bytes <= SHORT_BYTES) {
        bcast_down_tree(&ring);
    } else if (bytes < LONG_BYTES && fc_is_power_of_two(comm->size)) {
        scatter_and_double(&ring, 1, 0, bytes);
    } else {
        fc_ring_scatter(&ring);
        fc_ring_roll(&ring);
    }
}
