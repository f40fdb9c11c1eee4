/* The nodes that a job may use. */
#pragma once

#include "platform/platform.h"

/* Consecutive nodes that are alike. */
typedef struct {
    const fc_node_type *type;
    int first, count;
    int accelerators; /* on each, that the job may use */
    double speed;     /* of the slowest socket, against its type's */
} fc_nodes;

/* How many of the platform's nodes have accelerators. */
int64_t fc_accelerated_nodes(const fc_platform *platform);

/* An array of fc_nodes, in order. Only the first `accelerated` of the nodes that have accelerators keep them,
 * and the `leave_out` slowest are missing. Without a platform, nodes are as many and as large as any job
 * needs. */
GArray *fc_stock_new(const fc_platform *platform, int64_t accelerated, int64_t leave_out);

/* The same of only the nodes that keep their accelerators. */
GArray *fc_accelerated_stock(const fc_platform *platform, int64_t accelerated, int64_t leave_out);

/* A node's DGEMM rate, with its accelerators. */
double fc_nodes_rate(const fc_nodes *nodes);

/* See fc_plan_slow_nodes. */
int fc_slow_nodes(const fc_platform *platform, int64_t accelerated, int *counts, int most);
