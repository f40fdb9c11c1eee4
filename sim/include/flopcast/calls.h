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

/* Puts a call behind the rank's earlier queued ones, and returns at once, so that the rank can pass messages
 * meanwhile. The call runs where its data lies. Nothing else waits for
 * the queue, so the rank must do that before it touches the data. A rank ends only when its queue is empty.
 */
void fc_queue(fc_rank *rank, const fc_call *call);

/* A point in the queue is the number of calls up to there, as a CUDA event would mark it. */
#define FC_QUEUE_END INT64_MAX
int64_t fc_queue_point(const fc_rank *rank);

/* Waits until the calls up to that point have ended. */
void fc_queue_wait(fc_rank *rank, int64_t point);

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
