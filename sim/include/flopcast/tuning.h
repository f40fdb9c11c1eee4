/* What a workload tells `tune`, `sweep` and `explain`, besides the values in its `tuning`. docs/plugins.md
 * has examples. flopcast.h does not include this header, which brings in stdio.h and string.h. */
#pragma once

#include "flopcast/workload.h"

#include <stdio.h>
#include <string.h>

#define FC_KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The values that one key may take, as they would be typed. An array of these ends with zeros. */
typedef struct {
    const char *key;
    const char *const *values;
    int count;
} fc_value_list;

/* The list for a key. If there is none, it is the empty one that ends the array. */
static inline const fc_value_list *fc_list_for(const fc_value_list *lists, const char *key) {
    while (lists->key && strcmp(lists->key, key) != 0)
        lists++;
    return lists;
}

/* A set-up: a job with every setting chosen and every rank placed. */
typedef struct {
    const void *settings; /* the workload's own, as `plan` has left them */
    const fc_demand *demand;
    const fc_place *places;     /* one for each of the demand's ranks */
    int64_t slots;              /* the ranks that its nodes have room for */
    int platform_nodes;         /* whether it uses them or not */
    bool balanced;              /* a balancing policy has placed the ranks, ... */
    bool weighted;              /* ... and has dealt the work unevenly */
    bool has_accelerators;      /* the platform has some that the job may use */
    bool states_power;          /* the platform gives the power of every node that is used */
    bool varies;                /* the seed may change the result */
    const fc_value_list *tried; /* the values that `tune` chooses among, after the user's keys */
} fc_job_setup;

/* Prints something about a set-up. It runs in the program's own process, and not in a rank. */
typedef void fc_setup_writer(const fc_job_setup *setup, FILE *out);

/* An array of these ends with zeros. */
typedef struct {
    const char *name;
    fc_setup_writer *write;
} fc_named_writer;

/* NULL if there is none of that name. `writers` may be NULL. */
static inline const fc_named_writer *fc_writer_named(const fc_named_writer *writers, const char *name) {
    while (writers && writers->name && strcmp(writers->name, name) != 0)
        writers++;
    return writers && writers->name ? writers : NULL;
}

/* Where, within the folder of --emit, the files for the stock program go if the best set-up needs more. */
#define FC_STOCK_FOLDER "stock"

/* Every member is optional. Each list of keys ends with NULL. */
struct fc_search {
    /* The keys that say how a problem is solved, and not which problem. Those of `tuning` count too. Runs
     * that differ only in such keys can be ranked by their time. */
    const char *const *setup_keys;
    bool ignores_seed; /* its simulation makes no random choice, so one seed is enough */

    /* ---- Where to search ----
     * A writer proposes other set-ups, one on each line, as the words KEY=VALUE in which they differ from the
     * given one. A proposal is passed over if it makes no valid job, or goes against the user's keys. */

    const fc_named_writer *neighbours; /* by key, for each "KEY=any" of `tuning`: what to try next */
    fc_setup_writer *openings;         /* what to try first: set-ups that no change of one key leads to */

    /* Rounds down a size that was worked out from a share of the memory, such as 80%. */
    int64_t (*round_size)(const void *settings, int64_t size);

    const char *const *accelerator_keys; /* those of `tuning` that are not tried without accelerators */
    const char *accelerator_note;        /* is shown if the best set-up uses accelerators */

    /* ---- The real program that the workload stands for ---- */

    const char *program; /* its name; `restrictions` and `files` need it */

    /* Prints KEY=VALUE for each setting that the stock program, the one that anybody can get, cannot follow.
     * VALUE is what it does instead. `tune` then also looks for the best set-up for which nothing is printed.
     */
    fc_setup_writer *restrictions;
    const char *const *stock_keys; /* the keys that this second search changes; by default all */

    /* The text files that `tune --emit` writes, by name. Each gets a last line that begins with '#'. */
    const fc_named_writer *files;

    /* Of a workload whose sizes are separate problems: the key that `tune` chooses for each of a list of
     * sizes. Its writer in `neighbours` proposes all values, the usual one first. */
    const char *size_tuning_key;
};
