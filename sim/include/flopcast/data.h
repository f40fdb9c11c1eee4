/* A rank's memory, all of which the runtime frees when the run ends. */
#pragma once

#include "flopcast/kernel.h"
#include "flopcast/rank.h"

FC_BEGIN_PUBLIC

/* Zeroed bulk data. It has storage in a native run only, so that only kernels and messages may touch it. It
 * lies on the rank's accelerator, if the rank has one and the demand's `accelerator_use` keeps data there. */
fc_data fc_bulk(fc_rank *rank, int64_t bytes);

/* The same in a memory of the caller's choice. A rank with no accelerator gets the host's. */
fc_data fc_bulk_in(fc_rank *rank, int64_t bytes, fc_memory memory);

/* Zeroed memory that is real in both runtimes, for state and small control messages. */
void *fc_alloc(fc_rank *rank, size_t bytes);

FC_END_PUBLIC
