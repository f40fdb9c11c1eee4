/* What the ranks of an MPI trace did, in one form for all formats. The actions lie on disk. */
#pragma once

#include "base/lanes.h"
#include "base/meter.h"
#include "trace/trace.h"

typedef enum {
    FC_DO_NOTHING,
    FC_DO_COMPUTE,
    FC_DO_PAUSE, /* for as long as a call took that is not modelled */
    FC_DO_SEND,
    FC_DO_RECEIVE,
    FC_DO_PROBE, /* waits until a message could be received */
    FC_DO_WAIT,
    FC_DO_PIECE, /* what the next collective sends to one peer; they come in order, for all its ranks */
    FC_DO_COLLECTIVE
} fc_action_kind;

/* The size of each is what a rank contributes, or sends to one peer. All ranks give the same for the first
 * seven. For the last three it is the rank's own piece, which it gives or gets. */
typedef enum {
    FC_OP_BARRIER,
    FC_OP_BCAST,
    FC_OP_REDUCE,
    FC_OP_ALLREDUCE,
    FC_OP_ALLGATHER,
    FC_OP_ALLTOALL,
    FC_OP_SCAN,
    FC_OP_GATHER,
    FC_OP_SCATTER,
    FC_OP_GATHERV,
    FC_OP_ALLTOALLV,
    FC_OP_SCATTERV,
    FC_OP_ALLGATHERV,
    FC_OP_REDUCE_SCATTER
} fc_collective_kind;

static inline bool fc_has_root(int operation) {
    return operation == FC_OP_BCAST || operation == FC_OP_REDUCE || operation == FC_OP_GATHER ||
           operation == FC_OP_SCATTER || operation == FC_OP_GATHERV || operation == FC_OP_SCATTERV;
}

static inline bool fc_has_own_piece(int operation) {
    return operation >= FC_OP_SCATTERV;
}

/* What a trace may leave out: the tag of both halves of a Sendrecv, or all about a receive's message. Such a
 * receive, and any probe, has its recorded time as its amount, and becomes a pause if it gets no message. */
enum { FC_UNTAGGED = -2, FC_UNKNOWN_SENDER = -2 };

/* In place of a slot for a request: the call waits at once, or never. */
enum { FC_WAITS_AT_ONCE = -1, FC_NEVER_WAITS = -2 };

typedef struct {
    uint8_t kind, operation;
    bool synchronous;
    bool milestone;          /* a send or a collective of the program's own, by which two runs are lined up */
    int32_t comm;            /* the split of the world that made it; 0 for the world */
    int32_t peer, tag, slot; /* the peer, or the root, is a rank of that communicator */
    int32_t path;
    union {
        int64_t bytes;
        double amount; /* seconds, or flops */
    };
    union {
        double end_s; /* as measured */
        int64_t line; /* of a trace in text, which holds no times */
    };
} fc_action;

/* A chain of nested regions. Path 0 is outside all. */
typedef struct {
    int parent, outermost;
    const char *name; /* interned */
    double computed;  /* in it and not in its children, over all ranks */
} fc_path;

/* A rank's place in one split of the world. Colour 0 is for those that need none. */
typedef struct {
    int colour, key;
    int64_t collectives;
} fc_membership;

typedef struct {
    int split, size;
    int *members;      /* world ranks */
    GPtrArray *starts; /* for each collective with own pieces: a GBytes of their size + 1 bounds */
} fc_script_comm_info;

/* The ways in which ranks can fail to fit together. */
typedef enum { FC_UNPAIRED, FC_DISAGREEING, FC_DEADLOCKED, FC_FAULTS } fc_fault;

typedef struct {
    double zero_s; /* what its actions' times count from; the next two count from 0 */
    double start_s, end_s, computed;
    int64_t milestones;
    GArray *memberships; /* by split, as far as it has any */
    int slots;
    GArray *free_slots;
    fc_action computing; /* that has not been added yet */
    const char *file;    /* that its actions' lines are in, while it is read; or NULL */
} fc_script_rank;

typedef struct {
    fc_lanes *actions;
    GChecksum *digest;
    int rank_count, split_count;
    GArray *comms; /* by colour; the world is 1 */
    fc_script_rank *ranks;
    GArray *paths;
    GHashTable *path_numbers;
    int64_t messages, bytes, collectives;
    double events; /* of a replay, roughly */
    int64_t action_count;
    uint64_t hash; /* of the actions */

    /* Of an archive that one of our runs wrote. */
    const char *workload, *platform; /* interned */
    bool approximated;
    double repetitions;
} fc_mpi_script;

enum { FC_MAX_TRACE_RANKS = 262144 };
#define FC_MAX_TRACE_BYTES 0x1p44 /* of one message, so that a piece for every rank can be counted */

/* Makes it the trace's content. */
fc_mpi_script *fc_script_new(fc_trace *trace, int ranks, GError **error);

int fc_script_path(fc_mpi_script *script, int parent, const char *name);

static inline const fc_path *fc_path_at(const fc_mpi_script *script, int path) {
    return &g_array_index(script->paths, fc_path, path);
}

static inline fc_membership *fc_membership_of(const fc_mpi_script *script, int rank, int split) {
    return &g_array_index(script->ranks[rank].memberships, fc_membership, split);
}

static inline fc_script_comm_info *fc_comm_of_colour(const fc_mpi_script *script, int colour) {
    return &g_array_index(script->comms, fc_script_comm_info, colour);
}

/* Returns the `comm` of a new communicator of these world ranks. */
int fc_script_comm(fc_mpi_script *script, const int *members, int size);

void fc_script_compute(fc_mpi_script *script, int rank, int path, double amount, double end_s);

/* `before` names the region of the computing that leads up to it. Returns the address by which it can be
 * amended. */
int64_t fc_script_add(fc_mpi_script *script, int rank, const fc_action *action, const char *before);
void fc_script_amend(fc_mpi_script *script, int rank, int64_t address, const fc_action *action);

int fc_script_take_slot(fc_mpi_script *script, int rank);
void fc_script_free_slot(fc_mpi_script *script, int rank, int slot);

/* Says what the trace holds, and refuses ranks that do not fit together. `causes` has a sentence, or NULL, on
 * how a trace of its format comes by each fault. */
bool fc_script_finish(fc_trace *trace, const char *const causes[FC_FAULTS], GError **error);

/* The computing in each region, with those inside it, by its name. */
json_t *fc_script_regions(const fc_mpi_script *script);

/* Tells the meter that so many equal parts are to be read. The dry run takes about a fifth as long. */
static inline void fc_script_expect(double parts) {
    fc_meter_expect(1.2 * parts);
}
