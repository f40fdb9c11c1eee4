/* Blocking collectives. The bytes sent and received are Score-P's: as if every rank sent its part straight to
 * each that needs it, itself included. */
#include "trace/record/recorder.h"

void fc_collective_done(OTF2_CollectiveOp operation, const fc_known_comm *comm, int root, uint64_t sent,
                        uint64_t received) {
    if (comm)
        OTF2_EvtWriter_MpiCollectiveBegin(fc_recorder.events, NULL, fc_recorder.now_ns);
    fc_returned();
    if (comm)
        OTF2_EvtWriter_MpiCollectiveEnd(fc_recorder.events, NULL, fc_recorder.now_ns, operation, comm->id,
                                        (uint32_t)root, sent, received);
}

/* What a collective moves, before it is known whether it is recorded. An argument that MPI ignores may hold
 * anything. */
typedef struct {
    int count;
    const int *counts; /* for each rank, in place of that */
    MPI_Datatype type;
} side;

static uint64_t piece_of(side of, int rank) {
    return fc_bytes_of(of.counts ? of.counts[rank] : of.count, of.type);
}

static uint64_t sum_of(side of, int ranks) {
    uint64_t count = of.counts ? 0 : (uint64_t)of.count * (uint64_t)ranks;
    for (int rank = 0; of.counts && rank < ranks; rank++)
        count += (uint64_t)of.counts[rank];
    return count > 0 ? count * fc_bytes_of(1, of.type) : 0;
}

typedef enum { ONE_TO_ALL, ALL_TO_ONE, SAME_TO_ALL, EACH_TO_ALL, TO_LATER } pattern;
enum { NO_ROOT = -1 };

static int ended(const fc_function *function, int result, OTF2_CollectiveOp operation, pattern way,
                 MPI_Comm handle, int root, side out, side in) {
    const fc_known_comm *comm = result == MPI_SUCCESS ? fc_comm_known(handle) : NULL;
    uint64_t sent = 0;
    uint64_t received = 0;
    if (comm) {
        bool scatters = way == EACH_TO_ALL || (way == ONE_TO_ALL && comm->me == root);
        int own = operation == OTF2_COLLECTIVE_OP_EXSCAN ? 0 : 1;
        int targets = way == SAME_TO_ALL ? comm->size
                      : way == TO_LATER  ? comm->size - comm->me - 1 + own
                                         : way == ALL_TO_ONE;
        sent = scatters      ? sum_of(out, comm->size)
               : targets > 0 ? (uint64_t)targets * piece_of(out, comm->me)
                             : 0;
        received = way == ONE_TO_ALL ? piece_of(in, comm->me)
                   : way == ALL_TO_ONE && comm->me != root
                       ? 0
                       : sum_of(in, way == TO_LATER ? comm->me + own : comm->size);
        for (int rank = 0; scatters && out.counts && rank < comm->size; rank++)
            OTF2_EvtWriter_ParameterUnsignedInt(fc_recorder.events, NULL, fc_recorder.now_ns, 0,
                                                piece_of(out, rank));
    }
    fc_collective_done(operation, comm, root, sent, received);
    return fc_leave(function, result);
}

static side even(int count, MPI_Datatype type) {
    return (side){count, NULL, type};
}

static side uneven(const int *counts, MPI_Datatype type) {
    return (side){0, counts, type};
}

static side unless_in_place(const void *buffer, side own, side other) {
    return buffer == MPI_IN_PLACE ? other : own; // NOLINT(performance-no-int-to-ptr): MPI's own constant
}

FC_WRAP(Barrier, BARRIER, MPI_Comm comm) {
    FC_RETURN_RECORDED(Barrier, (comm), ended, OTF2_COLLECTIVE_OP_BARRIER, SAME_TO_ALL, comm, NO_ROOT,
                       even(0, MPI_BYTE), even(0, MPI_BYTE));
}

FC_WRAP(Bcast, COLL_ONE2ALL, void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
    FC_RETURN_RECORDED(Bcast, (buffer, count, datatype, root, comm), ended, OTF2_COLLECTIVE_OP_BCAST,
                       ONE_TO_ALL, comm, root, even(count, datatype), even(count, datatype));
}

FC_WRAP(Scatter, COLL_ONE2ALL, const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
        int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm) {
    FC_RETURN_RECORDED(Scatter, (sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm),
                       ended, OTF2_COLLECTIVE_OP_SCATTER, ONE_TO_ALL, comm, root, even(sendcount, sendtype),
                       unless_in_place(recvbuf, even(recvcount, recvtype), even(sendcount, sendtype)));
}

FC_WRAP(Scatterv, COLL_ONE2ALL, const void *sendbuf, const int sendcounts[], const int sdispls[],
        MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm) {
    FC_RETURN_RECORDED(
        Scatterv, (sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcount, recvtype, root, comm), ended,
        OTF2_COLLECTIVE_OP_SCATTERV, ONE_TO_ALL, comm, root, uneven(sendcounts, sendtype),
        unless_in_place(recvbuf, even(recvcount, recvtype), uneven(sendcounts, sendtype)));
}

FC_WRAP(Reduce, COLL_ALL2ONE, const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
        int root, MPI_Comm comm) {
    FC_RETURN_RECORDED(Reduce, (sendbuf, recvbuf, count, datatype, op, root, comm), ended,
                       OTF2_COLLECTIVE_OP_REDUCE, ALL_TO_ONE, comm, root, even(count, datatype),
                       even(count, datatype));
}

FC_WRAP(Gather, COLL_ALL2ONE, const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
        int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm) {
    FC_RETURN_RECORDED(Gather, (sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm),
                       ended, OTF2_COLLECTIVE_OP_GATHER, ALL_TO_ONE, comm, root,
                       unless_in_place(sendbuf, even(sendcount, sendtype), even(recvcount, recvtype)),
                       even(recvcount, recvtype));
}

FC_WRAP(Gatherv, COLL_ALL2ONE, const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
        const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root, MPI_Comm comm) {
    FC_RETURN_RECORDED(Gatherv,
                       (sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs, recvtype, root, comm),
                       ended, OTF2_COLLECTIVE_OP_GATHERV, ALL_TO_ONE, comm, root,
                       unless_in_place(sendbuf, even(sendcount, sendtype), uneven(recvcounts, recvtype)),
                       uneven(recvcounts, recvtype));
}

FC_WRAP(Allreduce, COLL_ALL2ALL, const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
        MPI_Op op, MPI_Comm comm) {
    FC_RETURN_RECORDED(Allreduce, (sendbuf, recvbuf, count, datatype, op, comm), ended,
                       OTF2_COLLECTIVE_OP_ALLREDUCE, SAME_TO_ALL, comm, NO_ROOT, even(count, datatype),
                       even(count, datatype));
}

FC_WRAP(Allgather, COLL_ALL2ALL, const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
        int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    FC_RETURN_RECORDED(Allgather, (sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm), ended,
                       OTF2_COLLECTIVE_OP_ALLGATHER, SAME_TO_ALL, comm, NO_ROOT, even(recvcount, recvtype),
                       even(recvcount, recvtype));
}

FC_WRAP(Allgatherv, COLL_ALL2ALL, const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
        const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm) {
    FC_RETURN_RECORDED(Allgatherv,
                       (sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs, recvtype, comm), ended,
                       OTF2_COLLECTIVE_OP_ALLGATHERV, SAME_TO_ALL, comm, NO_ROOT,
                       uneven(recvcounts, recvtype), uneven(recvcounts, recvtype));
}

FC_WRAP(Alltoall, COLL_ALL2ALL, const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
        int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    FC_RETURN_RECORDED(Alltoall, (sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm), ended,
                       OTF2_COLLECTIVE_OP_ALLTOALL, EACH_TO_ALL, comm, NO_ROOT, even(recvcount, recvtype),
                       even(recvcount, recvtype));
}

FC_WRAP(Alltoallv, COLL_ALL2ALL, const void *sendbuf, const int sendcounts[], const int sdispls[],
        MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int displs[],
        MPI_Datatype recvtype, MPI_Comm comm) {
    FC_RETURN_RECORDED(Alltoallv,
                       (sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, displs, recvtype, comm),
                       ended, OTF2_COLLECTIVE_OP_ALLTOALLV, EACH_TO_ALL, comm, NO_ROOT,
                       unless_in_place(sendbuf, uneven(sendcounts, sendtype), uneven(recvcounts, recvtype)),
                       uneven(recvcounts, recvtype));
}

FC_WRAP(Reduce_scatter, COLL_ALL2ALL, const void *sendbuf, void *recvbuf, const int recvcounts[],
        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    FC_RETURN_RECORDED(Reduce_scatter, (sendbuf, recvbuf, recvcounts, datatype, op, comm), ended,
                       OTF2_COLLECTIVE_OP_REDUCE_SCATTER, EACH_TO_ALL, comm, NO_ROOT,
                       uneven(recvcounts, datatype), uneven(recvcounts, datatype));
}

FC_WRAP(Reduce_scatter_block, COLL_ALL2ALL, const void *sendbuf, void *recvbuf, int count,
        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    FC_RETURN_RECORDED(Reduce_scatter_block, (sendbuf, recvbuf, count, datatype, op, comm), ended,
                       OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK, EACH_TO_ALL, comm, NO_ROOT,
                       even(count, datatype), even(count, datatype));
}

FC_WRAP(Scan, COLL_OTHER, const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
        MPI_Comm comm) {
    FC_RETURN_RECORDED(Scan, (sendbuf, recvbuf, count, datatype, op, comm), ended, OTF2_COLLECTIVE_OP_SCAN,
                       TO_LATER, comm, NO_ROOT, even(count, datatype), even(count, datatype));
}

FC_WRAP(Exscan, COLL_OTHER, const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
        MPI_Comm comm) {
    FC_RETURN_RECORDED(Exscan, (sendbuf, recvbuf, count, datatype, op, comm), ended,
                       OTF2_COLLECTIVE_OP_EXSCAN, TO_LATER, comm, NO_ROOT, even(count, datatype),
                       even(count, datatype));
}
