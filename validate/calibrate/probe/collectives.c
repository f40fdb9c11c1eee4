/* Timing the MPI's own collectives on all processes, as the workload `collective` calls them. */
#include "flopcast/shared_kernels.h"
#include "validate/calibrate/probe/state.h"

enum { LARGEST_BYTES = 2 << 20, LARGEST_WHOLE_BYTES = 16 << 20 };

/* The slowest rank's mean, after a quarter as many calls that warm the caches. */
static double time_of(const fc_comm *world, const fc_collective_call *call, int calls) {
    for (int turn = 0; turn < calls / 4; turn++)
        fc_collect(world, call);
    MPI_Barrier(world->group->mpi);
    double start_s = MPI_Wtime();
    for (int turn = 0; turn < calls; turn++)
        fc_collect(world, call);
    double time_s = (MPI_Wtime() - start_s) / calls;
    MPI_Allreduce(MPI_IN_PLACE, &time_s, 1, MPI_DOUBLE, MPI_MAX, world->group->mpi);
    return time_s;
}

static void time_sizes(fc_probe_state *probe, const fc_comm *world, fc_collective_call call) {
    enum { STEP = 4, BYTES_A_TIMING = 1 << 20, MOST_CALLS = 256 };
    int64_t pieces = fc_has_pieces(call.operation) ? world->size : 1;
    int64_t largest =
        call.operation == FC_COLLECTIVE_BARRIER ? 0 : MIN(LARGEST_BYTES, LARGEST_WHOLE_BYTES / pieces);
    for (call.bytes = MIN(fc_doubles(1), largest); call.bytes <= largest;
         call.bytes = MAX(STEP * call.bytes, 1)) {
        int calls =
            (int)CLAMP(BYTES_A_TIMING / MAX(call.bytes * world->size, 1), FC_PROBED_CALLS, MOST_CALLS);
        fc_sample sample = {
            FC_OF_COLLECTIVE, 0, (int)call.operation, 0, {call.bytes}, time_of(world, &call, calls)};
        if (probe->me == 0 && fc_is_possible_timing((double)call.bytes, sample.time_s))
            g_array_append_val(probe->samples, sample);
    }
}

/* The fit knows one type of node, with a core for each rank. */
static bool can_be_fitted(const fc_probe_state *probe) {
    int most = 0;
    for (int process = 0; process < probe->count; process++)
        most =
            MAX(most, probe->members[process].node == process ? fc_processes_on(probe, process, false) : 0);
    return probe->count > 1 && probe->types->len == 1 && most <= probe->members[0].cores;
}

void fc_probe_collectives(fc_probe_state *probe) {
    if (!can_be_fitted(probe))
        return;
    MPI_Comm mpi = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &mpi);
    g_autofree fc_place *places = g_new0(fc_place, (size_t)probe->count);
    places[probe->me].threads = 1;
    const fc_libraries own = {.real = true};
    fc_rank *rank = fc_native_rank_new(mpi, (fc_process){places, 0, probe->kernels, &own}, 0,
                                       (fc_native_access){&fc_host_backend, FC_SHARED, 1});
    int64_t bytes = MIN((int64_t)LARGEST_BYTES * probe->count, LARGEST_WHOLE_BYTES);
    fc_collective_call call = {0, 0, fc_bulk(rank, bytes), fc_bulk(rank, bytes), 0, {&fc_combine}, true};
    for (; call.operation <= FC_COLLECTIVE_SCATTER; call.operation++)
        time_sizes(probe, fc_world(rank), call);
    g_free(fc_native_rank_free(rank));
}
