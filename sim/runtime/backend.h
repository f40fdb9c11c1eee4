/* What the two runtimes share, and the hooks by which the common code reaches either. */
#pragma once

#include "kernels/table.h"

#include <glib.h>

/* What all ranks of one process have in common. */
typedef struct {
    const fc_place *places;
    uint64_t seed;
    const fc_kernel_table *kernels;
    int64_t period; /* a sample is made of runs of so many steps, each in phase with the whole loop */
} fc_process;

/* The first member of each runtime's own record of a rank. */
struct fc_rank {
    fc_process *process;
    fc_comm world;
    int id, part;    /* among all of the job's */
    fc_comm parents; /* with no rank if it was not spawned */
    int activity;
    int stage; /* counted from 1 */
    GSList *memory;
};

void fc_rank_clear(fc_rank *rank);

int fc_ring_member(const fc_ring *ring, int position);
int64_t fc_ring_start(const fc_ring *ring, int position);

/* The position that `position` exchanges with in a round of the roll. */
static inline int fc_ring_partner(int size, int position, int round) {
    return (position + ((position + round) % 2 ? size - 1 : 1)) % size;
}

/* ---- Implemented by each runtime ---- */

/* Sets the loop's steps, head and tail, if it is to be sampled. */
void fc_backend_sample(fc_loop *loop, int64_t stages, fc_steps steps);

/* The loop has moved to its next ordinal. */
void fc_backend_step(const fc_loop *loop);

/* How many steps each one between the head and the tail stands for. */
static inline double fc_loop_stride(const fc_loop *loop) {
    int64_t plain = loop->head + loop->tail;
    return (double)(loop->count - plain) / (double)(loop->steps - plain);
}

static inline double fc_loop_done(const fc_loop *loop) {
    return (double)loop->ordinal / (double)MAX(loop->steps, 1);
}

/* The round of a roll before which every member is to call fc_backend_merge, or -1 for none. */
int fc_backend_merge_point(const fc_ring *ring);

/* Returns how many rounds from `round` on it has accounted for. */
int fc_backend_merge(const fc_ring *ring, int round);
