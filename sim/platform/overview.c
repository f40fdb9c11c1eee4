/* What a platform adds up to, and the origin of each of its figures. */
#include "base/units.h"
#include "platform/topology.h"

static void add_figure(json_t *figures, const char *path, const char *text, const fc_config *origin) {
    json_array_append_new(figures, json_pack("{s:s, s:s, s:s, s:s*}", "key", path, "value", text, "origin",
                                             fc_origin_names[origin->origin], "note", origin->note));
}

static void list_figures(const fc_config *config, const char *path, json_t *figures) {
    static const char *const labels[] = {"description", "node", "from", "to", "module", NULL};
    const fc_config *figure = fc_config_figure(config);
    if (figure && figure != config) {
        g_autofree char *text = g_strdup_printf("%s, ... (%d in all)", figure->text, fc_config_count(config));
        add_figure(figures, path, text, figure);
        return;
    }
    if (figure && !(config->name && g_strv_contains(labels, config->name)))
        add_figure(figures, path, config->text, config);
    for (int i = 0; i < fc_config_count(config); i++) {
        const fc_config *child = fc_config_at(config, i);
        g_autofree char *key = child->name ? g_strconcat(path, *path ? "." : "", child->name, NULL)
                                           : g_strdup_printf("%s.%d", path, i);
        list_figures(child, key, figures);
    }
}

static char *describe_network(const fc_platform *platform) {
    GString *out = g_string_new(NULL);
    for (const fc_network *network = platform->modules; network < platform->modules + platform->module_count;
         network++) {
        g_autofree char *shape = network->topology->describe(network);
        if (network->name)
            g_string_append_printf(out, "%s%s: ", out->len > 0 ? ". " : "", network->name);
        g_string_append_printf(out, "%d rail%s of %s; %s", (int)network->rails, fc_plural(network->rails),
                               fc_quantity(network->bandwidth, FC_BANDWIDTH).text, shape);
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
    list_figures(platform->figures, "", figures);
    g_autofree char *network = describe_network(platform);
    return json_pack("{s:s, s:s, s:i, s:I, s:I, s:f, s:f, s:s, s:o, s:o}", "name", platform->name,
                     "description", platform->description, "nodes", platform->node_count, "cores", cores,
                     "accelerators", accelerators, "memory_bytes", memory_bytes, "peak_gflops", peak / 1e9,
                     "network", network, "node_types", types, "figures", figures);
}
