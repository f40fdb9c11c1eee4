/* Which sockets of a node its ranks get, and so how fast their cores are. */
#pragma once

#include "platform/platform.h"

/* A node that is being filled. */
typedef struct {
    const GArray *speeds;
    int *free_cores; /* of each socket; NULL where all have one speed */
    int next, left;
} fc_sockets;

fc_sockets fc_sockets_of(const fc_platform *platform, int node);
void fc_sockets_clear(fc_sockets *sockets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_sockets, fc_sockets_clear)

/* Gives the next rank its cores, and returns their speed against the node type's. Ranks take the sockets in
 * turn, as Open MPI places them, and one that does not fit its socket goes on into the next. Threads get even
 * shares of a call, so the slowest of them sets the pace. */
double fc_sockets_take(fc_sockets *sockets, int64_t threads);
