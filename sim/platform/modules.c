/* Reading a platform's modules, and the gateways that join them. */
#include "platform/readers.h"
#include "platform/topology.h"

#include <string.h>

#define AT(field) offsetof(fc_gateways, field)
static const fc_setting gateway_settings[] = {
    {"from", FC_OTHER, 0, FC_REQUIRED, 0, 0, "the first of the two modules that the gateways join", NULL},
    {"to", FC_OTHER, 0, FC_REQUIRED, 0, 0, "the second module, whose nodes are divided among the gateways",
     NULL},
    {"count", FC_COUNT, AT(count), "1", 1, FC_MAX_GATEWAYS, "the number of gateways", NULL},
    {"bandwidth", FC_BANDWIDTH, AT(bandwidth), FC_REQUIRED, FC_SLOWEST, FC_FASTEST,
     "the bandwidth of one gateway, in each direction", NULL},
    {"latency", FC_SECONDS, AT(latency_s), "1 us", 0, FC_LONGEST_S,
     "the latency that a gateway adds to that of the two networks", NULL},
    {"routing", FC_CHOICE, AT(routing), "block", 0, 0, "how a message's gateway is chosen",
     (const char *const[]){"block", "cyclic", "pair", "least-busy", NULL}},
    {"from_nodes", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "for each gateway, the node in the module 'from' whose switch it shares", NULL},
    {"to_nodes", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "for each gateway, the node in the module 'to' whose switch it shares", NULL},
    {0},
};

fc_config *fc_module_group(const fc_config *figures, int module) {
    const fc_config *modules = fc_config_get(figures, "modules");
    return modules ? fc_config_at(modules, module) : fc_config_get(figures, "network");
}

bool fc_modules_read(fc_platform *platform, GError **error) {
    const fc_config *modules = fc_config_get(platform->figures, "modules");
    const fc_config *network = fc_config_get(platform->figures, "network");
    if (!modules && !network)
        return fc_refuse(error, platform->figures->where,
                         "'network' is missing; add it, as in network = { bandwidth = \"100 Gb/s\"; }");
    if (modules && network)
        return fc_refuse(error, network->where,
                         "a platform with 'modules' cannot also have 'network'; give each module's network "
                         "figures as modules.NAME.KEY");
    if (modules && !fc_config_expect(modules, FC_GROUP, error))
        return false;
    if (modules && (fc_config_count(modules) < 1 || fc_config_count(modules) > FC_MAX_MODULES))
        return fc_refuse(error, modules->where, "expected from 1 to %d modules", FC_MAX_MODULES);
    platform->module_count = modules ? fc_config_count(modules) : 1;
    for (int i = 0; i < platform->module_count; i++) {
        fc_config *group = fc_module_group(platform->figures, i);
        platform->modules[i] = (fc_network){modules ? group->name : NULL, .wire = g_new0(fc_wire, 1)};
        g_ptr_array_add(platform->wires, platform->modules[i].wire);
        if (!fc_network_read(group, &platform->modules[i], &platform->sources, error))
            return false;
    }
    return true;
}

static int module_named(const fc_platform *platform, const char *name, const char *where, const char *advice,
                        GError **error) {
    const char *names[FC_MAX_MODULES + 1] = {NULL};
    for (int i = 0; i < platform->module_count; i++)
        if (g_strcmp0(names[i] = platform->modules[i].name, name) == 0)
            return i;
    g_autofree char *hint = names[0] ? fc_suggest(name, names) : g_strdup("this platform has no 'modules'");
    fc_refuse(error, where, "'%.60s' is not a module%s; %s", name, advice, hint);
    return -1;
}

int fc_module_of_type(const fc_platform *platform, const fc_config *type, GError **error) {
    const fc_config *given = fc_config_get(type, "module");
    if (given)
        return fc_config_expect(given, FC_SCALAR, error)
                   ? module_named(platform, given->text, given->where, "", error)
                   : -1;
    return platform->module_count == 1 ? 0
                                       : module_named(platform, type->name, type->where,
                                                      ", so this node type needs module = \"NAME\"", error);
}

/* By default they are spread evenly over the module. */
static bool read_positions(const fc_config *group, const fc_platform *platform, fc_gateways *gateways,
                           int side, GError **error) {
    const fc_network *module = &platform->modules[gateways->ends[side]];
    const fc_config *list = fc_config_get(group, side ? "to_nodes" : "from_nodes");
    int *positions = gateways->positions[side] = g_new(int, (size_t)gateways->count);
    if (list && !fc_config_expect(list, FC_LIST, error))
        return false;
    if (list && fc_config_count(list) != gateways->count)
        return fc_refuse(error, list->where,
                         "%s: expected a node for each of the %d gateways, but the list has %d", list->name,
                         (int)gateways->count, fc_config_count(list));
    for (int i = 0; i < gateways->count; i++) {
        int node = 0;
        positions[i] = (int)((int64_t)i * module->node_count / gateways->count);
        if (!list)
            continue;
        if (!fc_node_number_read(fc_config_at(list, i), platform, &node, error))
            return false;
        if (fc_network_of(platform, node) != module)
            return fc_refuse(error, fc_config_at(list, i)->where,
                             "%s: node %d is in the module '%s', and not in '%s'", list->name, node,
                             fc_network_of(platform, node)->name, module->name);
        positions[i] = platform->nodes[node].position;
        if (side && i > 0 && positions[i] < positions[i - 1])
            return fc_refuse(error, fc_config_at(list, i)->where,
                             "to_nodes: expected the nodes in increasing order");
    }
    return true;
}

static bool read_gateways(fc_config *group, fc_platform *platform, fc_gateways *gateways, GError **error) {
    gateways->name = group->name;
    if (!fc_settings_bind(group, gateway_settings, gateways, error))
        return false;
    for (int side = 0; side < 2; side++) {
        const fc_config *end = fc_config_get(group, side ? "to" : "from");
        gateways->ends[side] = fc_config_expect(end, FC_SCALAR, error)
                                   ? module_named(platform, end->text, end->where, "", error)
                                   : -1;
        if (gateways->ends[side] < 0)
            return false;
    }
    int from = gateways->ends[0];
    int to = gateways->ends[1];
    if (from == to)
        return fc_refuse(error, fc_config_get(group, "to")->where,
                         "a gateway must join two different modules, not '%s' to itself",
                         platform->modules[to].name);
    if (platform->towards[from][to])
        return fc_refuse(error, group->where,
                         "'%s' joins these two modules already; for more gateways, raise its count",
                         platform->towards[from][to]->name);
    platform->towards[from][to] = platform->towards[to][from] = gateways;
    gateways->first_link = platform->link_count;
    platform->link_count += 2 * (int)gateways->count;
    return read_positions(group, platform, gateways, 0, error) &&
           read_positions(group, platform, gateways, 1, error);
}

/* Breadth first from each target, so that a way crosses the fewest gateways. */
static bool find_ways(fc_platform *platform, GError **error) {
    const fc_gateways *direct[FC_MAX_MODULES][FC_MAX_MODULES];
    memcpy(direct, platform->towards, sizeof direct);
    for (int target = 0; target < platform->module_count; target++) {
        int order[FC_MAX_MODULES] = {target};
        unsigned seen = 1U << (unsigned)target;
        for (int next = 0, found = 1; next < found; next++) {
            for (int module = 0; module < platform->module_count; module++) {
                if (seen >> (unsigned)module & 1U || !direct[module][order[next]])
                    continue;
                platform->towards[module][target] = direct[module][order[next]];
                seen |= 1U << (unsigned)module;
                order[found++] = module;
            }
        }
        for (int module = 0; module < platform->module_count; module++)
            if (!(seen >> (unsigned)module & 1U))
                return fc_refuse(error, fc_module_group(platform->figures, module)->where,
                                 "the module '%s' cannot be reached from '%s'; join them under 'gateways'",
                                 platform->modules[module].name, platform->modules[target].name);
    }
    return true;
}

bool fc_modules_join(fc_platform *platform, GError **error) {
    for (fc_node *node = platform->nodes; node < platform->nodes + platform->node_count; node++)
        node->position = platform->modules[platform->types[node->type].module].node_count++;
    platform->link_count = platform->node_count * FC_NODE_LINKS;
    for (int i = 0; i < platform->module_count; i++) {
        fc_network *module = &platform->modules[i];
        fc_config *group = fc_module_group(platform->figures, i);
        if (module->node_count == 0)
            return fc_refuse(error, group->where, "the module '%s' has no nodes", module->name);
        if (!fc_network_complete(group, module, error))
            return false;
        module->first_link = platform->link_count;
        platform->link_count += module->topology->link_count(module);
    }
    const fc_config *all = fc_config_get(platform->figures, "gateways");
    if (all && !fc_config_expect(all, FC_GROUP, error))
        return false;
    platform->gateways = g_new0(fc_gateways, all ? (size_t)fc_config_count(all) : 0);
    while (all && platform->gateways_count < fc_config_count(all)) {
        int index = platform->gateways_count++;
        if (!read_gateways(fc_config_at(all, index), platform, &platform->gateways[index], error))
            return false;
    }
    const fc_whole_network *whole = platform->modules[0].topology->whole;
    return find_ways(platform, error) && (!whole || whole->place(platform, error));
}

void fc_modules_clear(fc_platform *platform) {
    for (int i = 0; i < platform->module_count; i++)
        g_free(platform->modules[i].shape);
    for (int i = 0; i < platform->gateways_count; i++) {
        g_free(platform->gateways[i].positions[0]);
        g_free(platform->gateways[i].positions[1]);
    }
    g_free(platform->gateways);
}
