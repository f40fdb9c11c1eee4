/* Calling kernels on a rank's cores or its accelerator. */
#pragma once

#include "flopcast/data.h"
#include "flopcast/kernel.h"

FC_BEGIN_PUBLIC

typedef struct fc_request fc_request;

/* Runs a kernel where its data lies: on the accelerator if any operand is there, and otherwise on the rank's
 * cores. A call with no operands runs where fc_bulk puts the rank's data. */
void fc_compute(fc_rank *rank, const fc_call *call);

/* Calls a kernel that makes a choice from the data, with `c` set to room for its answer, which lasts until
 * this rank asks again. A simulated answer is a typical one that depends on the seed, the shape and the
 * options. */
const void *fc_ask(fc_rank *rank, const fc_call *call, size_t answer_bytes);

/* Hands a call on data in the host's memory to the rank's accelerator, behind the rank's earlier ones. The
 * data is staged: it crosses the host link before and after. A rank with no accelerator, or whose data is
 * there already, computes the call now. */
fc_request *fc_offload(fc_rank *rank, const fc_call *call);

/* Between these two calls, a rank whose data lies on its accelerator works on a copy in the host's memory:
 * its kernels run on its cores, and its messages are the host's. `bytes` cross the host link at each. For any
 * other rank they do nothing. */
void fc_fetch_to_host(fc_rank *rank, int64_t bytes);
void fc_return_to_accelerator(fc_rank *rank, int64_t bytes);

/* Work of which only the time is known. In a replay that is the recording machine's time. */
void fc_spend(fc_rank *rank, double time_s);

/* Lets time pass, with its cores idle. */
void fc_pause(fc_rank *rank, double time_s);

FC_END_PUBLIC
