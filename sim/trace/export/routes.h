/* A platform's routes as a graph with exactly one path from each node to each other, so that SimGrid's search
 * for the shortest path finds our route. A table of all routes would grow with the square of the nodes. */
#pragma once

#include "platform/platform.h"

/* `to` is a vertex. For a node's link in, it is ~node. */
typedef struct {
    int link, to;
} fc_edge;

enum { FC_TO_OWN_MODULE, FC_TO_OTHER_MODULES, FC_ENTRIES };

typedef struct {
    GPtrArray *vertices;        /* of GBytes: the edges that leave each */
    int (*entries)[FC_ENTRIES]; /* the vertices that each node's link out leads to; -1 for none */
    int longest;                /* the most links between a link out and a link in */
} fc_route_graph;

/* Refuses a network that is too large. Clear the graph even then. */
bool fc_route_graph_build(fc_route_graph *graph, const fc_platform *platform, GError **error);
void fc_route_graph_clear(fc_route_graph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_route_graph, fc_route_graph_clear)
