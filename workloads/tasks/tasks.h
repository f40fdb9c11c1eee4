/* A task graph that a job file describes. */
#pragma once

#include "flopcast/flopcast.h"
#include "workloads/workloads.h"

#include <glib.h>

typedef struct {
    const char *where, *name, *module;
    int64_t nodes;
} fc_listed_group;

typedef struct {
    const char *where, *name;
    int64_t bytes, initial, returned;
} fc_listed_datum;

enum { FC_RUNS_ON_ANY, FC_RUNS_ON_CPU, FC_RUNS_ON_ACCELERATOR };

typedef struct {
    const char *where, *name, *on;
    fc_records uses[3]; /* in, out and inout */
    fc_records after;
    double flops, serial_flops, time_s;
    int64_t reductions, exchange_bytes, runs_on;
} fc_listed_task;

/* The lists, resolved. Each task that another comes after has an empty datum of its own for that. */
typedef struct {
    fc_part parts[FC_MAX_GRAPH_PARTS];
    GArray *data, *tasks, *accesses; /* of the graph; its tasks are in an order that they can run in */
    GPtrArray *listed;               /* the fc_listed_task of each */
    GArray *versions;                /* for each access, the writes to its datum before it in a pass */
    int64_t *writes;                 /* to each datum in a pass */
    fc_graph_plan *plan;
    char *refusal;
    const char *refused_at;
} fc_task_list;

typedef struct {
    fc_records groups, data, tasks;
    int64_t repeat;
    fc_task_list *list;
} fc_tasks_settings;

/* If the lists are at fault, it has a refusal and no plan. */
fc_task_list *fc_task_list_new(const fc_tasks_settings *settings, const fc_room *room);
void fc_task_list_free(fc_task_list *list);
