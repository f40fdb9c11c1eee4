/* The positions and pieces of an fc_ring. */
#pragma once

#include "runtime/backend.h"

/* The rank at a position. */
static inline int fc_ring_member(const fc_ring *ring, int position) {
    if (ring->members)
        return ring->members[position];
    return (ring->root + position + (position > 0 ? ring->left_out : 0)) % ring->comm->size;
}

static inline int64_t fc_ring_even_start(const fc_ring *ring, int position) {
    return position * (ring->units / ring->size) + MIN(position, ring->units % ring->size);
}

/* The first unit of a position's piece. */
static inline int64_t fc_ring_start(const fc_ring *ring, int position) {
    return ring->starts ? ring->starts[position] : fc_ring_even_start(ring, position);
}

/* The position that `position` exchanges with in a round of the ring allgather. */
static inline int fc_ring_partner(int size, int position, int round) {
    return (position + ((position + round) % 2 ? size - 1 : 1)) % size;
}
