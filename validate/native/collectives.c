/* With library=mpi, a blocking collective is the MPI's own. */
#include "flopcast/shared_kernels.h"
#include "runtime/collectives/rules.h"
#include "validate/native/state.h"

#include <limits.h>

/* MPI's counts and displacements, in units of `unit` bytes. */
typedef struct {
    int *counts, *places;
} layout;

static layout layout_of(const int64_t *starts, int pieces, int64_t unit) {
    layout made = {g_new(int, 2 * (size_t)pieces)};
    made.places = made.counts + pieces;
    for (int piece = 0; starts && piece < pieces; piece++) {
        made.counts[piece] = (int)((starts[piece + 1] - starts[piece]) / unit);
        made.places[piece] = (int)(starts[piece] / unit);
    }
    return made;
}

static void call_reduction(const fc_pending *self, MPI_Op op) {
    const fc_collective_call *call = &self->call;
    MPI_Comm mpi = self->comm.group->mpi;
    int count = (int)(self->schedule.divisible ? call->bytes / fc_doubles(1) : call->combine.m);
    void *data = fc_address(call->data);
    if (call->operation == FC_COLLECTIVE_ALLREDUCE)
        MPI_Allreduce(MPI_IN_PLACE, data, count, MPI_DOUBLE, op, mpi);
    else if (call->operation == FC_COLLECTIVE_SCAN)
        MPI_Scan(MPI_IN_PLACE, data, count, MPI_DOUBLE, op, mpi);
    else if (call->operation == FC_COLLECTIVE_REDUCE)
        MPI_Reduce(self->comm.me == call->root ? MPI_IN_PLACE : data, data, count, MPI_DOUBLE, op, call->root,
                   mpi);
}

/* MPI leaves the result at the start of a buffer, and it belongs in the caller's own piece. */
static void call_reduce_scatter(const fc_pending *self, MPI_Op op) {
    const fc_collective_call *call = &self->call;
    int me = self->comm.me;
    layout pieces = layout_of(call->starts, self->comm.size, fc_doubles(1));
    int64_t first = call->starts ? call->starts[me] : me * call->bytes;
    int64_t bytes = call->starts ? call->starts[me + 1] - first : call->bytes;
    for (int piece = 0; !call->starts && piece < self->comm.size; piece++)
        pieces.counts[piece] = (int)(bytes / fc_doubles(1));
    MPI_Reduce_scatter(fc_address(call->data), fc_address(call->other), pieces.counts, MPI_DOUBLE, op,
                       self->comm.group->mpi);
    fc_copy_pieces(fc_skip(call->data, first), call->other, &(fc_copy_shape){bytes, 1});
    g_free(pieces.counts);
}

static void call_uneven(const fc_pending *self) {
    const fc_collective_call *call = &self->call;
    MPI_Comm mpi = self->comm.group->mpi;
    layout out = layout_of(call->starts, self->comm.size, 1);
    layout in = layout_of(call->other_starts, self->comm.size, 1);
    void *data = fc_address(call->data);
    void *own = self->comm.me == call->root ? MPI_IN_PLACE : data;
    if (call->operation == FC_COLLECTIVE_ALLGATHER)
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, data, out.counts, out.places, MPI_BYTE, mpi);
    else if (call->operation == FC_COLLECTIVE_ALLTOALL)
        MPI_Alltoallv(data, out.counts, out.places, MPI_BYTE, fc_address(call->other), in.counts, in.places,
                      MPI_BYTE, mpi);
    else if (call->operation == FC_COLLECTIVE_GATHER)
        MPI_Gatherv(own, (int)call->bytes, MPI_BYTE, data, out.counts, out.places, MPI_BYTE, call->root, mpi);
    else
        MPI_Scatterv(data, out.counts, out.places, MPI_BYTE, own, (int)call->bytes, MPI_BYTE, call->root,
                     mpi);
    g_free(out.counts);
    g_free(in.counts);
}

static void call_even(const fc_pending *self) {
    const fc_collective_call *call = &self->call;
    MPI_Comm mpi = self->comm.group->mpi;
    int bytes = (int)call->bytes;
    void *data = fc_address(call->data);
    void *own = self->comm.me == call->root ? MPI_IN_PLACE : data;
    if (call->operation == FC_COLLECTIVE_BARRIER)
        MPI_Barrier(mpi);
    else if (call->operation == FC_COLLECTIVE_BCAST)
        MPI_Bcast(data, bytes, MPI_BYTE, call->root, mpi);
    else if (call->operation == FC_COLLECTIVE_ALLGATHER)
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, data, bytes, MPI_BYTE, mpi);
    else if (call->operation == FC_COLLECTIVE_ALLTOALL)
        MPI_Alltoall(data, bytes, MPI_BYTE, fc_address(call->other), bytes, MPI_BYTE, mpi);
    else if (call->operation == FC_COLLECTIVE_GATHER)
        MPI_Gather(own, bytes, MPI_BYTE, data, bytes, MPI_BYTE, call->root, mpi);
    else
        MPI_Scatter(data, bytes, MPI_BYTE, own, bytes, MPI_BYTE, call->root, mpi);
}

/* All members must decide alike. MPI does not know our kernels, and counts in int. */
static bool suits_mpi(const fc_pending *self) {
    const fc_collective_call *call = &self->call;
    const fc_libraries *libraries = self->comm.rank->process->libraries;
    return libraries && libraries->real && !call->algorithm && call->operation != FC_COLLECTIVE_NEIGHBOURS &&
           (!fc_reduces(call->operation) || call->combine.kernel == &fc_combine) &&
           (self->schedule.whole_bytes <= INT_MAX || call->uneven);
}

/* Nothing would advance them during the MPI's call. All members have started those of the same communicator.
 */
static void finish_pending(const fc_pending *self) {
    fc_rank *rank = self->comm.rank;
    for (fc_pending *each = rank->pending; each; each = each->next) {
        if (each->comm.group != self->comm.group)
            fc_misused(rank, "calls a blocking collective during a non-blocking one of another communicator, "
                             "which library=mpi would stall");
        while (!fc_collect_test(each))
            continue;
    }
}

bool fc_backend_collect(fc_pending *collective) {
    const fc_collective_call *call = &collective->call;
    fc_rank *rank = collective->comm.rank;
    if (!suits_mpi(collective))
        return false;
    finish_pending(collective);
    if (call->data.memory == FC_IN_ACCELERATOR && fc_native(rank)->access.backend->copy)
        fc_misused(rank, "calls a collective on a GPU's data, which library=mpi cannot; give accelerated=0");
    if (fc_whole_bytes(&collective->member) > INT_MAX && call->starts)
        fc_misused(rank, "calls an uneven collective of over 2 GiB, which library=mpi cannot");
    double start_s = fc_native_mark(rank);
    MPI_Op op = call->combine.option[0] == FC_MAX ? MPI_MAX : MPI_SUM;
    if (call->operation == FC_COLLECTIVE_REDUCE_SCATTER)
        call_reduce_scatter(collective, op);
    else if (fc_reduces(call->operation))
        call_reduction(collective, op);
    else
        (call->uneven ? call_uneven : call_even)(collective);
    fc_native_record(
        rank,
        &(fc_event){.kind = FC_EVENT_MERGED,
                    .peer = collective->comm.group->world[(collective->comm.me + 1) % collective->comm.size],
                    .tag = FC_TAG_COLLECTIVE,
                    .bytes = call->bytes},
        start_s);
    return true;
}
