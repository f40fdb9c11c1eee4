/* One zone holds all hosts and links. Its routers are the vertices of routes.h. */
#include "trace/export/xml.h"

#include "platform/topology.h"
#include "trace/export/hosts.h"
#include "trace/export/routes.h"

#define ACCELERATOR FC_HOST "-acc-%d"

typedef struct {
    const fc_platform *platform;
    const fc_smpi *smpi;
    const fc_route_graph *graph;
    GString *parts, *routes; /* the format wants all routes last */
    GPtrArray *names;        /* of the links that have been declared, by their numbers */
    int padding;
} writer;

/* XML allows most control characters in no form. */
static char *escaped(const char *text) {
    g_autofree char *plain = g_utf8_make_valid(text, -1);
    for (char *at = plain; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return g_markup_escape_text(plain, -1);
}

static void add_property(GString *out, const char *name, const char *value) {
    g_autofree char *text = value ? escaped(value) : NULL;
    if (text)
        g_string_append_printf(out, "<prop id=\"%s\" value=\"%s\"/>", name, text);
}

static void add_power(GString *out, const char *name, fc_power power) {
    if (power.busy_w > 0)
        g_string_append_printf(out, "<prop id=\"%s\" value=\"%s:%s\"/>", name,
                               fc_plain_number(power.idle_w).text, fc_plain_number(power.busy_w).text);
}

/* ---- Links ---- */

typedef struct {
    double bandwidth, latency_s;
    const char *policy; /* NULL for a shared link */
    fc_power power;
} link_figures;

static void declare_link(const writer *to, const char *name, link_figures link) {
    g_string_append_printf(to->parts, "<link id=\"%s\" bandwidth=\"%sBps\" latency=\"%ss\"", name,
                           fc_plain_number(link.bandwidth).text, fc_plain_number(link.latency_s).text);
    if (link.policy)
        g_string_append_printf(to->parts, " sharing_policy=\"%s\"", link.policy);
    g_string_append(to->parts, link.power.busy_w > 0 ? ">" : "/>\n");
    add_power(to->parts, "wattage_range", link.power);
    g_string_append(to->parts, link.power.busy_w > 0 ? "</link>\n" : "");
}

/* Each end of a route holds half of L. A link out also holds its node's share of the switches' power. */
static link_figures of_node_link(const writer *to, int link) {
    int node = link / FC_NODE_LINKS;
    const fc_smpi_type *type = &to->smpi->types[to->platform->nodes[node].type];
    const fc_network *network = fc_network_of(to->platform, node);
    double switches = (double)network->switches / network->node_count;
    switch (link % FC_NODE_LINKS) {
    case FC_LINK_OUT:
        return (link_figures){.latency_s = type->latency_s / 2,
                              .power = {switches * network->power.idle_w, switches * network->power.busy_w}};
    case FC_LINK_IN:
        return (link_figures){.latency_s = type->latency_s / 2};
    case FC_LINK_MEMORY:
        return (link_figures){.latency_s = type->inner_latency_s};
    default:
        return (link_figures){0};
    }
}

/* Every module on a route adds its L, so a gateway holds half of that of both its modules. */
static double latency_between_switches_s(const fc_platform *platform, int link) {
    for (int i = platform->gateways_count - 1; i >= 0; i--) {
        const fc_gateways *gateways = &platform->gateways[i];
        if (link >= gateways->first_link)
            return gateways->latency_s + (fc_module_latency_s(platform, gateways->ends[0]) +
                                          fc_module_latency_s(platform, gateways->ends[1])) /
                                             2;
    }
    const fc_network *network = &platform->modules[platform->module_count - 1];
    while (network->first_link > link)
        network--;
    return network->hop_latency_s;
}

static void cross(const writer *to, const char *name) {
    g_string_append(g_string_append(g_string_append(to->routes, "<link_ctn id=\""), name), "\"/>");
}

/* A link is declared when a route first crosses it. */
static void cross_link(const writer *to, int link) {
    if (!to->names->pdata[link]) {
        g_autofree char *name = g_strdelimit(fc_link_name(to->platform, link), " ", '-');
        link_figures figures =
            link / FC_NODE_LINKS < to->platform->node_count
                ? of_node_link(to, link)
                : (link_figures){.latency_s = latency_between_switches_s(to->platform, link)};
        figures.bandwidth = fc_link_bandwidth(to->platform, link);
        declare_link(to, to->names->pdata[link] = escaped(name), figures);
    }
    cross(to, to->names->pdata[link]);
}

/* ---- A node's own links ---- */

/* A FATPIPE link limits each message, and not their sum. It is needed where one message cannot fill a link.
 */
static bool has_limit(const writer *to, int node, bool within) {
    return fc_smpi_top_speed(to->platform, node, within) * (1 + 1e-9) <
           fc_link_bandwidth(to->platform, node * FC_NODE_LINKS + (within ? FC_LINK_MEMORY : FC_LINK_OUT));
}

static fc_label name_of(int node, const char *part) {
    fc_label name;
    g_snprintf(name.text, sizeof name.text, FC_HOST "-%s", node, part);
    return name;
}

static fc_label limit_name(int node, bool within) {
    return name_of(node, within ? "memory-limit" : "limit");
}

/* A node's link, with the limits that go with it. */
static void cross_node(const writer *to, int node, int part) {
    bool within = part == FC_LINK_MEMORY;
    cross_link(to, node * FC_NODE_LINKS + part);
    if (!within && fc_network_of(to->platform, node)->both_ways < 2)
        cross_link(to, node * FC_NODE_LINKS + FC_LINK_BOTH);
    if (has_limit(to, node, within))
        cross(to, limit_name(node, within).text);
}

/* Each end is a vertex, or ~node. */
static void begin_route(const writer *to, int from, int until) {
    g_string_append_printf(to->routes, "<route src=\"%s%d\" dst=\"%s%d\" symmetrical=\"NO\">",
                           from < 0 ? FC_HOST_PREFIX : "v", from < 0 ? ~from : from,
                           until < 0 ? FC_HOST_PREFIX : "v", until < 0 ? ~until : until);
}

static void end_route(const writer *to) {
    g_string_append(to->routes, "</route>\n");
}

static void connect_node(const writer *to, int node) {
    for (int within = 0; within <= 1; within++)
        if (has_limit(to, node, within))
            declare_link(to, limit_name(node, within).text,
                         (link_figures){fc_smpi_top_speed(to->platform, node, within), .policy = "FATPIPE"});
    if (to->padding > 0)
        declare_link(to, name_of(node, "padding").text, (link_figures){FC_FASTEST, .policy = "FATPIPE"});
    begin_route(to, ~node, ~node);
    cross_node(to, node, FC_LINK_MEMORY);
    end_route(to);
    for (int entry = 0; entry < FC_ENTRIES && to->graph->entries[node][entry] >= 0; entry++) {
        begin_route(to, ~node, to->graph->entries[node][entry]);
        cross_node(to, node, FC_LINK_OUT);
        for (int i = 0; i < to->padding; i++)
            cross(to, name_of(node, "padding").text);
        end_route(to);
    }
}

/* ---- Hosts and routers ---- */

static void add_accelerators(const writer *to, int node) {
    const fc_accelerator *device = &fc_type_of(to->platform, node)->accelerator;
    bool duplex = device->link_duplex;
    for (int number = 0; number < device->count; number++) {
        g_autofree char *bus = g_strdup_printf(FC_HOST "-bus-%d", node, number / (int)device->link_sharers);
        if (number % device->link_sharers == 0)
            declare_link(to, bus,
                         (link_figures){device->link_bandwidth, device->link_latency_s,
                                        duplex ? "SPLITDUPLEX" : NULL});
        g_string_append_printf(to->parts, "<host id=\"" ACCELERATOR "\" speed=\"%sf\">", node, number,
                               fc_plain_number(device->kernels[FC_DGEMM_SLOT].rate).text);
        add_power(to->parts, "wattage_per_state", device->power);
        g_string_append(to->parts, "</host>\n");
        g_string_append_printf(to->routes,
                               "<route src=\"" FC_HOST "\" dst=\"" ACCELERATOR "\"><link_ctn id=\"%s\"%s/>",
                               node, node, number, bus, duplex ? " direction=\"UP\"" : "");
        end_route(to);
    }
}

static void add_node(const writer *to, int node) {
    const fc_node_type *type = fc_type_of(to->platform, node);
    const fc_smpi_type *costs = &to->smpi->types[to->platform->nodes[node].type];
    g_string_append_printf(to->parts, "<host id=\"" FC_HOST "\" speed=\"%sf\" core=\"%d\">", node,
                           fc_plain_number(fc_host_speed(to->platform, node)).text, (int)type->cores);
    add_property(to->parts, "type", type->name);
    add_power(to->parts, "wattage_per_state", type->power);
    add_property(to->parts, "smpi/os", costs->send);
    add_property(to->parts, "smpi/ois", costs->send);
    add_property(to->parts, "smpi/or", costs->receive);
    g_string_append(to->parts, "</host>\n");
    connect_node(to, node);
    add_accelerators(to, node);
}

static void add_vertex(const writer *to, int vertex) {
    gsize bytes = 0;
    const fc_edge *edges = g_bytes_get_data(to->graph->vertices->pdata[vertex], &bytes);
    g_string_append_printf(to->parts, "<router id=\"v%d\"/>\n", vertex);
    for (const fc_edge *edge = edges; edge < edges + bytes / sizeof *edges; edge++) {
        begin_route(to, vertex, edge->to);
        if (edge->to < 0)
            cross_node(to, ~edge->to, FC_LINK_IN);
        else
            cross_link(to, edge->link);
        end_route(to);
    }
}

static void add_head(GString *out, const fc_smpi *smpi) {
    const char *name = NULL;
    const json_t *value = NULL;
    g_string_append(out, "<?xml version=\"1.0\"?>\n"
                         "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
                         "<platform version=\"4.1\">\n<config>\n");
    json_object_foreach(smpi->options, name, value) {
        add_property(out, name, json_string_value(value));
        g_string_append_c(out, '\n');
    }
    g_string_append(out, "</config>\n<zone id=\"machine\" routing=\"DijkstraCache\">\n");
    add_property(out, "name", smpi->platform->name);
    add_property(out, "description", smpi->platform->description);
    g_string_append_c(out, '\n');
}

char *fc_xml_text(const fc_smpi *smpi, GError **error) {
    const fc_platform *platform = smpi->platform;
    g_auto(fc_route_graph) graph = {0};
    if (!fc_route_graph_build(&graph, platform, error))
        return NULL;
    g_autoptr(GString) routes = g_string_new(NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(names, platform->link_count);
    /* SimGrid takes the path with the fewest links, even through a third node, whose gateway may be nearer.
     * Padding with a link that costs nothing makes every such path longer than our route. */
    int padding = platform->module_count > 1 ? graph.longest - 2 : 0;
    writer to = {platform, smpi, &graph, g_string_new(NULL), routes, names, padding};
    add_head(to.parts, smpi);
    for (int node = 0; node < platform->node_count; node++)
        add_node(&to, node);
    for (guint vertex = 0; vertex < graph.vertices->len; vertex++)
        add_vertex(&to, (int)vertex);
    g_string_append(routes, "</zone>\n</platform>\n");
    return g_string_free(g_string_append_len(to.parts, routes->str, (gssize)routes->len), FALSE);
}
