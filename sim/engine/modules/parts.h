/* The parts of a modular job while it runs. */
#pragma once

#include "engine/messages/groups.h"

typedef struct {
    const fc_part *plan;
    fc_sim_rank *ranks;
    fc_group *towards_parents, *towards_children;
    int alive;                /* of its ranks, since its spawn */
    fc_sync_point *releasing; /* its parents, who wait for them */
    fc_mark *last_end;

    int *nodes;         /* that it holds; NULL for none */
    bool until_release; /* it took them when it was spawned */
    int64_t spawns;
    double first_s, held_from_s, last_s;
    double held_s, waited_s, busy_s; /* the last summed over its ranks */
} fc_live_part;

typedef struct fc_parts {
    int count;
    fc_live_part *all;
    bool *taken; /* of each node, in a pooled job */
    int64_t free[FC_MAX_MODULES];
    GQueue queue; /* of the fc_sync_point of each waiting claim */
    fc_timer timer;
    bool has_freed; /* nodes, which the timer will offer to them */
} fc_parts;

/* Does nothing unless the job is modular. */
void fc_parts_init(fc_engine *engine);

/* The life of a rank that is spawned, again and again. */
void fc_spawned_serve(fc_sim_rank *rank);

/* Adds `parts`, `modules` and `waiting_s` to the result. */
void fc_parts_report(const fc_engine *engine, fc_result *run);

/* ---- pool.c, which spawn.c calls ---- */

/* A collective request for the nodes of some parts. Each member brings one, and the first member's counts. */
typedef struct {
    const int *parts;
    int count;
    fc_sync_handler *granted;
    double since_s;
    fc_mark *cause; /* of the end of the wait */
} fc_claim;

static inline fc_claim *fc_claim_of(const fc_sync_point *point) {
    return point->members[0].record;
}

/* Waits with the other members until a handler releases them, and records the wait. */
void fc_claim_join(const fc_comm *comm, fc_claim *claim, const char *purpose, fc_sync_handler *on_complete);

/* Lets the point's claim wait for its parts' nodes. */
fc_sync_handler fc_pool_claim;
void fc_pool_give_back(fc_engine *engine, fc_live_part *part);
