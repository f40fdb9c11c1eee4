/* Work that passes through shared resources: links, memory buses and accelerators.
 *
 * A flow is a timer with a rate. While the limits of the flows on a resource add up to no more than its
 * capacity, each runs at its limit. Once they exceed it, all of them are handed to SimGrid, which shares
 * max-min fairly. It is asked again at every change, unless that is too slow: the run then gathers the
 * changes of a short while. */
#pragma once

#include "engine/fast/event_queue.h"
#include "engine/simgrid/simgrid.h"

#include <glib.h>

typedef struct fc_flow fc_flow;
typedef struct fc_hop fc_hop;
typedef struct fc_sharing fc_sharing;
typedef void fc_flow_handler(fc_flow *flow);

/* It starts as zeros, except for its capacity. */
typedef struct {
    double capacity;
    double demand;  /* the sum of its flows' limits */
    double carried; /* in the whole run, weights included */
    double alone_s; /* the sum of the times that its flows would take at their limits */
    int flows;
    int changes;      /* since its flows' rates were settled, ... */
    double changed_s; /* ... and the mean of their times */
    fc_hop *hops;
    fc_simgrid_link *link;
} fc_resource;

struct fc_hop {
    fc_resource *resource;
    fc_flow *flow;
    fc_hop *next, **link_to_me;
};

struct fc_flow {
    fc_timer timer;
    fc_sharing *sharing;
    fc_flow_handler *done;
    double amount, limit, weight;
    double rate, start_s, end_s;
    fc_simgrid_flow *shared;
    int hop_count;
    fc_hop *hops; /* `short_path`, or memory of its own for a longer one */
    fc_hop short_path[4];
};

/* Gathered changes of a flow's rate wait for at most this share of its time. */
#define FC_PATIENCE 0.01

/* The state of all flows. A process may have only one, because SimGrid can start only once. */
struct fc_sharing {
    fc_event_queue *queue;
    bool (*should_gather)(fc_sharing *sharing); /* asked until it says yes; NULL never to gather */
    fc_timer timer;
    double due_s;
    GPtrArray *unsettled; /* of fc_resource */
    bool contended;       /* some resource has been overfull */
    bool gathered;
    int64_t shared_flows; /* that have been handed to SimGrid */
    double rated;         /* how often a flow's rate has been looked at again */
};

fc_sharing fc_sharing_new(fc_event_queue *queue, bool (*should_gather)(fc_sharing *sharing));
void fc_sharing_clear(fc_sharing *sharing);

/* Sets the flow's path, and its limit to the least of `limit` and the capacities on the path. The flow must
 * then be started. */
void fc_flow_set_path(fc_flow *flow, fc_resource *const *path, int count, double limit);

/* Starts the flow at the queue's time. In the resources' `carried` it counts `weight` times. */
void fc_flow_start(fc_sharing *sharing, fc_flow *flow, double amount, double weight, fc_flow_handler *done);

/* Stops a flow without calling its handler. Returns the amount that was left. */
double fc_flow_cancel(fc_flow *flow);
