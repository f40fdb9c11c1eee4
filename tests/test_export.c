/* Handing platforms and runs to SimGrid's own tools. test_export_routes.c reads the XML with SimGrid itself.
 */
#include "tests/support.h"
#include "workloads/workloads.h"

#include <glib/gstdio.h>
#include <math.h>

static const char *const topologies[] = {
    "", "topology = \"fat-tree\"; nodes_per_switch = 4; uplinks = 1; uplink_bandwidth = \"0.5 GB/s\";",
    "topology = \"torus\"; x = 4; y = 4; link_bandwidth = \"0.25 GB/s\";"};

/* Fast cores on a slow network, so that jobs spend their time in messages. */
static void write_machine(const char *network) {
    scratch_file(
        "m.cfg",
        format("format = 1;\n"
               "nodes = { n = { count = 16; cores = 4; memory = \"8 GiB\"; peak = \"100 Gflop/s\";\n"
               "  kernels = { dgemm = { half_k = 0; }; };\n"
               "  memory_bandwidth = \"400 GB/s\"; within = { G = \"4 GB/s\"; }; }; };\n"
               "network = { bandwidth = \"1 GB/s\"; L = \"2 us\"; os = \"0.2 us\"; or = \"0.2 us\"; %s };\n",
               network));
}

static const json_t *exported(const char *arguments) {
    outcome done = flopcast(format("export %s --json", arguments));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return part_of(json_of(done), "export");
}

/* Runs the command that the export prints on the trace in t. Its log gives more digits than its message. */
static double smpirun_s(const char *platform) {
    g_autoptr(GString) command =
        g_string_new(text_at(exported(format("%s -o m.xml", platform)), "replay_command"));
    g_string_replace(command, "DIR", "t", 0);
    outcome done = shell(format("%s '--log=smpi_replay.fmt:ends_at_%%.12r%%n'", command->str));
    assert_contains(done.err, "ends_at_");
    return g_ascii_strtod(strstr(done.err, "ends_at_") + strlen("ends_at_"), NULL);
}

static double traced_s(const char *job, const char *platform) {
    return simulated_time(format("%s -p %s --ti-trace t", job, platform));
}

/* ---- Agreement with smpirun ---- */

/* The star is much faster than both others, so agreement needs our routes and capacities. */
static void assert_agrees_on_each_topology(const char *job) {
    double star_s = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(topologies); i++) {
        write_machine(topologies[i]);
        double ours_s = traced_s(job, "m.cfg");
        assert_close(smpirun_s("m.cfg"), ours_s, 0.02);
        star_s = i == 0 ? ours_s : star_s;
        cr_assert(i == 0 || ours_s > 1.25 * star_s, "%s hardly contends", job);
    }
}

Test(export, smpirun_agrees_on_linpack) {
    assert_agrees_on_each_topology("linpack n=2000 nb=64 grid=4x8 pmap=column");
}

Test(export, smpirun_agrees_on_eager_and_rendezvous_halos) {
    assert_agrees_on_each_topology("halo n=8192 grid=8x8 steps=3");              /* of 8 KiB */
    assert_agrees_on_each_topology("halo n=256 columns=80000 grid=8x8 steps=3"); /* of 80 kB */
}

Test(export, smpirun_agrees_on_eager_and_rendezvous_collectives) {
    assert_agrees_on_each_topology("collective op=allreduce bytes=2KiB");
    assert_agrees_on_each_topology("collective op=alltoall bytes=128KiB ranks=32");
}

/* With G = 0 our eager messages overlap too, and only the link limits them. */
Test(export, the_spacing_of_eager_bursts_is_what_smpirun_lacks) {
    const char *job = "linpack n=1000 nb=128 grid=8x8";
    write_machine("");
    double spaced_s = traced_s(job, "m.cfg");
    cr_assert_gt(smpirun_s("m.cfg"), 1.1 * spaced_s);
    write_machine("G = \"0 ns/B\";");
    double overlapping_s = traced_s(job, "m.cfg");
    assert_close(smpirun_s("m.cfg"), overlapping_s, 0.03);
}

/* The sizes lie on both sides of the ends of dahu's pieces. Its `or` is more than a message inside a node
 * takes.
 */
Test(export, one_message_takes_our_time_at_every_size) {
    const int sizes[] = {1, 4000, 8132, 8133, 34187, 34188, 65591, 163165, 163166, 1 << 24};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        double ours_s = 2 * traced_s(format("pingpong trips=1 bytes=%d", sizes[i]), "dahu");
        assert_close(smpirun_s("dahu"), ours_s, 0.01);
    }
    double within_s = 2 * traced_s("pingpong trips=1 layout.nodes=1", "dahu");
    assert_close(smpirun_s("dahu"), within_s, 0.05);
}

Test(export, one_message_keeps_to_one_rail_and_may_be_fastest_when_short) {
    const char *const networks[] = {"rails = 4;", "G = ((0, \"1 GB/s\"), (\"2 MiB\", \"0.5 GB/s\"));"};
    for (size_t i = 0; i < G_N_ELEMENTS(networks); i++) {
        write_machine(networks[i]);
        traced_s("pingpong trips=1 bytes=1e6", "m.cfg");
        /* twice os + 1 MB at 1 GB/s + L + or */
        assert_close(smpirun_s("m.cfg"), 2 * 1002.4e-6, 1e-3);
    }
}

/* Every route has two hops. The factor for this size is about 10, and must not multiply their latency. */
Test(export, a_slow_piece_leaves_hop_latency_alone) {
    write_machine("topology = \"fat-tree\"; nodes_per_switch = 1; uplinks = 1; hop_latency = \"1 us\";"
                  "G = ((0, \"0.5 GB/s\"), (\"64 KiB\", \"1 GB/s\"));");
    traced_s("pingpong trips=1 bytes=40000", "m.cfg");
    /* twice os + 40 kB at 0.5 GB/s + L + two hops + or */
    assert_close(smpirun_s("m.cfg"), 2 * 84.4e-6, 0.01);
}

Test(export, another_network_model_keeps_its_own_settings) {
    write_machine("");
    traced_s("pingpong trips=1 bytes=1", "m.cfg");
    /* Twice os + or, and L, which LV08 multiplies by 13.01. */
    assert_close(smpirun_s("m.cfg platform.network_model=CM02"), 2 * 2.4e-6, 0.01);
    assert_close(smpirun_s("m.cfg platform.network_model=LV08"), 2 * (0.4e-6 + 13.01 * 2e-6), 0.01);
    cr_assert_gt(smpirun_s("m.cfg platform.network_model=IB"), 2 * 2.4e-6);
}

/* ---- Traces ---- */

/* An export has no link between the sockets. */
#define ONE_SOCKET "example platform.nodes.plain.sockets=1"
#define JOINED_SOCKETS "example platform.nodes.plain.within.between_sockets=1PB/s"

static const struct {
    const char *job, *platform;
    double repetitions;
    bool moves; /* its ranks change their nodes, which a trace cannot */
} jobs[] = {
    {"linpack n=3000 grid=4x4 layout.accelerator_ranks=1 layout.cpu_ranks=1 layout.type=gpu", "example", 1},
    {"linpack n=1000 nb=32 grid=4x8 forward=thread accelerated=0", "example", 1},
    {"pingpong bytes=1MiB pattern=burst trips=3 accelerated=0", "example", 3 * 16},
    {"collective op=allreduce bytes=80000 ranks=18 calls=2 accelerated=0", ONE_SOCKET, 2},
    {"halo n=2000 grid=4x8 steps=6 rebalance=2 accelerated=0", "example", 1},
    {"adi n=64 grid=8x8 steps=2 accelerated=0", JOINED_SOCKETS, 1},
    {"streams copy=1MB host_threads=2", "c2050", 1},
    {"sar size=32 frames=6 ranks=2", "example", 1},
    {"pic n=480 steps=2 iterations=3 cluster_nodes=8 booster_nodes=24 "
     "platform.modules.booster.spawn=1ms",
     "deep", 1},
    {"kernel size=500 calls=3 on=cores", "example", 3},
    {"task-pipeline", "deep", 1},
    {"booster-pool", "deep", 1, true},
    {"mpi.txt", "example", 1},
    {FC_SOURCE "/tests/fuzz/gpu/nvprof.csv", "gtx950", 1}};

Test(export, every_workload_replays_in_its_own_time) {
    scratch_file("mpi.txt",
                 "0 compute 1e6\n0 send 1 0 90000\n0 allreduce 8 0\n1 recv -555 0 90000\n1 allreduce 8 0\n");
    g_autoptr(json_t) seen = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        const json_t *run = simulated(format("%s -p %s --ti-trace t", jobs[i].job, jobs[i].platform));
        const json_t *again =
            json_array_get(runs_of(flopcast(format("replay t -p %s --json", jobs[i].platform))), 0);
        double whole_s = jobs[i].repetitions * number_at(run, "time_s");
        cr_expect_leq(fabs(number_at(again, "time_s") / whole_s - 1), jobs[i].moves ? 0.01 : 1e-3, "%s",
                      jobs[i].job);
        cr_expect_leq(fabs(smpirun_s(jobs[i].platform) / whole_s - 1), 0.02, "%s", jobs[i].job);
        cr_expect_eq(number_at(again, "messages"), number_at(run, "messages"), "%s", jobs[i].job);
        json_object_set(seen, text_at(run, "workload"), json_true());
    }
    for (const fc_workload *const *workload = fc_workloads; *workload; workload++)
        cr_assert(json_object_get(seen, (*workload)->name), "%s has no job", (*workload)->name);
}

/* Both messages have one sender and one tag. They are received in the other order, from any source. */
static void cross_communicators(void *prepared) {
    const fc_comm *world = fc_world(prepared);
    fc_comm other = fc_comm_split(world, 0, -world->me);
    if (world->me == 0) {
        fc_send(world, 1, 7, fc_control(NULL), 100);
        fc_pause(world->rank, 1e-3);
        fc_send(&other, 0, 7, fc_control(NULL), 200);
        return;
    }
    fc_request *late = fc_irecv(&other, FC_ANY_SOURCE, 7, fc_control(NULL), 999);
    fc_request *early = fc_irecv(world, FC_ANY_SOURCE, 7, fc_control(NULL), 999);
    fc_wait(world->rank, early);
    fc_spend(world->rank, 1e-6);
    fc_wait(world->rank, late);
}

static fc_demand plan_two(void *settings, fc_room room) {
    return (fc_demand){.ranks = 2, .repetitions = 1};
}

static double no_memory(const void *settings, int rank) {
    return 0;
}

static void *the_rank(fc_rank *rank, const void *settings) {
    return rank;
}

Test(export, receives_name_the_messages_that_they_matched) {
    static const fc_setting none[] = {{0}};
    const fc_workload workload = {.name = "test",
                                  .settings = none,
                                  .activities = WORDS("test"),
                                  .placement = FC_RANK_PER_NODE,
                                  .plan = plan_two,
                                  .memory = no_memory,
                                  .prepare = the_rank,
                                  .run = cross_communicators};
    fc_context *context = fc_context_new((const fc_workload *const[]){&workload, NULL});
    fc_job_request *request = fc_job_request_new(context, "test", NULL);
    fc_job_request_name_platform(request, FC_SOURCE "/platforms/example.cfg");
    fc_job_request_set(request, "accelerated", "0");
    g_autoptr(fc_plan) plan = fc_plan_new(request, 0, NULL);
    g_autoptr(fc_result) result = fc_simulate(plan, &(fc_run_options){.ti_trace = scratch_path("t")}, NULL);
    cr_assert_not_null(result);
    assert_contains(text_file("t/ranks/0.txt"), "0 init\n0 isend 1 1 100\n0 wait 0 1 1\n0 sleep 0.001\n"
                                                "0 isend 1 2 200\n0 wait 0 1 2\n0 finalize\n");
    /* 1 us at 36 Gflop/s */
    assert_contains(text_file("t/ranks/1.txt"), "1 init\n1 irecv 0 2 200\n1 irecv 0 1 100\n1 wait 0 1 1\n"
                                                "1 compute 36000\n1 wait 0 1 2\n1 finalize\n");
    cr_assert_str_eq(text_file("t/hosts"), "node-0\nnode-1\n");
    fc_job_request_free(request);
}

/* Each rank sends 1 MiB, and frees both requests. A replay waits for those at its end. */
Test(export, a_recording_with_freed_requests_replays) {
    outcome recorded = launched(2, "record -o a -- " FC_BUILT "/mpi_cases freed");
    cr_assert_eq(recorded.status, 0, "%s", recorded.err);
    traced_s("a", "example");
    assert_contains(text_file("t/ranks/1.txt"), "1 init\n1 irecv 0 1 1048576\n");
    assert_close(smpirun_s("example"), simulated_time("t -p example"), 0.02);
}

Test(export, a_message_too_long_for_an_int_is_counted_in_doubles) {
    double ours_s = 2 * traced_s("pingpong trips=1 bytes=5GiB accelerated=0", "example");
    assert_close(simulated_time("t -p example"), ours_s, 1e-6);
    assert_close(smpirun_s("example"), ours_s, 1e-3);
}

/* The lines of the long run would take over 100 MB. */
Test(export, a_trace_is_whole_and_needs_neither_memory_nor_open_files) {
    skip_if_sanitized();
    const char *job = "halo -p example grid=2x2 steps=100000";
    cr_assert(json_is_false(part_of(simulated(job), "exact")));
    outcome done = program("/usr/bin/prlimit",
                           format("--data=24000000 " FC_BIN "/flopcast run %s --ti-trace t --json", job));
    cr_assert(json_is_true(part_of(runs_of(done), "0.exact")));
    assert_contains(done.out, "no approximation was taken");
    done = program("/usr/bin/prlimit",
                   "--nofile=32 " FC_BIN "/flopcast run collective -p dahu --ti-trace t --json");
    cr_assert_eq(number_at(runs_of(done), "0.ranks"), 1024);
    assert_contains(text_file("t/ranks/1023.txt"), "1023 finalize\n");
}

/* ---- Files ---- */

static bool exists(const char *name) {
    return g_file_test(scratch_path(name), G_FILE_TEST_EXISTS);
}

Test(export, a_trace_replaces_only_a_trace) {
    simulated("halo -p example grid=2x2 --ti-trace t");
    simulated("halo -p example grid=1x2 --ti-trace t");
    cr_assert(exists("t/ranks/1.txt") && !exists("t/ranks/2.txt"));
    assert_refused("replay t -p example --ti-trace t", "one of the run's inputs");
    assert_refused("run halo -p example n=0 --ti-trace new", "n");
    cr_assert(!exists("new"));
    scratch_file("t/index.txt", "mine\n");
    assert_refused("run halo -p example --ti-trace t", "is not marked as the index of a trace");
    cr_assert_str_eq(text_file("t/index.txt"), "mine\n");
    simulated("halo -p example grid=1x2 --ti-trace t --force");
    cr_assert_str_eq(text_file("t/index.txt"), "./t/ranks/0.txt\n./t/ranks/1.txt\n");
}

Test(export, a_trace_keeps_hosts_that_were_edited) {
    const char *job = "pingpong -p dahu trips=1 --ti-trace t";
    simulated(job);
    cr_assert_str_eq(text_file("t/hosts"), "node-0\nnode-1\n");
    scratch_file("t/hosts", "node-0\nnode-7\n");
    assert_refused(format("run %s", job), "t/hosts: exists already, and was edited");
    cr_assert_str_eq(text_file("t/hosts"), "node-0\nnode-7\n");
    simulated(format("%s --force", job));
    cr_assert_str_eq(text_file("t/hosts"), "node-0\nnode-1\n");
}

Test(export, a_trace_without_a_checksum_for_its_hosts_is_known_by_its_form) {
    const char *job = "pingpong -p dahu trips=1 --ti-trace t";
    simulated(job);
    scratch_file("t/ranks/0.txt",
                 "# flopcast wrote this as a rank of a time-independent trace\n0 init\n0 finalize\n");
    scratch_file("t/hosts", "node-0:2\n");
    assert_refused(format("run %s", job), "is not marked as the host file of a trace");
    scratch_file("t/hosts", "node-0\nnode-1\n");
    simulated(job);
}

Test(export, a_platform_replaces_only_what_nobody_has_edited) {
    exported("example -o m.xml");
    exported("dahu -o m.xml");
    assert_contains(text_file("m.hosts"), "node-30:32\nnode-31:32\n");
    const char *before = text_file("m.xml");
    assert_refused("export example platform.network.L=fast -o m.xml", "L");
    assert_refused("export example n=4 -o m.xml", "n=4");
    assert_refused("export example", "-o FILE.xml");
    scratch_file("m.hosts", "node-3:8\n");
    assert_refused("export example -o m.xml", "is not marked as a host file");
    cr_assert_str_eq(text_file("m.xml"), before);
    exported("example -o m.xml --force");
    scratch_file("m.xml", format(" %s", text_file("m.xml")));
    assert_refused("export example -o m.xml", "was edited");
}

Test(export, the_library_forces_only_in_the_call_that_asks) {
    const fc_platform *platform = fc_platform_load(test_context(), FC_SOURCE "/platforms/example.cfg", NULL);
    for (int call = 0; call < 3; call++) {
        g_autofree char *made = fc_platform_export(platform, scratch_file("m.xml", "mine"), call == 1, NULL);
        cr_assert_eq(made != NULL, call == 1);
        cr_assert_eq(g_str_equal(text_file("m.xml"), "mine"), call != 1);
    }
}

Test(export, stdout_gets_the_xml_alone) {
    outcome done = flopcast("export example -o -");
    cr_assert(g_str_has_prefix(done.out, "<?xml") && g_str_has_suffix(done.out, "-->\n"));
    cr_assert(!exists("-.hosts"));
}

Test(export, the_command_quotes_its_paths) {
    assert_contains(text_at(exported("example -o it's$x.xml"), "command"),
                    "-platform 'it'\\''s$x.xml' -hostfile 'it'\\''s$x.hosts'");
}

Test(export, too_large_a_network_is_refused) {
    write_machine("topology = \"torus\"; x = 20; y = 20; z = 20;");
    assert_refused("export m.cfg platform.nodes.n.count=8000 -o m.xml", "too large to export");
    cr_assert(!exists("m.xml") && !exists("m.hosts"));
}

static const char *lost_on(const char *platform) {
    g_autoptr(GString) keys = g_string_new(NULL);
    const json_t *lost = part_of(exported(format("%s -o m.xml", platform)), "lost");
    for (size_t i = 0; i < json_array_size(lost); i++)
        g_string_append_printf(keys, "%s; ", text_at(json_array_get(lost, i), "key"));
    return format("%s", keys->str);
}

Test(export, what_accelerators_lose_is_listed_only_where_it_applies) {
    cr_assert_eq(flopcast("new nodes=2 accelerators=4 device=h100 rails=4 -o g.cfg").status, 0);
    assert_contains(lost_on("g.cfg"), "fabric; messages; nics; ");
    assert_contains(lost_on("g.cfg platform.network.rails=1"), "fabric; messages; ");
    cr_assert_null(strstr(lost_on("g.cfg platform.network.rails=1"), "nics"));
    assert_contains(lost_on("example"), "messages; ");
    cr_assert_null(strstr(lost_on("example"), "fabric"));
    cr_assert_null(strstr(lost_on("example platform.nodes.gpu.accelerator.runs=dgemm"), "messages"));
}

Test(export, what_is_lost_is_listed_only_where_it_applies) {
    write_machine("");
    cr_assert_str_eq(lost_on("m.cfg platform.nodes.n.cores=1"), "kernels; eager bursts; late receives; ");
    write_machine("g = \"1 us\"; rank_bandwidth = \"1 GB/s\"; probes = 2; hop_latency = \"1 us\";"
                  "pairs = ({ from = 0; to = 1; L = \"9 us\"; });");
    cr_assert_str_eq(lost_on("m.cfg"), "kernels; eager bursts; late receives; g; rank_bandwidth; probes; "
                                       "os, or; rendezvous; fair sharing; pairs; ");
    cr_assert_str_eq(
        lost_on("dahu"),
        "kernels; variation; exceptions; eager bursts; late receives; G_loaded; between_sockets; "
        "pieces; os, or; rendezvous; ");
    assert_contains(lost_on("deep platform.gateways.interface.routing=least-busy"), "least-busy");
}
