/* Messages, with MPI's meaning. Tags run from 0 to FC_TAGS - 1. By the end of `run`, every message must have
 * been received, and every receive waited for. */
#pragma once

#include "flopcast/calls.h"

FC_BEGIN_PUBLIC

enum { FC_ANY_SOURCE = -1, FC_TAGS = 32000 };

/* The tags of the collectives' messages, which a workload does not use. Each non-blocking collective has one
 * of its own, in turn. MPI allows tags up to 32767. */
enum { FC_TAG_COLLECTIVE = FC_TAGS, FC_TAG_PENDING = FC_TAGS + 8, FC_PENDING_TAGS = 32768 - FC_TAG_PENDING };

static inline bool fc_is_collective_tag(int tag) {
    return tag == FC_TAG_COLLECTIVE || (tag >= FC_TAG_PENDING && tag < FC_TAG_PENDING + FC_PENDING_TAGS);
}

/* Only for the replay of a trace, which may use any int as a tag, and these two in a receive. */
enum { FC_ANY_TAG = -1, FC_ANY_BYTES = -1 };

/* As MPI_Isend. */
fc_request *fc_isend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes);

/* As MPI_Issend: it completes only once the receive has been posted, however small the message is. */
fc_request *fc_issend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes);

/* As MPI_Irecv. `bytes` is the most that fits, and `from` may be FC_ANY_SOURCE. */
fc_request *fc_irecv(const fc_comm *comm, int from, int tag, fc_data data, int64_t bytes);

/* As MPI_Iprobe: whether such a message is waiting to be received. */
bool fc_probe(const fc_comm *comm, int from, int tag);

/* Waits until such a message is waiting to be received, as MPI_Probe does. */
void fc_wait_for_message(const fc_comm *comm, int from, int tag);

/* Whether the request is complete. It does not free it, as MPI_Test would: call fc_wait for that. */
bool fc_test(fc_rank *rank, fc_request *request);

/* Completes and frees a request, which may be NULL. For a receive, returns the sender. */
int fc_wait(fc_rank *rank, fc_request *request);

/* Waits until one of the requests is complete, and returns the index of the first such. Call fc_wait for it
 * next. Some requests may be NULL, but not all. */
int fc_wait_any(fc_rank *rank, fc_request *const *requests, int count);

/* The blocking forms. fc_recv returns the sender. */
void fc_send(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes);
int fc_recv(const fc_comm *comm, int from, int tag, fc_data data, int64_t bytes);

/* As MPI_Sendrecv with one peer. A direction with no bytes has no message. */
void fc_exchange(const fc_comm *comm, int peer, int tag, fc_data out, int64_t out_bytes, fc_data in,
                 int64_t in_bytes);

FC_END_PUBLIC
