/* A task graph as each part sees it: its tasks, and the sends and receives that they call for. */
#pragma once

#include "runtime/backend.h"

typedef enum { FC_DO_TASK, FC_DO_SEND, FC_DO_RECEIVE } fc_chore_kind;

typedef struct {
    fc_chore_kind kind;
    int subject; /* the task, or the datum */
    int peer;    /* the part at the other end */
    int64_t pass;
    int awaited;       /* the number of chores that must be done before it */
    GSList *followers; /* of fc_chore */
    int number;
} fc_chore;

struct fc_graph_plan {
    fc_graph graph;
    GPtrArray *chores[FC_MAX_GRAPH_PARTS]; /* in the order of the list */
    uint64_t *keepers;                     /* of each datum: a bit for each part that ever holds it */
};
