/* Collectives, built on messages. All members of the communicator call them in the same order, with the same
 * root and bytes. */
#pragma once

#include "flopcast/messages.h"

FC_BEGIN_PUBLIC

/* An in-place reduction of `bytes` at `data`. Each message arrives in `scratch`, which is as large, and
 * `combine` is then called with a = scratch and c = data. */
typedef struct {
    fc_data data, scratch;
    int64_t bytes;
    fc_call combine;
    bool divisible; /* combine works on any m doubles, so that a long vector may be reduced in pieces */
} fc_reduction;

/* As MPI's. fc_reduce leaves partial results in the data of the ranks other than the root. */
void fc_barrier(const fc_comm *comm);
void fc_bcast(const fc_comm *comm, int root, fc_data data, int64_t bytes);
void fc_reduce(const fc_comm *comm, int root, const fc_reduction *reduction);
void fc_allreduce(const fc_comm *comm, const fc_reduction *reduction);

/* `data` has a piece of `bytes` for each rank, in rank order, and holds the caller's own. */
void fc_allgather(const fc_comm *comm, fc_data data, int64_t bytes);

/* `out` and `in` each have a piece of `bytes` for each rank, in rank order. */
void fc_alltoall(const fc_comm *comm, fc_data out, fc_data in, int64_t bytes);

/* A watch: a message that a rank polls for while it does something else. `receive` must receive it. */
typedef struct {
    const fc_comm *comm; /* NULL once it has been dealt with */
    int from, tag;
    void (*receive)(void *context);
    void *context;
} fc_watch;

/* If the message has come, ends the watch and calls `receive`. Returns whether the watch, which may be NULL,
 * goes on. */
bool fc_poll(fc_watch *watch);

/* As fc_wait for an offload, but deals with the watched message as soon as it comes. */
void fc_wait_watching(fc_rank *rank, fc_request *request, fc_watch *watch);

/* As fc_offload and fc_wait_watching. A rank with no accelerator computes on a second thread. */
void fc_offload_watching(fc_rank *rank, const fc_call *call, fc_watch *watch);

/* Ranks in a circle, and a buffer with a piece for each. Position 0 is the root. */
typedef struct {
    const fc_comm *comm;
    int size, me;           /* the number of positions, and this rank's */
    const int32_t *members; /* the rank at each position; if NULL, ranks from `root` on, ... */
    int root, left_out;     /* ... without the `left_out` that follow it */
    fc_data data;
    int64_t units, unit_bytes; /* the buffer is cut only between units */
    const int32_t *starts;     /* size + 1 bounds of the pieces, in units; if NULL they are even */
    int tag;
    bool synchronous; /* it sends with fc_issend */
    fc_watch *watch;  /* polled after each message; may be NULL */
} fc_ring;

/* Spreads the root's pieces down a binomial tree. */
void fc_ring_scatter(const fc_ring *ring);

/* Moves units between the members until the pieces are even, and sets `starts` to NULL. */
void fc_ring_level(fc_ring *ring);

/* Ring allgather: gives every member every piece, in size - 1 exchanges with alternate neighbours. */
void fc_ring_roll(const fc_ring *ring);

FC_END_PUBLIC
