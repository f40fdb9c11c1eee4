/* Messages, with MPI's meaning. Tags run from 0 to FC_TAGS - 1. By the end of `run`, every message must have
 * been received, and every receive waited for. */
#pragma once

#include "flopcast/calls.h"

#pragma GCC visibility push(default)

enum { FC_ANY_SOURCE = -1, FC_TAGS = 32000 };

/* Collectives use tags that other messages cannot. */
enum { FC_TAG_COLLECTIVE = FC_TAGS };

/* A replay, which is always simulated, may use any int as a tag, and these in a receive. */
enum { FC_ANY_TAG = -1, FC_ANY_BYTES = -1 };

fc_request *fc_isend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes);

/* Completes only once the receiver has asked for it, however small it is. */
fc_request *fc_issend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes);

fc_request *fc_irecv(const fc_comm *comm, int from, int tag, fc_data data, int64_t bytes);

/* Whether such a message is waiting to be received. */
bool fc_probe(const fc_comm *comm, int from, int tag);

/* Waits until such a message is waiting to be received, as MPI_Probe does. */
void fc_wait_for_message(const fc_comm *comm, int from, int tag);

/* Whether fc_wait would find the request complete. */
bool fc_test(fc_rank *rank, fc_request *request);

/* Completes and frees a request, which may be NULL. For a receive, returns the sender. */
int fc_wait(fc_rank *rank, fc_request *request);

/* Waits until one of the requests is complete, and returns the first such, for which fc_wait must be called
 * next. Some, but not all, may be NULL. */
int fc_wait_any(fc_rank *rank, fc_request *const *requests, int count);

void fc_send(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes);
int fc_recv(const fc_comm *comm, int from, int tag, fc_data data, int64_t bytes);

/* Sends to and receives from one peer at once. An empty half is left out. */
void fc_exchange(const fc_comm *comm, int peer, int tag, fc_data out, int64_t out_bytes, fc_data in,
                 int64_t in_bytes);

#pragma GCC visibility pop
