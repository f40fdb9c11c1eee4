/* Reading the network of a module. */
#include "base/units.h"
#include "platform/readers.h"
#include "platform/topology.h"

const fc_topology *const fc_topologies[] = {&fc_single_switch, &fc_fat_tree,         &fc_dragonfly,
                                            &fc_torus,         &fc_simgrid_topology, NULL};

/* A whole network has its own links. */
static const fc_setting link_settings[] = {
    {"bandwidth", FC_BANDWIDTH, offsetof(fc_network, bandwidth), FC_REQUIRED, FC_SLOWEST, FC_FASTEST,
     "the bandwidth of one rail of a node's link, in each direction", NULL},
    {"rails", FC_COUNT, offsetof(fc_network, rails), "1", 1, FC_MAX_RAILS, "parallel copies of the network",
     NULL},
    {"both_ways", FC_NUMBER, offsetof(fc_network, both_ways), FC_OPTIONAL, 1, 2,
     "a link's total in both directions at once, as a multiple of its bandwidth", NULL},
    {"L_loaded", FC_SECONDS, offsetof(fc_network, loaded_latency_s), FC_OPTIONAL, 0, FC_LONGEST_S,
     "the latency where every core of a node has a rank, and they keep its link busy for a tenth of the time",
     NULL},
    {"hop_latency", FC_SECONDS, offsetof(fc_network, hop_latency_s), FC_OPTIONAL, 0, FC_LONGEST_S,
     "added to L for each link between switches", NULL},
    {"pairs", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "HLogGP parameters for particular pairs of nodes or node types",
     NULL},
    {0},
};

static const fc_setting network_settings[] = {
    {"topology", FC_OTHER, 0, "switch", 0, 0, "the network topology", NULL},
    {"rank_bandwidth", FC_BANDWIDTH, offsetof(fc_network, rank_bandwidth), FC_OPTIONAL, FC_SLOWEST,
     FC_FASTEST, "the most bandwidth that one rank can use, sending and receiving together", NULL},
    {"probes", FC_COUNT, offsetof(fc_network, probes), FC_OPTIONAL, 1, 2,
     "how many calls of MPI_Iprobe it takes to see a new message", NULL},
    {"power", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "one switch's power draw", NULL},
    {"switches", FC_COUNT, offsetof(fc_network, switches), FC_OPTIONAL, 1, 1e9,
     "the number of switches that draw power, over all rails", NULL},
    {"spawn", FC_SECONDS, offsetof(fc_network, spawn_s), FC_OPTIONAL, 0, FC_LONGEST_S,
     "the time to spawn a group of ranks on this network", NULL},
    {"spawn_per_rank", FC_SECONDS, offsetof(fc_network, spawn_rank_s), FC_OPTIONAL, 0, FC_LONGEST_S,
     "the extra spawn time for each rank in the group", NULL},
    {0},
};

static bool read_topology(fc_config *group, fc_network *network, GError **error) {
    const char *names[G_N_ELEMENTS(fc_topologies)] = {NULL};
    for (size_t i = 0; fc_topologies[i]; i++)
        names[i] = fc_topologies[i]->name;
    const fc_setting table[] = {{"topology", FC_CHOICE, 0, "switch", 0, 0, NULL, names}, {0}};
    int64_t choice = 0;
    if (!fc_settings_read(group, table, &choice, error))
        return false;
    network->topology = fc_topologies[choice];
    network->shape = g_malloc0(network->topology->shape_bytes);
    return true;
}

bool fc_link_key_check(const fc_config *group, const char *key, const fc_network *network, GError **error) {
    const fc_config *given = fc_config_get(group, key);
    return !given || !network->topology->whole ||
           fc_refuse(error, given->where,
                     "%s: this network's links and routes are those of its XML file; edit that, or set "
                     "network.bandwidth_scale or network.latency_scale",
                     key);
}

static bool read_whole(fc_config *group, fc_network *network, const fc_sources *sources, GError **error) {
    if (network->name)
        return fc_refuse(error, fc_config_get(group, "topology")->where,
                         "a module cannot have the topology '%s'; put it under 'network', and join its parts "
                         "as zones of the XML file",
                         network->topology->name);
    for (const fc_setting *const *table = (const fc_setting *const[]){link_settings, fc_wire_settings, NULL};
         *table; table++)
        for (const fc_setting *setting = *table; setting->key; setting++)
            if (!g_str_equal(setting->key, "rendezvous") &&
                !fc_link_key_check(group, setting->key, network, error))
                return false;
    network->rails = 1;
    return network->topology->whole->open(group, network, sources, error);
}

bool fc_network_read(fc_config *group, fc_network *network, const fc_sources *sources, GError **error) {
    network->spawn_s = 0.24; /* as Open MPI takes on one host */
    network->both_ways = 2;
    network->probes = 1;
    if (!fc_config_expect(group, FC_GROUP, error) || !read_topology(group, network, error))
        return false;
    const fc_setting *tables[] = {network_settings, link_settings,    network->topology->settings,
                                  fc_port_settings, fc_wire_settings, NULL};
    bool is_whole = network->topology->whole;
    if (!is_whole)
        fc_config_assume(group, "L", "2 us", "default");
    fc_config_assume(group, "rendezvous", "64 KiB", "default");
    return fc_settings_known(group, tables, error) &&
           (is_whole || fc_settings_read(group, link_settings, network, error)) &&
           fc_settings_read(group, network_settings, network, error) &&
           fc_settings_read(group, network->topology->settings, network->shape, error) &&
           (!is_whole || read_whole(group, network, sources, error)) &&
           fc_power_read(group, &network->power, error) && fc_port_read(group, &network->port, error) &&
           fc_wire_read(group, network->wire, error);
}

bool fc_network_complete(fc_config *group, fc_network *network, GError **error) {
    if (network->topology->room && network->topology->room(network) < network->node_count)
        return fc_refuse(error, group->where, "this %s has room for %d nodes, and there are %d",
                         network->topology->name, (int)network->topology->room(network), network->node_count);
    if (network->power.busy_w > 0 && network->switches == 0) {
        if (!network->topology->switch_count)
            return fc_refuse(error, fc_config_get(group, "power")->where,
                             "power: the XML file does not say how many switches there are; add 'switches'");
        network->switches = network->rails * network->topology->switch_count(network);
        fc_config_assume(group, "switches", fc_quantity((double)network->switches, FC_COUNT).text,
                         "as many as the topology needs");
    }
    return true;
}
