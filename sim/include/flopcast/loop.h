/* Loops and series that the simulator may shorten. A real run, and one with --exact, runs all their steps. */
#pragma once

#include "flopcast/rank.h"

#include <stdbool.h>

FC_BEGIN_PUBLIC

/* A loop of which the simulator may run a weighted sample of steps. */
typedef struct {
    fc_rank *rank;
    int64_t count;   /* of steps in the whole loop */
    int64_t steps;   /* that are run */
    int64_t head;    /* the steps at the start and at the end that stand only for themselves, */
    int64_t tail;    /* so that filling and draining a pipeline count once */
    int64_t ordinal; /* counts the steps that are run, from 0: decide owners, tags and look-ahead by it */
} fc_loop;

/* Begins a loop of `count` steps. The simulator first surveys what every step does, and samples the loop only
 * if it finds a pattern. `stages` is the length of the pipeline that the steps pass through, or 1. All ranks
 * must give the same figures. */
fc_loop fc_loop_over(fc_rank *rank, int64_t count, int64_t stages);

/* What is known of a loop's steps. */
typedef enum {
    FC_STEPS_UNKNOWN,
    FC_STEPS_SMOOTH, /* on every rank the cost changes gradually with fc_loop_index, and with nothing else */
    FC_STEPS_ALIKE   /* the cost is the same in every step, apart from noise */
} fc_steps;

/* As fc_loop_over, but you vouch for the steps, so there is no survey. The loop may not be left early. */
fc_loop fc_loop_vouched(fc_rank *rank, int64_t count, int64_t stages, fc_steps steps);

/* As fc_loop_vouched with FC_STEPS_SMOOTH, for a loop that follows the main one and takes little of the time.
 * It is sampled only if that was, and counts neither among the result's steps nor for the progress. */
fc_loop fc_loop_closing(fc_rank *rank, int64_t count, int64_t stages);

/* Moves to the next step, or to the first. Returns false after the last. */
bool fc_loop_next(fc_loop *loop);

/* The step of the whole loop that an ordinal stands for: decide sizes by it. */
int64_t fc_loop_index(const fc_loop *loop, int64_t ordinal);

/* Equal steps, with an adjustment such as a rebalancing between one period of them and the next. */
typedef struct {
    int64_t steps;
    int64_t length; /* of a period, in steps; 0 for a single period */
    void (*step)(void *argument);
    bool (*adjust)(void *argument); /* says, alike on all ranks, whether later steps now cost otherwise */
    void *argument;
} fc_periods;

/* Runs them. The simulator runs every period until an adjustment changes nothing. It may sample the later
 * periods, and the steps within any period. All ranks must give the same figures. */
void fc_run_periods(fc_rank *rank, const fc_periods *periods);

/* Put these round each of `turns` equal exchanges of bulk data. If the first returns false, skip the exchange
 * and fc_series_end. The simulator may let a few turns stand for all. */
bool fc_series_begin(fc_rank *rank, int64_t turn, int64_t turns);
void fc_series_end(fc_rank *rank);

FC_END_PUBLIC
