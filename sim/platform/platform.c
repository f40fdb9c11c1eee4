#include "base/units.h"
#include "platform/changes.h"
#include "platform/readers.h"
#include "platform/topology.h"

const char *const fc_network_models[] = {"hloggp", "CM02", "LV08", "SMPI", "IB", NULL};

static const fc_setting top_settings[] = {
    {"description", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "a one-line description of the machine", NULL},
    {"nodes", FC_OTHER, 0, FC_REQUIRED, 0, 0, "the node types, as nodes = { name = { count = ...; }; }",
     NULL},
    {"exceptions", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "individual nodes that differ from their type", NULL},
    {"network", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the network", NULL},
    {"modules", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "a network for each module, instead of 'network'", NULL},
    {"gateways", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the gateways that join the modules", NULL},
    {"collectives", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the libraries that run collectives", NULL},
    {"network_model", FC_CHOICE, offsetof(fc_platform, network_model), FC_OPTIONAL, 0, 0,
     "how messages cross the links: by HLogGP, or by one of SimGrid's models", fc_network_models},
    {0},
};

static const fc_setting exception_settings[] = {
    {"node", FC_OTHER, 0, FC_REQUIRED, 0, 0, "the node's number, from 0", NULL},
    {"speed", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "the node's speed relative to its type's, or a list with a speed for each socket", NULL},
    {"bandwidth", FC_BANDWIDTH, offsetof(fc_node, link_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "the bandwidth of one rail of the node's link", NULL},
    {0},
};

int fc_type_among(const fc_config *nodes, int count, const fc_config *name, GError **error) {
    if (!fc_config_expect(name, FC_SCALAR, error))
        return -1;
    const char *names[FC_MAX_NODE_TYPES + 1] = {NULL};
    for (int i = 0; i < count; i++) {
        names[i] = fc_config_at(nodes, i)->name;
        if (g_str_equal(names[i], name->text))
            return i;
    }
    g_autofree char *hint = fc_suggest(name->text, names);
    fc_refuse(error, name->where, "%s: '%.60s' is not %s node type; %s", name->name, name->text,
              count < fc_config_count(nodes) ? "an earlier" : "a", hint);
    return -1;
}

int fc_platform_type(const fc_platform *platform, const fc_config *name, GError **error) {
    return fc_type_among(fc_config_get(platform->figures, "nodes"), platform->type_count, name, error);
}

/* A node type's keys that act only with a whole network, or only without one. */
static bool suits_network(const fc_config *type, const fc_network *network, GError **error) {
    const fc_config *like = fc_config_get(type, "hosts_like");
    if (like && !network->topology->whole)
        return fc_refuse(error, like->where, "hosts_like: this key needs a network with topology = \"%s\"",
                         fc_simgrid_topology.name);
    return fc_link_key_check(type, "bandwidth", network, error);
}

static bool read_nodes(fc_config *nodes, fc_platform *platform, GError **error) {
    if (!fc_config_expect(nodes, FC_GROUP, error))
        return false;
    if (fc_config_count(nodes) > FC_MAX_NODE_TYPES)
        return fc_refuse(error, nodes->where, "more than the limit of %d node types", FC_MAX_NODE_TYPES);
    /* Before any default is derived, so that a type's defaults come from its own figures. */
    for (int i = 0; i < fc_config_count(nodes); i++)
        if (!fc_type_expand(fc_config_at(nodes, i), nodes, i, &platform->sources, error))
            return false;
    platform->type_count = fc_config_count(nodes);
    platform->types = g_new0(fc_node_type, (size_t)platform->type_count);
    for (int i = 0; i < platform->type_count; i++) {
        int module = fc_module_of_type(platform, fc_config_at(nodes, i), error);
        if (module < 0 || !suits_network(fc_config_at(nodes, i), &platform->modules[module], error) ||
            !fc_node_type_read(fc_config_at(nodes, i), &platform->modules[module], platform->sources.kernels,
                               &platform->types[i], error))
            return false;
        platform->types[i].module = module;
        platform->node_count += (int)platform->types[i].count;
    }
    if (platform->node_count < 1 || platform->node_count > FC_MAX_NODES)
        return fc_refuse(error, nodes->where, "there are %s nodes in all; expected 1 to %s",
                         fc_thousands(platform->node_count).text, fc_thousands(FC_MAX_NODES).text);
    fc_node *node = platform->nodes = g_new(fc_node, (size_t)platform->node_count);
    for (int i = 0; i < platform->type_count; i++)
        for (int64_t made = 0; made < platform->types[i].count; made++)
            *node++ = (fc_node){i, 0, NULL, platform->types[i].link_bandwidth};
    return true;
}

bool fc_node_number_read(const fc_config *value, const fc_platform *platform, int *node, GError **error) {
    const fc_setting number = {
        .key = value->name ? value->name : "node", .type = FC_COUNT, .most = platform->node_count - 1};
    int64_t read = 0;
    bool valid = fc_setting_parse(value, &number, &read, error);
    *node = (int)read;
    return valid;
}

static bool read_speeds(const fc_config *given, int64_t sockets, fc_node *node, GError **error) {
    const fc_setting speed = {.key = "speed", .type = FC_NUMBER, .least = 1e-3, .most = 1e3};
    if (!given)
        return true;
    bool listed = given->shape == FC_LIST;
    if (listed && fc_config_count(given) != sockets)
        return fc_refuse(error, given->where, "speed: expected one figure, or one for each of the %d sockets",
                         (int)sockets);
    if (!node->speeds)
        node->speeds = g_array_new(FALSE, TRUE, sizeof(double));
    g_array_set_size(node->speeds, listed ? (guint)sockets : 1);
    for (guint i = 0; i < node->speeds->len; i++)
        if (!fc_setting_parse(listed ? fc_config_at(given, (int)i) : given, &speed,
                              &g_array_index(node->speeds, double, i), error))
            return false;
    return true;
}

static bool read_exceptions(const fc_config *list, fc_platform *platform, GError **error) {
    if (list && !fc_config_expect(list, FC_LIST, error))
        return false;
    FC_EACH_CHILD (entry, list) {
        int node = 0;
        if (!fc_settings_bind(entry, exception_settings, &(fc_node){0}, error) ||
            !fc_link_key_check(entry, "bandwidth", platform->modules, error) ||
            !fc_node_number_read(fc_config_get(entry, "node"), platform, &node, error) ||
            !fc_settings_read(entry, exception_settings, &platform->nodes[node], error) ||
            !read_speeds(fc_config_get(entry, "speed"), fc_type_of(platform, node)->sockets,
                         &platform->nodes[node], error))
            return false;
    }
    return true;
}

fc_platform *fc_platform_new(const char *name, fc_config *settings, const fc_sources *sources,
                             GError **error) {
    g_autoptr(fc_platform) platform = g_new0(fc_platform, 1);
    platform->name = g_strdup(name);
    platform->figures = settings;
    platform->sources = *sources;
    platform->overrides = json_object();
    platform->notes = json_array();
    const fc_config *description = fc_config_get(settings, "description");
    platform->wires = g_ptr_array_new_with_free_func(g_free);
    platform->node_wires = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    if (!fc_settings_bind(settings, top_settings, platform, error) ||
        (description && !fc_config_expect(description, FC_SCALAR, error)) ||
        !fc_modules_read(platform, error) || !read_nodes(fc_config_get(settings, "nodes"), platform, error) ||
        !read_exceptions(fc_config_get(settings, "exceptions"), platform, error) ||
        !fc_modules_join(platform, error) || !fc_pairs_read(platform, error) ||
        !fc_limits_check(platform, error) || !fc_libraries_read(platform, error))
        return NULL;
    platform->description = description ? description->text : "";
    return g_steal_pointer(&platform);
}

fc_platform *fc_platform_from(const char *name, const fc_config *file, const fc_overrides *overrides,
                              const fc_sources *sources, GError **error) {
    fc_config *settings = fc_platform_overridden(file, overrides, sources, error);
    fc_platform *platform = settings ? fc_platform_new(name, settings, sources, error) : NULL;
    if (!platform)
        return NULL;
    platform->file = file;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)overrides, key, value) {
        if (g_str_has_prefix(key, FC_PLATFORM_PREFIX))
            json_object_set(platform->overrides, key, value);
    }
    return platform;
}

fc_platform *fc_platform_copy(const fc_platform *platform) {
    return fc_platform_from(platform->name, platform->file, platform->overrides, &platform->sources, NULL);
}

bool fc_platform_set(fc_platform *platform, const char *path, const char *value, GError **error) {
    g_autoptr(fc_overrides) all = json_copy(platform->overrides);
    g_autofree char *key = g_strconcat(FC_PLATFORM_PREFIX, path, NULL);
    fc_overrides_set(all, key, value);
    g_autoptr(fc_platform) changed =
        fc_platform_from(platform->name, platform->file, all, &platform->sources, error);
    if (!changed)
        return false;
    fc_platform before = *platform;
    *platform = *changed;
    *changed = before;
    return true;
}

const fc_node_type *fc_first_accelerated(const fc_platform *platform) {
    for (const fc_node_type *type = platform->types; type < platform->types + platform->type_count; type++)
        if (type->accelerator.count > 0)
            return type;
    return NULL;
}

bool fc_states_variation(const fc_platform *platform) {
    for (const fc_node_type *type = platform->types; type < platform->types + platform->type_count; type++)
        for (int slot = 0; slot < type->kernel_table->count; slot++)
            if (type->kernels[slot].variation > 0 || type->accelerator.kernels[slot].variation > 0)
                return true;
    return false;
}

double fc_slowest_socket(const fc_platform *platform, int node) {
    double speed = fc_speed_of(platform, node, 0);
    for (guint socket = 1; platform->nodes[node].speeds && socket < platform->nodes[node].speeds->len;
         socket++)
        speed = MIN(speed, fc_speed_of(platform, node, (int)socket));
    return speed;
}

void fc_platform_free(fc_platform *platform) {
    if (!platform)
        return;
    fc_modules_clear(platform);
    fc_rules_free(platform->libraries.on_hosts);
    fc_rules_free(platform->libraries.on_gpus);
    g_ptr_array_unref(platform->wires);
    g_hash_table_unref(platform->node_wires);
    g_free((void *)platform->matrix);
    fc_config_free(platform->figures);
    json_decref(platform->overrides);
    json_decref(platform->notes);
    for (int node = 0; platform->nodes && node < platform->node_count; node++)
        if (platform->nodes[node].speeds)
            g_array_unref(platform->nodes[node].speeds);
    for (int type = 0; platform->types && type < platform->type_count; type++)
        fc_node_type_clear(&platform->types[type]);
    g_free(platform->types);
    g_free(platform->nodes);
    g_free(platform->name);
    g_free(platform);
}
