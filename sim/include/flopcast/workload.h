/* What a workload says of itself, and how a plug-in offers one. */
#pragma once

#include "flopcast/modules.h"
#include "flopcast/setting.h"
#include "flopcast/streams.h"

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

/* Changes whenever a plug-in must be compiled again. */
enum { FC_INTERFACE = 1 };

typedef struct {
    int interface;
    const fc_workload *workload;
} fc_plugin_entry;

/* A shared library says FC_PLUGIN(workload); once. */
extern const fc_plugin_entry fc_plugin;
#define FC_PLUGIN(workload) const fc_plugin_entry fc_plugin = {FC_INTERFACE, &(workload)}
