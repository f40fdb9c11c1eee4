/* The defaults that a reader applies without writing them down, because the absence of a figure has a
 * meaning. */
#include "base/units.h"
#include "platform/readers.h"
#include "platform/topology.h"

#include <math.h>

static void assume(fc_config *group, const char *key, double value, fc_type type, const char *note) {
    fc_config_assume(group, key, fc_quantity(value, type).text, note);
}

/* Of a table whose optional settings have their defaults in `source`. */
static void assume_table(fc_config *group, const fc_setting *table, const void *source, const char *note) {
    for (const fc_setting *setting = table; setting->key; setting++) {
        const void *field = (const char *)source + setting->offset;
        if (setting->type == FC_COUNT || setting->type == FC_BYTES)
            assume(group, setting->key, (double)*(const int64_t *)field, setting->type, note);
        else if (setting->type != FC_OTHER)
            assume(group, setting->key, *(const double *)field, setting->type, note);
    }
}

static void assume_port(fc_config *group) {
    for (const char *const *key = (const char *const[]){"os", "os_late", "or", "g", NULL}; *key; key++)
        assume(group, *key, 0, FC_SECONDS, "default");
}

/* For a figure that is another's, piece by piece. */
static void assume_same(fc_config *group, const char *key, const char *model) {
    if (fc_config_get(group, key))
        return;
    fc_config *same = fc_config_copy(fc_config_get(group, model));
    fc_config *figure = (fc_config *)fc_config_figure(same);
    g_free(same->name);
    same->name = g_strdup(key);
    g_free(figure->note);
    figure->note = g_strconcat("as ", model, NULL);
    figure->origin = FC_ASSUMED;
    g_ptr_array_add(group->children, same);
}

/* An accelerator's figures are shown for the whole GPU, as a file states them. It is NULL for a core's. */
static void assume_kernels(fc_config *owner, const fc_kernel_table *table, const fc_kernel_speed *speeds,
                           const fc_accelerator *accelerator) {
    fc_instance part = accelerator ? accelerator->instance : (fc_instance){1, 1, 1};
    double dgemm_rate = speeds[FC_DGEMM_SLOT].rate;
    for (int slot = 0; slot < table->shipped; slot++) {
        const fc_kernel *kernel = table->kernels[slot];
        if (slot == FC_SPENT_SLOT)
            continue;
        fc_config *group = fc_config_group(fc_config_get(owner, "kernels"), kernel->name, NULL);
        const char *roof = accelerator && kernel->single ? "single_peak"
                           : accelerator && !kernel->matrix && accelerator->vector_peak < dgemm_rate
                               ? "vector_peak"
                               : "DGEMM";
        double share = accelerator ? FC_ACCELERATOR_SHARE_OF_DGEMM : speeds[slot].rate / dgemm_rate;
        g_autofree char *note = g_strdup_printf("%.0f %% of %s", 100 * share, roof);
        if (kernel->flops)
            assume(group, "rate", speeds[slot].rate / part.sm_share, FC_FLOP_RATE, note);
        if (isfinite(speeds[slot].bandwidth))
            assume(group, "bandwidth", speeds[slot].bandwidth / part.memory_share, FC_BANDWIDTH,
                   accelerator ? "as sustained_bandwidth" : "as core_bandwidth");
    }
}

static void assume_type(fc_config *group, const fc_node_type *type, const fc_network *network) {
    fc_config *accelerator = fc_config_get(group, "accelerator");
    if (!network->topology->whole)
        assume(group, "bandwidth", type->link_bandwidth, FC_BANDWIDTH, "as the network's bandwidth");
    assume(group, "drift", type->drift, FC_NUMBER, "default");
    assume(group, "alone_rate", type->alone_rate, FC_NUMBER, "default");
    assume(group, "alone_bandwidth", type->alone_bandwidth, FC_NUMBER, "default");
    assume_kernels(group, type->kernel_table, type->kernels, NULL);
    assume_port(fc_config_get(group, "within"));
    assume_same(fc_config_get(group, "within"), "G_loaded", "G");
    if (!accelerator)
        return;
    assume(fc_config_get(accelerator, "link"), "shared_by",
           (double)type->accelerator.link_sharers / (double)type->accelerator.instance.count, FC_COUNT,
           "default");
    assume_kernels(accelerator, type->kernel_table, type->accelerator.kernels, &type->accelerator);
    assume_table(accelerator, fc_scheduler_settings, &type->accelerator.scheduler, "default");
    if (fc_config_get(accelerator, "capability"))
        assume_table(fc_config_group(accelerator, "sm", NULL), fc_sm_settings, &type->accelerator.scheduler,
                     "from the compute capability");
    else
        fc_config_free(fc_config_take(accelerator, "sms"));
}

static void assume_links(fc_config *group, const fc_network *network) {
    for (const fc_setting *setting = network->topology->settings; setting->key; setting++)
        if (setting->type == FC_BANDWIDTH)
            assume(group, setting->key, network->bandwidth, FC_BANDWIDTH, "as the nodes' links");
    assume(group, "G", network->bandwidth, FC_BANDWIDTH, "one rail of the slower node's link");
    assume_same(group, "G_loaded", "G");
    assume(group, "both_ways", network->both_ways, FC_NUMBER, "default");
    assume(group, "L_loaded", network->loaded_latency_s, FC_SECONDS, "default: no more than L");
    assume(group, "hop_latency", network->hop_latency_s, FC_SECONDS, "default");
}

static void assume_network(fc_config *group, const fc_network *network) {
    if (!network->topology->whole)
        assume_links(group, network);
    assume_port(group);
    assume_same(group, "node_gap", "g");
    assume(group, "probes", (double)network->probes, FC_COUNT, "default");
    assume(group, "spawn", network->spawn_s, FC_SECONDS, "Open MPI's spawn time on one host");
    assume(group, "spawn_per_rank", network->spawn_rank_s, FC_SECONDS, "default");
}

fc_config *fc_all_figures(const fc_platform *platform) {
    fc_config *all = fc_config_copy(platform->figures);
    for (int type = 0; type < platform->type_count; type++)
        assume_type(fc_config_at(fc_config_get(all, "nodes"), type), &platform->types[type],
                    &platform->modules[platform->types[type].module]);
    for (int module = 0; module < platform->module_count; module++)
        assume_network(fc_module_group(all, module), &platform->modules[module]);
    return all;
}

char *fc_platform_figure(const fc_platform *platform, const char *path, GError **error) {
    g_autoptr(fc_config) all = fc_all_figures(platform);
    const fc_config *figure = fc_config_find(all, path);
    if (!figure || !figure->text)
        fc_refuse(error, NULL, "%s has no single figure '%s'; 'flopcast check' lists them", platform->name,
                  path);
    return figure ? g_strdup(figure->text) : NULL;
}
