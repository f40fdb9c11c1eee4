#include "platform/topology.h"

static int first_switch_link(const fc_platform *platform) {
    return platform->node_count * FC_NODE_LINKS;
}

int fc_link_count(const fc_platform *platform) {
    return first_switch_link(platform) + platform->network.topology->link_count(platform);
}

/* MPI libraries deal a node's traffic over its rails, so the rails of a link count as one wider link. */
double fc_link_bandwidth(const fc_platform *platform, int link) {
    double rails = (double)platform->network.rails;
    if (link >= first_switch_link(platform))
        return rails * platform->network.topology->bandwidth(platform, link - first_switch_link(platform));
    int node = link / FC_NODE_LINKS;
    if (link % FC_NODE_LINKS == FC_LINK_MEMORY)
        return fc_type_of(platform, node)->inner_bandwidth;
    return rails * platform->nodes[node].link_bandwidth *
           (link % FC_NODE_LINKS == FC_LINK_BOTH ? platform->network.both_ways : 1);
}

char *fc_link_name(const fc_platform *platform, int link) {
    static const char *const parts[] = {"out", "in", "in and out", "memory"};
    if (link >= first_switch_link(platform))
        return platform->network.topology->link_name(platform, link - first_switch_link(platform));
    return g_strdup_printf("node %d %s", link / FC_NODE_LINKS, parts[link % FC_NODE_LINKS]);
}

const char *fc_link_class(const fc_platform *platform, int link) {
    if (link >= first_switch_link(platform))
        return "switch link";
    return link % FC_NODE_LINKS == FC_LINK_MEMORY ? "memory" : "node link";
}

int fc_route(const fc_platform *platform, int from, int to, int links[FC_MAX_HOPS]) {
    if (from == to) {
        links[0] = from * FC_NODE_LINKS + FC_LINK_MEMORY;
        return 1;
    }
    links[0] = from * FC_NODE_LINKS + FC_LINK_OUT;
    int between = platform->network.topology->route(platform, from, to, links + 1);
    for (int hop = 1; hop <= between; hop++)
        links[hop] += first_switch_link(platform);
    int count = between + 1;
    links[count++] = to * FC_NODE_LINKS + FC_LINK_IN;
    if (platform->network.both_ways < 2) {
        links[count++] = from * FC_NODE_LINKS + FC_LINK_BOTH;
        links[count++] = to * FC_NODE_LINKS + FC_LINK_BOTH;
    }
    return count;
}
