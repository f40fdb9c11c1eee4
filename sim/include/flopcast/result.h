/* What is known of a run once it has ended. The members have the names of the JSON keys in docs/output.md.
 *
 * Some members do not apply to every run. Such a number is then NaN, a count is FC_MISSING, and a pointer or
 * a list's `items` is NULL. A result owns all that it points to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define FC_MISSING INT64_C(-1)
#define FC_LIST_OF(type)                                                                                     \
    struct {                                                                                                 \
        type *items;                                                                                         \
        int count;                                                                                           \
    }

typedef struct {
    const char *name;
    double value;
} fc_figure;

typedef FC_LIST_OF(fc_figure) fc_figures;
typedef FC_LIST_OF(double) fc_numbers;
typedef FC_LIST_OF(const char *) fc_texts;

/* A setting's value. */
typedef struct {
    const char *text; /* as it would be typed after KEY= */
    double number;    /* NaN if it is not a number */
    bool whole;
} fc_value;

typedef struct {
    const char *name;
    fc_value value;
} fc_named_value;

/* Nodes that are filled alike. */
typedef struct {
    const char *type;
    int64_t nodes, cpu_ranks, threads, accelerator_ranks, accelerator_threads;
} fc_layout_entry;

/* The mean rank of one kind. */
typedef struct {
    const char *name;
    int64_t ranks;
    fc_figures breakdown_s;
    double messaging_s;
} fc_rank_kind;

/* A kernel launch or a copy. */
typedef struct {
    const char *name;
    int64_t index, stream, rank;
    double issued_s, start_s, end_s;
    const char *direction; /* of a copy */
    int64_t bytes;
    double measured_start_s, measured_end_s, measured_delay_s;
} fc_launch;

typedef FC_LIST_OF(fc_launch) fc_launches;

/* The errors of the launches' delays from issue to start, and those of starting each at once. */
typedef struct {
    int64_t launches;
    double median_error_s, worst_error_s, naive_median_error_s, naive_worst_error_s;
} fc_delay_errors;

typedef struct {
    const char *name;
    fc_numbers values;
} fc_series;

typedef struct {
    const char *name;
    FC_LIST_OF(fc_series) shares; /* of its time in each activity */
} fc_kind_profile;

/* The run in bins of time. */
typedef struct {
    double bin_s;
    fc_numbers gflops, sm_occupancy;
    FC_LIST_OF(fc_kind_profile) rank_kinds;
} fc_time_profile;

/* The critical path's time in one activity of one kind of rank. */
typedef struct {
    const char *kind, *activity;
    double time_s, cores_s, accelerator_s, messages_s;
} fc_path_part;

typedef struct {
    int64_t node;
    double share;
} fc_node_share;

typedef FC_LIST_OF(fc_node_share) fc_node_shares;

typedef struct {
    const char *kind, *awaited; /* in JSON, `kind` waits `for` */
    double time_s;
} fc_kind_wait;

typedef struct {
    const char *name, *module;
    int64_t nodes, spawns;
    double start_s, end_s, waiting_s, held_s, busy_s;
} fc_part_use;

typedef struct {
    const char *name;
    int64_t nodes;
    double held, utilisation;
} fc_module_use;

typedef struct {
    const char *name;
    double utilisation;
} fc_resource_use;

/* A class of links or accelerators. */
typedef struct {
    const char *class_name; /* in JSON, `class` */
    const char *name;       /* of the busiest, ... */
    double utilisation;     /* ... and its share of the time at full speed */
    double class_utilisation;
    int64_t class_count;
    FC_LIST_OF(fc_resource_use) map; /* with a profile */
} fc_class_use;

/* The approximations that a simulation took. */
typedef struct {
    int64_t steps, steps_simulated;
    bool folded_series, merged_rolls, gathered_sharing;
    int64_t contended_flows;
    double estimated_error;
    int64_t passes;
    const char *not_sampled;
    bool on_arrays;
    bool short_messages;
    int64_t symmetric_rows, row_classes;
    const char *not_symmetric;
} fc_result_detail;

typedef struct {
    int64_t count;
    double low_s, median_s, high_s;
    fc_numbers times_s;
} fc_time_interval;

typedef struct {
    /* What ran. */
    const char *version, *workload, *platform, *engine;
    FC_LIST_OF(fc_named_value) settings;
    fc_texts overrides, notes;
    int64_t ranks, nodes, accelerators;
    FC_LIST_OF(fc_layout_entry) layout;

    /* How fast. */
    double time_s, gflops, peak_gflops, dgemm_gflops;
    const char *table_row;
    fc_time_interval *samples;
    bool exact;
    fc_result_detail *detail;

    /* Where the time went. */
    fc_figures breakdown_s, kernels_s;
    double messaging_s;
    int64_t messages;
    FC_LIST_OF(fc_rank_kind) rank_kinds;
    fc_numbers rank_dgemm_s;
    FC_LIST_OF(fc_class_use) links;
    fc_time_profile *profile;
    FC_LIST_OF(fc_path_part) critical_path;
    FC_LIST_OF(fc_kind_wait) waits;
    fc_node_shares critical_nodes, awaited_nodes;

    /* Where the platform states its power. */
    double energy_j, power_w, gflops_per_watt;
    fc_figures energy_parts_j;

    /* Of a run that fills streams. */
    int64_t launch_count, copy_count, unlisted;
    double sm_occupancy;
    fc_launches launches, copies;

    /* Of a job that is made of parts. */
    FC_LIST_OF(fc_part_use) parts;
    FC_LIST_OF(fc_module_use) modules;
    double waiting_s, utilisation;

    /* Of a replay. */
    double measured_s, error, no_messages_s, no_overlap_s, perfect_overlap_s;
    fc_delay_errors *delay;

    /* Of a real run. */
    bool native;
    const char *backend;
    fc_figures
        check; /* the figure of the workload's check, then any others; in JSON each is a key of the run */
    bool *passed;

    /* Of collectives. */
    double mean_time_s, bus_bytes_per_s;
    fc_texts algorithms;
} fc_result;
