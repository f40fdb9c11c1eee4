/* A real rank's clock, memory and record of events. Every loop, series and roll is run as it is written. */
#include "kernels/bodies.h"
#include "validate/native/state.h"

#include <string.h>

fc_rank *fc_native_rank_new(MPI_Comm mpi, const fc_place *places, uint64_t seed) {
    fc_native_rank *rank = g_new0(fc_native_rank, 1);
    rank->process = (fc_process){places, seed};
    rank->common.process = &rank->process;
    rank->common.world = fc_native_comm(&rank->common, mpi);
    g_mutex_init(&rank->lock);
    g_cond_init(&rank->offload_done);
    fc_native_helper_start(rank);
    fc_kernel_threads(places[rank->common.world.me].threads);
    rank->start_s = MPI_Wtime();
    return &rank->common;
}

static void free_group(void *group) {
    MPI_Comm_free(&((fc_group *)group)->mpi);
    g_free(group);
}

void fc_native_rank_free(fc_rank *rank) {
    fc_native_rank *self = fc_native(rank);
    g_thread_pool_free(self->helper, FALSE, TRUE);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->offload_done);
    g_slist_free_full(self->groups, free_group);
    g_free(self->answer);
    fc_rank_clear(rank);
    g_free(self);
}

double fc_now(fc_rank *rank) {
    return MPI_Wtime() - fc_native(rank)->start_s;
}

double fc_stopwatch(fc_rank *rank) {
    return fc_now(rank);
}

fc_data fc_bulk(fc_rank *rank, int64_t bytes) {
    enum { CACHE_LINE = 64 };
    char *memory = fc_alloc(rank, (size_t)bytes + CACHE_LINE);
    memory += CACHE_LINE - (uintptr_t)memory % CACHE_LINE;
    /* Touching it now keeps page faults out of the timed part. */
    return fc_control(memset(memory, 0, (size_t)bytes));
}

/* Events wait in a file, so that memory does not grow with the run. Its error flag is checked afterwards. */
void fc_native_record(fc_rank *rank, fc_event *event, double start_s) {
    if (!fc_native(rank)->events)
        return;
    event->rank = rank->world.me;
    event->activity = rank->activity;
    event->start_s = start_s;
    event->end_s = fc_now(rank);

    (void)fwrite_unlocked(event, sizeof *event, 1, fc_native(rank)->events);
}

void fc_backend_sample(fc_loop *loop, int64_t stages) {
}

void fc_backend_step(const fc_loop *loop, double weight) {
    if (fc_native(loop->rank)->progress)
        fc_native(loop->rank)->progress(fc_loop_done(loop));
}

int fc_backend_merge_point(const fc_ring *ring) {
    return -1;
}

int fc_backend_merge(const fc_ring *ring, int round) {
    return 0;
}

bool fc_series_begin(fc_rank *rank, int64_t turn, int64_t turns) {
    return true;
}

void fc_series_end(fc_rank *rank) {
}
