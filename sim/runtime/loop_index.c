/* The arithmetic of a sampled loop. Its middle is cut into even strata, and one period is run from each. */
#include "base/random.h"
#include "runtime/backend.h"

/* The place within a stratum is random, so that the sample cannot lock on to a period that nobody knows of.
 * Neighbouring strata take mirrored places, so that an even drift still adds up exactly. */
static int64_t sampled_index(const fc_loop *loop, int64_t ordinal) {
    int64_t period = loop->rank->process->period;
    int64_t stratum = (ordinal - loop->head) / period;
    double stride = fc_loop_stride(loop);
    int64_t first = (int64_t)((double)stratum * stride);
    int64_t width = (int64_t)((double)(stratum + 1) * stride) - first;
    int64_t place = (int64_t)(fc_uniform(fc_hash(0, (uint64_t)stratum / 2)) * (double)width);
    return loop->head + (first + (stratum % 2 ? width - 1 - place : place)) * period +
           (ordinal - loop->head) % period;
}

int64_t fc_loop_index(const fc_loop *loop, int64_t ordinal) {
    if (ordinal < loop->head)
        return ordinal;
    return ordinal < loop->steps - loop->tail ? sampled_index(loop, ordinal)
                                              : ordinal + loop->count - loop->steps;
}
