/* What a platform adds up to, and the origin of each of its figures. */
#include "base/units.h"
#include "platform/changes.h"
#include "platform/readers.h"
#include "platform/topology.h"

/* A list is shown by its first value and its last. */
static char *text_of(const fc_config *config, const fc_config *figure) {
    if (figure == config)
        return g_strdup(config->text);
    const fc_config *last = fc_config_at(config, fc_config_count(config) - 1);
    return fc_config_count(config) == 1
               ? g_strdup(figure->text)
               : g_strdup_printf("%s, ..., %s (%d in all)", figure->text,
                                 (last->text ? last : fc_config_at(last, 1))->text, fc_config_count(config));
}

static void list_figures(const fc_config *config, const char *path, const json_t *leaders, json_t *figures) {
    static const char *const labels[] = {"description", "node", "from", "to", "module", NULL};
    const fc_config *figure = fc_config_figure(config);
    if (figure && !(config->name && g_strv_contains(labels, config->name))) {
        g_autofree char *text = text_of(config, figure);
        json_array_append_new(figures, json_pack("{s:s, s:s, s:s, s:s*, s:O*}", "key", path, "value", text,
                                                 "origin", fc_origin_names[figure->origin], "note",
                                                 figure->note, "follows", json_object_get(leaders, path)));
    }
    for (int i = 0; !figure && i < fc_config_count(config); i++) {
        const fc_config *child = fc_config_at(config, i);
        g_autofree char *key = child->name ? g_strconcat(path, *path ? "." : "", child->name, NULL)
                                           : g_strdup_printf("%s.%d", path, i);
        list_figures(child, key, leaders, figures);
    }
}

static char *describe_network(const fc_platform *platform) {
    GString *out = g_string_new(NULL);
    for (const fc_network *network = platform->modules; network < platform->modules + platform->module_count;
         network++) {
        g_autofree char *shape = network->topology->describe(network);
        if (network->name)
            g_string_append_printf(out, "%s%s: ", out->len > 0 ? ". " : "", network->name);
        if (!network->topology->whole)
            g_string_append_printf(out, "%d rail%s of %s; ", (int)network->rails, fc_plural(network->rails),
                                   fc_quantity(network->bandwidth, FC_BANDWIDTH).text);
        g_string_append(out, shape);
    }
    for (int i = 0; i < platform->gateways_count; i++) {
        const fc_gateways *gateways = &platform->gateways[i];
        g_string_append_printf(
            out, ". %d gateway%s of %s between %s and %s", (int)gateways->count, fc_plural(gateways->count),
            fc_quantity(gateways->bandwidth, FC_BANDWIDTH).text, platform->modules[gateways->ends[0]].name,
            platform->modules[gateways->ends[1]].name);
    }
    return g_string_free(out, FALSE);
}

/* The name of each node's host, or NULL if they have none. */
static json_t *list_hosts(const fc_platform *platform) {
    const fc_whole_network *whole = platform->modules[0].topology->whole;
    json_t *names = whole ? json_array() : NULL;
    for (int node = 0; whole && node < platform->node_count; node++)
        json_array_append_new(
            names, json_string(whole->host_name(platform->modules, platform->nodes[node].position)));
    return names;
}

json_t *fc_platform_overview(const fc_platform *platform) {
    json_t *types = json_array();
    json_int_t cores = 0;
    json_int_t accelerators = 0;
    double memory_bytes = 0;
    double peak = 0;
    for (const fc_node_type *type = platform->types; type < platform->types + platform->type_count; type++) {
        double node_peak =
            (double)type->cores * type->peak + (double)type->accelerator.count * type->accelerator.peak;
        json_array_append_new(types,
                              json_pack("{s:s, s:I, s:I, s:I, s:I, s:f}", "name", type->name, "nodes",
                                        (json_int_t)type->count, "cores", (json_int_t)type->cores,
                                        "accelerators", (json_int_t)type->accelerator.count, "memory_bytes",
                                        (json_int_t)type->memory_bytes, "peak_gflops", node_peak / 1e9));
        cores += type->count * type->cores;
        accelerators += type->count * type->accelerator.count;
        memory_bytes += (double)type->count * (double)type->memory_bytes;
        peak += (double)type->count * node_peak;
    }
    json_t *figures = json_array();
    g_autoptr(fc_config) all = fc_all_figures(platform);
    g_autoptr(json_t) leaders = fc_platform_leaders(platform);
    list_figures(all, "", leaders, figures);
    g_autofree char *network = describe_network(platform);
    return json_pack("{s:o, s:s, s:i, s:I, s:I, s:f, s:f, s:s, s:o, s:o*, s:o, s:O}", "name",
                     fc_json_text(platform->name), "description", platform->description, "nodes",
                     platform->node_count, "cores", cores, "accelerators", accelerators, "memory_bytes",
                     memory_bytes, "peak_gflops", peak / 1e9, "network", network, "node_types", types,
                     "hosts", list_hosts(platform), "figures", figures, "notes", platform->notes);
}
