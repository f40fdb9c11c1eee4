/* The parts of a modular job while it runs. */
#pragma once

#include "engine/core/core.h"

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

struct fc_parts {
    int count;
    fc_live_part *all;
    bool *taken; /* of each node, in a pooled job */
    int64_t free[FC_MAX_MODULES];
    GQueue queue; /* of fc_claim */
};

/* A collective request, which each member brings to its point. */
typedef struct {
    const int *parts;
    int count;
    fc_handler *granted; /* called with the point's timer */
    fc_sync_point *point;
    double since_s;
    fc_mark *cause; /* of the point's end */
} fc_claim;

/* Meets, and records the wait. */
void fc_claim_meet(const fc_comm *comm, fc_claim *claim, const char *purpose, fc_handler *on_complete);
fc_claim *fc_claim_of(fc_timer *timer);

/* A point's handler: lets the claim wait for its parts' nodes. */
fc_handler fc_pool_claim;
void fc_pool_give_back(fc_engine *engine, fc_live_part *part);
