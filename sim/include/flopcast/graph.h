/* Task graphs, in the style of OmpSs. A task runs on its part as soon as its data allows, and the result is
 * that of running the tasks in the order of their list. Data starts on the first part, which spawns the
 * others and relays data between them. */
#pragma once

#include "flopcast/collectives.h"

FC_BEGIN_PUBLIC

enum { FC_READS = 1, FC_WRITES = 2, FC_MAX_GRAPH_PARTS = 64, FC_MAX_GRAPH_DATA = 4096 };

typedef struct {
    int datum;
    unsigned mode; /* FC_READS, FC_WRITES or both */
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
    int64_t passes; /* how often the list of tasks is run */
} fc_graph;

/* What each part has to do. It is made once, in `plan`, and refers to the graph's arrays. */
typedef struct fc_graph_plan fc_graph_plan;
fc_graph_plan *fc_graph_plan_new(fc_graph graph);
void fc_graph_plan_free(fc_graph_plan *plan);

/* Whether the part ever holds a copy of the datum. */
bool fc_graph_keeps(const fc_graph_plan *plan, int part, int datum);

/* All ranks of a task's part call it together, each with its shares of all data. It should compute with
 * fc_offload_watching and that `watch`, which keeps transfers going. */
typedef void fc_task_body(fc_rank *rank, int task, int64_t pass, const fc_data *shares, fc_watch *watch,
                          void *context);

/* Allocates the rank's shares. Call it in `prepare`. */
typedef struct fc_graph_run fc_graph_run;
fc_graph_run *fc_graph_prepare(fc_rank *rank, const fc_graph_plan *plan);

typedef struct {
    fc_task_body *body;
    void (*finish)(const fc_comm *other_side, void *context); /* optional: on each side, before a release */
    void *context;
    int spawning; /* the activity that spawns and releases are booked to */
} fc_graph_hooks;

/* Runs the graph. Every rank of every part calls it, in `run`. */
void fc_graph_execute(fc_graph_run *run, const fc_graph_hooks *hooks);

FC_END_PUBLIC
