/* Calling kernels on a rank's cores or its accelerator. */
#pragma once

#include "flopcast/data.h"
#include "flopcast/kernel.h"

FC_BEGIN_PUBLIC

typedef struct fc_request fc_request;

void fc_compute(fc_rank *rank, const fc_call *call);

/* Calls a kernel that makes a choice from the data, with `c` set to room for its answer, which lasts until
 * this rank asks again. A simulated answer is a typical one that depends on the seed, the shape and the
 * options. */
const void *fc_ask(fc_rank *rank, const fc_call *call, size_t answer_bytes);

/* Hands a call to the rank's accelerator, behind the rank's earlier ones. A rank with none computes it now.
 */
fc_request *fc_offload(fc_rank *rank, const fc_call *call);

/* In an FC_RESIDENT job an accelerator rank's data lies on its accelerator, where all its kernels run.
 * Between these two calls they run on its cores instead, on `bytes` that cross the bus at each. Elsewhere
 * they do nothing. */
void fc_fetch_to_host(fc_rank *rank, int64_t bytes);
void fc_return_to_accelerator(fc_rank *rank, int64_t bytes);

/* Work of which only the time is known. In a replay that is the recording machine's time. */
void fc_spend(fc_rank *rank, double time_s);

/* Lets time pass, with its cores idle. */
void fc_pause(fc_rank *rank, double time_s);

FC_END_PUBLIC
