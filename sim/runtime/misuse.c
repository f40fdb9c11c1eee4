#include "runtime/misuse.h"

#include "runtime/collectives/rules.h"

#include <math.h>

void fc_misused(fc_rank *rank, const char *format, ...) {
    char message[300];
    int length = g_snprintf(message, sizeof message, "rank %d ", rank->id);
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    va_end(arguments);
    fc_backend_stop(rank, message);
}

static bool is_member(const fc_comm *comm, int peer) {
    return peer >= 0 && peer < comm->size;
}

static void check_peer(const fc_comm *comm, int peer) {
    if (!is_member(comm, peer))
        fc_misused(comm->rank, "names rank %d of a communicator of size %d", peer, comm->size);
}

static void check_tag(fc_rank *rank, int tag) {
    if ((tag < 0 || tag >= FC_TAGS) && !fc_is_collective_tag(tag) && !fc_backend_limits(rank).replays)
        fc_misused(rank, "uses the tag %d; expected 0 to %d", tag, FC_TAGS - 1);
}

void fc_check_send(const fc_comm *comm, int to, int tag, int64_t bytes) {
    check_peer(comm, to);
    check_tag(comm->rank, tag);
    if (bytes < 0)
        fc_misused(comm->rank, "sends a negative number of bytes");
}

void fc_check_receive(const fc_comm *comm, int from, int tag, int64_t bytes) {
    if (from != FC_ANY_SOURCE)
        check_peer(comm, from);
    check_tag(comm->rank, tag);
    if (bytes < 0 && !fc_backend_limits(comm->rank).replays)
        fc_misused(comm->rank, "receives a negative number of bytes");
}

void fc_check_part(fc_rank *rank, int part) {
    if (part < 0 || part >= fc_backend_limits(rank).parts)
        fc_misused(rank, "names part %d, which the job does not have", part);
}

void fc_check_stream_role(fc_rank *rank, fc_stream_role role) {
    if (role.thread < 0 || role.thread >= fc_backend_limits(rank).host_threads)
        fc_misused(rank, "creates a stream for a host thread that does not exist");
}

static bool is_amount(double (*amount)(double m, double n, double k), const fc_call *call) {
    double value = amount ? amount((double)call->m, (double)call->n, (double)call->k) : 0;
    return value >= 0 && isfinite(value);
}

/* The bound leaves room for a replay, which gives flops. */
void fc_check_time(fc_rank *rank, const char *function, double time_s) {
    if (!(time_s >= 0 && time_s <= 1e100))
        fc_misused(rank, "calls %s with %g s; expected a finite time of 0 or more", function, time_s);
}

void fc_check_kernel_call(fc_rank *rank, const fc_call *call) {
    const fc_kernel *kernel = call->kernel;
    if (!kernel)
        fc_misused(rank, "makes a call that has no kernel, or a reduction whose `combine` has none");
    int slot = fc_kernel_slot(rank->process->kernels, kernel);
    if (slot == rank->process->kernels->count)
        fc_misused(rank, "calls %s, which is not among its workload's `kernels`", kernel->name);
    if ((call->m | call->n | call->k) < 0)
        fc_misused(rank, "calls %s with a negative m, n or k", kernel->name);
    if (slot >= rank->process->kernels->shipped &&
        !(is_amount(kernel->flops, call) && is_amount(kernel->bytes, call)))
        fc_misused(rank, "calls %s with sizes for which its `flops` or `bytes` is negative or not a number",
                   kernel->name);
}

const char *fc_collective_name(fc_collective_operation operation) {
    static const char *const names[FC_COLLECTIVE_OPERATIONS] = {"fc_barrier",
                                                                "fc_bcast",
                                                                "fc_reduce",
                                                                "fc_allreduce",
                                                                "fc_allgather",
                                                                "fc_alltoall",
                                                                "a reduce-scatter",
                                                                "a gather",
                                                                "a scatter",
                                                                "a scan",
                                                                "an exchange with neighbours"};
    return names[operation];
}

static bool are_bounds(const int64_t *starts, int pieces) {
    bool rising = starts && starts[0] == 0;
    for (int piece = 0; rising && piece < pieces; piece++)
        rising = starts[piece + 1] >= starts[piece];
    return rising;
}

static void check_uneven(const fc_comm *comm, const fc_collective_call *call) {
    const char *name = fc_collective_name(call->operation);
    bool neighbours = call->operation == FC_COLLECTIVE_NEIGHBOURS;
    bool exchanges = neighbours || call->operation == FC_COLLECTIVE_ALLTOALL;
    bool rooted = call->operation == FC_COLLECTIVE_GATHER || call->operation == FC_COLLECTIVE_SCATTER;
    if (!fc_has_pieces(call->operation))
        fc_misused(comm->rank, "calls %s as `uneven`, but it has no pieces", name);
    if (fc_backend_limits(comm->rank).replays || (rooted && comm->me != call->root))
        return;
    if (!are_bounds(call->starts, neighbours ? call->to.count : comm->size) ||
        (exchanges && !are_bounds(call->other_starts, neighbours ? call->from.count : comm->size)))
        fc_misused(comm->rank, "calls %s as `uneven`, without bounds that rise from 0", name);
}

void fc_check_collective(const fc_comm *comm, const fc_collective_call *call) {
    const fc_comm *parents = &comm->rank->parents;
    if (call->operation >= FC_COLLECTIVE_OPERATIONS)
        fc_misused(comm->rank, "calls a collective whose operation does not exist");
    const char *name = fc_collective_name(call->operation);
    if (!is_member(comm, comm->me) || (parents->rank && parents->group == comm->group))
        fc_misused(comm->rank, "calls %s on an inter-communicator", name);
    if (!is_member(comm, call->root))
        fc_misused(comm->rank, "calls %s with the root %d, in a communicator of size %d", name, call->root,
                   comm->size);
    if (call->root != 0 && !fc_is_rooted(call->operation))
        fc_misused(comm->rank, "calls %s with a root, but it has none", name);
    if (call->bytes < 0)
        fc_misused(comm->rank, "calls %s with a negative number of bytes", name);
    bool combines =
        fc_reduces(call->operation) && (call->operation != FC_COLLECTIVE_REDUCE || comm->me == call->root);
    if (combines && comm->size > 1 && call->bytes > 0 && call->data.base && !call->other.base)
        fc_misused(comm->rank, "calls %s without a scratch buffer", name);
    if (call->algorithm && !fc_algorithm_named(call->operation, call->algorithm))
        fc_misused(comm->rank, "calls %s with the algorithm '%.40s', which it lacks", name, call->algorithm);
    for (int i = 0; i < call->to.count + call->from.count; i++)
        check_peer(comm, i < call->to.count ? call->to.ranks[i] : call->from.ranks[i - call->to.count]);
    if (call->uneven)
        check_uneven(comm, call);
    else if (call->starts || call->other_starts)
        fc_misused(comm->rank, "calls %s with bounds, but not as `uneven`", name);
}

void fc_check_same_collective(fc_rank *rank, fc_signature own, int other, fc_signature others) {
    const char *name = fc_collective_name(own.operation);
    if (own.operation != others.operation)
        fc_misused(rank, "calls %s where rank %d calls %s", name, other,
                   fc_collective_name(others.operation));
    if (own.root != others.root)
        fc_misused(rank, "calls %s with the root %d, but rank %d calls it with the root %d", name, own.root,
                   other, others.root);
    if (own.bytes != others.bytes && !fc_backend_limits(rank).replays)
        fc_misused(rank, "calls %s with %" PRId64 " bytes, but rank %d calls it with %" PRId64, name,
                   own.bytes, other, others.bytes);
}
