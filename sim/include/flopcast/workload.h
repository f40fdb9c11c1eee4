/* What a workload says of itself, and how a plug-in offers one. */
#pragma once

#include "flopcast/collectives.h"
#include "flopcast/loop.h"
#include "flopcast/modules.h"
#include "flopcast/setting.h"
#include "flopcast/streams.h"
#include "flopcast/symmetry.h"

FC_BEGIN_PUBLIC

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
        int64_t accelerated_nodes,
            accelerators; /* those that the job may use, and how many each has at least */
    } modules[FC_MAX_MODULES];

    /* Of the ranks that have an accelerator. The last two are 0 with no platform. */
    struct {
        int64_t ranks;
        int64_t spill_bytes;   /* of the host's memory, that a rank's accelerator can use beyond its own */
        bool runs_any;         /* kernel, and not only DGEMM */
        double flops_per_byte; /* that DGEMM does while a byte crosses the host link each way */
        double speedup;        /* of DGEMM, against the accelerator's share of the node's cores */
    } accelerated;

    int64_t ranks_on_a_node; /* 0 if the nodes have different numbers */
} fc_room;

/* The module of that name, or `otherwise` if the name is NULL or there is no platform; -1 if there is none.
 */
int fc_module_named(const fc_room *room, const char *name, int otherwise);

/* Gives a part that has been set up for its nodes a rank for each of their accelerators, and takes those
 * nodes out of the room's accelerated ones. If too few are left, the part keeps to the cores. */
void fc_part_accelerate(fc_part *part, fc_room *room);

enum { FC_TYPICAL_CALLS = 4, FC_MAX_STAGES = 8 };

/* What a rank with an accelerator does with its kernel calls. */
typedef enum {
    FC_ANYWHERE,  /* its data lies on the accelerator, where its kernels run; other ranks use their cores */
    FC_OFFLOADED, /* its data lies in the host's memory, and it hands the main call over with fc_offload */
    FC_SPLIT,     /* the same, but its cores keep the share fc_place.cpu_share */
    FC_RESIDENT,  /* as FC_ANYWHERE, but the job is refused if no rank has an accelerator */
    FC_STAGED,    /* its data lies in the host's memory, and fc_compute offloads every call that has flops */
    FC_ON_CORES   /* it runs them on its cores */
} fc_accelerator_use;

/* What a job's simulation has to do, for the estimate of its cost and the time left. It changes no result.
 * With zeros, every one of the demand's `events` is taken to be simulated. */
typedef struct {
    int64_t steps, stages; /* of the main loop, as fc_loop_over is given them, ... */
    fc_steps known;        /* ... and what fc_loop_vouched is told */
    double events; /* calls, sends, receives and waits of an exact run, in place of the demand's figure */
    double merged_events; /* that are left of those once series are folded and rings are merged */
    double launches;      /* and copies, in streams */

    /* So many calls of one collective on all ranks, besides those events. */
    double collectives;
    fc_collective_operation operation;
    int64_t bytes;
    const char *algorithm;
    bool nonblocking;
} fc_effort;

/* What a job needs, as its workload's `plan` works it out. */
typedef struct {
    int64_t ranks;
    double flops;         /* that the rate is quoted for; 0 for no rate */
    double repetitions;   /* that the time is divided by */
    double events;        /* roughly, in an exact run; small jobs are always simulated exactly */
    double events_a_step; /* of its main loop, which decide what a sampled run costs */
    fc_accelerator_use accelerator_use;
    int64_t host_threads; /* of a rank, in fc_parallel; 0 for one */
    const fc_part *parts; /* of a modular workload, in place of `ranks` */
    int part_count;
    const char *refusal;    /* why the settings do not go together, or NULL, ... */
    const char *refused_at; /* ... and the record at fault, if one is */

    /* For balancing: the shapes of one rank's calls in a typical step, the main one first. With none, a
     * workload cannot be balanced. */
    fc_call typical[FC_TYPICAL_CALLS];

    bool uses_cores;    /* ranks whose data lies on an accelerator also compute on their cores, and so get a
                           share of the node's */
    const char *remark; /* a sentence for the result's notes, or NULL */

    /* Of a benchmark of one collective, whose result gives the ranks' mean time too. Its bus bandwidth is
     * these bytes over the time. */
    bool times_collective;
    double bus_bytes;

    bool spills; /* a resident rank itself keeps in the host's memory what its accelerator has no room for */
    fc_effort effort;
} fc_demand;

typedef struct {
    double value;
    bool passed;
    struct {
        const char *name;
        double value;
    } figures[4]; /* more that the result is to show */
} fc_verdict;

/* Where a workload's ranks go, unless the job has a layout. */
typedef enum {
    FC_RANK_PER_CORE,
    FC_RANK_PER_NODE,
    FC_IN_PARTS, /* the demand lists parts, and each has nodes of its own */
    FC_IN_POOL   /* the same, but the parts take turns on the nodes */
} fc_placement;

/* Of a workload whose work can be dealt unevenly. Its demand must have `typical` calls. */
typedef struct {
    /* Deals the work in proportion to the places' speeds, whatever its size, and notes that in the settings.
     * Returns memory for the runtime to free. */
    void *(*weigh)(void *settings, const fc_place *places);
} fc_balancing;

/* Of a workload whose ranks fill streams. Unless the layout says otherwise, each has an accelerator. */
typedef struct {
    /* Gives each different launch, from 0 on, until it returns false. One that can never fit is then refused
     * before the run. */
    bool (*launch)(const void *settings, int64_t index, fc_operation *launch);
    bool listed; /* the result names every launch and copy */
} fc_streaming;

/* The table in which the users of a benchmark are used to seeing its runs. */
typedef struct {
    const char *heading;
    void (*row)(const void *settings, double time_s, char *row, size_t size);
} fc_run_table;

typedef struct fc_search fc_search; /* see tuning.h */
typedef struct fc_input fc_input;   /* see input.h */

typedef struct {
    /* ---- The core ---- */

    const char *name;
    const char *summary;
    const fc_setting *settings;
    size_t settings_bytes;
    const char *ranks_key, *size_key; /* the settings that decide the number of ranks, and their memory */
    const char *const *activities;    /* ends with NULL */
    const fc_kernel *const *kernels;  /* its own; ends with NULL, or is NULL */
    fc_placement placement;

    /* Fills in optional settings that are still zero, and says what the job needs. */
    fc_demand (*plan)(void *settings, fc_room room);
    void (*forget)(void *settings); /* optional: frees what `plan` has put in them */
    double (*memory)(const void *settings, int world_rank);

    /* Allocates and splits communicators, untimed, and returns the rank's state. */
    void *(*prepare)(fc_rank *rank, const void *settings);
    void (*run)(void *state);

    /* ---- Optional: real runs ---- */

    /* These two are not timed. They are called only where bulk data has storage, and may touch it. */
    void (*fill)(void *state);
    fc_verdict (*check)(void *state);
    const char *check_name;
    const char *probed; /* KEY=VALUE words that make a run short, for the probe */

    /* The loop as a sequence of stages, whose coupling the probe can measure. After a `run`, `stage` must run
     * any of them, in any order and any number of times. */
    const char *const *stages; /* ends with NULL */
    void (*stage)(void *state, int stage);

    /* ---- Optional: a table for each further ability ---- */

    /* What `tune` tries, in order, each as "KEY=A,B,C"; ends with NULL. A size such as 80% is a share of the
     * memory. For a key of type FC_GRID, whatever its name, "KEY=any" leaves the choice of values to `tune`.
     * For another key it needs `search->neighbours`. */
    const char *const *tuning;
    const fc_search *search;
    const fc_input *input;
    const fc_balancing *balancing;
    const fc_streaming *streaming;
    const fc_run_table *table;
    const fc_symmetry *symmetry;
} fc_workload;

/* Changes whenever a plug-in must be compiled again. */
enum { FC_INTERFACE = 6 };

typedef struct {
    int interface;
    const fc_workload *workload;
} fc_plugin_entry;

/* A shared library says FC_PLUGIN(workload); once. */
extern const fc_plugin_entry fc_plugin;
#define FC_PLUGIN(workload) const fc_plugin_entry fc_plugin = {FC_INTERFACE, &(workload)}

FC_END_PUBLIC
