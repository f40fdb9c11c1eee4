/* A rank's memory, all of which the runtime frees when the run ends. */
#pragma once

#include "flopcast/kernel.h"
#include "flopcast/rank.h"

FC_BEGIN_PUBLIC

/* Zeroed bulk data. It has storage in a native run only, so that only kernels and messages may touch it. */
fc_data fc_bulk(fc_rank *rank, int64_t bytes);

/* Zeroed memory that is real in both runtimes, for state and small control messages. */
void *fc_alloc(fc_rank *rank, size_t bytes);

FC_END_PUBLIC
