/* Ranks, their communicators and their clocks. */
#pragma once

#include <stdint.h>

#pragma GCC visibility push(default)

typedef struct fc_rank fc_rank;
typedef struct fc_group fc_group;

/* One rank's view of a communicator. The group behind it is stored once. */
typedef struct {
    fc_rank *rank;
    fc_group *group;
    int me, size;
} fc_comm;

/* Where a rank runs. */
typedef struct {
    int node;
    int threads;
    int accelerator; /* which of its node's it hands work to, or -1 */
    int kind;        /* equal for ranks with the same type of node, threads and use of an accelerator */
    double speed;    /* in a weighted job, at the workload's typical step; only ratios count */
    double
        cpu_share; /* in a job that splits calls, the part at which its cores and accelerator end together */
} fc_place;

/* The ranks that started with this one: the job's first ones, or a spawned part. */
const fc_comm *fc_world(const fc_rank *rank);
fc_place fc_place_of(const fc_rank *rank, int world_rank);

/* Collective, as MPI_Comm_split. It belongs in `prepare`, and costs no simulated time. */
fc_comm fc_comm_split(const fc_comm *parent, int colour, int key);

/* Time since the timed part began. */
double fc_now(fc_rank *rank);

/* A clock for timing the rank's own work. Unlike fc_now, a sampled loop does not stretch it. */
double fc_stopwatch(fc_rank *rank);

/* Books what follows to an entry of the workload's `activities`. Returns the one before. */
int fc_activity(fc_rank *rank, int activity);

/* The calls that follow belong to that one of the workload's `stages`, or with -1 to none. */
void fc_stage(fc_rank *rank, int stage);

/* The job's seed. Key random numbers by it and by what they are for, never by the order of draws. */
uint64_t fc_seed(const fc_rank *rank);

#pragma GCC visibility pop
