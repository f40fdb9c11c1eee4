/* The groups of ranks behind communicators, and the points at which their members wait for each other. */
#pragma once

#include "engine/core/core.h"

struct fc_group {
    int size, absent;         /* the latter have stand-ins among the members */
    fc_group *twin;           /* the other side's, in an inter-communicator; otherwise itself */
    int part;                 /* that is on the other side, for parents */
    int nodes;                /* that its members are on; 0 until someone asks */
    GSList *points;           /* that some of its members have come to */
    struct fc_ledger *ledger; /* of the collectives that only some of them have called */
    fc_node_map *map;         /* NULL until its first collective */
    int own_links; /* 1 if no other ranks use its links, -1 if they may, and 0 until someone asks */
    int world[];   /* the world rank of each member */
};

/* The caller fills in `world`. The group lasts until the pass ends. */
fc_group *fc_group_new(fc_engine *engine, int size);

typedef struct fc_sync_point fc_sync_point;
typedef void fc_sync_handler(fc_sync_point *point);

/* A barrier without messages. Each member brings a record, which stays on its own stack. */
struct fc_sync_point {
    fc_timer timer;
    fc_sync_handler *handler;
    fc_engine *engine;
    fc_group *group;
    int tag;
    int size, present;
    const char *purpose; /* completes "waits for rank N to ..." in a report of a deadlock */
    void *shared;        /* the handlers' own state */
    void (*on_header)(fc_sim_rank *member); /* the header of an unexpected message has arrived; may be NULL */
    struct {
        fc_sim_rank *rank;
        void *record;
    } members[];
};

/* Takes a position, and sleeps until the point is released. `on_complete` runs once all have come. */
void fc_sync_join(const fc_comm *comm, int tag, int size, int position, void *record, const char *purpose,
                  fc_sync_handler *on_complete);

/* A handler passes the point on to another, which runs at `time_s`; or wakes the members and frees the point.
 */
void fc_sync_continue(fc_sync_point *point, double time_s, fc_sync_handler *handler);

/* The same, when its first member has its turn; see fc_take_turn. */
void fc_sync_take_turn(fc_sync_point *point, fc_sync_handler *handler);
fc_sync_handler fc_sync_release;
