/* One switch that never blocks: only the nodes' own links are shared. */
#include "platform/topology.h"

static const fc_setting settings[] = {{0}};

static int link_count(const fc_network *network) {
    return 0;
}

static int route(const fc_network *network, int from, int to, int *links) {
    return 0;
}

static char *describe(const fc_network *network) {
    return g_strdup("one switch");
}

static int64_t switch_count(const fc_network *network) {
    return 1;
}

const fc_topology fc_single_switch = {.name = "switch",
                                      .settings = settings,
                                      .link_count = link_count,
                                      .route = route,
                                      .describe = describe,
                                      .switch_count = switch_count};
