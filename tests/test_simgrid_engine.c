/* What SimGrid itself does in a run, when it is chosen, and its own network models. */
#include "engine/pass.h"
#include "tests/simgrid/watch.h"
#include "tests/support.h"

#include <string.h>

/* ---- SimGrid's own count of the load ---- */

/* Each node is a type of its own, so that the breakdown has a row for it. */
static const char machine[] =
    "format = 1;\n"
    "nodes = {\n"
    "  n0 = { count = 1; cores = 64; memory = \"8 GiB\"; peak = \"20 Gflop/s\"; module = \"cluster\";\n"
    "    accelerator = { peak = \"20 Gflop/s\"; memory = \"2 GiB\"; capability = \"3.5\"; sms = 2;\n"
    "      link = { bandwidth = \"40 GB/s\"; duplex = \"half\"; }; }; };\n"
    "  n1 = { like = \"n0\"; peak = \"9 Gflop/s\"; };\n"
    "  n2 = { like = \"n0\"; module = \"booster\"; };\n"
    "  n3 = { like = \"n1\"; module = \"booster\"; };\n"
    "};\n"
    "modules = {\n"
    "  cluster = { bandwidth = \"1 GB/s\"; G = \"0.7 GB/s\"; os = \"0.2 us\"; topology = \"torus\"; x = 2; "
    "};\n"
    "  booster = { bandwidth = \"2 GB/s\"; both_ways = 1.2; };\n"
    "};\n"
    "gateways = { bridge = { from = \"cluster\"; to = \"booster\"; bandwidth = \"0.5 GB/s\"; }; };\n";

/* One exact pass in this process, where SimGrid can be asked afterwards. */
static const fc_result *run_here(const char *line, bool on_simgrid, GError **error) {
    g_auto(GStrv) words = g_strsplit(format("%s platform=%s", line, scratch_file("m.cfg", machine)), " ", -1);
    g_autoptr(fc_job_request) request = fc_request_of_words(test_context(), words, error);
    g_autoptr(fc_plan) plan = request ? fc_plan_new(request, 0, error) : NULL;
    cr_assert(plan, "%s", (*error)->message);
    fc_pass pass = {1, 1, true, true, true, true, .on_simgrid = on_simgrid, .period = 1};
    static const fc_result *run;
    return run = fc_pass_run(plan->job, &(fc_run_options){.profile = true}, &pass, error);
}

static const fc_result *watched(const char *line) {
    g_autoptr(GError) error = NULL;
    watch_load();
    const fc_result *run = run_here(line, true, &error);
    cr_assert(run, "%s", error->message);
    return run;
}

/* Returns how many links and accelerators the result lists. */
static int check_resources(const fc_result *run) {
    int count = 0;
    for (const fc_class_use *class = run->links.items; class < run->links.items + run->links.count;
         class ++) {
        for (const fc_resource_use *use = class->map.items; use < class->map.items + class->map.count;
             use++) {
            const char *name = use->name;
            double busy_s = g_str_equal(class->class_name, "accelerator")
                                ? host_busy_s(name)
                                : link_bytes(name) / link_bandwidth(name);
            /* Tiles that have a host link to themselves need no flow. */
            if (g_str_equal(class->class_name, "accelerator bus") && run->copy_count <= 0)
                continue;
            cr_expect_float_eq(busy_s, use->utilisation * run->time_s, 1e-9 * run->time_s,
                               "%s: %g s, not %g s", name, busy_s, use->utilisation * run->time_s);
            count++;
        }
    }
    return count;
}

/* A node's ranks compute whenever they neither are idle nor deal with messages. */
static void check_nodes(const fc_result *run, int threads) {
    cr_assert_eq(run->rank_kinds.count, 4);
    for (int node = 0; node < 4; node++) {
        const fc_rank_kind *kind = &run->rank_kinds.items[node];
        double computing_s = -kind->messaging_s;
        for (int64_t activity = 0; activity + 1 < kind->breakdown_s.count; activity++)
            computing_s += kind->breakdown_s.items[activity].value;
        cr_assert_gt(computing_s, 0.001 * run->time_s);
        assert_close(host_busy_s(format("node %d", node)), computing_s * (double)kind->ranks * threads, 1e-9);
    }
}

Test(simgrid_engine, its_plugins_count_the_load_of_threaded_ranks_and_of_every_link) {
    const fc_result *run = watched("linpack n=1500 nb=64 grid=4x4 layout.cpu_ranks=4 layout.threads=3");
    check_nodes(run, 3);
    cr_assert_gt(run->detail->contended_flows, 100);
    /* 4 x (out, in, memory), the Booster's 2 x both ways, 2 links of the torus and 2 of the gateway */
    cr_assert_eq(check_resources(run), 18);
    cr_assert_eq(hosts_and_links(), 4 + 18);
}

Test(simgrid_engine, its_plugins_count_the_load_of_many_ranks_at_once) {
    const fc_result *run = watched("halo n=4000 grid=16x16 steps=2 accelerated=0");
    check_nodes(run, 1);
    cr_assert_eq(check_resources(run), 18);
    assert_close(simgrid_clock_s(), run->time_s, 0.01); /* the last overhead needs no event */
}

Test(simgrid_engine, its_plugins_count_the_load_of_blocks_and_copies) {
    const fc_result *run = watched("streams ranks=3 streams=3 kernels=4 blocks=20 threads=256 copy=30MB");
    cr_assert_eq(check_resources(run), 3 + 3);
}

/* A DGEMM that waits for the bus holds the host for longer than it works, so here the bus takes no time. */
Test(simgrid_engine, its_plugins_count_the_load_of_offloaded_dgemms) {
    const fc_result *run = watched(
        "linpack n=3000 nb=256 grid=1x4 layout.cpu_ranks=0 layout.accelerator_ranks=1 "
        "platform.nodes.n0.accelerator.link.bandwidth=1PB/s platform.nodes.n0.accelerator.link.latency=0us");
    cr_assert_gt(host_busy_s("node 0 accelerator 0"), 0.03 * run->time_s);
    cr_assert_geq(check_resources(run), 4 + 8);
}

/* ---- The fast engine's check of its solver ---- */

Test(simgrid_engine, fast_refuses_a_simgrid_that_gives_wrong_rates) {
    g_autoptr(GError) error = NULL;
    spoil_rates();
    cr_assert_null(run_here("halo n=4000 grid=16x16 steps=2 accelerated=0", false, &error));
    assert_contains(error->message, "wrong rates");
}

/* ---- The choice ---- */

static void assert_chosen(const char *job, const char *engine) {
    const json_t *run = simulated(job);
    cr_assert_str_eq(text_at(run, "engine"), engine, "%s", job);
    cr_assert(json_equal(run, simulated(format("%s --engine %s", job, engine))), "%s", job);
}

Test(simgrid_engine, it_is_the_default_for_small_jobs) {
    assert_chosen("pingpong -p example", "simgrid");
    assert_chosen("streams -p h100", "simgrid");
    assert_chosen("linpack -p example n=2000 grid=4x4", "simgrid");
    assert_chosen("linpack -p example n=8000 grid=16x16 --exact", "fast");
    assert_contains(flopcast("run pingpong -p example").out, "Engine: simgrid.");
}

Test(simgrid_engine, a_wrong_estimate_of_the_size_is_put_right) {
    /* The first has few events but 32,000 messages at once. The second is sampled, and the third takes a
     * tree. */
    assert_chosen("halo -p example accelerated=0 platform.nodes.plain.count=504 steps=1", "fast");
    assert_chosen("halo -p example grid=2x2 steps=1000000", "simgrid");
    assert_chosen("collective -p dahu op=reduce", "simgrid");
}

Test(simgrid_engine, the_option_reaches_the_studies_and_their_cache) {
    for (const char *const *engine = WORDS("fast", "simgrid", "fast"); *engine; engine++) {
        const char *out =
            flopcast(format("sweep pingpong -p example bytes=1,2 --engine %s --json", *engine)).out;
        assert_contains(out, format("\"engine\": \"%s\"", *engine));
    }
    assert_contains(flopcast("explain pingpong -p example --engine fast --json").out, "\"engine\": \"fast\"");
    assert_refused("run pingpong -p example --engine smpi", "expected simgrid or fast");
}

/* ---- SimGrid's network models. Their factors are those of SimGrid's manual. ---- */

static double one_way_s(const char *model, const char *more) {
    scratch_file(
        "net.cfg",
        "format = 1; nodes = { a = { count = 4; cores = 2; memory = \"1 GiB\"; peak = \"1 Gflop/s\"; "
        "}; }; network = { bandwidth = \"1 GB/s\"; L = \"10 us\"; os = \"1 us\"; };");
    return simulated_time(format("%s -p net.cfg platform.network_model=%s", more, model));
}

Test(simgrid_engine, a_lone_message_under_each_network_model) {
    /* os 1 us + a factor on L 10 us + 1,000,000 bytes at a factor on 1 GB/s. The way back is of other links.
     */
    const char *job = "pingpong bytes=1000000";
    assert_close(one_way_s("hloggp", job), 1e-6 + 10e-6 + 999999e-9, 1e-12);
    assert_close(one_way_s("CM02", job), 1e-6 + 10e-6 + 1e-3, 1e-12);
    assert_close(one_way_s("LV08", job), 1e-6 + 13.01 * 10e-6 + 1e-3 / 0.97, 1e-12);
    assert_close(one_way_s("SMPI", job), 1e-6 + 11.6436 * 10e-6 + 1e-3 / 0.940694, 1e-12);
    assert_close(one_way_s("SMPI", "pingpong bytes=2000"), 1e-6 + 1.61075 * 10e-6 + 2e-6 / 0.608902, 1e-12);
}

Test(simgrid_engine, a_network_model_acts_on_a_route_without_a_shared_link) {
    scratch_file("pipe.xml",
                 "<?xml version='1.0'?><!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>"
                 "<platform version='4.1'><zone id='z' routing='Full'><host id='a' speed='1Gf'/><host id='b' "
                 "speed='1Gf'/>"
                 "<link id='l' bandwidth='1GBps' latency='1ms' sharing_policy='FATPIPE'/>"
                 "<route src='a' dst='b'><link_ctn id='l'/></route></zone></platform>");
    assert_close(simulated_time("pingpong bytes=1000000 -p pipe.xml platform.network_model=LV08"),
                 13.01e-3 + 1e-3 / 0.97, 1e-12);
    assert_refused("export pipe.xml -o again.xml", "SimGrid platform already");
}

Test(simgrid_engine, tcp_has_a_window_and_acknowledgements) {
    /* A window of 4 MiB in a round trip of 20 ms. And each of two crossing messages carries 5 % for the
     * other. */
    assert_close(one_way_s("CM02", "pingpong bytes=4MiB platform.network.L=10ms"), 1e-6 + 10e-3 + 20e-3,
                 1e-12);
    assert_close(one_way_s("CM02", "pingpong bytes=1000000 pattern=exchange"), 1e-6 + 10e-6 + 1.05e-3, 1e-12);
}

static void two_from_one_node(const fc_comm *world) {
    for (int round = 0; round < 3; round++) {
        if (world->me < 2)
            fc_send(world, 2 + 2 * world->me, 0, fc_control(NULL), 1000000);
        else if (world->me % 2 == 0)
            fc_recv(world, world->me / 2 - 1, 0, fc_control(NULL), 1000000);
    }
}

Test(simgrid_engine, infiniband_slows_messages_that_leave_a_node_together) {
    /* The four rails have room for both. Vienne's model makes each 2 x 0.925 times slower, in each of 3
     * rounds. */
    const char *platform =
        "nodes = { a = { count = 3; cores = 2; memory = \"1 GiB\"; peak = \"1 Gflop/s\"; }; };"
        "network = { bandwidth = \"1 GB/s\"; rails = 4; L = \"0 us\"; }; network_model = \"IB\";";
    double alone_s = one_way_s("IB", "pingpong bytes=1000000 platform.network.L=0us platform.network.os=0us");
    assert_close(alone_s, 1e-3, 0.07); /* 3.32 applies SMPI's factor too */
    assert_close(time_of((scenario){platform, "{ cpu_ranks = 2; }", 6, two_from_one_node}),
                 3 * 2 * 0.925 * alone_s, 1e-9);
}

Test(simgrid_engine, a_network_model_leaves_the_inside_of_a_node_alone) {
    const char *job = "pingpong bytes=1000000 layout.cpu_ranks=2";
    for (const char *const *model = WORDS("LV08", "SMPI", "IB"); *model; model++)
        assert_close(one_way_s(*model, job), one_way_s("hloggp", job), 1e-12);
    assert_close(simulated_time("streams -p h100 copy=1MB platform.network_model=IB"),
                 simulated_time("streams -p h100 copy=1MB"), 1e-12);
}

Test(simgrid_engine, a_network_model_needs_this_engine_at_any_size) {
    const json_t *run = simulated("linpack -p example n=3000 grid=16x16 platform.network_model=IB");
    cr_assert_str_eq(text_at(run, "engine"), "simgrid");
    assert_refused("run pingpong -p example platform.network_model=LV08 --engine fast",
                   "only on the simgrid engine");
    assert_refused("run pingpong -p example platform.network_model=ns3", "LV08");
}
