/* A torus, with a router at each node. The first dimension varies fastest in the nodes' numbers.
 * A message corrects one dimension after another, each the shorter way round. */
#include "base/units.h"
#include "platform/readers.h"
#include "platform/topology.h"

enum { DIMENSIONS = 3, LONGEST_SIDE = 128, DIRECTIONS = 2 };
_Static_assert(DIMENSIONS *LONGEST_SIDE / 2 <= FC_MAX_SWITCH_HOPS, "the longest route must fit");

typedef struct {
    int64_t sides[DIMENSIONS];
    double link_bandwidth;
} torus;

static const fc_setting settings[] = {
    {"x", FC_COUNT, offsetof(torus, sides[0]), FC_REQUIRED, 1, LONGEST_SIDE,
     "the nodes along the first dimension", NULL},
    {"y", FC_COUNT, offsetof(torus, sides[1]), "1", 1, LONGEST_SIDE, "the nodes along the second dimension",
     NULL},
    {"z", FC_COUNT, offsetof(torus, sides[2]), "1", 1, LONGEST_SIDE, "the nodes along the third dimension",
     NULL},
    {"link_bandwidth", FC_BANDWIDTH, offsetof(torus, link_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "the bandwidth of a link between routers; by default that of a node's link", NULL},
    {0},
};

static int64_t room(const fc_network *network) {
    const torus *shape = network->shape;
    return shape->sides[0] * shape->sides[1] * shape->sides[2];
}

static int link_count(const fc_network *network) {
    return (int)room(network) * DIMENSIONS * DIRECTIONS;
}

static double bandwidth(const fc_network *network, int link) {
    const torus *shape = network->shape;
    return shape->link_bandwidth > 0 ? shape->link_bandwidth : network->bandwidth;
}

static char *link_name(const fc_network *network, int link) {
    return g_strdup_printf("router %d link %c%c", link / DIRECTIONS / DIMENSIONS,
                           "xyz"[link / DIRECTIONS % DIMENSIONS], "+-"[link % DIRECTIONS]);
}

/* Halfway round, even and odd positions go opposite ways. */
static int route(const fc_network *network, int from, int to, int *links) {
    const torus *shape = network->shape;
    int count = 0;
    for (int dimension = 0, stride = 1; dimension < DIMENSIONS; stride *= (int)shape->sides[dimension++]) {
        int side = (int)shape->sides[dimension];
        int position = from / stride % side;
        int ahead = (to / stride % side - position + side) % side;
        int back = 2 * ahead > side || (2 * ahead == side && position % 2);
        for (int hops = back ? side - ahead : ahead; hops > 0; hops--) {
            links[count++] = (from * DIMENSIONS + dimension) * DIRECTIONS + back;
            int next = (position + (back ? side - 1 : 1)) % side;
            from += (next - position) * stride;
            position = next;
        }
    }
    return count;
}

static char *describe(const fc_network *network) {
    const torus *shape = network->shape;
    return g_strdup_printf("a torus of %d x %d x %d", (int)shape->sides[0], (int)shape->sides[1],
                           (int)shape->sides[2]);
}

const fc_topology fc_torus = {"torus",   settings, sizeof(torus), link_count, bandwidth,
                              link_name, route,    describe,      room,       room};
