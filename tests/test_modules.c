/* Modules and gateways, on figures that can be followed on paper. */
#include "tests/support.h"

static const char *machine(int nodes, const char *gateway) {
    return format(
        "nodes = { a = { count = %d; cores = 1; memory = \"1 TiB\"; peak = \"1 Gflop/s\"; }; b = { like = "
        "\"a\"; }; };\n"
        "modules = { a = { bandwidth = \"4 GB/s\"; L = \"1 us\"; os = \"10 us\"; or = \"20 us\"; };\n"
        "  b = { bandwidth = \"2 GB/s\"; L = \"2 us\"; os = \"30 us\"; or = \"40 us\"; topology = \"torus\"; "
        "x = %d; hop_latency = \"100 us\"; link_bandwidth = \"1 TB/s\"; }; };\n"
        "gateways = { g = { from = \"a\"; to = \"b\"; bandwidth = \"1 GB/s\"; latency = \"4 us\";\n  %s }; "
        "};",
        nodes, nodes, gateway);
}

static struct { int from, to; } single;

static void one_message(const fc_comm *world) {
    if (world->me == single.from)
        fc_send(world, single.to, 0, fc_control(NULL), 1001);
    if (world->me == single.to)
        fc_recv(world, single.from, 0, fc_control(NULL), 1001);
}

static double one_way_s(const char *platform, int ranks, int from, int to) {
    single.from = from;
    single.to = to;
    return time_of((scenario){platform, NULL, ranks, one_message});
}

Test(modules, a_message_through_a_gateway_pays_both_networks_and_the_gateway) {
    /* os 10 + L 1 + 4 + 2 + 1,000 bytes at the gateway's 1 GB/s + or 40 */
    assert_close(one_way_s(machine(4, ""), 8, 0, 4), 58e-6, 1e-9);
    /* Back: os 30 and or 20. */
    assert_close(one_way_s(machine(4, ""), 8, 4, 0), 58e-6, 1e-9);
    /* Two hops of the torus from where the gateway hangs; none with a second gateway, or with the first
     * moved. */
    assert_close(one_way_s(machine(4, ""), 8, 0, 6), 258e-6, 1e-9);
    assert_close(one_way_s(machine(4, "count = 2;"), 8, 0, 6), 58e-6, 1e-9);
    assert_close(one_way_s(machine(4, "to_nodes = [6];"), 8, 0, 6), 58e-6, 1e-9);
    /* Within a module, its own figures alone: 10 + 1 + 0.25 + 20. */
    assert_close(one_way_s(machine(4, ""), 8, 0, 1), 31.25e-6, 1e-9);
}

Test(modules, a_way_may_lead_through_a_third_module) {
    const char *chain =
        "nodes = { a = { count = 1; cores = 1; memory = \"1 GiB\"; peak = \"1 Gflop/s\"; }; b = { like = "
        "\"a\"; }; x = { like = \"a\"; module = \"c\"; }; };"
        "modules = { a = { bandwidth = \"1 GB/s\"; L = \"1 us\"; }; b = { bandwidth = \"1 GB/s\"; L = \"2 "
        "us\"; G = \"0.1 GB/s\"; }; c = { bandwidth = \"1 GB/s\"; L = \"4 us\"; }; };"
        "gateways = { ab = { from = \"a\"; to = \"b\"; bandwidth = \"1 GB/s\"; latency = \"100 us\"; }; cb = "
        "{ from = \"c\"; to = \"b\"; bandwidth = \"1 GB/s\"; latency = \"200 us\"; }; };";
    assert_close(one_way_s(chain, 3, 0, 2), 317e-6, 1e-9);
    assert_close(one_way_s(chain, 3, 2, 0), 317e-6, 1e-9);
}

static int receivers;

static void all_across(const fc_comm *world) {
    int half = world->size / 2;
    if (world->me < half)
        fc_send(world, half + world->me % receivers, 0, fc_control(NULL), 1000000001);
    g_autofree fc_request **requests = g_new0(fc_request *, (size_t)half);
    for (int from = world->me - half; from >= 0 && from < half && world->me - half < receivers;
         from += receivers)
        requests[from] = fc_irecv(world, from, 0, fc_control(NULL), 1000000001);
    for (int i = 0; i < half; i++)
        fc_wait(world->rank, requests[i]);
}

static double gigabytes_a_second(const char *gateway) {
    return 16 / time_of((scenario){machine(16, gateway), NULL, 32, all_across});
}

Test(modules, throughput_saturates_at_the_gateways_sum) {
    receivers = 16;
    for (int count = 1; count <= 16; count *= 2)
        assert_close(gigabytes_a_second(format("count = %d;", count)), count, 1e-3);
    /* Beyond one for each node, a message's one gateway is the limit. */
    assert_close(gigabytes_a_second("count = 32;"), 16, 1e-3);
}

/* All of it goes to the first four nodes, which could take 8 GB/s. */
Test(modules, the_routing_decides_how_many_gateways_carry_uneven_traffic) {
    receivers = 4;
    assert_close(gigabytes_a_second("count = 4;"), 1, 1e-3);
    assert_close(gigabytes_a_second("count = 4; routing = \"cyclic\";"), 4, 1e-3);
    assert_close(gigabytes_a_second("count = 4; routing = \"pair\";"), 2, 1e-3);
    assert_close(gigabytes_a_second("count = 4; routing = \"least-busy\";"), 4, 1e-3);
}

static const char *changed(const char *text, const char *old, const char *new) {
    g_autoptr(GString) all = g_string_new(text);
    cr_assert_eq(g_string_replace(all, old, new, 1), 1);
    return format("%s", all->str);
}

Test(modules, faulty_wiring_is_refused_at_its_line) {
    assert_contains(platform_refusal(machine(4, "to_nodes = [1];")),
                    "test.cfg:6: to_nodes: node 1 is in the module 'a', and not in 'b'");
    assert_contains(platform_refusal(machine(4, "count = 2; from_nodes = [1];")),
                    "test.cfg:6: from_nodes: expected a node for each of the 2");
    assert_contains(platform_refusal(machine(4, "from_nodes = [9];")), "test.cfg:6: node: 9 is out of range");
    assert_contains(platform_refusal(changed(machine(4, ""), "to = \"b\"", "to = \"c\"")),
                    "test.cfg:5: 'c' is not a module");
    assert_contains(platform_refusal(changed(machine(4, ""), "to = \"b\"", "to = \"a\"")),
                    "test.cfg:5: a gateway must join two different modules");
    const char *third = changed(changed(machine(4, ""), "b = { like", "c = { like = \"a\"; }; b = { like"),
                                "modules = {", "modules = { c = { bandwidth = \"1 GB/s\"; };");
    assert_contains(platform_refusal(third), "test.cfg:3: the module 'a' cannot be reached from 'c'");
    assert_contains(platform_refusal(changed(machine(4, ""), "b = { like", "c = { like")), "needs module =");
    assert_refused("check deep platform.network.L=1us", "modules.NAME.KEY");
}

Test(modules, measurements_go_to_the_module_of_their_type) {
    scratch_file("osu.txt", "# OSU MPI Latency Test v5.8\n# Size Latency (us)\n1 9.0\n2 9.0\n4 9.0\n8 "
                            "9.0\n16 9.0\n32 9.0\n64 9.0\n");
    outcome done = flopcast("calibrate osu.txt -p deep type=booster -o mine.cfg");
    cr_assert_eq(done.status, 0, "%s", done.err);
    assert_close(simulated_time("pingpong -p mine.cfg layout.type=booster"), 9e-6, 0.02);
    cr_assert_eq(simulated_time("pingpong -p mine.cfg"), simulated_time("pingpong -p deep"));
}
