/* Scatter, levelling and the ring allgather: the bandwidth-optimal way to give every rank a long buffer (van
 * de Geijn). algorithms.h defines the costs' symbols. */
#include "runtime/collectives/ring.h"

/* Each moves units [first, end), and nothing if there are none. */
static fc_request *send_units(const fc_ring *ring, int to, int64_t first, int64_t end) {
    if (first >= end)
        return NULL;
    return (ring->synchronous ? fc_issend : fc_isend)(ring->comm, fc_ring_member(ring, to), ring->tag,
                                                      fc_skip(ring->data, first * ring->unit_bytes),
                                                      (end - first) * ring->unit_bytes);
}

static fc_request *receive_units(const fc_ring *ring, int from, int64_t first, int64_t end) {
    if (first >= end)
        return NULL;
    return fc_irecv(ring->comm, fc_ring_member(ring, from), ring->tag,
                    fc_skip(ring->data, first * ring->unit_bytes), (end - first) * ring->unit_bytes);
}

/* A root that stands for the whole ring says how many of its members send as it does. */
static void count_senders(const fc_ring *ring, int senders) {
    if (fc_stands_for_all(ring->comm))
        fc_mean_share(ring->comm->rank, MIN((double)senders / ring->comm->rank->rows.count, 1));
}

/* Binomial tree: lg p a + n (p - 1) / p b. */
void fc_ring_scatter(const fc_ring *ring) {
    fc_rank *rank = ring->comm->rank;
    for (int span = 1 << (g_bit_storage((gulong)ring->size - 1) - 1); span > 0; span /= 2) {
        int child = ring->me | span;
        if (ring->me % span == 0 && child < ring->size) {
            int64_t first = fc_ring_start(ring, child);
            int64_t end = fc_ring_start(ring, MIN(child + span, ring->size));
            count_senders(ring, (ring->size + span - 1) / (2 * span));
            fc_wait(rank, child == ring->me ? receive_units(ring, child - span, first, end)
                                            : send_units(ring, child, first, end));
            count_senders(ring, ring->size);
        }
        fc_poll(ring->watch);
    }
}

/* The position whose piece holds `unit`, under the bounds that `start` gives. */
static int holder(const fc_ring *ring, int64_t (*start)(const fc_ring *, int), int64_t unit) {
    int low = 0;
    for (int high = ring->size - 1; low < high;) {
        int middle = (low + high + 1) / 2;
        if (start(ring, middle) <= unit)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* Moves the units of [first, end) that change hands. All members go in rising order, so none can deadlock. */
static void level_range(const fc_ring *ring, int64_t first, int64_t end) {
    while (first < end) {
        int from = holder(ring, fc_ring_start, first);
        int to = holder(ring, fc_ring_even_start, first);
        int64_t last = MIN(fc_ring_start(ring, from + 1), fc_ring_even_start(ring, to + 1));
        if (from != to) {
            fc_wait(ring->comm->rank, from == ring->me ? send_units(ring, to, first, last)
                                                       : receive_units(ring, from, first, last));
            fc_poll(ring->watch);
        }
        first = last;
    }
}

void fc_ring_level(fc_ring *ring) {
    int64_t held[2] = {fc_ring_start(ring, ring->me), fc_ring_start(ring, ring->me + 1)};
    int64_t due[2] = {fc_ring_even_start(ring, ring->me), fc_ring_even_start(ring, ring->me + 1)};
    const int64_t *lower = held[0] <= due[0] ? held : due;
    const int64_t *upper = lower == held ? due : held;
    level_range(ring, lower[0], lower[1]);
    level_range(ring, MAX(upper[0], lower[1]), upper[1]);
    ring->starts = NULL;
}

/* What a member holds grows by one piece on alternate sides, and it passes on its newest from the other side.
 */
static void exchange_once(const fc_ring *ring, int round) {
    int size = ring->size;
    bool upward = (ring->me + round) % 2 == 0;
    int partner = fc_ring_partner(size, ring->me, round);
    int reach = round / 2;
    int out = (ring->me + (upward ? size - reach : reach)) % size;
    int in = (ring->me + (upward ? reach + 1 : size - reach - 1)) % size;
    fc_request *incoming = receive_units(ring, partner, fc_ring_start(ring, in), fc_ring_start(ring, in + 1));
    fc_wait(ring->comm->rank,
            send_units(ring, partner, fc_ring_start(ring, out), fc_ring_start(ring, out + 1)));
    fc_wait(ring->comm->rank, incoming);
}

/* Ring allgather: (p - 1) a + n (p - 1) / p b. */
void fc_ring_roll(const fc_ring *ring) {
    int merge_point = fc_backend_merge_point(ring);
    for (int round = 0; round < ring->size - 1; round++) {
        if (round == merge_point)
            round += fc_backend_merge(ring, round);
        if (round < ring->size - 1)
            exchange_once(ring, round);
        fc_poll(ring->watch);
    }
}
