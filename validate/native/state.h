/* The native runtime's own records, shared by its source files. */
#pragma once

#include "runtime/backend.h"
#include "validate/native/native.h"

#include <mpi.h>

struct fc_group {
    MPI_Comm mpi;
    int world[]; /* the world rank of each member */
};

typedef struct {
    fc_rank common;
    fc_process process;
    fc_progress *progress;
    double start_s;
    FILE *events; /* NULL outside the timed part */
    int64_t messages_sent;
    GSList *groups;
    void *answer;

    GThreadPool *helper;
    GMutex lock; /* over the `done` of its offloads */
    GCond offload_done;
} fc_native_rank;

struct fc_request {
    fc_event event;
    fc_group *group; /* NULL for an offload */
    MPI_Request mpi;
    fc_call call;
    bool done;
};

static inline fc_native_rank *fc_native(fc_rank *rank) {
    return (fc_native_rank *)rank;
}

/* Collective over `mpi`, which the rank takes over as its world. */
fc_rank *fc_native_rank_new(MPI_Comm mpi, const fc_place *places, uint64_t seed);
void fc_native_rank_free(fc_rank *rank);

/* The start of an event. The clock is read only while events are recorded. */
static inline double fc_native_mark(fc_rank *rank) {
    return fc_native(rank)->events ? fc_now(rank) : 0;
}

/* Records what the rank has done since `start_s`. */
void fc_native_record(fc_rank *rank, fc_event *event, double start_s);

/* Takes over an MPI communicator whose members are all in `world`. */
fc_comm fc_native_comm(fc_rank *rank, MPI_Comm mpi);

typedef struct {
    double end_s;
    fc_verdict verdict;
} fc_native_outcome;

/* Collective over `mpi`, which it frees: runs a job once. `events` and `progress` may be NULL. */
fc_native_outcome fc_native_execute(const fc_job *job, MPI_Comm mpi, FILE *events, fc_progress *progress,
                                    bool check);

/* Collective over all processes: weighs a job by its ranks' measured speeds. */
void fc_native_weigh(fc_job *job);

void fc_native_helper_start(fc_native_rank *rank);
bool fc_native_offload_done(fc_native_rank *rank, fc_request *request, bool wait);
