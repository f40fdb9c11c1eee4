/* Collectives, built on messages. All members of the communicator call them in the same order, with the same
 * root and bytes. The job's rule set chooses the algorithm: see docs/collectives.md. */
#pragma once

#include "flopcast/messages.h"

FC_BEGIN_PUBLIC

/* An in-place reduction of `bytes` at `data`. Each message arrives in `scratch`, which is as large, and
 * `combine` is then called with a = scratch and c = data. The order of the ranks must not matter. */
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

/* The operations that fc_collect takes: those above, and five more. */
typedef enum {
    FC_COLLECTIVE_BARRIER,
    FC_COLLECTIVE_BCAST,
    FC_COLLECTIVE_REDUCE,
    FC_COLLECTIVE_ALLREDUCE,
    FC_COLLECTIVE_ALLGATHER,
    FC_COLLECTIVE_ALLTOALL,       /* from `data` into `other` */
    FC_COLLECTIVE_REDUCE_SCATTER, /* `data` has a piece for each rank, and the caller's own gets the result */
    FC_COLLECTIVE_GATHER,         /* the root's `data` has a piece for each rank; another's only its own */
    FC_COLLECTIVE_SCATTER,        /* the same */
    FC_COLLECTIVE_SCAN,           /* inclusive, and in place */
    FC_COLLECTIVE_NEIGHBOURS,     /* as alltoall, with a piece for each of `to`, and for each of `from` */
    FC_COLLECTIVE_OPERATIONS
} fc_collective_operation;

/* Their names, as rule sets have them. The list ends with NULL. */
extern const char *const fc_operation_names[FC_COLLECTIVE_OPERATIONS + 1];

static inline bool fc_has_pieces(fc_collective_operation operation) {
    return operation >= FC_COLLECTIVE_ALLGATHER && operation != FC_COLLECTIVE_SCAN;
}

static inline bool fc_is_rooted(fc_collective_operation operation) {
    return operation == FC_COLLECTIVE_BCAST || operation == FC_COLLECTIVE_REDUCE ||
           operation == FC_COLLECTIVE_GATHER || operation == FC_COLLECTIVE_SCATTER;
}

static inline bool fc_reduces(fc_collective_operation operation) {
    return operation == FC_COLLECTIVE_REDUCE || operation == FC_COLLECTIVE_ALLREDUCE ||
           operation == FC_COLLECTIVE_REDUCE_SCATTER || operation == FC_COLLECTIVE_SCAN;
}

typedef struct {
    const int *ranks;
    int count;
} fc_neighbours;

/* Any collective. What an operation does not use is left at zero. */
typedef struct {
    fc_collective_operation operation;
    int root;
    fc_data data;
    fc_data other; /* a reduction's scratch buffer, or where an exchange's pieces arrive */
    int64_t bytes; /* of the vector, or of one piece */
    fc_call combine;
    bool divisible; /* as in fc_reduction; a reduce-scatter always is */

    /* MPI's forms that end in v. The pieces' bounds in `data` and in `other` are in bytes, from 0 to the end
     * of the last. Away from the root, a gather or a scatter gives only its own `bytes`. */
    bool uneven;
    const int64_t *starts, *other_starts;

    fc_neighbours to, from;
    const char *algorithm; /* that is to be used whatever the rules say, or NULL */
} fc_collective_call;

void fc_collect(const fc_comm *comm, const fc_collective_call *call);

/* A non-blocking collective. It advances whenever its rank waits in fc_wait or in a blocking call that is
 * built on that, and in the two calls below. The call's buffers and lists must last until it is waited for.
 */
typedef struct fc_pending fc_pending;
fc_pending *fc_collect_start(const fc_comm *comm, const fc_collective_call *call);

/* Whether it is complete. Only fc_collect_wait frees it. */
bool fc_collect_test(fc_pending *pending);
void fc_collect_wait(fc_pending *pending);

/* The name of one of the algorithms of an operation or of its uneven form, from 0 on; NULL after the last. */
const char *fc_collective_algorithm(fc_collective_operation operation, bool uneven, int index);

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

/* A rank's place in a chain that passes a buffer on. */
typedef struct {
    const fc_comm *comm;
    int from, to; /* -1 at the chain's first rank, and at its last */
    int tag;
    fc_data data;
    int64_t bytes, piece_bytes; /* with 0 for the latter, the buffer is one piece */
} fc_chain;

/* Receives the buffer, and passes each piece on as soon as it has come. */
void fc_relay(const fc_chain *given);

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
    bool in_step;     /* its members have just waited for each other, so none is far behind */
    fc_watch *watch;  /* polled after each message; may be NULL */
} fc_ring;

/* Spreads the root's pieces down a binomial tree. */
void fc_ring_scatter(const fc_ring *ring);

/* Moves units between the members until the pieces are even, and sets `starts` to NULL. */
void fc_ring_level(fc_ring *ring);

/* Ring allgather: gives every member every piece, in size - 1 exchanges with alternate neighbours. */
void fc_ring_roll(const fc_ring *ring);

FC_END_PUBLIC
