/* All that a workload sees. The simulator and the native runtime both implement it.
 *
 * A workload is straight-line SPMD C: it holds no globals and never asks whether it is being simulated.
 * Sizes are bytes, times are seconds, and ranks are numbered from 0 within a communicator. */
#pragma once

#include "base/setting.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- Ranks ---- */

typedef struct fc_rank fc_rank;
typedef struct fc_group fc_group;

/* One rank's view of a communicator. The group behind it is stored once. */
typedef struct {
    fc_rank *rank;
    fc_group *group;
    int me, size;
} fc_comm;

/* Where a rank runs. */
typedef struct {
    int node;
    int threads;
    int accelerator; /* which of its node's it hands work to, or -1 */
    int kind;        /* equal for ranks with the same type of node, threads and use of an accelerator */
    double speed;    /* in a weighted job, at the workload's typical step; only ratios count */
    double
        cpu_share; /* in a job that splits calls, the part at which its cores and accelerator end together */
} fc_place;

/* The ranks that started with this one: the job's first ones, or a spawned part. */
const fc_comm *fc_world(const fc_rank *rank);
fc_place fc_place_of(const fc_rank *rank, int world_rank);

/* Collective, as MPI_Comm_split. It belongs in `prepare`, and costs no simulated time. */
fc_comm fc_comm_split(const fc_comm *parent, int colour, int key);

/* Time since the timed part began. */
double fc_now(fc_rank *rank);

/* A clock for timing the rank's own work. Unlike fc_now, a sampled loop does not stretch it. */
double fc_stopwatch(fc_rank *rank);

/* Books what follows to an entry of the workload's `activities`. Returns the one before. */
int fc_activity(fc_rank *rank, int activity);

/* The calls that follow belong to that one of the workload's `stages`, or with -1 to none. */
void fc_stage(fc_rank *rank, int stage);

/* The job's seed. Key random numbers by it and by what they are for, never by the order of draws. */
uint64_t fc_seed(const fc_rank *rank);

/* ---- Memory, all of which the runtime frees when the run ends ---- */

/* A position in a buffer. Where `base` is NULL the buffer has a size and no storage. */
typedef struct {
    void *base;
    int64_t offset; /* bytes */
    int64_t ld;     /* doubles from one column to the next, in a matrix */
} fc_data;

/* Zeroed bulk data. It has storage in a native run only, so that only kernels and messages may touch it. */
fc_data fc_bulk(fc_rank *rank, int64_t bytes);

/* Zeroed memory that is real in both runtimes, for state and small control messages. */
void *fc_alloc(fc_rank *rank, size_t bytes);

static inline fc_data fc_control(void *memory) {
    return (fc_data){memory, 0, 0};
}

static inline fc_data fc_skip(fc_data data, int64_t bytes) {
    return (fc_data){data.base, data.offset + bytes, data.ld};
}

static inline int64_t fc_doubles(int64_t count) {
    return count * (int64_t)sizeof(double);
}

static inline fc_data fc_matrix(fc_data data, int64_t ld) {
    return (fc_data){data.base, data.offset, ld > 1 ? ld : 1};
}

static inline fc_data fc_at(fc_data matrix, int64_t row, int64_t column) {
    return fc_skip(matrix, fc_doubles(row + column * matrix.ld));
}

static inline void *fc_address(fc_data data) {
    return data.base ? (char *)data.base + data.offset : NULL;
}

/* ---- Kernels ---- */

typedef struct fc_kernel fc_kernel;

/* Each kernel's descriptor says what it makes of these. Only m, n and k decide its cost. */
typedef struct {
    const fc_kernel *kernel;
    int64_t m, n, k;
    fc_data a, b, c;
    int64_t option[4];
} fc_call;

struct fc_kernel {
    const char *name;
    bool threaded;                                 /* it runs on all the rank's threads, and not on one */
    double (*flops)(double m, double n, double k); /* NULL if it only moves data */
    double (*bytes)(double m, double n, double k); /* to and from memory */
    /* What a simulated call does to control data, in place of the body; NULL for nothing. */
    void (*stand_in)(const fc_call *call, uint64_t seed);
    double
        share_of_dgemm; /* its usual rate on a core, for platforms that do not state one; 0 for all of it */
    bool single;        /* its flops are in single precision */
    void (*body)(const fc_call *call); /* of a plug-in's kernel: what a real run does */
};

typedef struct fc_request fc_request;

void fc_compute(fc_rank *rank, const fc_call *call);

/* Calls a kernel that makes a choice from the data, with `c` set to room for its answer, which lasts until
 * this rank asks again. A simulated answer is a typical one that depends on the seed, the shape and the
 * options. */
const void *fc_ask(fc_rank *rank, const fc_call *call, size_t answer_bytes);

/* Hands a call to the rank's accelerator, behind the rank's earlier ones. A rank with none computes it now.
 */
fc_request *fc_offload(fc_rank *rank, const fc_call *call);

/* In a `resident` job an accelerator rank's data lies on its accelerator, where all its kernels run. Between
 * these two calls they run on its cores instead, on `bytes` that cross the bus at each. Elsewhere they do
 * nothing. */
void fc_fetch_to_host(fc_rank *rank, int64_t bytes);
void fc_return_to_accelerator(fc_rank *rank, int64_t bytes);

/* Work of which only the time is known. In a replay that is the recording machine's time. */
void fc_spend(fc_rank *rank, double time_s);

/* Lets time pass, with its cores idle. */
void fc_pause(fc_rank *rank, double time_s);

/* ---- Host threads, and streams of work for the accelerator, with CUDA's meaning ---- */

/* Runs `body` on each of the job's `host_threads`, and returns when all have. Thread 0 is the rank itself,
 * and only it may send messages. */
typedef void fc_thread_body(fc_rank *thread, int number, void *context);
void fc_parallel(fc_rank *rank, fc_thread_body *body, void *context);

typedef struct fc_stream fc_stream;

/* Work in a default stream runs after all earlier work of its context, and before all later, except that of
 * streams that do not block. */
typedef enum { FC_BLOCKING, FC_NON_BLOCKING, FC_DEFAULT_STREAM } fc_stream_kind;

typedef struct {
    int number;   /* by which results name it */
    int thread;   /* the one that fills it */
    int priority; /* the lower goes first */
    fc_stream_kind kind;
} fc_stream_role;

/* It belongs in `prepare`. A rank ends only when its streams are empty. */
fc_stream *fc_stream_new(fc_rank *rank, fc_stream_role role);

/* As fc_bulk, on the accelerator or in pinned host memory. */
fc_data fc_stream_bulk(fc_stream *stream, int64_t bytes, bool on_accelerator);

typedef struct {
    int64_t blocks, threads; /* of the grid, and of a block */
    int64_t registers;       /* of a thread */
    int64_t shared_bytes;    /* of a block */
} fc_geometry;

typedef enum { FC_LAUNCH, FC_COPY_IN, FC_COPY_OUT } fc_operation_kind;

typedef struct {
    fc_operation_kind kind;
    const char *name;  /* which must last for the run; NULL for the kernel's */
    const char *where; /* its user wrote it, or NULL */
    int64_t label;     /* its place in the result's list */
    fc_call call;      /* a copy moves m bytes from a to c */
    fc_geometry geometry;

    /* A launch with no kernel has blocks that take this time, and meanwhile want these shares of an SM's
     * arithmetic and of the device's bandwidth. */
    double block_s, sm_share, memory_share;

    /* In a replay: how long it ran on the recording's device, and its call on the host. 0 if unknown. */
    double recorded_s, recorded_call_s;
} fc_operation;

/* A point in a stream is the number of its entries up to there. Each of the next two calls makes an entry. */
#define FC_STREAM_END INT64_MAX

void fc_enqueue(fc_rank *thread, fc_stream *stream, const fc_operation *operation);

/* Holds `stream` back until `other` has passed a point, as a CUDA event does. */
void fc_stream_follow(fc_rank *thread, fc_stream *stream, fc_stream *other, int64_t point);

void fc_stream_wait(fc_rank *thread, fc_stream *stream, int64_t point);

/* ---- Messages, with MPI's meaning. Tags run from 0 to FC_TAGS - 1. ---- */

enum { FC_ANY_SOURCE = -1, FC_TAGS = 32000 };

fc_request *fc_isend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes);

/* Completes only once the receiver has asked for it, however small it is. */
fc_request *fc_issend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes);

fc_request *fc_irecv(const fc_comm *comm, int from, int tag, fc_data data, int64_t bytes);

/* Whether such a message is waiting to be received. */
bool fc_probe(const fc_comm *comm, int from, int tag);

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

/* ---- Collectives, built on those messages ---- */

/* A reduction of `bytes` at `data`. `combine` is called with a = what arrived and c = data. */
typedef struct {
    fc_data data, scratch;
    int64_t bytes;
    fc_call combine;
    bool divisible; /* combine works on any m doubles, so that a long vector may be reduced in pieces */
} fc_reduction;

void fc_barrier(const fc_comm *comm);
void fc_bcast(const fc_comm *comm, int root, fc_data data, int64_t bytes);
void fc_reduce(const fc_comm *comm, int root, const fc_reduction *reduction);
void fc_allreduce(const fc_comm *comm, const fc_reduction *reduction);

/* `data` has a piece of `bytes` for each rank, in rank order, and holds the caller's own. */
void fc_allgather(const fc_comm *comm, fc_data data, int64_t bytes);
void fc_alltoall(const fc_comm *comm, fc_data out, fc_data in, int64_t bytes);

/* A message that a rank looks out for while it does something else. */
typedef struct {
    const fc_comm *comm; /* NULL once it has been dealt with */
    int from, tag;
    void (*receive)(void *context);
    void *context;
} fc_watch;

/* Calls `receive` if the message has come, and ends the watch. Returns whether it is still watching. */
bool fc_poll(fc_watch *watch);

/* As fc_wait for an offload, but deals with the watched message as soon as it comes. */
void fc_wait_watching(fc_rank *rank, fc_request *request, fc_watch *watch);

/* As fc_offload and fc_wait_watching. A rank with no accelerator computes on a second thread. */
void fc_offload_watching(fc_rank *rank, const fc_call *call, fc_watch *watch);

/* Ranks in a circle, and a buffer with a piece for each. Position 0 is the root. */
typedef struct {
    const fc_comm *comm;
    int size, me;
    const int32_t *members; /* the rank at each position; if NULL, ranks from `root` on, ... */
    int root, left_out;     /* ... without the `left_out` that follow it */
    fc_data data;
    int64_t units, unit_bytes;
    const int32_t *starts; /* size + 1 bounds of the pieces, in units; if NULL they are even */
    int tag;
    bool synchronous;
    fc_watch *watch; /* polled after each message; may be NULL */
} fc_ring;

/* Spreads the root's pieces down a binomial tree. */
void fc_ring_scatter(const fc_ring *ring);

/* Moves units between the members until the pieces are even. */
void fc_ring_level(fc_ring *ring);

/* Gives everyone every piece, in size - 1 exchanges with alternate neighbours. */
void fc_ring_roll(const fc_ring *ring);

/* ---- Modules, and ranks that are spawned on them ---- */

enum { FC_MAX_MODULES = 8 };

/* A group of a job's ranks, one on each of some nodes of a module. The parts that start the run come first. A
 * spawned one goes through `prepare` and `run` each time that it is spawned. */
typedef struct {
    const char *name;
    const char *where, *key; /* its user wrote it; or else the setting that decides its size */
    int module;
    int64_t ranks;
    int64_t spare_nodes; /* that it holds besides */
    bool spawned;
} fc_part;

int fc_part_of(const fc_rank *rank);

/* An inter-communicator to those who spawned this rank; NULL if none did. In one, `size` and the ranks of
 * peers are the other side's, and there are no collectives. */
const fc_comm *fc_parents(const fc_rank *rank);

/* Collective. Starts a part, as MPI_Comm_spawn does, and returns the inter-communicator to it. */
fc_comm fc_spawn(const fc_comm *parents, int part);

/* Collective over the same ranks. Waits until that part has ended. */
void fc_release(const fc_comm *parents, const fc_comm *children);

/* Collective. In a `pooled` job a part has nodes only from fc_reserve to fc_give_back, or from its spawn to
 * its release. Requests wait in order for each module. A real run has no pool, and never waits. */
void fc_reserve(const fc_comm *comm, const int *parts, int count);
void fc_give_back(const fc_comm *comm, const int *parts, int count);

/* An array of `units` that lies in even shares on the ranks of each side of an inter-communicator. */
typedef struct {
    const fc_comm *other_side;
    int own_size;
    int tag;
    int64_t units, unit_bytes;
    fc_data share; /* this rank's */
} fc_shares;

static inline int64_t fc_share_start(int64_t units, int rank, int size) {
    return units / size * rank + units % size * rank / size;
}

/* The most requests that the next call makes. */
static inline int fc_shares_peers(const fc_shares *shares) {
    return shares->other_side->size / shares->own_size + 2;
}

/* Starts to move the array to the other side, or from it. Returns the number of requests. */
int fc_shares_post(const fc_shares *shares, bool sending, fc_request **requests);
void fc_shares_move(const fc_shares *shares, bool sending);

/* ---- Task graphs, after OmpSs ----
 * Tasks run on parts, as their data allows, with the result that they would have in the order of their list.
 * Data starts on the first part, which spawns the others and relays between them. */

enum { FC_READS = 1, FC_WRITES = 2, FC_MAX_GRAPH_PARTS = 64, FC_MAX_GRAPH_DATA = 4096 };

typedef struct {
    int datum;
    unsigned mode;
} fc_access;

typedef struct {
    int64_t doubles;
    bool returned; /* to the first part, at the end */
} fc_datum;

typedef struct {
    int part;
    const fc_access *accesses; /* each datum at most once */
    int access_count;
} fc_graph_task;

typedef struct {
    const fc_datum *data;
    const fc_graph_task *tasks;
    int data_count, task_count, part_count;
    int64_t passes; /* through the list */
} fc_graph;

/* What each part has to do. It is made once, in `plan`, and refers to the graph's arrays. */
typedef struct fc_graph_plan fc_graph_plan;
fc_graph_plan *fc_graph_plan_new(fc_graph graph);
void fc_graph_plan_free(fc_graph_plan *plan);
bool fc_graph_keeps(const fc_graph_plan *plan, int part, int datum);

/* All ranks of a task's part call it together, each with its shares of all data. To keep transfers going, it
 * computes by fc_offload_watching. */
typedef void fc_task_body(fc_rank *rank, int task, int64_t pass, const fc_data *shares, fc_watch *watch,
                          void *context);

typedef struct fc_graph_run fc_graph_run;
fc_graph_run *fc_graph_prepare(fc_rank *rank, const fc_graph_plan *plan);

typedef struct {
    fc_task_body *body;
    void (*finish)(const fc_comm *other_side, void *context); /* optional: on each side, before a release */
    void *context;
    int spawning; /* the activity that spawns and releases are booked to */
} fc_graph_hooks;

/* Every part calls it. */
void fc_graph_execute(fc_graph_run *run, const fc_graph_hooks *hooks);

/* ---- Repetition, which means the plain thing natively and under --exact, and may cost less otherwise ----
 */

/* A loop whose cost varies smoothly; the simulator may run a weighted sample of its steps. It may not be left
 * early, or hold another. */
typedef struct {
    fc_rank *rank;
    int64_t count;   /* of steps in the whole loop */
    int64_t steps;   /* that are run */
    int64_t head;    /* the first `head` and last `tail` of those stand for themselves */
    int64_t tail;    /* alone, so that filling and draining a pipeline count once */
    int64_t ordinal; /* advances by one: decide owners, tags and look-ahead by it */
} fc_loop;

/* `stages` is the length of the pipeline that the steps pass through. All ranks must give the same figures.
 */
fc_loop fc_loop_over(fc_rank *rank, int64_t count, int64_t stages);
bool fc_loop_next(fc_loop *loop);

/* The step of the whole loop that an ordinal stands for: decide sizes by it. */
int64_t fc_loop_index(const fc_loop *loop, int64_t ordinal);

/* Brackets one of `turns` like exchanges of bulk data, which is to be skipped if this returns false.
 * The simulator may let a few of them stand for all. */
bool fc_series_begin(fc_rank *rank, int64_t turn, int64_t turns);
void fc_series_end(fc_rank *rank);

/* ---- The workload itself ---- */

/* What there is to run on, for settings that default to all of it. */
typedef struct {
    int64_t ranks;
    int64_t bytes_per_rank;             /* 0 if unknown */
    int64_t accelerator_bytes_per_rank; /* the same, of those that have one */
    const void *trace;                  /* that a replay has read */
    int module_count;                   /* 0 for a real run with no platform */
    struct {
        char name[64];
        int64_t nodes;
    } modules[FC_MAX_MODULES];
} fc_room;

/* The module of that name, or `otherwise` if the name is NULL or there is no platform; -1 if there is none.
 */
int fc_module_named(const fc_room *room, const char *name, int otherwise);

enum { FC_TYPICAL_CALLS = 4, FC_MAX_STAGES = 8 };

typedef struct {
    int64_t ranks;
    double flops;         /* that the rate is quoted for; 0 for no rate */
    double repetitions;   /* that the time is divided by */
    double events;        /* roughly, in an exact run; small jobs are always simulated exactly */
    double events_a_step; /* of its main loop, which decide what a sampled run costs */
    bool resident;        /* accelerator ranks keep their memory on the accelerator */
    int64_t host_threads; /* of a rank, in fc_parallel; 0 for one */
    const fc_part *parts; /* of a modular workload, in place of `ranks` */
    int part_count;
    bool pooled;            /* its parts take turns on the nodes */
    bool lists_launches;    /* the result names each of them */
    const char *refusal;    /* why the settings do not go together, or NULL, ... */
    const char *refused_at; /* ... and the record at fault, if one is */

    /* For balancing: the shapes of one rank's calls in a typical step, the main one first. With none, a
     * workload cannot be balanced. */
    fc_call typical[FC_TYPICAL_CALLS];
    bool offloads; /* an accelerator rank hands over the main call, ... */
    bool splits;   /* ... all but a share that its cores keep */
} fc_demand;

typedef struct {
    double value;
    bool passed;
    struct {
        const char *name;
        double value;
    } figures[4]; /* more that the result is to show */
} fc_verdict;

typedef struct {
    const char *name;
    const char *summary;
    const fc_setting *settings;
    size_t settings_bytes;
    const char *ranks_key, *size_key; /* the settings that decide the number of ranks, and their memory */
    const char *const *activities;    /* ends with NULL */
    bool spread;                      /* unless the layout says otherwise, each rank has a node of its own */
    bool modular;                     /* its demand is made of parts */
    bool streaming; /* its ranks fill streams, and unless the layout says otherwise each has an accelerator */

    /* Fills in optional settings that are still zero, and says what the job needs. */
    fc_demand (*plan)(void *settings, fc_room room);
    void (*forget)(void *settings); /* optional: frees what `plan` has put in them */
    double (*memory)(const void *settings, int world_rank);

    /* Of a streaming workload: its unlike launches from 0 on, until it returns false, so that one that can
     * never fit is refused before the run. */
    bool (*launch)(const void *settings, int64_t index, fc_operation *launch);

    /* In a weighted job: deals the work in proportion to the places' speeds, whatever its size, and notes
     * that in the settings. Returns memory for the runtime to free. */
    void *(*weigh)(void *settings, const fc_place *places);

    /* What `tune` tries, in order, each as "KEY=A,B,C"; ends with NULL, or is NULL. A size such as 80% is a
     * share of the memory, and "grid=any" leaves the grids to it. */
    const char *const *tuning;

    /* Allocates and splits communicators, untimed, and returns the rank's state. */
    void *(*prepare)(fc_rank *rank, const void *settings);
    void (*run)(void *state);

    /* Optional: the loop as a sequence of stages, whose coupling the probe can measure. After a `run`,
     * `stage` must run any of them, in any order and any number of times. */
    const char *const *stages; /* ends with NULL */
    void (*stage)(void *state, int stage);
    const char *probed; /* KEY=VALUE words that make a run short, for the probe; or NULL */

    const fc_kernel *const *kernels; /* a plug-in's own; ends with NULL, or is NULL */

    /* Optional and not timed. They are called only where bulk data has storage, and may touch it. */
    void (*fill)(void *state);
    fc_verdict (*check)(void *state);
    const char *check_name;

    /* Optional: the run as a line of the table that its users know, under `table_heading`. */
    void (*table_row)(const void *settings, double time_s, char *row, size_t size);
    const char *table_heading;
} fc_workload;

/* ---- Plug-ins ---- */

/* Changes whenever a plug-in must be compiled again. */
enum { FC_INTERFACE = 1 };

typedef struct {
    int interface;
    const fc_workload *workload;
} fc_plugin_entry;

/* A shared library says FC_PLUGIN(workload); once. */
extern const fc_plugin_entry fc_plugin;
#define FC_PLUGIN(workload) const fc_plugin_entry fc_plugin = {FC_INTERFACE, &(workload)}
