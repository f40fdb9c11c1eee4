/* A two-level fat tree. Nodes fill the edge switches in order, and the core never blocks.
 * Routes are static, as InfiniBand's are: the destination's number chooses the uplink (d-mod-k). */
#include "base/units.h"
#include "platform/readers.h"
#include "platform/topology.h"

typedef struct {
    int64_t nodes_per_switch, uplinks;
    double uplink_bandwidth;
} tree;

static const fc_setting settings[] = {
    {"nodes_per_switch", FC_COUNT, offsetof(tree, nodes_per_switch), FC_REQUIRED, 1, FC_MAX_NODES,
     "the nodes on each edge switch", NULL},
    {"uplinks", FC_COUNT, offsetof(tree, uplinks), FC_REQUIRED, 1, 1024,
     "the links from each edge switch to the core, on one rail", NULL},
    {"uplink_bandwidth", FC_BANDWIDTH, offsetof(tree, uplink_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "the bandwidth of one uplink; by default that of a node's link", NULL},
    {0},
};

enum { UP, DOWN, DIRECTIONS };

static int edge_count(const fc_network *network) {
    const tree *shape = network->shape;
    return (int)((network->node_count + shape->nodes_per_switch - 1) / shape->nodes_per_switch);
}

static int link_count(const fc_network *network) {
    const tree *shape = network->shape;
    return edge_count(network) * (int)shape->uplinks * DIRECTIONS;
}

static double bandwidth(const fc_network *network, int link) {
    const tree *shape = network->shape;
    return shape->uplink_bandwidth > 0 ? shape->uplink_bandwidth : network->bandwidth;
}

static char *link_name(const fc_network *network, int link) {
    int uplinks = (int)((const tree *)network->shape)->uplinks;
    return g_strdup_printf("switch %d %slink %d", link / DIRECTIONS / uplinks,
                           link % DIRECTIONS == UP ? "up" : "down", link / DIRECTIONS % uplinks);
}

static int route(const fc_network *network, int from, int to, int *links) {
    const tree *shape = network->shape;
    int width = (int)shape->nodes_per_switch;
    int uplinks = (int)shape->uplinks;
    if (from / width == to / width)
        return 0;
    links[0] = (from / width * uplinks + to % uplinks) * DIRECTIONS + UP;
    links[1] = (to / width * uplinks + to % uplinks) * DIRECTIONS + DOWN;
    return 2;
}

static char *describe(const fc_network *network) {
    const tree *shape = network->shape;
    double ratio = (double)shape->nodes_per_switch * network->bandwidth /
                   ((double)shape->uplinks * bandwidth(network, 0));
    return g_strdup_printf("a fat tree of %d edge switches, oversubscribed %s:1", edge_count(network),
                           fc_quantity(ratio, FC_NUMBER).text);
}

/* The core is built of switches with as many ports as those at the edge. */
static int64_t switch_count(const fc_network *network) {
    const tree *shape = network->shape;
    int64_t edges = edge_count(network);
    return edges +
           (edges > 1 ? (edges * shape->uplinks - 1) / (shape->nodes_per_switch + shape->uplinks) + 1 : 0);
}

const fc_topology fc_fat_tree = {"fat-tree", settings, sizeof(tree), link_count,  bandwidth,
                                 link_name,  route,    describe,     switch_count};
