/* Work that passes through shared resources: links, memory buses and accelerators.
 *
 * A flow is a timer with a rate. While the limits of the flows on a resource add up to no more than its
 * capacity, each runs at its limit. Once they exceed it, all of them are handed to SimGrid, which shares
 * max-min fairly. It is asked again at every change, unless that is too slow: the run then gathers the
 * changes of a short while. */
#pragma once

#include "engine/fast/event_queue.h"
#include "engine/simgrid/simgrid.h"
#include "platform/topology.h"

typedef struct fc_flow fc_flow;
typedef struct fc_hop fc_hop;
typedef struct fc_sim_rank fc_sim_rank;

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
    fc_engine *engine;
    void (*done)(fc_engine *engine, fc_flow *flow);
    double amount, limit, weight;
    double rate, start_s, end_s;
    fc_simgrid_flow *shared;
    int hop_count;
    fc_hop *hops; /* the next, or memory of its own for a long path */
    fc_hop short_path[4];
};

/* The platform's links, made when first used. */
typedef struct {
    fc_resource **pages;
    int page_count;
} fc_links;

fc_links fc_links_new(const fc_platform *platform);
void fc_links_clear(fc_links *links);
void fc_links_visit(const fc_links *links, void (*visit)(int link, const fc_resource *, void *),
                    void *context);

/* Each sets the flow's path, and its limit to the least of `limit` and the capacities on the path. The flow
 * must then be started. */
void fc_flow_route(fc_engine *engine, fc_flow *flow, const fc_sim_rank *from, const fc_sim_rank *to,
                   double limit);
void fc_flow_through(fc_flow *flow, fc_resource *resource);

/* These are for handlers, not for ranks: they act at the engine's time. */
void fc_flow_start(fc_engine *engine, fc_flow *flow, double amount, double weight,
                   void (*done)(fc_engine *, fc_flow *));

/* Returns the amount that was left. */
double fc_flow_cancel(fc_engine *engine, fc_flow *flow);

/* The part of a flow's time for which gathered changes of its sharing may wait. */
#define FC_PATIENCE 0.01

/* The state of the sharing as a whole. */
typedef struct {
    fc_timer timer;
    double due_s;
    GPtrArray *unsettled; /* of fc_resource */
    bool contended;       /* some resource has been overfull */
    bool gathered;
    bool simgrid_started;
    int64_t shared_flows;
    double rated; /* how often a flow's rate has been looked at again */
} fc_sharing;

void fc_sharing_clear(fc_sharing *sharing);
