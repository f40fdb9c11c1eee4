/* A real rank's clock, memory and record of events. Every loop, series and roll is run as it is written. */
#include "validate/native/state.h"

#include <string.h>

double fc_now(fc_rank *rank) {
    return MPI_Wtime() - fc_native(rank)->start_s;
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
    event->weight = 1;
    (void)fwrite_unlocked(event, sizeof *event, 1, fc_native(rank)->events);
}

void fc_backend_sample(fc_loop *loop, int64_t stages) {
}

void fc_backend_step(fc_rank *rank, double weight, double done) {
    if (fc_native(rank)->options->progress)
        fc_native(rank)->options->progress(done);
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
