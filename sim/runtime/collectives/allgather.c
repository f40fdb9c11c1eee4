#include "runtime/collectives/collectives.h"

/* Of the whole result, from which the ring is used: on a power of two of ranks, and on other numbers. */
enum { LONG_BYTES = 512 << 10, LONG_BRUCK_BYTES = 80 << 10 };

/* Posts `count` pieces from `first` on, as two messages where they wrap round the end of the buffer. */
static void post_pieces(const fc_comm *comm, bool sending, int peer, fc_data data, int64_t bytes, int first,
                        int count, fc_request *requests[2]) {
    int unwrapped = MIN(count, comm->size - first);
    fc_request *(*post)(const fc_comm *, int, int, fc_data, int64_t) = sending ? fc_isend : fc_irecv;
    requests[0] = post(comm, peer, FC_TAG_COLLECTIVE, fc_skip(data, first * bytes), unwrapped * bytes);
    requests[1] =
        unwrapped < count ? post(comm, peer, FC_TAG_COLLECTIVE, data, (count - unwrapped) * bytes) : NULL;
}

/* Bruck's doubling, in place: lg p a + n (p - 1) / p b, and one more a in each round that wraps. */
static void bruck(const fc_comm *comm, fc_data data, int64_t bytes) {
    for (int held = 1; held < comm->size; held *= 2) {
        int count = MIN(held, comm->size - held);
        int from = (comm->me + held) % comm->size;
        fc_request *requests[4];
        post_pieces(comm, false, from, data, bytes, from, count, requests);
        post_pieces(comm, true, (comm->me + comm->size - held) % comm->size, data, bytes, comm->me, count,
                    requests + 2);
        for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
            fc_wait(comm->rank, requests[i]);
    }
}

void fc_allgather(const fc_comm *comm, fc_data data, int64_t bytes) {
    fc_collective_begin(comm, FC_CALLS_ALLGATHER, 0, bytes);
    if (bytes * comm->size >= (fc_is_power_of_two(comm->size) ? LONG_BYTES : LONG_BRUCK_BYTES)) {
        fc_ring ring = fc_ring_of(comm, 0, data, comm->size, bytes);
        fc_ring_roll(&ring);
    } else {
        bruck(comm, data, bytes);
    }
}
