/* What SimGrid itself finds in an exported platform. It can load one in a process, so each has its own test.
 */
#include "model/hloggp.h"
#include "platform/topology.h"
#include "tests/support.h"

#include <math.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <simgrid/link.h>
#include <simgrid/plugins/energy.h>
#include <simgrid/version.h>
#include <simgrid/zone.h>

#define NODE "cores = 4; memory = \"8 GiB\"; kernels = { dgemm = { rate = \"10 Gflop/s\"; }; };"
#define NETWORK "bandwidth = \"1 GB/s\"; hop_latency = \"0.1 us\";"

static const fc_platform *loaded_by_simgrid(const char *text) {
    const fc_platform *platform = platform_of(text);
    g_autofree char *summary = fc_platform_export(platform, scratch_path("m.xml"), false, NULL);
    cr_assert_not_null(summary);
    simgrid_init(&(int){2}, (char *[]){"test", "--log=root.thres:error", NULL});
    sg_host_energy_plugin_init();
    simgrid_load_platform(scratch_path("m.xml"));
    simgrid_run(); /* which seals the zone */
    return platform;
}

static sg_host_t host_of(int node) {
    g_autofree char *name = g_strdup_printf("node-%d", node);
    return sg_host_by_name(name);
}

/* The bandwidths of a route's shared links, by their names. */
static json_t *their_route(sg_host_t from, sg_host_t to) {
    json_t *route = json_object();
#if SIMGRID_VERSION_MAJOR >= 4
    int count = 0;
    g_autofree const_sg_link_t *links = sg_host_get_route_links(from, to, &count);
#else
    xbt_dynar_t found = xbt_dynar_new(sizeof(sg_link_t), NULL);
    sg_host_get_route(from, to, found);
    int count = (int)xbt_dynar_length(found);
    g_autofree const_sg_link_t *links =
        g_memdup2(xbt_dynar_get_ptr(found, 0), sizeof(sg_link_t) * (size_t)count);
    xbt_dynar_free(&found);
#endif
    for (int hop = 0; hop < count; hop++)
        if (sg_link_is_shared(links[hop]))
            json_object_set_new(route, sg_link_get_name(links[hop]),
                                json_real(sg_link_get_bandwidth(links[hop])));
    return route;
}

static void assert_same_route(const fc_platform *platform, int from, int to) {
    int links[FC_MAX_HOPS];
    g_autoptr(json_t) theirs = their_route(host_of(from), host_of(to));
    fc_message_cost cost = fc_hloggp(platform, from, to, 1, 0);
    int count = fc_route(platform, from, to, NULL, links);
    cr_assert_eq(json_object_size(theirs), (size_t)count, "from %d to %d", from, to);
    for (int hop = 0; hop < count; hop++) {
        g_autofree char *name = g_strdelimit(fc_link_name(platform, links[hop]), " ", '-');
        double bandwidth = fc_link_bandwidth(platform, links[hop]);
        if (fabs(fc_number_or(theirs, name, 0) / bandwidth - 1) > 1e-9)
            cr_assert_fail("from %d to %d: %s", from, to, name);
        cost.bandwidth = MIN(cost.bandwidth, bandwidth);
    }
    /* SMPI's envelope of 16 bytes takes the place of as much latency, which is far less than a hop's. */
    assert_close(sg_host_get_route_latency(host_of(from), host_of(to)), cost.latency_s,
                 25e-9 / cost.latency_s);
    assert_close(sg_host_get_route_bandwidth(host_of(from), host_of(to)), cost.bandwidth, 1e-9);
}

static void assert_same_routes(const char *text) {
    const fc_platform *platform = loaded_by_simgrid(text);
    for (int from = 0; from < platform->node_count; from++)
        for (int to = 0; to < platform->node_count; to++)
            assert_same_route(platform, from, to);
}

static void assert_network_is_kept(int nodes, const char *network) {
    assert_same_routes(
        format("nodes = { n = { count = %d; " NODE " }; }; network = { " NETWORK " %s };", nodes, network));
}

Test(export_routes, a_switch_with_rails_and_mixed_links) {
    assert_same_routes("nodes = { a = { count = 3; " NODE
                       " }; b = { like = \"a\"; bandwidth = \"2 GB/s\"; }; };"
                       "exceptions = ({ node = 1; bandwidth = \"0.9 GB/s\"; });"
                       "network = { " NETWORK " rails = 2; both_ways = 1.5; };");
}

/* It has enough switches for the lists of edges to be cut, and its last switch is not full. */
Test(export_routes, a_fat_tree) {
    assert_network_is_kept(62, "topology = \"fat-tree\"; nodes_per_switch = 3; uplinks = 2; "
                               "uplink_bandwidth = \"0.7 GB/s\"; G = \"0.9 GB/s\";");
}

Test(export_routes, a_torus_with_ties_and_empty_places) {
    assert_network_is_kept(45, "topology = \"torus\"; x = 6; y = 4; z = 2;");
}

Test(export_routes, a_minimal_dragonfly) {
    assert_network_is_kept(40, "topology = \"dragonfly\"; nodes_per_router = 2; routers_per_group = 3;");
}

Test(export_routes, an_adaptive_dragonfly) {
    assert_network_is_kept(40, "topology = \"dragonfly\"; nodes_per_router = 2; routers_per_group = 3; "
                               "routing = \"adaptive\";");
}

/* On the long ring, a path through a neighbour and its gateway is often shorter than our route. */
Test(export_routes, four_modules_with_each_choice_of_gateway) {
    assert_same_routes(
        "nodes = { a = { count = 8; " NODE " }; b = { like = \"a\"; count = 24; }; c = { like = \"a\"; };"
        "          d = { like = \"a\"; count = 4; }; };"
        "modules = { a = { " NETWORK " topology = \"fat-tree\"; nodes_per_switch = 2; uplinks = 1; };"
        "            b = { " NETWORK " topology = \"torus\"; x = 24; L = \"1 us\"; };"
        "            c = { " NETWORK " L = \"3 us\"; }; d = { " NETWORK " }; };"
        "gateways = { ab = { from = \"a\"; to = \"b\"; count = 4; bandwidth = \"3 GB/s\"; routing = "
        "\"cyclic\"; };"
        "             bc = { from = \"b\"; to = \"c\"; count = 3; bandwidth = \"0.5 GB/s\"; routing = "
        "\"pair\"; };"
        "             db = { from = \"d\"; to = \"b\"; count = 2; bandwidth = \"2 GB/s\"; }; };");
}

Test(export_routes, hosts_have_speeds_power_accelerators_and_any_description) {
    loaded_by_simgrid(
        "description = \"<a> & \\\"b\\\" 'c' -->\\t\xc3\xa9\";"
        "nodes = { n = { count = 2; sockets = 2; " NODE " power = { idle = \"100 W\"; busy = \"300 W\"; };"
        "  accelerator = { count = 3; memory = \"1 GiB\"; kernels = { dgemm = { rate = \"1 Tflop/s\"; }; };"
        "    power = { busy = \"50 W\"; }; link = { bandwidth = \"8 GB/s\"; shared_by = 2; }; }; }; };"
        "exceptions = ({ node = 1; speed = [0.5, 0.7]; }); network = { " NETWORK " };");
    cr_assert_str_eq(sg_zone_get_property_value(sg_zone_get_by_name("machine"), "description"),
                     "<a> & \"b\" 'c' --> \xc3\xa9");
    assert_close(sg_host_get_speed(host_of(0)), 10e9, 1e-9);
    assert_close(sg_host_get_speed(host_of(1)), 6e9, 1e-9);
    cr_assert_eq(sg_host_core_count(host_of(0)), 4);
    assert_close(sg_host_get_idle_consumption(host_of(0)), 100, 1e-9);
    assert_close(sg_host_get_wattmax_at(host_of(0), 0), 300, 1e-9);
    sg_host_t second = sg_host_by_name("node-0-acc-1");
    assert_close(sg_host_get_speed(second), 1e12, 1e-9);
    assert_close(sg_host_get_wattmax_at(second, 0), 50, 1e-9);
    cr_assert(json_equal(their_route(host_of(0), second), json_pack("{s:f}", "node-0-bus-0_UP", 8e9)));
    cr_assert(json_equal(their_route(second, sg_host_by_name("node-1-acc-2")),
                         json_pack("{s:f, s:f, s:f, s:f}", "node-0-bus-0_DOWN", 8e9, "node-0-out", 1e9,
                                   "node-1-in", 1e9, "node-1-bus-1_UP", 8e9)));
}
