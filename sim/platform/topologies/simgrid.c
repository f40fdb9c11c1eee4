/* The network of a SimGrid XML platform. Its hosts are the positions, and SimGrid finds the routes. */
#include "base/child.h"
#include "base/files.h"
#include "base/units.h"
#include "platform/changes.h"
#include "platform/readers.h"
#include "platform/simgrid/machine.h"

typedef struct {
    double bandwidth_scale, latency_scale;
    fc_xml_machine *machine;
} imported;

static const fc_setting settings[] = {
    {"file", FC_OTHER, 0, FC_REQUIRED, 0, 0, "the SimGrid XML platform", NULL},
    {"bandwidth_scale", FC_NUMBER, offsetof(imported, bandwidth_scale), "1", 1e-3, FC_MOST_SCALE,
     "a factor on the bandwidth of every link between hosts", NULL},
    {"latency_scale", FC_NUMBER, offsetof(imported, latency_scale), "1", 0, FC_MOST_SCALE,
     "a factor on the latency of every route between hosts", NULL},
    {0},
};

static const imported *shape_of(const fc_network *network) {
    return network->shape;
}

/* ---- Links and routes ---- */

static int link_count(const fc_network *network) {
    return (int)shape_of(network)->machine->links->len;
}

static double bandwidth(const fc_network *network, int link) {
    return shape_of(network)->bandwidth_scale * fc_xml_link_at(shape_of(network)->machine, link)->bandwidth;
}

static char *link_name(const fc_network *network, int link) {
    return g_strdup(fc_xml_link_at(shape_of(network)->machine, link)->name);
}

/* A message has no way to fail, so a route that loading did not try ends the simulation's process. */
static const fc_xml_route *route_between(const fc_network *network, int from, int to) {
    GError *error = NULL;
    const fc_xml_route *found = fc_xml_route_between(shape_of(network)->machine, from, to, &error);
    if (!found)
        fc_child_give_up(error);
    return found;
}

static int route(const fc_network *network, int from, int to, int *links) {
    const fc_xml_route *found = route_between(network, from, to);
    memcpy(links, found->links, sizeof *links * (size_t)found->count);
    return found->count;
}

static fc_span span(const fc_network *network, int from, int to) {
    fc_span stated = route_between(network, from, to)->span;
    return (fc_span){shape_of(network)->latency_scale * stated.latency_s,
                     shape_of(network)->bandwidth_scale * stated.bandwidth};
}

static char *describe(const fc_network *network) {
    const fc_xml_machine *machine = shape_of(network)->machine;
    GString *out = g_string_new(NULL);
    g_string_printf(out, "that of %s, routed by SimGrid: %s link%s", machine->path,
                    fc_thousands(link_count(network)).text, fc_plural(link_count(network)));
    if (machine->hosts->len > 1) {
        fc_span first = span(network, 0, 1);
        g_string_append_printf(out, ". The route from %s to %s has %s and %s",
                               fc_xml_host_at(machine, 0)->name, fc_xml_host_at(machine, 1)->name,
                               fc_quantity(first.bandwidth, FC_BANDWIDTH).text,
                               fc_quantity(first.latency_s, FC_SECONDS).text);
    }
    return g_string_free(out, FALSE);
}

static const char *host_name(const fc_network *network, int position) {
    return fc_xml_host_at(shape_of(network)->machine, position)->name;
}

/* ---- Reading ---- */

static bool open_file(const fc_config *group, fc_network *network, const fc_sources *sources,
                      GError **error) {
    imported *shape = network->shape;
    const fc_config *file = fc_config_get(group, "file");
    if (!fc_config_expect(file, FC_SCALAR, error))
        return false;
    bool as_given = !file->directory || g_str_equal(file->directory, ".") || g_path_is_absolute(file->text);
    g_autofree char *path = g_build_filename(as_given ? "" : file->directory, file->text, NULL);
    shape->machine = fc_xml_machine_at(path, NULL, sources, error);
    if (!shape->machine) {
        g_prefix_error(error, "%s: ", file->where);
        return false;
    }
    network->bandwidth = shape->bandwidth_scale * shape->machine->fastest_route;
    network->digest = shape->machine->digest;
    return true;
}

static bool is_stated(const fc_config *group, const char *key) {
    return fc_config_get(group, key) && !fc_config_get(group, key)->derived;
}

/* With a `note` it is assumed, and otherwise the file's. */
static void set_default(fc_config *group, const char *key, double value, fc_type type, const char *note) {
    g_autofree char *text = fc_figure_text(value, type);
    fc_config_free(fc_config_take(group, key));
    if (note)
        fc_config_assume(group, key, text, note);
    else
        fc_xml_mark(fc_config_set(group, key, text, group->where))->derived = true;
}

/* It takes the place of the defaults of `within`. A type that was made from hosts without one gets SimGrid's
 * default, since its memory bandwidth is only a guess. */
static bool adopt_loopback(fc_config *within, fc_node_type *type, fc_loopback loopback, bool is_of_hosts,
                           GError **error) {
    const char *note = loopback.bandwidth > 0 ? NULL : "as SimGrid's default loopback";
    if (note && !is_of_hosts)
        return true;
    loopback = note ? (fc_loopback){1e10, 0, FC_FASTEST} : loopback;
    if (!is_stated(within, "L"))
        set_default(within, "L", loopback.latency_s, FC_SECONDS, note);
    if (!is_stated(within, "G") && !is_stated(within, "bandwidth")) {
        type->inner_bandwidth = loopback.total;
        set_default(within, "G", loopback.bandwidth, FC_BANDWIDTH, note);
        set_default(within, "bandwidth", loopback.total, FC_BANDWIDTH,
                    loopback.total < FC_FASTEST ? NULL : "no limit, as messages do not share the loopback");
    }
    return fc_wire_read(within, &type->inner_wire, error);
}

static bool is_made_of_hosts(const fc_xml_machine *machine, const fc_config *type) {
    return g_strcmp0(type->where, machine->path) == 0 || fc_same_file(type->where, machine->path);
}

/* Puts a type's nodes on the first hosts that are free, among those that its `hosts_like` allows. */
static bool place_type(const fc_xml_machine *machine, const fc_config *group, fc_node_type *type,
                       fc_node *nodes, bool *taken, GError **error) {
    const fc_config *like = fc_config_get(group, "hosts_like");
    if (like && !fc_config_expect(like, FC_SCALAR, error))
        return false;
    int model = like ? fc_xml_host_named(machine, like->text) : 0;
    if (like && model < 0)
        return fc_refuse(error, like->where, "hosts_like: %s has no host '%.60s'; its first is '%.60s'",
                         machine->path, like->text, fc_xml_host_at(machine, 0)->name);
    int placed = 0;
    for (int host = 0; host < (int)machine->hosts->len && placed < type->count; host++) {
        if (taken[host] ||
            (like && fc_xml_host_at(machine, host)->kind != fc_xml_host_at(machine, model)->kind))
            continue;
        taken[nodes[placed++].position = host] = true;
    }
    if (placed < type->count)
        return fc_refuse(error, fc_config_get(group, "count")->where,
                         "count: %s has only %d host%s for the %d nodes of '%.60s'", machine->path, placed,
                         fc_plural(placed), (int)type->count, type->name);
    fc_config *within = fc_config_get(group, "within");
    const fc_xml_host *first = fc_xml_host_at(machine, placed > 0 ? nodes[0].position : model);
    for (int node = 1; node < placed && !(is_stated(within, "L") && is_stated(within, "G")); node++)
        if (!fc_same_loopback(&first->loopback, &fc_xml_host_at(machine, nodes[node].position)->loopback))
            return fc_refuse(error, group->where,
                             "the hosts '%.60s' and '%.60s' have different loopbacks; give them different "
                             "node types, or state within.L and within.G",
                             first->name, fc_xml_host_at(machine, nodes[node].position)->name);
    return adopt_loopback(within, type, first->loopback, is_made_of_hosts(machine, group), error);
}

static void note_unused(const fc_xml_machine *machine, bool uses_hosts, json_t *notes) {
    enum { MOST_NAMED = 12 };
    json_t *unused = machine->screening.unused;
    g_autoptr(GString) list = g_string_new(uses_hosts ? "" : "; its hosts' speeds, cores and power");
    void *item = json_object_iter(unused);
    for (int named = 0; item && named < MOST_NAMED; item = json_object_iter_next(unused, item), named++)
        g_string_append_printf(list, "; %s", json_object_iter_key(item));
    if (item)
        g_string_append_printf(list, "; and %zu more", json_object_size(unused) - MOST_NAMED);
    if (list->len > 0)
        fc_note(notes, "Not used from %s: %s.", machine->path, list->str + strlen("; "));
}

static bool place_nodes(fc_platform *platform, GError **error) {
    const fc_xml_machine *machine = shape_of(platform->modules)->machine;
    g_autofree bool *taken = g_new0(bool, machine->hosts->len);
    fc_node *nodes = platform->nodes;
    bool uses_hosts = false; /* some node type was made from them */
    for (int i = 0; i < platform->type_count; nodes += platform->types[i++].count) {
        const fc_config *group = fc_config_at(fc_config_get(platform->figures, "nodes"), i);
        if (!place_type(machine, group, &platform->types[i], nodes, taken, error))
            return false;
        uses_hosts |= is_made_of_hosts(machine, group);
    }
    note_unused(machine, uses_hosts, platform->notes);
    return true;
}

const fc_topology fc_simgrid_topology = {
    .name = "simgrid",
    .settings = settings,
    .shape_bytes = sizeof(imported),
    .link_count = link_count,
    .bandwidth = bandwidth,
    .link_name = link_name,
    .route = route,
    .describe = describe,
    .whole = &(const fc_whole_network){open_file, place_nodes, span, host_name}};
