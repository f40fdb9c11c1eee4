/* A dragonfly (Kim, Dally, Scott and Abts, 2008): the routers of a group are all joined to each other, and so
 * are the groups. Nodes fill the routers in order. */
#include "platform/readers.h"
#include "platform/topology.h"

enum { MINIMAL, ADAPTIVE };
enum { MOST_GROUPS = 1024 };

typedef struct {
    int64_t nodes_per_router, routers_per_group, routing;
    double local_bandwidth, global_bandwidth;
} dragonfly;

static const fc_setting settings[] = {
    {"nodes_per_router", FC_COUNT, offsetof(dragonfly, nodes_per_router), FC_REQUIRED, 1, 1024,
     "the nodes on each router", NULL},
    {"routers_per_group", FC_COUNT, offsetof(dragonfly, routers_per_group), FC_REQUIRED, 1, 128,
     "the routers of a group", NULL},
    {"local_bandwidth", FC_BANDWIDTH, offsetof(dragonfly, local_bandwidth), FC_OPTIONAL, FC_SLOWEST,
     FC_FASTEST, "the bandwidth between two routers of a group; by default that of a node's link", NULL},
    {"global_bandwidth", FC_BANDWIDTH, offsetof(dragonfly, global_bandwidth), FC_OPTIONAL, FC_SLOWEST,
     FC_FASTEST, "the bandwidth between two groups; by default that of a node's link", NULL},
    {"routing", FC_CHOICE, offsetof(dragonfly, routing), "minimal", 0, 0, "the routing algorithm",
     (const char *const[]){"minimal", "adaptive", NULL}},
    {0},
};

static int group_count(const fc_network *network) {
    const dragonfly *shape = network->shape;
    int64_t nodes = shape->nodes_per_router * shape->routers_per_group;
    return (int)((network->node_count + nodes - 1) / nodes);
}

static int64_t room(const fc_network *network) {
    const dragonfly *shape = network->shape;
    return MOST_GROUPS * shape->nodes_per_router * shape->routers_per_group;
}

/* Minimal routing has a link from each router to each of its group, and then one from each group to each
 * group. Adaptive routing spreads messages over all of them, so that each router's and each group's act as
 * one link out and one in. A detour takes two links, so these carry half of the sum, and half of the direct
 * link more. */
static int ends_of(const dragonfly *shape, int peers) {
    return shape->routing == ADAPTIVE ? 2 : peers;
}

static int local_link_count(const fc_network *network) {
    const dragonfly *shape = network->shape;
    return group_count(network) * (int)shape->routers_per_group *
           ends_of(shape, (int)shape->routers_per_group);
}

static int link_count(const fc_network *network) {
    return local_link_count(network) + group_count(network) * ends_of(network->shape, group_count(network));
}

static double bandwidth(const fc_network *network, int link) {
    const dragonfly *shape = network->shape;
    bool local = link < local_link_count(network);
    double one = local ? shape->local_bandwidth : shape->global_bandwidth;
    double peers = local ? (double)shape->routers_per_group : group_count(network);
    return (one > 0 ? one : network->bandwidth) * (shape->routing == ADAPTIVE ? peers / 2 : 1);
}

static char *link_name(const fc_network *network, int link) {
    const dragonfly *shape = network->shape;
    bool local = link < local_link_count(network);
    int ends = ends_of(shape, local ? (int)shape->routers_per_group : group_count(network));
    link -= local ? 0 : local_link_count(network);
    if (shape->routing == ADAPTIVE)
        return g_strdup_printf("%s %d %s", local ? "router" : "group", link / ends,
                               link % ends ? "in" : "out");
    return g_strdup_printf("%s %d to %d", local ? "router" : "group", link / ends,
                           (local ? link / ends / ends * ends : 0) + link % ends);
}

static int route(const fc_network *network, int from, int to, int *links) {
    const dragonfly *shape = network->shape;
    int routers = (int)shape->routers_per_group;
    int source = from / (int)shape->nodes_per_router;
    int target = to / (int)shape->nodes_per_router;
    int global = local_link_count(network);
    int count = 0;
    if (shape->routing == ADAPTIVE && source != target) {
        if (routers > 1) {
            links[count++] = 2 * source;
            links[count++] = 2 * target + 1;
        }
        if (source / routers != target / routers) {
            links[count++] = global + 2 * (source / routers);
            links[count++] = global + 2 * (target / routers) + 1;
        }
        return count;
    }
    /* A group's link to group g is on its router g mod routers. */
    if (source / routers != target / routers) {
        if (source % routers != target / routers % routers)
            links[count++] = source * routers + target / routers % routers;
        links[count++] = global + source / routers * group_count(network) + target / routers;
        source = target / routers * routers + source / routers % routers;
    }
    if (source != target)
        links[count++] = source * routers + target % routers;
    return count;
}

static int nodes_behind(const fc_network *network, int link, int *first) {
    const dragonfly *shape = network->shape;
    bool local = link < local_link_count(network);
    int count = (int)(shape->nodes_per_router * (local ? 1 : shape->routers_per_group));
    *first = (local ? link : link - local_link_count(network)) / 2 * count;
    return shape->routing == ADAPTIVE ? count : 0;
}

static char *describe(const fc_network *network) {
    const dragonfly *shape = network->shape;
    return g_strdup_printf("a dragonfly of %d groups of %d routers, with %s routing", group_count(network),
                           (int)shape->routers_per_group,
                           shape->routing == ADAPTIVE ? "adaptive" : "minimal");
}

static int64_t switch_count(const fc_network *network) {
    return group_count(network) * ((const dragonfly *)network->shape)->routers_per_group;
}

const fc_topology fc_dragonfly = {"dragonfly", settings,    sizeof(dragonfly), link_count,   bandwidth,
                                  link_name,   route,       describe,          switch_count, room,
                                  NULL,        nodes_behind};
