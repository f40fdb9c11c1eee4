/* A trace's collectives. Those that the runtime lacks are here, with sizes and no data: only the sender knows
 * a message's. */
#include "workloads/replay/mpi_collectives.h"

static fc_request *start_send(const fc_comm *comm, int to, int64_t bytes) {
    return fc_isend(comm, to % comm->size, FC_TAG_COLLECTIVE, fc_control(NULL), bytes);
}

static fc_request *start_receive(const fc_comm *comm, int from) {
    return fc_irecv(comm, from % comm->size, FC_TAG_COLLECTIVE, fc_control(NULL), FC_ANY_BYTES);
}

static void shift(const fc_comm *comm, int distance, int64_t bytes) {
    fc_request *incoming = start_receive(comm, comm->me + comm->size - distance);
    fc_wait(comm->rank, start_send(comm, comm->me + distance, bytes));
    fc_wait(comm->rank, incoming);
}

/* A binomial tree, whose messages hold the pieces of a whole branch. */
static void along_tree(const fc_comm *comm, int root, int64_t bytes, bool outwards) {
    int me = (comm->me + comm->size - root) % comm->size;
    int levels = (int)g_bit_storage((gulong)comm->size - 1);
    for (int level = 0; level < levels; level++) {
        int span = 1 << (outwards ? levels - 1 - level : level);
        bool is_child = me % (2 * span) == span;
        int child = is_child ? me : me + span;
        int peer = root + (is_child ? me - span : child);
        if (me % span == 0 && child < comm->size)
            fc_wait(comm->rank, is_child == outwards
                                    ? start_receive(comm, peer)
                                    : start_send(comm, peer, bytes * MIN(span, comm->size - child)));
    }
}

/* The bytes of `count` pieces from `first` on, round the end if need be. */
static int64_t span_of(const fc_comm *comm, const int64_t *starts, int64_t even_bytes, int first, int count) {
    first %= comm->size;
    int unwrapped = MIN(count, comm->size - first);
    return starts ? starts[first + unwrapped] - starts[first] + starts[count - unwrapped]
                  : count * even_bytes;
}

static void one_by_one(const fc_comm *comm, int root, int64_t bytes, const int64_t *starts, bool outwards) {
    if (comm->me != root)
        fc_wait(comm->rank, outwards ? start_receive(comm, root) : start_send(comm, root, bytes));
    for (int peer = 0; comm->me == root && peer < comm->size; peer++)
        if (peer != root)
            fc_wait(comm->rank, outwards ? start_send(comm, peer, span_of(comm, starts, bytes, peer, 1))
                                         : start_receive(comm, peer));
}

/* Bruck's doubling. A rank holds the pieces that end with its own, and passes on those that its peer lacks.
 */
static void gather_everywhere(const fc_comm *comm, int64_t bytes, const int64_t *starts) {
    for (int held = 1; held < comm->size; held *= 2) {
        int count = MIN(held, comm->size - held);
        shift(comm, held, span_of(comm, starts, bytes, comm->me + comm->size + 1 - count, count));
    }
}

/* Recursive doubling, towards the later ranks. */
static void scan(const fc_comm *comm, int64_t bytes) {
    for (int span = 1; span < comm->size; span *= 2) {
        fc_request *incoming = comm->me >= span ? start_receive(comm, comm->me - span) : NULL;
        fc_wait(comm->rank, comm->me + span < comm->size ? start_send(comm, comm->me + span, bytes) : NULL);
        fc_wait(comm->rank, incoming);
    }
}

void fc_replay_collective(const fc_comm *comm, const fc_action *action, const int64_t *starts,
                          const fc_kernel *combine) {
    fc_data none = fc_control(NULL);
    int64_t bytes = action->bytes;
    fc_reduction reduction = {none, none, bytes, {combine}, true};
    switch ((fc_collective_kind)action->operation) {
    case FC_OP_BARRIER:
        fc_barrier(comm);
        break;
    case FC_OP_BCAST:
        fc_bcast(comm, action->peer, none, bytes);
        break;
    case FC_OP_REDUCE:
        fc_reduce(comm, action->peer, &reduction);
        break;
    case FC_OP_ALLREDUCE:
        fc_allreduce(comm, &reduction);
        break;
    case FC_OP_ALLGATHER:
        fc_allgather(comm, none, bytes);
        break;
    case FC_OP_ALLTOALL:
        fc_alltoall(comm, none, none, bytes);
        break;
    case FC_OP_SCAN:
        scan(comm, bytes);
        break;
    case FC_OP_GATHER:
    case FC_OP_SCATTER:
        along_tree(comm, action->peer, bytes, action->operation == FC_OP_SCATTER);
        break;
    case FC_OP_GATHERV:
    case FC_OP_SCATTERV:
        one_by_one(comm, action->peer, bytes, starts, action->operation == FC_OP_SCATTERV);
        break;
    case FC_OP_ALLGATHERV:
        gather_everywhere(comm, bytes, starts);
        break;
    case FC_OP_ALLTOALLV:
    case FC_OP_REDUCE_SCATTER:
        for (int distance = 0; distance < comm->size; distance++)
            shift(comm, distance, span_of(comm, starts, bytes, comm->me + distance, 1));
        break;
    }
}
