/* Mistakes in a workload that would end in a wrong figure, a crash or no answer. Both runtimes make these
 * checks. One that fails ends the run, and does not return. */
#pragma once

#include "runtime/backend.h"

#include <inttypes.h>

/* The message is "rank N" and then this. */
G_NORETURN void fc_misused(fc_rank *rank, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Mistakes that each runtime finds in its own way. */
#define FC_NO_ROOM "has a receive buffer of only %" PRId64 " bytes for a longer message from rank %d"
#define FC_WAITS_TWICE "waits twice for one request"
#define FC_NEVER_WAITS "ends without having waited for a receive with tag %d"
#define FC_NEVER_RECEIVES                                                                                    \
    "ends without having received the %" PRId64 " bytes that rank %d sent it with tag %d"
#define FC_NESTS_THREADS "calls fc_parallel from within fc_parallel"

void fc_check_send(const fc_comm *comm, int to, int tag, int64_t bytes);
void fc_check_receive(const fc_comm *comm, int from, int tag, int64_t bytes);
void fc_check_part(fc_rank *rank, int part);
void fc_check_stream_role(fc_rank *rank, fc_stream_role role);
void fc_check_time(fc_rank *rank, const char *function, double time_s);
void fc_check_kernel_call(fc_rank *rank, const fc_call *call);

const char *fc_collective_name(fc_collective_operation operation);

/* What one rank can check by itself. */
void fc_check_collective(const fc_comm *comm, const fc_collective_call *call);

/* Against the call that the job's rank `other` made at the same place in its order. */
void fc_check_same_collective(fc_rank *rank, fc_signature own, int other, fc_signature others);
