/* What a runtime must supply, and the records that all runtimes share. There are two: the simulator
 * (sim/engine) and the real one (validate/native). The rest of the workload API is written once, in this
 * folder, on top of what is listed here. */
#pragma once

#include "flopcast/flopcast.h"
#include "kernels/table.h"

#include <glib.h>

/* What all ranks of one process have in common. */
typedef struct {
    const fc_place *places;
    uint64_t seed;
    const fc_kernel_table *kernels;
    const struct fc_libraries *libraries; /* that choose the collectives' algorithms; may be NULL */
    int64_t period; /* a sample is made of runs of so many steps, each in phase with the whole loop */

    /* A bit for each algorithm that has run, on the hosts' data and on the accelerators'. */
    unsigned ran[FC_COLLECTIVE_OPERATIONS][2];
} fc_process;

/* The calls of fc_queue that a rank has yet to wait for. */
typedef struct {
    GPtrArray *requests; /* oldest first; NULL until there is one */
    int64_t waited;      /* the point before the oldest */
} fc_call_queue;

/* The first member of each runtime's own record of a rank. */
struct fc_rank {
    fc_process *process;
    fc_comm world;
    int id, part;    /* among all of the job's */
    fc_comm parents; /* with no rank if it was not spawned */
    int activity;
    int stage;      /* counted from 1 */
    fc_memory home; /* where fc_bulk puts its data */
    bool fetched;   /* it is between fc_fetch_to_host and fc_return_to_accelerator */
    GSList *memory;
    fc_call_queue queue;
    double share_before, share_after; /* of the steps of fc_run_periods, round those of the present loop */

    fc_grid_position position;  /* of a stand-in */
    fc_rows rows;               /* that it stands for, ... */
    const fc_grid_lines *lines; /* ... and then its communicators; otherwise NULL */

    struct fc_pending *pending;         /* its non-blocking collectives */
    struct fc_pending *spare, *records; /* for further collectives, and all that it has made */
    bool in_fused_kernel;               /* what it computes now overlaps its messages, as in NCCL's kernels */
    double extra_wire;  /* what its messages now cross the links with, beyond 1 for each byte */
    double least_gap_s; /* between those that leave its node */
    bool streaming;     /* what it sends now follows other segments closely, and so pays only for its bytes */
};

/* Where a buffer is for the rank's messages. */
static inline fc_memory fc_memory_of(const fc_rank *rank, fc_data data) {
    return data.memory == FC_IN_ACCELERATOR && !rank->fetched ? FC_IN_ACCELERATOR : FC_IN_HOST;
}

/* Where a call's data lies, and so where it runs unless it is staged. */
static inline fc_memory fc_memory_of_call(const fc_rank *rank, const fc_call *call) {
    fc_memory memory = MAX(call->a.memory, MAX(call->b.memory, call->c.memory));
    return rank->fetched ? FC_IN_HOST : memory == FC_NOWHERE ? rank->home : memory;
}

/* Whether it is a stand-in's column, all of whose other members count as absent. */
static inline bool fc_stands_for_all(const fc_comm *comm) {
    return comm->rank->lines && comm->group == comm->rank->lines->column.group;
}

void fc_rank_clear(fc_rank *rank);
void fc_collectives_clear(fc_rank *rank);

/* The loops of fc_run_periods differ from others in the size of their samples, and a closing loop is not
 * counted. */
typedef enum {
    FC_PLAIN_LOOP,
    FC_CLOSING_LOOP,
    FC_UNSETTLED_PERIOD,
    FC_LOOP_OF_PERIODS,
    FC_SETTLED_PERIOD
} fc_loop_role;

typedef struct {
    fc_loop_role role;
    int64_t length; /* of each period in a loop of them; otherwise 0 */
} fc_nesting;

static inline fc_loop fc_loop_whole(fc_rank *rank, int64_t count) {
    return (fc_loop){.rank = rank, .count = count, .steps = count, .head = count, .tail = 0, .ordinal = -1};
}

/* How many steps each one between the head and the tail stands for. */
static inline double fc_loop_stride(const fc_loop *loop) {
    int64_t plain = loop->head + loop->tail;
    return (double)(loop->count - plain) / (double)(loop->steps - plain);
}

static inline double fc_loop_done(const fc_loop *loop) {
    const fc_rank *rank = loop->rank;
    return rank->share_before +
           (1 - rank->share_after - rank->share_before) * (double)loop->ordinal / (double)MAX(loop->steps, 1);
}

/* What all members of a communicator must pass alike. */
typedef struct {
    fc_collective_operation operation;
    int root;      /* 0 if it has none */
    int64_t bytes; /* -1 where each member has its own */
} fc_signature;

/* How a communicator lies on the nodes. Consecutive members on one node count as a node of it. */
typedef struct {
    int nodes, narrowest, widest;
    bool accelerated; /* every member has an accelerator */
    int *node_of;     /* each member */
    int first[];      /* member of each node, and then the size */
} fc_node_map;

/* `world` has each member's place among `places`. The caller frees it with g_free. */
fc_node_map *fc_node_map_new(const fc_place *places, const int *world, int size);

/* What the members choose an algorithm by, and so must see alike. */
typedef struct {
    int64_t bytes;
    bool on_gpus;
    int64_t number; /* of the call, among the communicator's collectives */
    const fc_node_map *map;
} fc_agreement;

/* `count` pieces of `bytes` each, a stride apart. A library handles `blocks` of them one by one. */
typedef struct {
    int64_t bytes, count, from_stride, to_stride, blocks;
} fc_copy_shape;

/* Does nothing unless both buffers have storage. */
void fc_copy_pieces(fc_data to, fc_data from, const fc_copy_shape *shape);

/* A runtime's fc_wait calls this first if the rank has `pending` collectives. They advance until the request
 * is complete. */
void fc_advance_pending(fc_rank *rank, fc_request *request);

typedef struct {
    int activities, stages, parts, host_threads;
    bool replays; /* a trace, whose tags and sizes are its program's */
} fc_limits;

/* ---- What a runtime must supply ----
 *
 * First, these calls of the workload API. The installed headers declare them, and misuse.h has the checks of
 * their arguments. The test `workload_api` keeps this section complete.
 *
 *   rank.h         fc_comm_split fc_now fc_stopwatch
 *   data.h         fc_bulk_in
 *   calls.h        fc_compute fc_ask fc_offload fc_fetch_to_host fc_return_to_accelerator fc_spend fc_pause
 *   messages.h     fc_isend fc_issend fc_irecv fc_probe fc_wait_for_message fc_test fc_wait fc_wait_any
 *   collectives.h  fc_wait_watching fc_offload_watching
 *   loop.h         fc_series_begin fc_series_end
 *   streams.h      fc_parallel fc_stream_new fc_stream_bulk fc_enqueue fc_stream_follow fc_stream_wait
 *   modules.h      fc_spawn fc_release fc_reserve fc_give_back
 *
 * Second, the hooks below, which only the common code calls. */

/* The bounds that the checks for misuse hold a rank to. */
fc_limits fc_backend_limits(fc_rank *rank);

/* Ends the run as a failure. */
G_NORETURN void fc_backend_stop(fc_rank *rank, const char *message);

/* The rank begins a collective. Sooner or later the call must be compared with the other members'. */
fc_agreement fc_backend_collective(const fc_comm *comm, fc_signature call, bool on_gpus);

/* Carries out a blocking collective by other means than its messages, or returns false on all members. */
bool fc_backend_collect(struct fc_pending *collective);

/* Time that a modelled library spends on a round. A real run has its own. */
void fc_backend_overhead(fc_rank *rank, double time_s);

/* A collective's copy within the rank's own memory. */
void fc_backend_copy(fc_rank *rank, fc_data to, fc_data from, const fc_copy_shape *shape);

/* Starts a call behind the rank's earlier queued ones. Only fc_wait is given the request. */
fc_request *fc_backend_queue(fc_rank *rank, const fc_call *call);

/* Whether so many pieces of a relay are to travel as one message. All members get the same answer. */
bool fc_backend_joins(fc_rank *rank, int64_t pieces);

/* As fc_mean_share and fc_repeat, of a rank that stands for others. */
double fc_backend_share(fc_rank *rank, double share);
void fc_backend_repeat(fc_rank *rank, int64_t turns);

/* Sets the loop's steps, head and tail, if it is to be sampled. */
void fc_backend_sample(fc_loop *loop, int64_t stages, fc_steps steps, fc_nesting nesting);

/* The loop has moved to its next ordinal. */
void fc_backend_step(const fc_loop *loop);

/* The round of a ring allgather before which every member is to call the next hook, or -1 for none. */
int fc_backend_merge_point(const fc_ring *ring);

/* Stands in for some rounds from `round` on, and returns their number. */
int fc_backend_merge(const fc_ring *ring, int round);
