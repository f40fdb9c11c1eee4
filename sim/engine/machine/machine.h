/* All that the model asks of an engine: a clock with timers, work on a processor, and a transfer over a path.
 * There are two: engine/simgrid/simgrid.h and engine/fast/fast.h. A process can make only one machine,
 * because SimGrid can start only once. */
#pragma once

#include "engine/machine/event_queue.h"

#include <glib.h>

G_BEGIN_DECLS

typedef struct fc_machine fc_machine;
typedef struct fc_flow fc_flow;
typedef struct fc_hop fc_hop;
typedef void fc_flow_handler(fc_flow *flow);

/* ---- Work on a processor ---- */

/* A node's cores, or one of its accelerators, which counts as a single core. */
typedef struct {
    int node, accelerator; /* the second is -1 for the cores */
    int cores;
    double speed; /* of a core, in flop/s */
    void *host;   /* the engine's; it starts as NULL */
} fc_processor;

/* Work that has its cores to itself. They are a whole number, or a share of one. */
typedef struct {
    fc_processor *processor;
    double cores;
    double from_s, until_s;
    fc_handler *done; /* is given `timer` */
    fc_timer timer;
    fc_machine *machine;
    void *activity; /* the engine's */
} fc_execution;

/* ---- Transfers ---- */

/* What flows share max-min fairly: a link's bytes, or a processor's time. The rest starts as zeros. */
typedef struct {
    const char *name;
    double capacity;         /* in a second */
    fc_processor *processor; /* whose time it is; NULL for a link */

    double demand;             /* the sum of its flows' limits */
    double carried;            /* in the whole run, weights included */
    double alone_s;            /* the sum of the times that its flows would take at their limits */
    fc_hop *hops, *aggregates; /* of its flows, or of what those have joined; see fast/aggregates.h */
    int flows;
    bool has_had_flow;
    bool never_fills; /* other resources always hold its flows back first; set it if that is known */
    double short_busy_s, short_latest_s; /* of the messages that have no flow; see short_path.c */
    int server;    /* its number while a collective is worked out on arrays, and otherwise 0 */
    int crossings; /* of the images of a bundle that is being made, and otherwise 0 */

    /* The engine's. */
    int changes;      /* since its flows' rates were settled, ... */
    double changed_s; /* ... and the mean of their times */
    void *link;
    uint64_t visit; /* see patterns.c */
} fc_resource;

typedef struct {
    fc_resource *const *resources;
    int count;
    const int *copies; /* how many flows one flow counts as on each; NULL for 1. Only `fast` takes them */
} fc_route_taken;

static inline int fc_copies_on(const fc_route_taken *route, int hop) {
    return route->copies ? route->copies[hop] : 1;
}

/* A processor's time is the only resource on its path. */
typedef struct {
    fc_processor *from, *to;
    fc_route_taken there;
    double limit; /* on a flow's rate, besides the capacities */

    /* Whether one of SimGrid's network models is to treat it, and what those need. */
    bool has_model;
    fc_route_taken back;
    double latency_s;
} fc_path;

/* A place in one of a resource's lists. */
struct fc_hop {
    fc_resource *resource;
    union {
        fc_flow *flow;
        struct fc_aggregate *aggregate;
    };
    fc_hop *next, **link_to_me; /* the second is NULL while it is in no list */
    int copies;
    bool is_shared; /* the engine's */
};

enum { FC_SHORT_PATH = 4 };

struct fc_flow {
    fc_timer timer;
    fc_machine *machine;
    fc_flow_handler *done;
    double amount, limit, weight;
    double rate, start_s, end_s;    /* as far as the engine knows them */
    void *activity;                 /* the simgrid engine's */
    struct fc_aggregate *aggregate; /* the fast one's, as are the next two */
    double goal;
    GList place;
    int hop_count;
    fc_hop *hops; /* `short_path`, or memory of its own for a longer one */
    fc_hop short_path[FC_SHORT_PATH];
};

/* ---- The machine ---- */

typedef struct {
    /* Moves the clock to the next timer and returns it, or NULL if nothing is left to happen. */
    fc_timer *(*next)(fc_machine *machine);

    /* Each sets the record's timer when it knows the end. The flow is on its resources already. */
    void (*execute)(fc_execution *execution);
    void (*transfer)(fc_flow *flow, const fc_path *path);

    /* Each ends one early. The second returns the amount that was left, after fc_flow_leave. */
    void (*interrupt)(fc_execution *execution);
    double (*cancel)(fc_flow *flow);

    void (*clear)(fc_machine *machine);
} fc_machine_kind;

enum { FC_RECENT_ENDS = 1024 };

/* An engine's own record begins with this. */
struct fc_machine {
    const fc_machine_kind *kind;
    bool runs_ahead; /* work that has its cores to itself need not be executed, since its end is known */
    fc_event_queue queue;

    bool contended, gathered; /* a resource has been overfull; changes of rates have been gathered */
    double patience;          /* the share of a flow's time for which gathered changes may wait */
    int64_t contended_flows;
    double rated; /* how often the rate of a flow or of an aggregate has been looked at again */
    double
        cost_s; /* about the CPU time that the simgrid engine needs for what has been started; see work.c */
    int flows;  /* that are under way */
    double latest_start_s;
    int64_t recent_ends[FC_RECENT_ENDS]; /* see fc_tied_end */
    const char *failure;                 /* why the engine cannot go on, or NULL */
};

void fc_execution_start(fc_machine *machine, fc_execution *execution);

/* Does nothing unless it is under way. Its handler is not called. */
void fc_execution_cancel(fc_execution *execution);

/* The rate of a flow that has the path to itself. */
double fc_path_rate(const fc_path *path);

/* Starts the flow now. In the resources' `carried` it counts `weight` times. */
void fc_flow_start(fc_machine *machine, fc_flow *flow, const fc_path *path, double amount, double weight,
                   fc_flow_handler *done);

/* Counts an amount as carried over the path, without a flow. */
void fc_flow_skip(fc_machine *machine, const fc_path *path, double amount, double weight);

/* Stops a flow without calling its handler. Returns the amount that was left. */
double fc_flow_cancel(fc_flow *flow);

/* ---- For the engines ---- */

static inline fc_hop *fc_hops_new(fc_hop *short_path, int count) {
    return count > FC_SHORT_PATH ? g_new(fc_hop, (size_t)count) : short_path;
}

static inline void fc_hops_free(fc_hop *hops, const fc_hop *short_path) {
    if (hops != short_path)
        g_free(hops);
}

void fc_hop_link(fc_hop *hop, fc_hop **list);

/* Does nothing unless it is in a list. */
void fc_hop_unlink(fc_hop *hop);

/* Sums of limits carry rounding errors, which must not make a link that is exactly full look overfull. */
static inline bool fc_is_overfull(const fc_resource *resource) {
    return resource->demand > resource->capacity * (1 + 1e-10) && !resource->never_fills;
}

/* The end of a flow that others have held up: that time, or a recent end from which only rounding parts it. A
 * regular program can be in an unstable balance, and would otherwise leave it by the engine's rounding
 * errors. */
double fc_tied_end(fc_machine *machine, double end_s);

/* Takes a flow that has ended off its resources. */
void fc_flow_leave(fc_flow *flow, double left);

G_END_DECLS
