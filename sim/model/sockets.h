/* Which sockets of a node its ranks get, and so how fast and how crowded their cores are. */
#pragma once

#include "platform/platform.h"

typedef enum { FC_SOCKETS_IN_TURN, FC_SOCKETS_IN_BLOCKS } fc_socket_order;

typedef struct {
    int cores, free;
    int busy; /* of those that are taken, the ones that compute all the time */
    double speed;
    int number, ranks; /* the latter begin on it */
} fc_socket;

/* A node that is being filled. */
typedef struct {
    fc_socket_order order;
    int count, next, left;
    fc_socket each[];
} fc_sockets;

/* The caller frees it. */
fc_sockets *fc_sockets_new(const fc_platform *platform, int node, fc_socket_order order);

/* A rank's cores. If they lie on several sockets, the first of those is full, and so the most crowded. */
typedef struct {
    double
        speed; /* against the node type's. Threads get even shares of a call, so the slowest sets the pace */
    const fc_socket *first;
    int on_first;
    bool busy;
} fc_cores;

/* Gives the next rank its cores. One that does not fit its socket goes on into the next. */
fc_cores fc_sockets_take(fc_sockets *sockets, int64_t threads, bool busy);

/* Once the node is filled: the crowding that a rank meets in a kernel on one thread, or on all. */
double fc_crowding_of(const fc_cores *cores, bool threaded);

/* Once the node is filled: the number of the rank's first socket, or -1 if it is the only rank there. */
static inline int fc_shared_socket(const fc_cores *cores) {
    return cores->first->ranks > 1 ? cores->first->number : -1;
}
