/* MPI's usual collectives, by the algorithms in Thakur, Rabenseifner and Gropp (IJHPCA 2005). */
#include "runtime/misuse.h"

enum { TAG = FC_TAG_COLLECTIVE };

/* Where that paper, and MPICH, change algorithm. Each size is of the whole buffer. */
enum {
    SHORT_BCAST_BYTES = 12 << 10,
    FEWEST_RANKS_TO_SCATTER = 8,
    SHORT_REDUCE_BYTES = 2 << 10,
    LONG_BYTES = 512 << 10,
    LONG_BRUCK_BYTES = 80 << 10
};

static void begin(const fc_comm *comm, fc_collective_operation operation, int root, int64_t bytes) {
    fc_collective_call call = {operation, root, bytes};
    fc_check_collective(comm, call);
    fc_backend_collective(comm, call);
}

static void shift(const fc_comm *comm, int distance, fc_data out, fc_data in, int64_t bytes) {
    fc_request *incoming = fc_irecv(comm, (comm->me + comm->size - distance) % comm->size, TAG, in, bytes);
    fc_send(comm, (comm->me + distance) % comm->size, TAG, out, bytes);
    fc_wait(comm->rank, incoming);
}

static int power_of_two_within(int count) {
    return 1 << (g_bit_storage((gulong)count) - 1);
}

static bool is_power_of_two(int count) {
    return count == power_of_two_within(count);
}

static fc_ring ring_of(const fc_comm *comm, int root, fc_data data, int64_t units, int64_t unit_bytes) {
    return (fc_ring){.comm = comm,
                     .size = comm->size,
                     .me = (comm->me + comm->size - root) % comm->size,
                     .root = root,
                     .data = data,
                     .units = units,
                     .unit_bytes = unit_bytes,
                     .tag = TAG};
}

/* Dissemination. */
void fc_barrier(const fc_comm *comm) {
    begin(comm, FC_CALLS_BARRIER, 0, 0);
    for (int distance = 1; distance < comm->size; distance *= 2)
        shift(comm, distance, fc_control(NULL), fc_control(NULL), 0);
}

static void bcast_down_tree(const fc_ring *ring) {
    for (int span = power_of_two_within(ring->size); span > 0; span /= 2) {
        if (ring->me % (2 * span) == span)
            fc_recv(ring->comm, fc_ring_member(ring, ring->me - span), TAG, ring->data, ring->units);
        else if (ring->me % (2 * span) == 0 && ring->me + span < ring->size)
            fc_send(ring->comm, fc_ring_member(ring, ring->me + span), TAG, ring->data, ring->units);
    }
}

/* Gives half of bytes [first, end) to the partner at `span`, goes on with the other half, then swaps halves.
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
        fc_send(ring->comm, partner, TAG, other, theirs[1] - theirs[0]);
    else if (ring->me < 2 * span)
        fc_recv(ring->comm, partner, TAG, own, mine[1] - mine[0]);
    scatter_and_double(ring, span * 2, mine[0], mine[1]);
    fc_exchange(ring->comm, partner, TAG, own, mine[1] - mine[0], other, theirs[1] - theirs[0]);
}

/* A binomial tree, or a scatter and then an allgather, by doubling or round the ring. */
void fc_bcast(const fc_comm *comm, int root, fc_data data, int64_t bytes) {
    begin(comm, FC_CALLS_BCAST, root, bytes);
    fc_ring ring = ring_of(comm, root, data, bytes, 1);
    if (comm->size < FEWEST_RANKS_TO_SCATTER || bytes <= SHORT_BCAST_BYTES) {
        bcast_down_tree(&ring);
    } else if (bytes < LONG_BYTES && is_power_of_two(comm->size)) {
        scatter_and_double(&ring, 1, 0, bytes);
    } else {
        fc_ring_scatter(&ring);
        fc_ring_roll(&ring);
    }
}

/* Folds bytes [first, end) of the scratch buffer into the data. */
static void combine(const fc_comm *comm, const fc_reduction *reduction, int64_t first, int64_t end) {
    fc_call call = reduction->combine;
    call.a = fc_skip(reduction->scratch, first);
    call.c = fc_skip(reduction->data, first);
    if (reduction->divisible)
        call.m = (end - first) / fc_doubles(1);
    fc_compute(comm->rank, &call);
}

static void absorb(const fc_comm *comm, int from, const fc_reduction *reduction) {
    fc_recv(comm, from, TAG, reduction->scratch, reduction->bytes);
    combine(comm, reduction, 0, reduction->bytes);
}

/* A binomial tree. The data of ranks other than the root is left holding partial results. */
void fc_reduce(const fc_comm *comm, int root, const fc_reduction *reduction) {
    begin(comm, FC_CALLS_REDUCE, root, reduction->bytes);
    int me = (comm->me + comm->size - root) % comm->size;
    for (int span = 1; span < comm->size; span *= 2) {
        if (me & span) {
            fc_send(comm, (root + me - span) % comm->size, TAG, reduction->data, reduction->bytes);
            return;
        }
        if (me + span < comm->size)
            absorb(comm, (root + me + span) % comm->size, reduction);
    }
}

static void double_recursively(const fc_comm *comm, int ranks, const fc_reduction *reduction) {
    for (int span = 1; span < ranks; span *= 2) {
        fc_exchange(comm, comm->me ^ span, TAG, reduction->data, reduction->bytes, reduction->scratch,
                    reduction->bytes);
        combine(comm, reduction, 0, reduction->bytes);
    }
}

/* Rabenseifner: reduce half of [first, end) with the partner at `span`, go on with that half, then swap
 * halves. */
static void halve_recursively(const fc_comm *comm, int ranks, int span, const fc_reduction *reduction,
                              int64_t first, int64_t end) {
    if (span >= ranks)
        return;
    int64_t bounds[3] = {first, first + fc_doubles((end - first) / fc_doubles(2)), end};
    const int64_t *mine = comm->me & span ? bounds + 1 : bounds;
    const int64_t *theirs = comm->me & span ? bounds : bounds + 1;
    fc_exchange(comm, comm->me ^ span, TAG, fc_skip(reduction->data, theirs[0]), theirs[1] - theirs[0],
                fc_skip(reduction->scratch, mine[0]), mine[1] - mine[0]);
    combine(comm, reduction, mine[0], mine[1]);
    halve_recursively(comm, ranks, span * 2, reduction, mine[0], mine[1]);
    fc_exchange(comm, comm->me ^ span, TAG, fc_skip(reduction->data, mine[0]), mine[1] - mine[0],
                fc_skip(reduction->data, theirs[0]), theirs[1] - theirs[0]);
}

/* Ranks beyond the largest power of two hand their data to a partner, and get the result back. */
void fc_allreduce(const fc_comm *comm, const fc_reduction *reduction) {
    begin(comm, FC_CALLS_ALLREDUCE, 0, reduction->bytes);
    int ranks = power_of_two_within(comm->size);
    int partner = comm->me ^ ranks;
    if (comm->me >= ranks) {
        fc_send(comm, partner, TAG, reduction->data, reduction->bytes);
        fc_recv(comm, partner, TAG, reduction->data, reduction->bytes);
        return;
    }
    if (partner < comm->size)
        absorb(comm, partner, reduction);
    if (reduction->divisible && reduction->bytes > SHORT_REDUCE_BYTES &&
        reduction->bytes >= fc_doubles(ranks))
        halve_recursively(comm, ranks, 1, reduction, 0, reduction->bytes);
    else
        double_recursively(comm, ranks, reduction);
    if (partner < comm->size)
        fc_send(comm, partner, TAG, reduction->data, reduction->bytes);
}

/* Posts `count` pieces from `first` on, as two messages where they wrap round the end of the buffer. */
static void post_pieces(const fc_comm *comm, bool sending, int peer, fc_data data, int64_t bytes, int first,
                        int count, fc_request *requests[2]) {
    int unwrapped = MIN(count, comm->size - first);
    fc_request *(*post)(const fc_comm *, int, int, fc_data, int64_t) = sending ? fc_isend : fc_irecv;
    requests[0] = post(comm, peer, TAG, fc_skip(data, first * bytes), unwrapped * bytes);
    requests[1] = unwrapped < count ? post(comm, peer, TAG, data, (count - unwrapped) * bytes) : NULL;
}

/* Bruck's doubling, in place, or the roll for a long result. */
void fc_allgather(const fc_comm *comm, fc_data data, int64_t bytes) {
    begin(comm, FC_CALLS_ALLGATHER, 0, bytes);
    if (bytes * comm->size >= (is_power_of_two(comm->size) ? LONG_BYTES : LONG_BRUCK_BYTES)) {
        fc_ring ring = ring_of(comm, 0, data, comm->size, bytes);
        fc_ring_roll(&ring);
        return;
    }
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

/* Pairwise exchange. A rank's piece for itself goes as a message too. */
void fc_alltoall(const fc_comm *comm, fc_data out, fc_data in, int64_t bytes) {
    begin(comm, FC_CALLS_ALLTOALL, 0, bytes);
    for (int distance = 0; distance < comm->size; distance++)
        shift(comm, distance, fc_skip(out, (comm->me + distance) % comm->size * bytes),
              fc_skip(in, (comm->me + comm->size - distance) % comm->size * bytes), bytes);
}
