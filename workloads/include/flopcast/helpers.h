/* Small things that several workloads need. */
#pragma once

#include "flopcast/flopcast.h"

FC_BEGIN_PUBLIC

/* The squarest grid of so many ranks, cut down to `most`. */
fc_grid fc_squarest_grid(int64_t ranks, fc_grid most);

/* Over the ranks; NaN if any is. */
double fc_greatest(const fc_comm *comm, double value);

/* Over the ranks. */
double fc_total(const fc_comm *comm, double value);

/* The greater of two errors; NaN if either is. */
double fc_worse(double so_far, double next);

/* The length of the share that begins at fc_share_start. */
static inline int64_t fc_share_length(int64_t units, int rank, int size) {
    return fc_share_start(units, rank + 1, size) - fc_share_start(units, rank, size);
}

FC_END_PUBLIC
