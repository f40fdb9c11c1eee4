/* What measurement files say of a machine, in one form whatever program wrote them. All quantities are SI. */
#pragma once

#include "base/settings.h"
#include "base/text.h"
#include "flopcast/kernels.h"
#include "platform/platform.h"

/* Each is the time of one message, against its size. */
typedef enum {
    FC_ONE_WAY,     /* half a round trip */
    FC_STREAM,      /* its share of a long burst */
    FC_SEND,        /* in the send call */
    FC_RECEIVE,     /* in the receive call, after it has arrived */
    FC_EXCHANGE,    /* while another goes the opposite way */
    FC_LOADED,      /* while all cores compute or poll */
    FC_NODE_STREAM, /* its share of what many ranks of a node send at once */
    FC_CURVES
} fc_curve;
extern const char *const fc_curve_names[FC_CURVES];

typedef struct {
    double bytes, time_s;
} fc_timing;

typedef enum { FC_UNPLACED, FC_BETWEEN, FC_WITHIN } fc_reach;

typedef struct {
    char *source;
    bool probed;
    bool starved; /* the probe's ranks had to share their cores */
    bool on_gpus; /* both buffers lay in accelerators' memories */
    fc_reach reach;
    int from, to;                     /* node types */
    GArray *curves[FC_CURVES];        /* of fc_timing */
    int64_t rendezvous_bytes, probes; /* 0 if unknown */
    bool fills_node;                  /* FC_NODE_STREAM had a rank on every core */
} fc_link_evidence;

typedef enum { FC_BUSY, FC_ALONE, FC_ON_HELPER, FC_CONDITIONS } fc_condition;
extern const char *const fc_condition_names[FC_CONDITIONS];

typedef struct {
    double time_s, m, n, k;
} fc_call_timing;

enum { FC_CACHES = 3 };

/* The time of a chain of a loop's kernels, or of one alone. All texts are interned, and what a file does not
 * give is "" or 0. */
typedef struct {
    const char *where;
    const char *workload, *machine;
    int type;          /* among those of a probe; otherwise -1 */
    const char *chain; /* names joined by '+' */
    double ranks, size, bytes, time_s;
    bool starved;
} fc_chain_timing;

/* Figures that a file does not give are 0. */
typedef struct {
    char *source, *name;
    bool probed; /* otherwise count and cores are those of a run, and perhaps not of the machine */
    bool starved;
    int64_t count, cores, sockets, memory_bytes;
    int64_t ranks;                  /* of the run that measured the next figures */
    double rates[2], bandwidths[2]; /* of a core in DGEMM and in memory, by FC_BUSY and FC_ALONE */
    const fc_kernel_table *kernels;
    GArray **calls[FC_CONDITIONS]; /* of fc_call_timing, by slot */
} fc_node_evidence;

/* STREAM's triad counts three of the four words that it moves, since a core reads a line before it stores
 * into it. Kernels count all four. */
#define FC_TRIAD_WITH_WRITE_ALLOCATE (4.0 / 3)

/* A run of STREAM on the cores. */
typedef struct {
    const char *source;
    int64_t threads;
    double triad; /* as STREAM counts it */
} fc_stream_run;

/* What is known of one accelerator. Those that do not say otherwise are bandwidths. */
typedef enum {
    FC_TO_DEVICE,
    FC_TO_HOST,
    FC_BOTH_WAYS,       /* over the host link, in both directions together */
    FC_LINK_AMONG_ALL,  /* one direction of it, while all the node's accelerators copy */
    FC_LINK_IN_LINPACK, /* the same, while all those of a Linpack run do */
    FC_PEER,            /* from one accelerator to another */
    FC_TO_ALL_PEERS,    /* the total between one and all the others */
    FC_TRIAD,           /* in its memory */
    FC_LOCAL_COPY,      /* the same, counting what is read and what is written */
    FC_NOMINAL_MEMORY,  /* from the memory's clock and width */
    FC_DEVICE_DGEMM,    /* flop/s */
    FC_SQUARE_PANEL, /* k^3 over the time to factor a panel of k x k, which is all delays between kernels */
    FC_DEVICE_BYTES, /* the size of its memory */
    FC_DEVICE_HELD,  /* bytes that it is known to have held */
    FC_DEVICE_COUNT, /* on a node, at least */

    /* What NVIDIA's HPL measures round its accelerators. */
    FC_CORE_DGEMM,         /* flop/s of one of a rank's cores, ... */
    FC_CORE_TRIAD,         /* ... and its bandwidth */
    FC_NETWORK_IN_LINPACK, /* of a long message along a process row or column that spans nodes */
    FC_GAUGES
} fc_gauge;

typedef struct {
    double value;
    double k;     /* of a DGEMM; 0 if unknown */
    int from, to; /* of FC_PEER */
} fc_reading;

typedef struct {
    GArray *all;  /* of fc_reading */
    char *source; /* NULL while there are none */
} fc_readings;

typedef struct {
    const char *path; /* as messages show it */
    char *name;       /* without its folder */
    GPtrArray *kinds; /* what was found in it */
    bool calibrates;  /* it holds more than runs */
    int runs, first_run_line;
    int tables; /* of collectives */
} fc_source;

/* A benchmark's table of one collective, whose rows are runs. */
typedef struct {
    const char *benchmark, *operation; /* literals */
    int64_t ranks, ranks_on_a_node;    /* the latter is 0 if unknown */
    int64_t calls;                     /* that follow each other with no barrier between; 0 for one */
    bool on_gpus, by_nccl, probed;
    bool by_mean;       /* its times are means over the ranks, and not the slowest rank's */
    bool size_is_whole; /* its sizes are of all pieces together */
    const fc_source *source;
} fc_table;

/* The fewest calls in a row that the probe times. */
enum { FC_PROBED_CALLS = 16 };

/* What the user says of the tables in a file; 0 for nothing. */
typedef struct {
    int64_t ranks, ranks_on_a_node;
    bool used[2]; /* whether some table has taken each, or agrees with it */
} fc_stated_ranks;

/* A run of one of our workloads that another program made. */
typedef struct {
    const fc_source *source; /* NULL if the user stated it */
    char *where;
    int line;
    fc_config *settings; /* as a job's */
    double measured_s;
    const fc_link_evidence *link; /* the table of a ping-pong, until it is pooled */
    bool on_cores, on_gpus;       /* where it was made; with neither, its settings say */
    int64_t ranks_on_a_node;      /* of a run on GPUs; 0 if unknown */
    int64_t threads;              /* of each of those ranks; 0 if unknown */
    bool threaded;                /* its ranks share out all the cores of their nodes, ... */
    bool by_socket;               /* ... with at least one on each socket */
    bool by_vendor;               /* a vendor's Linpack made it */
    const fc_table *table;        /* of a collective, ... */
    int64_t bytes;                /* ... with its size */
} fc_recorded_run;

typedef struct {
    int64_t nodes, cores;    /* of the machine, where the user has said; they tell how a run was placed */
    const fc_sources *known; /* the kernels whose timings are read, and where platforms are found */
    GPtrArray *sources, *links, *nodes_seen, *runs, *tables;
    fc_stated_ranks *stated; /* of the file that is being read, or NULL */
    const char *library;     /* the rule set of the MPI that a probe ran on, or NULL */
    GArray *streams;         /* of fc_stream_run */
    fc_readings device[FC_GAUGES];
    bool tried_peers; /* copies between accelerators were tested, even if no pair had a rate */
    GArray *bus;      /* of fc_timing: copies between a host and its accelerator, by their size */
    char *bus_source;
    GArray *chains; /* of fc_chain_timing */
    int64_t cache_bytes[FC_CACHES];
    const char *unknown_kernel; /* the name of one that a probe timed, whose plug-in is not loaded */
    GArray *spawns;             /* the seconds that starting a process took */
    bool starved;               /* some probe was */
    json_t *notes;
} fc_evidence;

fc_evidence *fc_evidence_new(const fc_sources *known, int64_t nodes, int64_t cores);
void fc_evidence_free(fc_evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_evidence, fc_evidence_free)

/* Adds all that a file holds. `reach` says where its messages went, if the user has. */
bool fc_evidence_read(fc_evidence *evidence, const char *path, fc_reach reach, GError **error);
bool fc_evidence_parse(fc_evidence *evidence, const char *path, const char *text, fc_reach reach,
                       GError **error);

/* Adds the rows of a table with the columns chain and seconds, as a spreadsheet saves it. */
bool fc_chain_table_read(fc_evidence *evidence, const char *path, const char *text, GError **error);

/* Decides which tables were measured within a node. */
bool fc_evidence_place(fc_evidence *evidence, GError **error);

/* That, and pools the tables of one link. Refuses any that disagree. */
bool fc_evidence_pool(fc_evidence *evidence, GError **error);

/* Whether any file speaks of an accelerator, or of messages between two. */
bool fc_evidence_has_gpus(const fc_evidence *evidence);

/* The quantile of a gauge's values; 0 if it has none. */
double fc_gauge_quantile(const fc_evidence *evidence, fc_gauge gauge, double share);

/* Adds a file's name to a list of them, which may be NULL and is kept short. */
void fc_sources_add(char **list, const char *name);

/* Each appends an empty one. */
fc_link_evidence *fc_link_add(fc_evidence *evidence, const char *source, fc_reach reach);
fc_node_evidence *fc_node_add(fc_evidence *evidence, const char *source);
fc_recorded_run *fc_run_add(fc_evidence *evidence, const char *where, const char *workload,
                            double measured_s);

/* Whether a machine could move that many bytes in that time. */
static inline bool fc_is_possible_timing(double bytes, double time_s) {
    const double fastest_bandwidth = 1e14;
    return bytes >= 0 && bytes <= 0x1p40 && time_s >= 1e-12 && time_s >= bytes / fastest_bandwidth &&
           time_s <= 1e3;
}

static inline void fc_timing_add(GArray *curve, double bytes, double time_s) {
    g_array_append_vals(curve, &(fc_timing){bytes, time_s}, 1);
}

/* The median time at each size, in rising order. */
GArray *fc_curve_medians(const GArray *curve);

/* A time read off such medians, on straight lines between them and level beyond their ends. */
double fc_curve_at(const GArray *medians, double bytes);
