/* Repetition, which means the plain thing natively and under --exact, and may cost less otherwise. */
#pragma once

#include "flopcast/rank.h"

#include <stdbool.h>

#pragma GCC visibility push(default)

/* A loop of which the simulator may run a weighted sample of steps. */
typedef struct {
    fc_rank *rank;
    int64_t count;   /* of steps in the whole loop */
    int64_t steps;   /* that are run */
    int64_t head;    /* the first `head` and last `tail` of those stand for themselves */
    int64_t tail;    /* alone, so that filling and draining a pipeline count once */
    int64_t ordinal; /* advances by one: decide owners, tags and look-ahead by it */
} fc_loop;

/* Any loop. The simulator first surveys what every step does, and samples only a loop in which it finds a
 * pattern. `stages` is the length of the pipeline that the steps pass through, or 1. All ranks must give the
 * same figures. */
fc_loop fc_loop_over(fc_rank *rank, int64_t count, int64_t stages);

/* What is known of a loop's steps. */
typedef enum {
    FC_STEPS_UNKNOWN,
    FC_STEPS_SMOOTH, /* on every rank the cost changes gradually with fc_loop_index, and with nothing else */
    FC_STEPS_ALIKE   /* it does not depend on the index */
} fc_steps;

/* A loop whose author vouches for its steps, which saves the survey. It may not be left early. */
fc_loop fc_loop_vouched(fc_rank *rank, int64_t count, int64_t stages, fc_steps steps);

bool fc_loop_next(fc_loop *loop);

/* The step of the whole loop that an ordinal stands for: decide sizes by it. */
int64_t fc_loop_index(const fc_loop *loop, int64_t ordinal);

/* Brackets one of `turns` like exchanges of bulk data, which is to be skipped if this returns false.
 * The simulator may let a few of them stand for all. */
bool fc_series_begin(fc_rank *rank, int64_t turn, int64_t turns);
void fc_series_end(fc_rank *rank);

#pragma GCC visibility pop
