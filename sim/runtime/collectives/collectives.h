/* What the collectives' algorithms share. They follow Thakur, Rabenseifner and Gropp (IJHPCA 2005), and
 * change from one to another at the sizes of that paper and of MPICH.
 *
 * Above each algorithm is its cost on p ranks, where lg p is rounded up and n is the size of the whole buffer
 * in bytes. A message costs a, plus b for each byte, and combining a byte costs c. */
#pragma once

#include "runtime/misuse.h"

static inline void fc_collective_begin(const fc_comm *comm, fc_collective_operation operation, int root,
                                       int64_t bytes) {
    fc_collective_call call = {operation, root, bytes};
    fc_check_collective(comm, call);
    fc_backend_collective(comm, call);
}

/* Sends to the rank `distance` above, and receives from the one as far below. */
static inline void fc_shift(const fc_comm *comm, int distance, fc_data out, fc_data in, int64_t bytes) {
    fc_request *incoming =
        fc_irecv(comm, (comm->me + comm->size - distance) % comm->size, FC_TAG_COLLECTIVE, in, bytes);
    fc_send(comm, (comm->me + distance) % comm->size, FC_TAG_COLLECTIVE, out, bytes);
    fc_wait(comm->rank, incoming);
}

static inline int fc_power_of_two_within(int count) {
    return 1 << (g_bit_storage((gulong)count) - 1);
}

static inline bool fc_is_power_of_two(int count) {
    return count == fc_power_of_two_within(count);
}

static inline fc_ring fc_ring_of(const fc_comm *comm, int root, fc_data data, int64_t units,
                                 int64_t unit_bytes) {
    return (fc_ring){.comm = comm,
                     .size = comm->size,
                     .me = (comm->me + comm->size - root) % comm->size,
                     .root = root,
                     .data = data,
                     .units = units,
                     .unit_bytes = unit_bytes,
                     .tag = FC_TAG_COLLECTIVE};
}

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

/* Folds bytes [first, end) of the scratch buffer into the data. */
static inline void fc_fold(const fc_comm *comm, const fc_reduction *reduction, int64_t first, int64_t end) {
    fc_call call = reduction->combine;
    call.a = fc_skip(reduction->scratch, first);
    call.c = fc_skip(reduction->data, first);
    if (reduction->divisible)
        call.m = (end - first) / fc_doubles(1);
    fc_compute(comm->rank, &call);
}

/* Receives a whole buffer, and folds it in. */
static inline void fc_absorb(const fc_comm *comm, int from, const fc_reduction *reduction) {
    fc_recv(comm, from, FC_TAG_COLLECTIVE, reduction->scratch, reduction->bytes);
    fc_fold(comm, reduction, 0, reduction->bytes);
}
