/* Asking SimGrid for routes, and remembering them. */
#include "platform/simgrid/machine.h"

#include <string.h>

enum { MOST_HOSTS_ALL_PAIRS = 128, MOST_REMEMBERED = 1 << 21 };

typedef struct {
    fc_xml_machine *machine;
    const fc_host_pair *next; /* whose route is awaited */
} inquiry;

static guint hash_pair(const void *route) {
    const fc_host_pair *ends = route;
    return (guint)ends->from * 2654435761U + (guint)ends->to;
}

static gboolean same_pair(const void *a, const void *b) {
    return memcmp(a, b, sizeof(fc_host_pair)) == 0;
}

/* A route from a host to itself may also lead out to a switch and back. That is no loopback. */
static void take_loopback(fc_xml_machine *machine, const fc_xml_route *route, const fc_xml_link *last) {
    fc_xml_host *host = &g_array_index(machine->hosts, fc_xml_host, route->ends.from);
    if (!last || !(json_object_get(machine->screening.self_routed, host->name) ||
                   g_str_has_suffix(last->name, "_loopback")))
        return;
    host->loopback = (fc_loopback){route->span.bandwidth, route->span.latency_s, FC_FASTEST};
    for (int hop = 0; hop < route->count; hop++)
        host->loopback.total =
            MIN(host->loopback.total, fc_xml_link_at(machine, route->links[hop])->bandwidth);
}

static bool take_route(void *context, char *line, GError **error) {
    inquiry *asked = context;
    fc_xml_machine *machine = asked->machine;
    g_autofree fc_xml_route *route = g_malloc(sizeof *route + sizeof(int) * FC_MAX_SWITCH_HOPS);
    *route = (fc_xml_route){*asked->next, {g_ascii_strtod(line + strlen("route"), &line), FC_FASTEST}};
    const fc_xml_link *link = NULL;
    while (*line) {
        int number = (int)g_ascii_strtoll(line, &line, 10);
        link = fc_xml_link_at(machine, number);
        route->span.bandwidth = MIN(route->span.bandwidth, link->bandwidth);
        if (link->shared && route->count == FC_MAX_SWITCH_HOPS)
            return fc_refuse(error, NULL, "it has more than the limit of %d links", FC_MAX_SWITCH_HOPS);
        if (link->shared)
            route->links[route->count++] = number;
    }
    if (!(route->span.latency_s >= 0 && route->span.latency_s <= FC_LONGEST_S))
        return fc_refuse(error, NULL, "its latency is above the limit of %g s", FC_LONGEST_S);
    if (route->ends.from == route->ends.to) {
        take_loopback(machine, route, link);
    } else if (!link && route->span.latency_s == 0) {
        return fc_refuse(error, NULL, "no link joins them; add a <route>");
    } else {
        g_hash_table_add(machine->routes,
                         g_memdup2(route, sizeof *route + sizeof(int) * (size_t)route->count));
    }
    asked->next++;
    return true;
}

static bool ask(fc_xml_machine *machine, const fc_host_pair *pairs, int count, GError **error) {
    g_autofree fc_host_pair *numbers = g_new(fc_host_pair, (size_t)count);
    for (int i = 0; i < count; i++)
        numbers[i] = (fc_host_pair){fc_xml_host_at(machine, pairs[i].from)->number,
                                    fc_xml_host_at(machine, pairs[i].to)->number};
    inquiry asked = {machine, pairs};
    if (count == 0 || fc_router_ask(machine->router, numbers, count, take_route, &asked, error))
        return true;
    g_prefix_error(error, "%s: no usable route from '%.60s' to '%.60s': ", machine->path,
                   fc_xml_host_at(machine, asked.next->from)->name,
                   fc_xml_host_at(machine, asked.next->to)->name);
    return false;
}

/* A question costs as much as some 20 routes. Ranks mostly talk to partners at the same distance, so it also
 * asks for the pairs beside this one. Nobody may need those, so a failure there only ends the guessing. */
const fc_xml_route *fc_xml_route_between(fc_xml_machine *machine, int from, int to, GError **error) {
    enum { BLOCK = 32 };
    const fc_xml_route *route = g_hash_table_lookup(machine->routes, &(fc_host_pair){from, to});
    if (route)
        return route;
    if (g_hash_table_size(machine->routes) > MOST_REMEMBERED)
        g_hash_table_remove_all(machine->routes);
    fc_host_pair pairs[BLOCK] = {{from, to}};
    int count = 1;
    int hosts = (int)machine->hosts->len;
    int first = from - from % BLOCK;
    for (int host = first; !machine->lacks_routes && host < MIN(first + BLOCK, hosts); host++) {
        const fc_host_pair beside = {host, (host + to - from + hosts) % hosts};
        if (host != from && !g_hash_table_contains(machine->routes, &beside))
            pairs[count++] = beside;
    }
    g_autoptr(GError) failure = NULL;
    machine->lacks_routes |= !ask(machine, pairs, count, &failure);
    route = g_hash_table_lookup(machine->routes, pairs);
    if (!route)
        g_propagate_error(error, g_steal_pointer(&failure));
    return route;
}

static void add_pair(GArray *pairs, int from, int to) {
    g_array_append_vals(pairs, &(fc_host_pair){from, to}, 1);
}

bool fc_xml_survey(fc_xml_machine *machine, GError **error) {
    int hosts = (int)machine->hosts->len;
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(fc_host_pair));
    for (int host = 0; host < hosts; host++) {
        if (machine->screening.cluster_loopback ||
            json_object_get(machine->screening.self_routed, fc_xml_host_at(machine, host)->name))
            add_pair(pairs, host, host);
        for (int step = 1; step < (hosts <= MOST_HOSTS_ALL_PAIRS ? hosts : 2); step++)
            add_pair(pairs, host, (host + step) % hosts);
    }
    machine->routes = g_hash_table_new_full(hash_pair, same_pair, g_free, NULL);
    if (!ask(machine, (const fc_host_pair *)(void *)pairs->data, (int)pairs->len, error))
        return false;
    fc_router_hang_up(machine->router);
    machine->fastest_route = hosts > 1 ? 0 : FC_FASTEST;
    GHashTableIter each;
    g_hash_table_iter_init(&each, machine->routes);
    for (void *route = NULL; g_hash_table_iter_next(&each, &route, NULL);)
        machine->fastest_route = MAX(machine->fastest_route, ((const fc_xml_route *)route)->span.bandwidth);
    return true;
}
