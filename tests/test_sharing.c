/* Flows that share links, in each topology. */
#include "base/random.h"
#include "tests/support.h"

enum { MOST_FLOWS = 40 };

typedef struct {
    int from, to;
    int64_t bytes;
} flow;

static flow flows[MOST_FLOWS];
static int flow_count;

static void all_at_once(const fc_comm *world) {
    fc_request *requests[2 * MOST_FLOWS];
    int count = 0;
    for (int i = 0; i < flow_count; i++) {
        if (flows[i].to == world->me)
            requests[count++] = fc_irecv(world, flows[i].from, i, fc_control(NULL), flows[i].bytes + 1);
        if (flows[i].from == world->me)
            requests[count++] = fc_isend(world, flows[i].to, i, fc_control(NULL), flows[i].bytes + 1);
    }
    for (int i = 0; i < count; i++)
        fc_wait(world->rank, requests[i]);
}

/* With no latency or overhead, a time is bytes over bandwidth. */
static double time_on(int nodes, const char *network, const char *more) {
    const char *platform =
        format("nodes = { n = { count = %d; cores = 1; memory = \"1 GiB\"; peak = \"1 Gflop/s\"; }; };\n"
               "network = { bandwidth = \"1 GB/s\"; L = 0; rendezvous = 0; %s }; %s",
               nodes, network, more);
    return time_of((scenario){platform, NULL, nodes, all_at_once});
}

static void add(int from, int to, double gigabytes) {
    flows[flow_count++] = (flow){from, to, (int64_t)(gigabytes * 1e9)};
}

static const char tree[] = "topology = \"fat-tree\"; nodes_per_switch = 4; uplinks = 2;";

Test(sharing, flows_into_one_node_share_its_link) {
    add(1, 0, 1);
    add(2, 0, 1);
    add(3, 0, 1);
    assert_close(time_on(4, "", ""), 3, 1e-9);
}

Test(sharing, the_two_directions_are_separate) {
    add(0, 1, 1);
    add(1, 0, 1);
    assert_close(time_on(2, "", ""), 1, 1e-9);
}

Test(sharing, shares_are_max_min_fair) {
    /* Node 0's link in gives its three flows a third each, which leaves 2/3 of node 1's link out for the
     * last. After 3 s that has moved 2 GB, and it moves the other 2 alone. */
    add(1, 0, 1);
    add(2, 0, 1);
    add(3, 0, 1);
    add(1, 4, 4);
    assert_close(time_on(5, "", ""), 5, 1e-9);
}

Test(sharing, equal_flows_get_equal_shares) {
    /* Half each for 2 s. The short one's receiver could not be done sooner or later than that. */
    add(0, 1, 1);
    add(0, 2, 9);
    const char *platform =
        "nodes = { n = { count = 3; cores = 1; memory = \"1 GiB\"; peak = \"1 Gflop/s\"; }; };"
        "network = { bandwidth = \"1 GB/s\"; L = 0; rendezvous = 0; };";
    const json_t *run = play((scenario){platform, NULL, 3, all_at_once}, NULL);
    assert_close(number_at(run, "time_s"), 10, 1e-9);
    assert_close(number_at(json_object_get(run, "breakdown_s"), "idle"), 8.0 / 3, 1e-9);
    const json_t *busiest = json_array_get(json_object_get(run, "links"), 0);
    cr_assert_str_eq(fc_text_in(busiest, "name"), "node 0 out");
    assert_close(number_at(busiest, "utilisation"), 1, 1e-9);
}

Test(sharing, a_slow_flow_leaves_its_share_to_others) {
    /* G holds the first to 0.25 GB/s, so the second has 0.75. */
    add(1, 0, 0.5);
    add(2, 0, 3);
    assert_close(time_on(3, "pairs = ({ from = 1; to = 0; G = \"250 MB/s\"; });", ""), 3.5, 1e-9);
}

Test(sharing, uplinks_limit_only_what_crosses_them) {
    for (int node = 0; node < 4; node++)
        add(node, node + 4, 1);
    assert_close(time_on(8, tree, ""), 2, 1e-9);
    assert_close(time_on(8, format("%s rails = 2;", tree), ""), 1, 1e-9);
    assert_close(time_on(8, format("%s uplink_bandwidth = \"500 MB/s\";", tree), ""), 4, 1e-9);
    flow_count = 0;
    for (int node = 0; node < 4; node++)
        add(node, (node + 1) % 4, 1);
    assert_close(time_on(8, tree, ""), 1, 1e-9);
}

static const char dragonfly[] = "topology = \"dragonfly\"; nodes_per_router = 2; routers_per_group = 2;";

/* With no data, a message takes only its hops' latency, here of 1 s each. */
static double hops(int nodes, const char *network, int from, int to) {
    flow_count = 0;
    add(from, to, 0);
    return time_on(nodes, format("hop_latency = \"1 s\"; %s", network), "");
}

Test(sharing, a_torus_goes_the_shorter_way_round) {
    const char *torus = "topology = \"torus\"; x = 5; y = 4; z = 3;";
    assert_close(hops(60, torus, 0, 4), 1, 1e-9);
    assert_close(hops(60, torus, 0, 2 + 2 * 5 + 2 * 20), 2 + 2 + 1, 1e-9);
    assert_close(hops(60, torus, 59, 0), 3, 1e-9);
    assert_contains(
        platform_refusal(format("nodes = { n = { count = 61; cores = 1; memory = \"1 GiB\"; peak = \"1 "
                                "Gflop/s\"; }; }; network = { bandwidth = \"1 GB/s\"; %s };",
                                torus)),
        "room for 60 nodes");
}

Test(sharing, a_torus_is_bisected_by_two_links_in_each_ring) {
    /* Four flows cross each way in each ring of 8, over two links. */
    for (int node = 0; node < 16; node++)
        add(node, node / 8 * 8 + (node + 4) % 8, 1);
    assert_close(time_on(16, "topology = \"torus\"; x = 8; y = 2;", ""), 2, 1e-9);
}

Test(sharing, a_dragonfly_takes_at_most_local_global_local) {
    cr_assert_eq(hops(16, dragonfly, 0, 1), 0);
    assert_close(hops(16, dragonfly, 0, 2), 1, 1e-9);
    assert_close(hops(16, dragonfly, 2, 4), 1, 1e-9);
    assert_close(hops(16, dragonfly, 0, 6), 3, 1e-9);
}

Test(sharing, adaptive_routing_spreads_what_one_global_link_would_carry) {
    for (int node = 0; node < 4; node++)
        add(node, node + 4, 1);
    const char *wide_groups = format("%s local_bandwidth = \"10 GB/s\";", dragonfly);
    assert_close(time_on(16, wide_groups, ""), 4, 1e-9);
    /* The direct link, and two detours at half the speed. */
    assert_close(time_on(16, format("%s routing = \"adaptive\";", wide_groups), ""), 2, 1e-9);
    /* Across the bisection, the two pairs of groups each have a link. */
    flow_count = 0;
    for (int node = 0; node < 8; node++)
        add(node, 8 + node % 2 * 4 + node / 2, 1);
    assert_close(time_on(16, wide_groups, ""), 2, 1e-9);
}

Test(sharing, a_degraded_link_slows_its_node) {
    add(0, 1, 1);
    assert_close(time_on(2, "G = 0;", "exceptions = ({ node = 1; bandwidth = \"100 MB/s\"; });"), 10, 1e-9);
}

/* G is zero, so only the links hold the flows back. */
Test(sharing, no_traffic_beats_size_over_bandwidth) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        int nodes = 2 + (int)(fc_hash(seed, 0) % (seed % 6 == 0 ? 3000 : 12));
        int rails = 1 + (int)(fc_hash(seed, 1) % 2);
        g_autofree double *loads = g_new0(double, 2 * (size_t)nodes);
        double busiest = 0;
        double total = 0;
        flow_count = 0;
        for (uint64_t i = 1 + fc_hash(seed, 2) % MOST_FLOWS; i > 0; i--) {
            uint64_t key = fc_hash(seed, 2 + i);
            int from = (int)(fc_hash(key, 0) % (uint64_t)nodes);
            int to = (from + 1 + (int)(fc_hash(key, 1) % (uint64_t)(nodes - 1))) % nodes;
            add(from, to, 1e-3 + fc_uniform(key));
            double gigabytes = (double)flows[flow_count - 1].bytes / 1e9;
            loads[from] += gigabytes;
            loads[nodes + to] += gigabytes;
            busiest = MAX(busiest, MAX(loads[from], loads[nodes + to]));
            total += gigabytes;
        }
        const char *topologies[] = {
            "", tree, "topology = \"torus\"; x = 5; y = 30; z = 21;", dragonfly,
            format("%s routing = \"adaptive\"; global_bandwidth = \"2 GB/s\";", dragonfly)};
        double time_s = time_on(nodes, format("G = 0; rails = %d; %s", rails, topologies[seed % 5]), "");
        cr_assert_geq(time_s, busiest / rails * (1 - 1e-9), "seed %d", (int)seed);
        cr_assert_leq(time_s, total / rails * (1 + 1e-9), "seed %d: slower than one flow at a time",
                      (int)seed);
    }
}
