/* Ranks, their communicators and their clocks. */
#pragma once

#include "flopcast/public.h"

#include <stdint.h>

FC_BEGIN_PUBLIC

typedef struct fc_rank fc_rank;
typedef struct fc_group fc_group;

/* A communicator as one rank sees it: `me` is that rank's number in it. All members share the group. */
typedef struct {
    fc_rank *rank;
    fc_group *group;
    int me, size;
} fc_comm;

/* Where a rank runs. */
typedef struct {
    int node;
    int threads;      /* the cores that its kernels may use */
    int accelerator;  /* the number of its accelerator within the node, or -1 */
    int kind;         /* equal for ranks with the same type of node, threads and use of an accelerator */
    double speed;     /* in a weighted job, its speed at the workload's typical step; only ratios count */
    double cpu_share; /* of a split call: what its cores take to finish together with its accelerator */
} fc_place;

/* As MPI_COMM_WORLD: the ranks that started together with this one, at the job's start or by a spawn. */
const fc_comm *fc_world(const fc_rank *rank);
fc_place fc_place_of(const fc_rank *rank, int world_rank);

/* Collective, as MPI_Comm_split. It belongs in `prepare`, and costs no simulated time. */
fc_comm fc_comm_split(const fc_comm *parent, int colour, int key);

/* Time since `run` began, as MPI_Wtime. In a sampled loop it includes the steps that were skipped. */
double fc_now(fc_rank *rank);

/* A clock for timing the rank's own work. It differs from fc_now by leaving skipped steps out. */
double fc_stopwatch(fc_rank *rank);

/* Counts the time that follows under that entry of the workload's `activities`. Returns the entry before. */
int fc_activity(fc_rank *rank, int activity);

/* The calls that follow belong to that one of the workload's `stages`, or with -1 to none. */
void fc_stage(fc_rank *rank, int stage);

/* The job's seed. Derive a random number from it and from what the number is for, never from the order of
 * draws. */
uint64_t fc_seed(const fc_rank *rank);

FC_END_PUBLIC
