#include "platform/topology.h"

static bool is_of_node(const fc_platform *platform, int link) {
    return link < platform->modules[0].first_link;
}

/* NULL unless the link is a gateway's. */
static const fc_gateways *gateways_with(const fc_platform *platform, int link) {
    int index = platform->gateways_count - 1;
    while (index >= 0 && platform->gateways[index].first_link > link)
        index--;
    return index >= 0 ? &platform->gateways[index] : NULL;
}

static const fc_network *network_with(const fc_platform *platform, int link) {
    const fc_network *network = &platform->modules[platform->module_count - 1];
    while (network->first_link > link)
        network--;
    return network;
}

int fc_link_rails(const fc_platform *platform, int link) {
    if (is_of_node(platform, link))
        return link % FC_NODE_LINKS == FC_LINK_MEMORY
                   ? 1
                   : (int)fc_network_of(platform, link / FC_NODE_LINKS)->rails;
    return gateways_with(platform, link) ? 1 : (int)network_with(platform, link)->rails;
}

double fc_link_bandwidth(const fc_platform *platform, int link) {
    if (gateways_with(platform, link))
        return gateways_with(platform, link)->bandwidth;
    int node = link / FC_NODE_LINKS;
    const fc_network *network =
        is_of_node(platform, link) ? fc_network_of(platform, node) : network_with(platform, link);
    if (!is_of_node(platform, link))
        return (double)network->rails * network->topology->bandwidth(network, link - network->first_link);
    if (link % FC_NODE_LINKS == FC_LINK_MEMORY)
        return fc_type_of(platform, node)->inner_bandwidth;
    return (double)network->rails * platform->nodes[node].link_bandwidth *
           (link % FC_NODE_LINKS == FC_LINK_BOTH ? network->both_ways : 1);
}

bool fc_link_never_fills(const fc_platform *platform, int link) {
    const fc_network *network = platform->modules;
    if (platform->module_count > 1 || is_of_node(platform, link) || !network->topology->nodes_behind)
        return false;
    int first = 0;
    int count = network->topology->nodes_behind(network, link - network->first_link, &first);
    double supply = 0;
    for (int node = first; node < MIN(first + count, platform->node_count); node++)
        supply += platform->nodes[node].link_bandwidth;
    return count > 0 && supply <= network->topology->bandwidth(network, link - network->first_link);
}

char *fc_link_name(const fc_platform *platform, int link) {
    static const char *const parts[] = {"out", "in", "in and out", "memory"};
    const fc_gateways *gateways = gateways_with(platform, link);
    if (gateways)
        return g_strdup_printf("%s %d to %s", gateways->name, (link - gateways->first_link) / 2,
                               platform->modules[gateways->ends[(link - gateways->first_link) % 2]].name);
    if (is_of_node(platform, link))
        return g_strdup_printf("node %d %s", link / FC_NODE_LINKS, parts[link % FC_NODE_LINKS]);
    const fc_network *network = network_with(platform, link);
    g_autofree char *name = network->topology->link_name(network, link - network->first_link);
    return network->name ? g_strconcat(network->name, " ", name, NULL) : g_steal_pointer(&name);
}

const char *fc_link_class(const fc_platform *platform, int link) {
    if (!is_of_node(platform, link) && platform->modules[0].topology->whole)
        return "link";
    if (!is_of_node(platform, link))
        return gateways_with(platform, link) ? "gateway" : "switch link";
    return link % FC_NODE_LINKS == FC_LINK_MEMORY ? "memory" : "node link";
}

/* The last gateway that hangs at or before a position in the module `to`. */
static int block_of(const fc_gateways *gateways, int position) {
    int low = 0;
    for (int high = (int)gateways->count - 1; low < high;) {
        int middle = (low + high + 1) / 2;
        if (gateways->positions[1][middle] <= position)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* A message that only passes through the module `to` has no node there to go by. */
static int choose(const fc_platform *platform, const fc_gateways *gateways, int from, int to, int side,
                  const fc_traffic *traffic) {
    int count = (int)gateways->count;
    int node = fc_type_of(platform, from)->module == gateways->ends[1] ? from
               : fc_type_of(platform, to)->module == gateways->ends[1] ? to
                                                                       : -1;
    if (node < 0 || gateways->routing == FC_BY_PAIR)
        return (platform->nodes[from].position + platform->nodes[to].position) % count;
    if (gateways->routing == FC_CYCLIC)
        return platform->nodes[node].position % count;
    int own = block_of(gateways, platform->nodes[node].position);
    int best = own;
    for (int i = 1; gateways->routing == FC_LEAST_BUSY && traffic && i < count; i++)
        if (traffic->load(traffic->context, gateways->first_link + 2 * ((own + i) % count) + side) <
            traffic->load(traffic->context, gateways->first_link + 2 * best + side))
            best = (own + i) % count;
    return best;
}

int fc_legs(const fc_platform *platform, int from, int to, const fc_traffic *traffic,
            fc_leg legs[FC_MAX_MODULES]) {
    int target = fc_type_of(platform, to)->module;
    int module = fc_type_of(platform, from)->module;
    int position = platform->nodes[from].position;
    int count = 0;
    while (module != target) {
        const fc_gateways *gateways = platform->towards[module][target];
        int side = gateways->ends[0] == module; /* that it goes to */
        int number = choose(platform, gateways, from, to, side, traffic);
        legs[count++] = (fc_leg){&platform->modules[module], position, gateways->positions[!side][number],
                                 gateways, gateways->first_link + 2 * number + side};
        module = gateways->ends[side];
        position = gateways->positions[side][number];
    }
    legs[count++] = (fc_leg){&platform->modules[module], position, platform->nodes[to].position};
    return count;
}

/* Returns the number of links. */
static int route_in(const fc_network *network, int from, int to, int *links) {
    int count = network->topology->route(network, from, to, links);
    for (int hop = 0; hop < count; hop++)
        links[hop] += network->first_link;
    return count;
}

int fc_route(const fc_platform *platform, int from, int to, const fc_traffic *traffic,
             int links[FC_MAX_HOPS]) {
    if (from == to) {
        links[0] = from * FC_NODE_LINKS + FC_LINK_MEMORY;
        return 1;
    }
    if (platform->modules[0].topology->whole)
        return route_in(platform->modules, platform->nodes[from].position, platform->nodes[to].position,
                        links);
    fc_leg legs[FC_MAX_MODULES];
    int count = 0;
    links[count++] = from * FC_NODE_LINKS + FC_LINK_OUT;
    int leg_count = fc_legs(platform, from, to, traffic, legs);
    for (const fc_leg *leg = legs; leg < legs + leg_count; leg++) {
        count += route_in(leg->network, leg->from, leg->to, links + count);
        if (leg->gateways)
            links[count++] = leg->gateway_link;
    }
    links[count++] = to * FC_NODE_LINKS + FC_LINK_IN;
    if (legs[0].network->both_ways < 2)
        links[count++] = from * FC_NODE_LINKS + FC_LINK_BOTH;
    if (legs[leg_count - 1].network->both_ways < 2)
        links[count++] = to * FC_NODE_LINKS + FC_LINK_BOTH;
    return count;
}
