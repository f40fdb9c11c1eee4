/* The routes from one switch form a tree of common beginnings. Vertices with the same onward routes are then
 * merged, across all the trees, as in a minimal acyclic automaton. This needs no knowledge of a topology. */
#include "trace/export/routes.h"

#include "base/random.h"
#include "base/units.h"
#include "platform/topology.h"

/* The first bounds the time of an export, and the second the size of its file. */
enum { MOST_ROUTES = 40000000, MOST_EDGES = 2000000 };

typedef struct {
    const fc_platform *platform;
    fc_route_graph *graph;
    GHashTable *numbers; /* of the vertices, by their edges */
    int64_t edge_count;

    /* The present source's routes, by their destinations. */
    GArray *links;
    guint *starts; /* in `links` */
    int *next;     /* in a list of destinations, which ends with -1 */

    int *last;     /* for each link, 1 + the last destination in its list; 0 between the calls of `divide` */
    GArray *lists; /* a stack of first destinations */
    GArray *edges; /* a stack */
} builder;

static int link_at(const builder *build, int destination, guint hop) {
    return g_array_index(build->links, int, build->starts[destination] + hop);
}

static fc_edge *edge_at(const builder *build, guint index) {
    return &g_array_index(build->edges, fc_edge, index);
}

static int vertex_with(builder *build, guint first, guint end) {
    g_autoptr(GBytes) edges = g_bytes_new(edge_at(build, first), sizeof(fc_edge) * (end - first));
    int *number = g_hash_table_lookup(build->numbers, edges);
    if (!number) {
        number = g_memdup2(&(int){(int)build->graph->vertices->len}, sizeof *number);
        g_ptr_array_add(build->graph->vertices, g_bytes_ref(edges));
        g_hash_table_insert(build->numbers, edges, number);
        build->edge_count += end - first;
    }
    return *number;
}

/* Replaces the edges from `first` on with edges over `link` that lead to them. A fat tree's uplink leads to
 * every switch but its own, so no two are equal. Long lists are therefore cut, at places that depend only on
 * their content, and most of the pieces are shared. */
static void lead_to_edges(builder *build, int link, guint first) {
    enum { LONGEST_UNCUT = 16, MEAN_PIECE = 8 };
    guint end = build->edges->len;
    guint made = first;
    for (guint start = first, at = first; at < end; at++) {
        if (at + 1 < end && (end - first <= LONGEST_UNCUT ||
                             fc_hash(0, (uint64_t)edge_at(build, at)->link) % MEAN_PIECE != 0))
            continue;
        int vertex = vertex_with(build, start, at + 1);
        *edge_at(build, made++) = (fc_edge){link, vertex};
        start = at + 1;
    }
    g_array_set_size(build->edges, made);
}

/* Divides a list of destinations by the link that each takes at this hop, and pushes the lists. */
static void divide(builder *build, int first, guint hop) {
    guint base = build->lists->len;
    for (int destination = first, following = 0; destination >= 0; destination = following) {
        int *last = &build->last[link_at(build, destination, hop)];
        following = build->next[destination];
        build->next[destination] = -1;
        if (*last)
            build->next[*last - 1] = destination;
        else
            g_array_append_val(build->lists, destination);
        *last = destination + 1;
    }
    for (guint i = base; i < build->lists->len; i++)
        build->last[link_at(build, g_array_index(build->lists, int, i), hop)] = 0;
}

static int link_into(int node) {
    return node * FC_NODE_LINKS + FC_LINK_IN;
}

/* Pushes the edges by which routes go on that have come the same way so far. */
static void branch(builder *build, int first, guint hop) {
    guint base = build->lists->len;
    divide(build, first, hop);
    for (guint i = base, end = build->lists->len; i < end; i++) {
        int destination = g_array_index(build->lists, int, i);
        fc_edge edge = {link_at(build, destination, hop), ~destination};
        guint onward = build->edges->len;
        if (edge.link == link_into(destination)) {
            g_array_append_val(build->edges, edge);
            continue;
        }
        branch(build, destination, hop + 1);
        lead_to_edges(build, edge.link, onward);
    }
    g_array_set_size(build->lists, base);
}

/* The source counts as a destination too, so that the vertex serves every node of its switch. */
static int entry_from(builder *build, int source, int entry) {
    const fc_platform *platform = build->platform;
    int first = -1;
    g_array_set_size(build->links, 0);
    g_array_set_size(build->edges, 0);
    for (int to = platform->node_count - 1; to >= 0; to--) {
        if ((fc_network_of(platform, to) == fc_network_of(platform, source)) != (entry == FC_TO_OWN_MODULE))
            continue;
        int route[FC_MAX_HOPS];
        int hops = 1;
        route[1] = link_into(to);
        if (to != source)
            fc_route(platform, source, to, NULL, route);
        while (route[hops] != link_into(to))
            hops++;
        build->graph->longest = MAX(build->graph->longest, hops - 1);
        build->starts[to] = build->links->len;
        g_array_append_vals(build->links, route + 1, (guint)hops);
        build->next[to] = first;
        first = to;
    }
    if (first < 0)
        return -1;
    branch(build, first, 0);
    return vertex_with(build, 0, build->edges->len);
}

static bool shares_switch_with_previous(const fc_platform *platform, int node) {
    const fc_network *network = fc_network_of(platform, node);
    int links[FC_MAX_SWITCH_HOPS];
    return node > 0 && network == fc_network_of(platform, node - 1) &&
           network->topology->route(network, platform->nodes[node - 1].position,
                                    platform->nodes[node].position, links) == 0;
}

static int64_t count_routes(const fc_platform *platform) {
    int64_t routes = 0;
    for (int node = 0; node < platform->node_count; node++)
        routes +=
            platform->node_count -
            (shares_switch_with_previous(platform, node) ? fc_network_of(platform, node)->node_count : 0);
    return routes;
}

static bool add_entries(builder *build) {
    const fc_platform *platform = build->platform;
    int(*entries)[FC_ENTRIES] = build->graph->entries;
    for (int node = 0; node < platform->node_count && build->edge_count <= MOST_EDGES; node++) {
        entries[node][FC_TO_OWN_MODULE] = shares_switch_with_previous(platform, node)
                                              ? entries[node - 1][FC_TO_OWN_MODULE]
                                              : entry_from(build, node, FC_TO_OWN_MODULE);
        entries[node][FC_TO_OTHER_MODULES] = fc_network_of(platform, node)->node_count < platform->node_count
                                                 ? entry_from(build, node, FC_TO_OTHER_MODULES)
                                                 : -1;
    }
    return build->edge_count <= MOST_EDGES;
}

bool fc_route_graph_build(fc_route_graph *graph, const fc_platform *platform, GError **error) {
    size_t nodes = (size_t)platform->node_count;
    *graph = (fc_route_graph){g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                              g_malloc_n(nodes, sizeof *graph->entries)};
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, g_free);
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree guint *starts = g_new(guint, nodes);
    g_autofree int *next = g_new(int, nodes);
    g_autofree int *last = g_new0(int, (size_t)platform->link_count);
    g_autoptr(GArray) lists = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(fc_edge));
    builder build = {platform, graph, numbers, 0, links, starts, next, last, lists, edges};
    return (count_routes(platform) <= MOST_ROUTES && add_entries(&build)) ||
           fc_refuse(
               error, platform->name,
               "this network is too large to export. The limits are %s different routes, and %s <route> "
               "elements to describe them; export fewer nodes, with platform.nodes.TYPE.count=N",
               fc_thousands(MOST_ROUTES).text, fc_thousands(MOST_EDGES).text);
}

void fc_route_graph_clear(fc_route_graph *graph) {
    if (graph->vertices)
        g_ptr_array_unref(graph->vertices);
    g_free(graph->entries);
}
