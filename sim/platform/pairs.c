/* HLogGP's matrices, with their exceptions. */
#include "platform/readers.h"

static const fc_setting pair_settings[] = {
    {"from", FC_OTHER, 0, FC_REQUIRED, 0, 0, "the sender's node type, or its node's number", NULL},
    {"to", FC_OTHER, 0, FC_REQUIRED, 0, 0, "the receiver's node type, or its node's number", NULL},
    {0},
};

static int64_t pair_key(int from, int to) {
    return (int64_t)from * FC_MAX_NODES + to;
}

static const fc_wire **matrix_entry(const fc_platform *platform, int from_type, int to_type) {
    return &platform->matrix[from_type * platform->type_count + to_type];
}

static const fc_wire *module_wire(const fc_platform *platform, int from_type, int to_type) {
    int module = platform->types[from_type].module;
    return module == platform->types[to_type].module ? platform->modules[module].wire : NULL;
}

static void set_wire(fc_platform *platform, bool of_nodes, int from, int to, const fc_wire *wire) {
    int64_t key = pair_key(from, to);
    if (of_nodes)
        g_hash_table_insert(platform->node_wires, g_memdup2(&key, sizeof key), (void *)wire);
    else
        *matrix_entry(platform, from, to) = wire;
}

bool fc_pair_is_of_nodes(const fc_config *pair) {
    const fc_config *from = fc_config_get(pair, "from");
    return from && from->text && g_ascii_isdigit(from->text[0]);
}

int fc_pair_end(const fc_platform *platform, const fc_config *pair, const char *key, GError **error) {
    int node = 0;
    if (!fc_pair_is_of_nodes(pair))
        return fc_platform_type(platform, fc_config_get(pair, key), error);
    return fc_node_number_read(fc_config_get(pair, key), platform, &node, error) ? node : -1;
}

/* An entry holds in both directions, unless the other has one of its own. */
static bool read_pair(fc_config *pair, fc_platform *platform, int module, GHashTable *stated,
                      GError **error) {
    bool of_nodes = fc_pair_is_of_nodes(pair);
    if (!fc_settings_known(pair, (const fc_setting *const[]){pair_settings, fc_wire_settings, NULL}, error) ||
        !fc_settings_read(pair, pair_settings, NULL, error))
        return false;
    int from = fc_pair_end(platform, pair, "from", error);
    int to = from >= 0 ? fc_pair_end(platform, pair, "to", error) : -1;
    if (to < 0)
        return false;
    if (of_nodes && from == to)
        return fc_refuse(
            error, pair->where,
            "a node cannot be paired with itself; for messages inside a node, set 'within' in its node type");
    int64_t key = pair_key(from, to);
    if (!g_hash_table_add(stated, g_memdup2(&key, sizeof key)))
        return fc_refuse(error, pair->where, "this pair is given twice");
    const fc_wire *like = of_nodes
                              ? *matrix_entry(platform, platform->nodes[from].type, platform->nodes[to].type)
                              : module_wire(platform, from, to);
    fc_wire *wire = g_memdup2(like ? like : platform->modules[module].wire, sizeof *wire);
    g_ptr_array_add(platform->wires, wire);
    set_wire(platform, of_nodes, from, to, wire);
    if (!g_hash_table_contains(stated, &(int64_t){pair_key(to, from)}))
        set_wire(platform, of_nodes, to, from, wire);
    return fc_wire_read(pair, wire, error);
}

bool fc_pairs_read(fc_platform *platform, GError **error) {
    platform->matrix = g_new(const fc_wire *, (size_t)platform->type_count *(size_t)platform->type_count);
    for (int from = 0; from < platform->type_count; from++)
        for (int to = 0; to < platform->type_count; to++)
            *matrix_entry(platform, from, to) = module_wire(platform, from, to);
    /* Types first, since a pair of nodes starts from the entry for their types. */
    for (int of_nodes = 0; of_nodes <= 1; of_nodes++) {
        g_autoptr(GHashTable) stated = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
        for (int module = 0; module < platform->module_count; module++) {
            const fc_config *pairs = fc_config_get(fc_module_group(platform->figures, module), "pairs");
            if (pairs && !fc_config_expect(pairs, FC_LIST, error))
                return false;
            FC_EACH_CHILD (pair, pairs)
                if (fc_pair_is_of_nodes(pair) == of_nodes &&
                    !read_pair(pair, platform, module, stated, error))
                    return false;
        }
    }
    return true;
}

const fc_port *fc_port_of(const fc_platform *platform, int node, bool within_node) {
    return within_node ? &fc_type_of(platform, node)->inner_port : &fc_type_of(platform, node)->port;
}

const fc_wire *fc_wire_between(const fc_platform *platform, int from, int to) {
    if (from == to)
        return &fc_type_of(platform, from)->inner_wire;
    GHashTable *exceptions = platform->node_wires;
    const fc_wire *wire = g_hash_table_size(exceptions) > 0
                              ? g_hash_table_lookup(exceptions, &(int64_t){pair_key(from, to)})
                              : NULL;
    return wire ? wire : *matrix_entry(platform, platform->nodes[from].type, platform->nodes[to].type);
}
