/* The balancing policies: how many ranks each node gets, and how the work is shared among them. */
#pragma once

#include "job/job.h"
#include "job/layout.h"

/* Nodes that get the same ranks. */
typedef struct {
    fc_nodes nodes; /* all of them in `count`, and the slowest one's number and speed */
    int bucket;
    fc_filling filling;
    int64_t ranks;          /* on each */
    double slowest, summed; /* of those ranks' steps a second */
} fc_node_class;

struct fc_policy {
    const char *name;
    /* The search fills one class of nodes, the model, with each number of ranks in turn. This fills another
     * class to go with it. False if the two cannot go together. */
    bool (*follow)(const fc_job *job, const fc_demand *demand, fc_node_class *of, const fc_node_class *model);
    bool weighs;                  /* the workload deals its work by the ranks' speeds */
    const char *without_platform; /* a note for a real run that has none, or NULL */
};

/* By the choices of the key `balance`. The first is NULL, for none. */
extern const fc_policy *const fc_policies[];
extern const char *fc_policy_names[];

/* It also lays out a job that offloads and names no policy. */
extern const fc_policy fc_virtual_policy;

/* A pace this near the best counts as equal to it. */
#define FC_CLOSE_TO_BEST 0.97

/* Puts so many ranks on each node in the best way, or none if they do not fit. Accelerators are loaded
 * evenly. */
void fc_class_fill(const fc_job *job, const fc_demand *demand, fc_node_class *of, int64_t ranks);

/* The layout that the job's policy chooses on a stock of nodes. Settings that the user gave are kept to. NULL
 * if the workload gives no typical step. */
fc_layout *fc_balanced_layout(const fc_job *job, const GArray *stock);
