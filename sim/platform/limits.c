/* Refusing a machine that cannot exist: one with a figure above a limit that it states itself. */
#include "base/text.h"
#include "base/units.h"
#include "platform/follow.h"

#include <math.h>

typedef struct {
    const fc_config *stated; /* NULL, or derived, if it is no limit */
    double value;            /* with the rounding that is allowed */
    char words[96];
} limit;

static limit limit_of(const fc_config *group, const char *key, const char *what, double value, fc_type type) {
    limit made = {fc_config_get(group, key), value * (type == FC_FLOP_RATE ? 1 + 1e-9 : FC_ROUNDING)};
    g_snprintf(made.words, sizeof made.words, "%s, %s", what, fc_quantity(value, type).text);
    return made;
}

bool fc_is_evidence(const fc_config *figure) {
    return figure && figure->note && (figure->origin == FC_MEASURED || figure->origin == FC_FITTED);
}

/* `source` is the figure whose origin counts. A fit may have a rate that no call of a real size reaches, or a
 * piece of G that is steeper than the link, which still holds each message to its bandwidth. */
static bool check(const fc_platform *platform, const char *key, const fc_config *figure,
                  const fc_config *source, double speed, const limit *most, GError **error) {
    if (!figure || figure->derived || !most->stated || most->stated->derived || speed <= most->value)
        return true;
    g_autofree char *text = g_strdup_printf("%.60s: %.60s is faster than %s", key, figure->text, most->words);
    if (!fc_is_evidence(source))
        return fc_refuse(error, figure->where, "%s (%s); lower the first figure or raise the second", text,
                         most->stated->where);
    fc_note(platform->notes, "%s. The figure is kept, because it is %s.", text,
            fc_origin_names[source->origin]);
    return true;
}

static bool check_rates(const fc_platform *platform, const fc_config *kernels, const limit *peak,
                        const limit *single_peak, GError **error) {
    FC_EACH_CHILD (entry, kernels) {
        const fc_config *rate = fc_config_get(entry, "rate");
        const fc_kernel *kernel = fc_kernel_named(platform->sources.kernels, entry->name);
        g_autofree char *key = g_strdup_printf("%s.%s.rate", kernels->name, entry->name);
        double speed = 0;
        /* The kernel of a plug-in that is not loaded may be in single precision. */
        if (rate && fc_quantity_parse(rate->text, FC_FLOP_RATE, &speed, NULL) &&
            !check(platform, key, rate, rate, speed, !kernel || kernel->single ? single_peak : peak, error))
            return false;
    }
    return true;
}

/* A time per byte of zero leaves the pace to the link. */
static bool check_wire(const fc_platform *platform, const fc_config *group, const limit *link,
                       GError **error) {
    for (const char *const *key = (const char *const[]){"G", "G_loaded", NULL}; *key; key++) {
        const fc_config *whole = fc_config_get(group, *key);
        const fc_config *fastest = NULL;
        double least_s = INFINITY;
        for (int piece = 0; whole && piece < MAX(fc_config_count(whole), 1); piece++) {
            const fc_config *figure = whole->text ? whole : fc_config_at(fc_config_at(whole, piece), 1);
            double byte_s = 0;
            if (fc_quantity_parse(figure->text, FC_BYTE_TIME, &byte_s, NULL) && byte_s > 0 &&
                byte_s < least_s) {
                fastest = figure;
                least_s = byte_s;
            }
        }
        /* A list has the origin of its first figure, but a piece that was set by itself has its own. */
        const fc_config *source = fastest && g_strcmp0(fastest->directory, whole->directory) == 0
                                      ? fc_config_figure(whole)
                                      : fastest;
        if (!check(platform, *key, fastest, source, 1 / least_s, link, error))
            return false;
    }
    return true;
}

static bool check_nics(const fc_platform *platform, const fc_config *group, const fc_node_type *type,
                       GError **error) {
    int rails = (int)platform->modules[type->module].rails;
    for (int gpu = 0; gpu < type->accelerator.nic_count; gpu++)
        if (type->accelerator.nics[gpu] >= rails)
            return fc_refuse(error, fc_config_at(fc_config_get(group, "nics"), gpu)->where,
                             "nics: there is no rail %d; the network has %d, numbered from 0",
                             (int)type->accelerator.nics[gpu], rails);
    return true;
}

static bool check_pairs(const fc_platform *platform, const fc_config *fabric, const fc_node_type *type,
                        const limit *port, GError **error) {
    const fc_accelerator *own = &type->accelerator;
    if (own->fabric.topology != FC_MESH)
        return true;
    const fc_config *pairs = fc_config_get(fabric, "pairs");
    FC_EACH_CHILD (pair, pairs) {
        const fc_config *bandwidth = fc_config_get(pair, "bandwidth");
        if (!check(platform, "bandwidth", bandwidth, bandwidth, fc_stated(pair, "bandwidth", FC_BANDWIDTH),
                   port, error))
            return false;
    }
    int apart = 1;
    while (apart < own->count && fc_fabric_bandwidth(own, 0, apart) > 0)
        apart++;
    if (apart < own->count)
        fc_note(platform->notes,
                "The fabric of '%s' has no route between its accelerators 0 and %d, so such messages cross "
                "the host links.",
                type->name, apart);
    return true;
}

static limit link_of(const fc_platform *platform, const fc_node_type *type, double rail_bandwidth) {
    const fc_config *own = fc_config_get(fc_config_get(platform->figures, "nodes"), type->name);
    int64_t rails = platform->modules[type->module].rails;
    return limit_of(fc_config_get(own, "bandwidth") ? own : fc_module_group(platform->figures, type->module),
                    "bandwidth", rails > 1 ? "all rails of the link" : "the link's bandwidth",
                    (double)rails * rail_bandwidth, FC_BANDWIDTH);
}

/* The limits are those of the whole GPU, as its figures are. */
static bool check_accelerator(const fc_platform *platform, const fc_config *group, const fc_node_type *type,
                              GError **error) {
    const fc_accelerator *own = &type->accelerator;
    const fc_config *fabric = fc_config_get(group, "fabric");
    const fc_config *vector = fc_config_get(group, "vector_peak");
    const fc_config *sustained = fc_config_get(group, "sustained_bandwidth");
    fc_instance part = own->instance;
    const limit peak =
        limit_of(group, "peak", "the accelerator's peak", own->peak / part.sm_share, FC_FLOP_RATE);
    const limit single_peak = limit_of(group, "single_peak", "the accelerator's single_peak",
                                       own->single_peak / part.sm_share, FC_FLOP_RATE);
    const limit memory = limit_of(group, "memory_bandwidth", "the accelerator's memory_bandwidth",
                                  own->memory_bandwidth / part.memory_share, FC_BANDWIDTH);
    const limit port =
        limit_of(fabric, "bandwidth", "the fabric's bandwidth", own->fabric.bandwidth, FC_BANDWIDTH);
    const limit link = link_of(platform, type, type->link_bandwidth);
    return check_rates(platform, fc_config_get(group, "kernels"), &peak, &single_peak, error) &&
           check_rates(platform, fc_config_get(group, "own_kernels"), &peak, &single_peak, error) &&
           check_wire(platform, fc_config_get(group, "messages"), &link, error) &&
           check_pairs(platform, fabric, type, &port, error) &&
           check(platform, "vector_peak", vector, vector, own->vector_peak / part.sm_share, &peak, error) &&
           check(platform, "sustained_bandwidth", sustained, sustained,
                 own->sustained_bandwidth / part.memory_share, &memory, error) &&
           check_wire(platform, fabric, &port, error) && check_nics(platform, group, type, error);
}

static bool check_type(const fc_platform *platform, const fc_config *group, const fc_node_type *type,
                       GError **error) {
    const fc_config *within = fc_config_get(group, "within");
    const fc_config *core = fc_config_get(group, "core_bandwidth");
    const limit peak = limit_of(group, "peak", "a core's peak", type->peak, FC_FLOP_RATE);
    const limit single_peak =
        limit_of(group, "peak", "a core's peak in single precision", 2 * type->peak, FC_FLOP_RATE);
    const limit socket = limit_of(group, "memory_bandwidth", "the socket's memory_bandwidth",
                                  type->memory_bandwidth, FC_BANDWIDTH);
    const limit inner =
        limit_of(within, "bandwidth", "the bandwidth within the node", type->inner_bandwidth, FC_BANDWIDTH);
    return check_rates(platform, fc_config_get(group, "kernels"), &peak, &single_peak, error) &&
           check_rates(platform, fc_config_get(group, "own_kernels"), &peak, &single_peak, error) &&
           check_accelerator(platform, fc_config_get(group, "accelerator"), type, error) &&
           check(platform, "core_bandwidth", core, core, type->core_bandwidth, &socket, error) &&
           check_wire(platform, within, &inner, error);
}

/* A file may describe a node whose accelerators its jobs never use, and a study may take some of them away.
 * So only a count that is itself set on the command line is refused. */
static bool object(const fc_platform *platform, const fc_config *count, const char *fault,
                   const char *outcome, GError **error) {
    if (fc_config_was_typed(count))
        return fc_refuse(error, count->where, "%s", fault);
    fc_note(platform->notes, "%s. %s", fault, outcome);
    return true;
}

static bool check_counts(const fc_platform *platform, const fc_config *group, const fc_node_type *type,
                         GError **error) {
    const fc_config *accelerator = fc_config_get(group, "accelerator");
    const fc_config *sharers = fc_config_get(fc_config_get(accelerator, "link"), "shared_by");
    int count = (int)type->accelerator.count;
    int drivers = (int)type->accelerator.driver_cores;
    double stated = fc_stated(fc_config_get(accelerator, "link"), "shared_by", FC_COUNT);
    g_autofree char *no_core = g_strdup_printf(
        "driver_cores: %d for %s%d accelerator%s leaves none of the %d cores of '%.60s' for a rank", drivers,
        count > 1 ? "each of " : "", count, fc_plural(count), (int)type->cores, type->name);
    g_autofree char *too_many =
        g_strdup_printf("shared_by: %.0f is more than the %d accelerator%s of '%.60s'", stated, count,
                        fc_plural(count), type->name);
    return ((int64_t)count * drivers < type->cores ||
            object(platform, fc_config_get(accelerator, "driver_cores"), no_core,
                   "A job cannot use every accelerator.", error)) &&
           (count == 0 || stated * (double)type->accelerator.instance.count <= count ||
            object(platform, sharers, too_many, "The link is shared only by the accelerators that exist.",
                   error));
}

static limit link_at(const fc_platform *platform, const fc_config *pair, const char *key) {
    int end = fc_pair_end(platform, pair, key, NULL);
    const fc_node_type *type = fc_pair_is_of_nodes(pair) ? fc_type_of(platform, end) : &platform->types[end];
    return link_of(
        platform, type,
        MAX(type->link_bandwidth, fc_pair_is_of_nodes(pair) ? platform->nodes[end].link_bandwidth : 0));
}

/* A module's G is for its fastest link. A slower one holds its own messages back. */
static bool check_module(const fc_platform *platform, int module, GError **error) {
    const fc_config *group = fc_module_group(platform->figures, module);
    const fc_config *pairs = fc_config_get(group, "pairs");
    const fc_node *fastest = NULL;
    for (const fc_node *node = platform->nodes; node < platform->nodes + platform->node_count; node++)
        if (platform->types[node->type].module == module &&
            (!fastest || node->link_bandwidth > fastest->link_bandwidth))
            fastest = node;
    if (!fastest)
        return true;
    const fc_node_type *type = &platform->types[fastest->type];
    const limit link =
        link_of(platform, type,
                MAX(MAX(fastest->link_bandwidth, type->link_bandwidth), platform->modules[module].bandwidth));
    FC_EACH_CHILD (pair, pairs) {
        const limit ends[] = {link_at(platform, pair, "from"), link_at(platform, pair, "to")};
        if (!check_wire(platform, pair, &ends[ends[1].value < ends[0].value], error))
            return false;
    }
    return check_wire(platform, group, &link, error);
}

bool fc_limits_check(const fc_platform *platform, GError **error) {
    const fc_config *nodes = fc_config_get(platform->figures, "nodes");
    for (int i = 0; i < platform->type_count; i++)
        if (!check_type(platform, fc_config_at(nodes, i), &platform->types[i], error) ||
            !check_counts(platform, fc_config_at(nodes, i), &platform->types[i], error))
            return false;
    for (int module = 0; module < platform->module_count; module++)
        if (!check_module(platform, module, error))
            return false;
    return true;
}
