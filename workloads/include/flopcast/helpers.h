/* Small things that several workloads need. */
#pragma once

#include "flopcast/flopcast.h"

#pragma GCC visibility push(default)

/* The squarest grid of so many ranks, cut down to `most`. */
fc_grid fc_squarest_grid(int64_t ranks, fc_grid most);

/* Over the ranks; NaN if any is. */
double fc_greatest(const fc_comm *comm, double value);

#pragma GCC visibility pop
