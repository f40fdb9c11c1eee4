/* The size of a Linpack simulation, in the calls, sends, receives and waits of all its ranks. */
#include "workloads/linpack/linpack.h"

#include <math.h>

fc_effort fc_lu_effort(const fc_lu_settings *settings) {
    const double events_a_round = 3, folded_pivots = 5;
    double p = (double)settings->grid.rows;
    double q = (double)settings->grid.columns;
    double steps = (double)fc_lu_blocks(settings);
    double rank_steps = p * q * steps;
    double of_a_rank = (fc_is_vendor(settings) ? 150 : 40) + 5 * log2(p);
    double of_a_pivot = p * (log2(p) + 1) * events_a_round;
    double ring_rounds = (settings->swap == FC_SWAP_BINARY ? 0 : p) + (settings->bcast >= FC_LONG ? q : 0);
    return (fc_effort){.steps = fc_lu_blocks(settings),
                       .stages = settings->grid.columns,
                       .known = FC_STEPS_SMOOTH,
                       .events = rank_steps * (of_a_rank + ring_rounds * events_a_round) +
                                 (double)settings->n * of_a_pivot,
                       .merged_events = rank_steps * of_a_rank + steps * folded_pivots * of_a_pivot};
}
