/* Reading the network, and HLogGP's matrices with their exceptions. */
#include "base/units.h"
#include "platform/readers.h"
#include "platform/topology.h"

static const fc_topology *const topologies[] = {&fc_single_switch, &fc_fat_tree, &fc_dragonfly, &fc_torus};

static const fc_setting network_settings[] = {
    {"topology", FC_OTHER, 0, "switch", 0, 0, "how the nodes are joined", NULL},
    {"bandwidth", FC_BANDWIDTH, offsetof(fc_network, bandwidth), FC_REQUIRED, FC_SLOWEST, FC_FASTEST,
     "a rail of a node's link, in one direction", NULL},
    {"rails", FC_COUNT, offsetof(fc_network, rails), "1", 1, 64, "parallel copies of the network", NULL},
    {"both_ways", FC_NUMBER, offsetof(fc_network, both_ways), FC_OPTIONAL, 1, 2,
     "what a node's link carries in both directions together, over its bandwidth", NULL},
    {"hop_latency", FC_SECONDS, offsetof(fc_network, hop_latency_s), FC_OPTIONAL, 0, FC_LONGEST_S,
     "added to L for each link between switches", NULL},
    {"probes", FC_COUNT, offsetof(fc_network, probes), FC_OPTIONAL, 1, 2,
     "the calls of MPI_Iprobe that it takes to see a new message", NULL},
    {"power", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "what a switch draws", NULL},
    {"switches", FC_COUNT, offsetof(fc_network, switches), FC_OPTIONAL, 1, 1e9,
     "how many draw it, on all rails", NULL},
    {"pairs", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "HLogGP for particular pairs", NULL},
    {0},
};

static const fc_setting pair_settings[] = {
    {"from", FC_OTHER, 0, FC_REQUIRED, 0, 0, "the sender's node type, or its node's number", NULL},
    {"to", FC_OTHER, 0, FC_REQUIRED, 0, 0, "the receiver's node type, or its node's number", NULL},
    {0},
};

static bool read_topology(fc_config *group, fc_network *network, GError **error) {
    const char *names[G_N_ELEMENTS(topologies) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(topologies); i++)
        names[i] = topologies[i]->name;
    const fc_setting table[] = {{"topology", FC_CHOICE, 0, "switch", 0, 0, NULL, names}, {0}};
    int64_t choice = 0;
    if (!fc_settings_read(group, table, &choice, error))
        return false;
    network->topology = topologies[choice];
    network->shape = g_malloc0(network->topology->shape_bytes);
    return true;
}

static fc_wire *add_wire(fc_network *network, const fc_wire *like) {
    fc_wire *wire = like ? g_memdup2(like, sizeof *like) : g_new0(fc_wire, 1);
    g_ptr_array_add(network->wires, wire);
    return wire;
}

bool fc_network_read(fc_config *group, fc_network *network, GError **error) {
    network->wires = g_ptr_array_new_with_free_func(g_free);
    network->both_ways = 2;
    network->probes = 1;
    if (!fc_config_expect(group, FC_GROUP, error) || !read_topology(group, network, error))
        return false;
    const fc_setting *tables[] = {network_settings, network->topology->settings, fc_port_settings,
                                  fc_wire_settings, NULL};
    fc_config_assume(group, "L", "2 us", "default");
    fc_config_assume(group, "rendezvous", "64 KiB", "default");
    return fc_settings_known(group, tables, error) &&
           fc_settings_read(group, network_settings, network, error) &&
           fc_settings_read(group, network->topology->settings, network->shape, error) &&
           fc_power_read(group, &network->power, error) && fc_port_read(group, &network->port, error) &&
           fc_wire_read(group, add_wire(network, NULL), error);
}

static int64_t pair_key(int from, int to) {
    return (int64_t)from * FC_MAX_NODES + to;
}

static const fc_wire **matrix_entry(const fc_platform *platform, int from_type, int to_type) {
    return &platform->network.matrix[from_type * platform->type_count + to_type];
}

static void set_wire(fc_platform *platform, bool of_nodes, int from, int to, const fc_wire *wire) {
    int64_t key = pair_key(from, to);
    if (of_nodes)
        g_hash_table_insert(platform->network.node_wires, g_memdup2(&key, sizeof key), (void *)wire);
    else
        *matrix_entry(platform, from, to) = wire;
}

static bool is_of_nodes(const fc_config *pair) {
    const fc_config *from = fc_config_get(pair, "from");
    return from && from->text && g_ascii_isdigit(from->text[0]);
}

static bool read_end(const fc_config *pair, const char *key, const fc_platform *platform, int *end,
                     GError **error) {
    if (is_of_nodes(pair))
        return fc_node_number_read(fc_config_get(pair, key), platform, end, error);
    *end = fc_platform_type(platform, fc_config_get(pair, key), error);
    return *end >= 0;
}

/* An entry holds in both directions, unless the other has one of its own. */
static bool read_pair(fc_config *pair, fc_platform *platform, GHashTable *stated, GError **error) {
    int from = 0;
    int to = 0;
    bool of_nodes = is_of_nodes(pair);
    if (!fc_settings_known(pair, (const fc_setting *const[]){pair_settings, fc_wire_settings, NULL}, error) ||
        !fc_settings_read(pair, pair_settings, NULL, error) ||
        !read_end(pair, "from", platform, &from, error) || !read_end(pair, "to", platform, &to, error))
        return false;
    if (of_nodes && from == to)
        return fc_refuse(error, pair->where, "a node cannot be paired with itself; see its type's 'within'");
    int64_t key = pair_key(from, to);
    if (!g_hash_table_add(stated, g_memdup2(&key, sizeof key)))
        return fc_refuse(error, pair->where, "this pair is given twice");
    fc_wire *wire =
        add_wire(&platform->network,
                 of_nodes ? *matrix_entry(platform, platform->nodes[from].type, platform->nodes[to].type)
                          : g_ptr_array_index(platform->network.wires, 0));
    set_wire(platform, of_nodes, from, to, wire);
    if (!g_hash_table_contains(stated, &(int64_t){pair_key(to, from)}))
        set_wire(platform, of_nodes, to, from, wire);
    return fc_wire_read(pair, wire, error);
}

bool fc_pairs_read(fc_config *network_group, fc_platform *platform, GError **error) {
    fc_network *network = &platform->network;
    if (network->topology->room && network->topology->room(platform) < platform->node_count)
        return fc_refuse(error, network_group->where, "this %s has room for %d nodes, and there are %d",
                         network->topology->name, (int)network->topology->room(platform),
                         platform->node_count);
    if (network->power.busy_w > 0 && network->switches == 0) {
        network->switches = network->rails * network->topology->switch_count(platform);
        fc_config_assume(network_group, "switches", fc_quantity((double)network->switches, FC_COUNT).text,
                         "those of the topology");
    }
    network->node_wires = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    network->matrix = g_new(const fc_wire *, (size_t)platform->type_count *(size_t)platform->type_count);
    for (int i = 0; i < platform->type_count * platform->type_count; i++)
        network->matrix[i] = g_ptr_array_index(network->wires, 0);
    const fc_config *pairs = fc_config_get(network_group, "pairs");
    if (pairs && !fc_config_expect(pairs, FC_LIST, error))
        return false;
    /* Types first, since a pair of nodes starts from the entry for their types. */
    for (int of_nodes = 0; pairs && of_nodes <= 1; of_nodes++) {
        g_autoptr(GHashTable) stated = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
        for (int i = 0; i < fc_config_count(pairs); i++)
            if (is_of_nodes(fc_config_at(pairs, i)) == of_nodes &&
                !read_pair(fc_config_at(pairs, i), platform, stated, error))
                return false;
    }
    return true;
}

void fc_network_clear(fc_network *network) {
    g_free(network->shape);
    g_free((void *)network->matrix);
    if (network->wires)
        g_ptr_array_unref(network->wires);
    if (network->node_wires)
        g_hash_table_unref(network->node_wires);
}

const fc_port *fc_port_of(const fc_platform *platform, int node, bool within_node) {
    return within_node ? &fc_type_of(platform, node)->inner_port : &fc_type_of(platform, node)->port;
}

const fc_wire *fc_wire_between(const fc_platform *platform, int from, int to) {
    if (from == to)
        return &fc_type_of(platform, from)->inner_wire;
    GHashTable *exceptions = platform->network.node_wires;
    const fc_wire *wire = g_hash_table_size(exceptions) > 0
                              ? g_hash_table_lookup(exceptions, &(int64_t){pair_key(from, to)})
                              : NULL;
    return wire ? wire : *matrix_entry(platform, platform->nodes[from].type, platform->nodes[to].type);
}
