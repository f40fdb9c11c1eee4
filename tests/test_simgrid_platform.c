/* SimGrid's XML platforms, as whole platforms and as the network of one of ours. */
#include "tests/support.h"

#include <errno.h>
#include <sys/wait.h>

#define DOCTYPE "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">"

/* The body starts on line 4. */
static const char *xml_text(const char *body) {
    return format("<?xml version='1.0'?>\n" DOCTYPE "\n<platform version='4.1'>\n%s\n</platform>\n", body);
}

static const char *xml(const char *body) {
    return scratch_file("p.xml", xml_text(body));
}

/* Hosts of 1 Gflop/s, on links of 1 GB/s and 1 ms. */
static const char *cluster(const char *name, int hosts, const char *more) {
    return format(
        "<cluster id='%s' prefix='%s' suffix='' radical='0-%d' speed='1Gf' bw='1GBps' lat='1ms' %s/>", name,
        name, hosts - 1, more);
}

static const char *zone(const char *body) {
    return format("<zone id='z' routing='Full'>%s</zone>", body);
}

static const char *on_network(const char *file, int nodes, const char *keys) {
    return format("nodes = { n = { count = %d; cores = 2; memory = \"1 GiB\"; peak = \"1 Gflop/s\"; }; };\n"
                  "network = { topology = \"simgrid\"; file = \"%s\"; %s };",
                  nodes, file, keys);
}

static const json_t *checked(const char *arguments) {
    outcome done = flopcast(format("check %s --json", arguments));
    cr_assert_eq(done.status, 0, "%s", done.err);
    cr_assert_str_empty(done.err);
    return part_of(json_of(done), "platform");
}

/* ---- Messages of 1 MB on the wire, all sent at once ---- */

static const int *ends; /* a sender and a receiver for each, and then -1 */

static void send_all(const fc_comm *world) {
    fc_request *requests[8];
    int count = 0;
    for (int i = 0; ends[i] >= 0; i += 2) {
        if (ends[i + 1] == world->me)
            requests[count++] = fc_irecv(world, ends[i], i, fc_control(NULL), 1000001);
        if (ends[i] == world->me)
            requests[count++] = fc_isend(world, ends[i + 1], i, fc_control(NULL), 1000001);
    }
    for (int i = 0; i < count; i++)
        fc_wait(world->rank, requests[i]);
}

#define MESSAGES(...) ((const int[]){__VA_ARGS__, -1})

static double time_on(const char *file, int nodes, const char *keys, const int *messages) {
    ends = messages;
    return time_of((scenario){on_network(file, nodes, keys), NULL, nodes, send_all});
}

Test(simgrid_platform, the_files_of_the_corpus) {
    /* Every route's narrowest link has 125 MB/s, so 1 MB takes 8 ms, plus the latencies. */
    const struct {
        const char *name;
        int hosts;
        double next_us, last_us; /* from the first host to the second, and to the last */
    } files[] = {
        {"cluster_backbone", 100, 50 + 500 + 50, 50 + 500 + 50}, /* up, the backbone, down */
        {"cluster_fat_tree", 16, 2 * 50, 4 * 50},                /* by a leaf switch; by the core */
        {"cluster_torus", 12, 50, 3 * 50},                       /* (2,1,1) is one hop in each of 3x2x2 */
        {"energy_cluster", 2, 50 + 500 + 50, 50 + 500 + 50},
        {"griffon", 92, 2 * 24, 3 * 24}, /* the link between cabinets has 24 us, and their backbones none */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *path = corpus_path(format("machines/simgrid/%s.xml", files[i].name));
        assert_close(simulated_time(format("pingpong bytes=1000001 -p %s", path)),
                     8e-3 + files[i].next_us * 1e-6, 1e-9);
        assert_close(time_on(path, files[i].hosts, "", MESSAGES(0, files[i].hosts - 1)),
                     8e-3 + files[i].last_us * 1e-6, 1e-9);
        const json_t *platform = checked(path);
        cr_assert_eq(number_at(platform, "nodes"), files[i].hosts);
        double share = number_at(simulated(format("linpack n=3000 nb=50 -p %s", path)), "gflops") /
                       number_at(platform, "peak_gflops");
        cr_assert(share > 0.005 && share < 0.9, "%s: %g of the peak", path, share);
    }
}

Test(simgrid_platform, messages_share_a_backbone_but_not_a_fatpipe) {
    /* L = 1 + 2 + 1 ms. At 500 MB/s one message takes 2 ms, and two that share take 4 ms. */
    const char *shared = xml(cluster("n", 4, "bb_bw='500MBps' bb_lat='2ms'"));
    assert_close(time_on(shared, 4, "", MESSAGES(0, 1)), 6e-3, 1e-9);
    assert_close(time_on(shared, 4, "", MESSAGES(0, 1, 2, 3)), 8e-3, 1e-9);
    const char *fat = scratch_file(
        "fat.xml", xml_text(cluster("n", 4, "bb_bw='500MBps' bb_lat='2ms' bb_sharing_policy='FATPIPE'")));
    assert_close(time_on(fat, 4, "", MESSAGES(0, 1, 2, 3)), 6e-3, 1e-9);
}

Test(simgrid_platform, the_two_directions_of_a_link) {
    /* 1 ms of latency, and 1 ms for the bytes; or 2 ms where both directions share the link. */
    const char *const policies[][2] = {{"SPLITDUPLEX", "direction='UP'"}, {"SHARED", ""}, {"FATPIPE", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(policies); i++) {
        const char *body = format("<host id='a' speed='1Gf'/><host id='b' speed='1Gf'/>"
                                  "<link id='l' bandwidth='1GBps' latency='1ms' sharing_policy='%s'/>"
                                  "<route src='a' dst='b'><link_ctn id='l' %s/></route>",
                                  policies[i][0], policies[i][1]);
        assert_close(time_on(scratch_file(policies[i][0], xml_text(zone(body))), 2, "", MESSAGES(0, 1, 1, 0)),
                     i == 1 ? 3e-3 : 2e-3, 1e-9);
    }
}

Test(simgrid_platform, a_torus_needs_no_zone_around_it) {
    /* On a ring of 5, node 2 is two hops away and node 4 one. The sixth host has no place. */
    const char *file = xml(cluster("n", 6, "topology='TORUS' topo_parameters='5'"));
    assert_close(time_on(file, 5, "", MESSAGES(0, 2)), 2e-3 + 1e-3, 1e-9);
    assert_close(time_on(file, 5, "", MESSAGES(0, 4)), 1e-3 + 1e-3, 1e-9);
    assert_contains(text_at(checked(file), "notes.0"), "the end of a radical");
}

Test(simgrid_platform, a_stated_loopback_carries_messages_within_a_node) {
    const char *within = "pingpong bytes=1000001 layout.cpu_ranks=2 -p p.xml";
    xml(cluster("n", 2, "core='2' loopback_bw='250MBps' loopback_lat='3ms'"));
    assert_close(simulated_time(within), 3e-3 + 4e-3, 1e-9);
    assert_close(simulated_time(format("%s platform.nodes.host.within.L=1ms", within)), 1e-3 + 4e-3, 1e-9);
    xml(zone("<host id='a' speed='1Gf' core='2'/><link id='l' bandwidth='500MBps' latency='1ms'/>"
             "<route src='a' dst='a'><link_ctn id='l'/></route>"));
    assert_close(simulated_time(within), 1e-3 + 2e-3, 1e-9);
    assert_close(simulated_time(format("%s pattern=exchange", within)), 1e-3 + 4e-3, 1e-9);
    /* A FATPIPE limits each message to 1 GB/s, and the two share 4 GB/s. */
    xml(zone("<host id='a' speed='1Gf' core='2'/><link id='l' bandwidth='4GBps' latency='1ms'/>"
             "<link id='cap' bandwidth='1GBps' latency='0s' sharing_policy='FATPIPE'/>"
             "<route src='a' dst='a'><link_ctn id='cap'/><link_ctn id='l'/></route>"));
    assert_close(simulated_time(format("%s pattern=exchange", within)), 1e-3 + 1e-3, 1e-9);
    /* With none: SimGrid's default of 10 GB/s and no latency. */
    xml(cluster("n", 2, "core='2'"));
    assert_close(simulated_time(within), 0.1e-3, 1e-9);
}

Test(simgrid_platform, a_trace_names_the_files_own_hosts_and_a_replay_finds_them) {
    /* The names are those of an export, but count from 1. */
    xml("<cluster id='c' prefix='node-' suffix='' radical='1-3' core='2' speed='1Gf' bw='1GBps' lat='1ms'/>");
    double time_s = simulated_time("pingpong trips=1 layout.cpu_ranks=1 -p p.xml --ti-trace t");
    simulated("pingpong trips=1 layout.cpu_ranks=1 -p p.xml --ti-trace t");
    cr_assert_str_eq(text_file("t/hosts"), "node-1\nnode-2\n");
    cr_assert_eq(shell("smpirun -platform p.xml -hostfile t/hosts -replay t/index.txt").status, 0);
    scratch_file("t/hosts", "node-3\nnode-1\n");
    assert_close(simulated_time("t -p p.xml"), 2 * time_s, 1e-9);
    scratch_file("t/hosts", "elsewhere\nelsewhere\n");
    cr_assert_eq(number_at(simulated("t -p p.xml"), "nodes"), 1);
}

/* ---- Hosts ---- */

static const char *const mixed =
    "<zone id='z' routing='Cluster'>"
    "<host id='h10' speed='1Gf'/><host id='h9' speed='1Gf'/><host id='h2' speed='1Gf'/>"
    "<host id='h3' speed='8Gf,4Gf' pstate='1' core='2'>"
    "<prop id='wattage_per_state' value='90:300, 50:60:150'/><prop id='colour' value='red'/>"
    "<disk id='d' read_bw='1MBps' write_bw='1MBps'/></host>"
    "<link id='l' bandwidth='1GBps' latency='0s'/>"
    "<host_link id='h10' up='l' down='l'/><host_link id='h9' up='l' "
    "down='l'/>"
    "<host_link id='h2' up='l' down='l'/><host_link id='h3' up='l' down='l'/></zone>";

static void assert_hosts(const char *arguments, const char *expected) {
    g_autofree char *hosts = json_dumps(part_of(checked(arguments), "hosts"), JSON_COMPACT);
    cr_assert_str_eq(g_strdelimit(hosts, "\"", '\''), expected);
}

Test(simgrid_platform, equal_hosts_form_a_type_in_natural_order) {
    const fc_platform *platform = fc_platform_load(test_context(), xml(mixed), NULL);
    cr_assert(platform && platform->type_count == 2);
    const fc_node_type *fast = &platform->types[1];
    cr_assert(fast->count == 1 && fast->cores == 2 && fast->kernels[FC_DGEMM_SLOT].rate == 4e9);
    cr_assert(fast->power.idle_w == 50 && fast->power.busy_w == 150);
    fc_platform_free((fc_platform *)platform);
    assert_hosts("p.xml", "['h2','h9','h10','h3']");
    assert_hosts("p.xml platform.nodes.host1.count=2", "['h2','h9','h3']");
    assert_hosts(scratch_file("own.cfg", format("format = 1; %s", on_network("p.xml", 3, ""))),
                 "['h2','h3','h9']");
    const char *text = flopcast("check p.xml").out;
    assert_contains(text, "  1 to 2  h9 to h10\n  3       h3\n");
    assert_contains(text, "4 GiB for each core");
}

Test(simgrid_platform, a_traced_computation_takes_flops_over_speed) {
    xml(cluster("n", 2, ""));
    scratch_file("t.txt", "0 init\n0 compute 3e9\n0 finalize\n");
    assert_close(number_at(runs_of(flopcast("replay t.txt -p p.xml --json")), "0.time_s"), 3, 1e-9);
}

Test(simgrid_platform, what_is_not_used_is_named_and_has_no_effect) {
    xml(format(
        "<config><prop id='network/model' value='Constant'/><prop id='no/such' value='1'/></config>\n%s\n"
        "<actor host='nowhere' function='f'><argument value='1'/></actor>",
        mixed));
    const char *note = text_at(checked("p.xml"), "notes.0");
    for (const char *const *part =
             WORDS("<config> network/model", "actors", "disks", "pstates", "colour", "epsilon");
         *part; part++)
        assert_contains(note, *part);
    cr_assert_null(strstr(note, "speeds"));
    scratch_file("own.cfg", format("format = 1; %s", on_network("p.xml", 2, "")));
    assert_contains(text_at(checked("own.cfg"), "notes.0"), "its hosts' speeds");
}

/* ---- In our own files ---- */

Test(simgrid_platform, our_keys_act_on_its_network_or_are_refused) {
    const char *file = xml(cluster("n", 4, ""));
    /* os 3 + L 2 / 2 + 1 MB at 4 GB/s + or 5 ms */
    assert_close(time_on("p.xml", 2,
                         "os = \"3 ms\"; or = \"5 ms\"; latency_scale = 0.5; bandwidth_scale = 4;",
                         MESSAGES(0, 1)),
                 9.25e-3, 1e-9);
    /* Two messages share the link into node 1: L 2 + 2 MB at 4 GB/s */
    assert_close(time_on(file, 3, "bandwidth_scale = 4;", MESSAGES(0, 1, 2, 1)), 2.5e-3, 1e-9);
    for (const char *const *key = WORDS(
             "network.bandwidth=1GB/s", "network.rails=2", "network.both_ways=1", "network.hop_latency=1us",
             "network.L=1us", "network.G=1GB/s", "network.G_loaded=1GB/s", "network.pairs.0.from=0",
             "nodes.host.bandwidth=1GB/s", "exceptions.0.node=1 platform.exceptions.0.bandwidth=1GB/s");
         *key; key++)
        assert_refused(format("check p.xml platform.%s", *key), "are those of its XML file");
    assert_refused("check p.xml platform.network.power.busy=9W", "add 'switches'");
    assert_refused("check p.xml platform.nodes.host.hosts_like=x", "has no host 'x'");
    assert_refused("check example platform.nodes.plain.hosts_like=x", "needs a network with");
    assert_contains(platform_refusal(on_network(file, 5, "")), "only 4 hosts for the 5 nodes");
    assert_contains(platform_refusal(on_network("absent.xml", 1, "")), "test.cfg:3: ");
    assert_contains(
        platform_refusal("nodes = {}; modules = { m = { topology = \"simgrid\"; file = \"p.xml\"; }; };"),
        "a module cannot");
}

Test(simgrid_platform, it_is_a_base_and_a_jobs_platform_from_another_folder) {
    cr_assert_eq(shell("mkdir far").status, 0);
    scratch_file("far/p.xml", xml_text(cluster("n", 4, "")));
    scratch_file("far/gpu.cfg",
                 "format = 1; base = \"p.xml\"; network = { os = \"1 ms\"; };\n"
                 "nodes = { host = { count = 3; };\n"
                 "  gpu = { like = \"host\"; count = 1; accelerator = { device = \"a100\"; }; }; };");
    cr_assert_eq(number_at(checked("far/gpu.cfg"), "accelerators"), 1);
    assert_close(simulated_time("pingpong bytes=1 -p far/gpu.cfg"), 3e-3, 1e-9);
    scratch_file("far/job.cfg", "format = 1; workload = \"pingpong\"; bytes = 1; platform = \"p.xml\";");
    assert_close(simulated_time("far/job.cfg"), 2e-3, 1e-9);
}

Test(simgrid_platform, studies_scale_its_links_and_notice_an_edit) {
    const char *sweep =
        "sweep pingpong bytes=1000001 -p p.xml platform.network.bandwidth_scale=1,2 --dir cache";
    xml(cluster("n", 2, ""));
    assert_contains(flopcast(sweep).out, "2.5 ms");
    const char *advice = flopcast("explain pingpong bytes=1000001 -p p.xml").out;
    /* 3 / (2 + 1 / 1.1) and 3 / (2 / 1.1 + 1) */
    assert_contains(advice, "Network links and NICs with 10 % more bandwidth would make it 3.1 ");
    assert_contains(advice, "overheads included, would make it 6.5 ");
    assert_contains(advice, "n_link_");
    xml(cluster("n", 2, "bb_bw='9GBps' bb_lat='4ms'"));
    assert_contains(flopcast(sweep).out, "6.5 ms");
}

Test(simgrid_platform, calibration_fits_its_nodes_but_not_its_links) {
    xml(cluster("n", 2, "core='2'"));
    scratch_file("osu.txt",
                 "# OSU MPI Latency Test v5.6\n# Size Latency (us)\n1 1.0\n1024 2.0\n1048576 1001.0\n");
    assert_refused("calibrate between=osu.txt -p p.xml -o out.cfg", "cannot be fitted to the links");
    cr_assert_eq(shell("mkdir far; flopcast calibrate within=osu.txt -p p.xml -o far/out.cfg").status, 0);
    assert_close(simulated_time("pingpong bytes=1 layout.cpu_ranks=2 -p far/out.cfg"), 1e-6, 0.05);
    assert_close(simulated_time("pingpong bytes=1 -p far/out.cfg"), 2e-3, 1e-9);
}

/* ---- Files as they come ---- */

Test(simgrid_platform, however_it_was_saved) {
    g_autoptr(GString) text = g_string_new(xml_text(cluster("n", 2, "")));
    g_string_replace(text, "\n", "\r\n", 0);
    g_string_replace(text, "?>", " encoding='UTF-8' standalone='no'?>", 0);
    scratch_file("P.XML", format("\xef\xbb\xbf%s", text->str));
    assert_close(simulated_time("pingpong bytes=1 -p P.XML"), 2e-3, 1e-9);
    assert_contains(shell("gzip -c P.XML | flopcast run pingpong bytes=1 -p /dev/stdin").out, " 2 ms\n");
}

Test(simgrid_platform, a_bad_file_is_refused_in_one_line) {
    const char *const faults[][2] = {
        {"<host id='b' speed='1Gx'/>", "p.xml:6: SimGrid: unknown unit"},
        {"<host id='a' speed='1Gf'/>", "p.xml:6: SimGrid: "}, /* it aborts */
        {"<host id='b' speed='1Gf' state='OFF'/>", "p.xml:6: SimGrid: Bad attribute `state'"},
        {"<host id='b' speed=1Gf/>", "p.xml:6: "},
        {"<guest/>", "p.xml:6: SimGrid: this element is unknown"},
        {"<route src='a' dst='q'/>", "p.xml:6: SimGrid: Route dst='q' names no host"},
        {"<host id='b' speed='1Gf' state_file='off.txt'/>", "p.xml:6: state_file: flopcast does not follow"},
        {"<trace id='t' periodicity='1'>0 1</trace>", "p.xml:6: <trace>: flopcast does not follow"},
        {"<link id='w' bandwidth='1MBps' sharing_policy='WIFI'/>", "p.xml:6: flopcast has no model of Wi-Fi"},
        {"<link id='l' bandwidth='1GBps'/>", "p.xml:6: SimGrid: a number is missing"},
        {"<link id='l' bandwidth='0Bps' latency='0s'/>", "p.xml: the link 'l' has 0 B/s"},
        {"<host id='b' speed='1Gf'><prop id='wattage_per_state' value='1:2,3:4'/></host>",
         "expected IDLE:BUSY"},
        {"<host id='b' speed='1Gf'/>", "p.xml: no usable route from 'a' to 'b'"},
        {"<cabinet id='c' prefix='' suffix='' radical='0-999999999' speed='1Gf' bw='1GBps' lat='0s'/>",
         "p.xml:6: more than the limit of 100,000 hosts"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        xml(zone(format("\n<host id='a' speed='1Gf'/>\n%s\n", faults[i][0])));
        outcome done = flopcast("run pingpong -p p.xml");
        cr_assert_eq(done.status, 2, "%s: %s", faults[i][0], done.err);
        assert_contains(done.err, faults[i][1]);
        cr_assert_str_eq(strchr(done.err, '\n'), "\n");
    }
    const char *const files[][2] = {{DOCTYPE "\n<platform version='3'/>", "simgrid_update_xml"},
                                    {"<platform version='4.1'/>", "p.xml:1: SimGrid needs this line"},
                                    {"<topology/>", "p.xml:1: expected <platform>"},
                                    {DOCTYPE "\n<platform version='4.1'>", "p.xml:2: "},
                                    {xml_text(""), "has no hosts"}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        assert_refused(format("check %s", scratch_file("p.xml", files[i][0])), files[i][1]);
}

static const char *zone_route(const char *from, const char *to, const char *symmetrical) {
    return format("<zoneRoute src='%s' dst='%s' gw_src='%s%s_router' gw_dst='%s%s_router' symmetrical='%s'>"
                  "<link_ctn id='l'/></zoneRoute>",
                  from, to, from, from, to, to, symmetrical);
}

Test(simgrid_platform, a_route_that_is_missing_among_many_stops_only_the_run_that_needs_it) {
    /* Nothing leads from the a's to c0, which is node 140. */
    const char *file =
        xml(zone(format("%s%s%s<link id='l' bandwidth='1GBps' latency='5ms'/>%s%s%s", cluster("a", 70, ""),
                        cluster("b", 70, ""), cluster("c", 1, ""), zone_route("a", "b", "YES"),
                        zone_route("b", "c", "YES"), zone_route("c", "a", "NO"))));
    /* Asking for 0 to 139 also asks for 1 to 140. L is 1 + 5 + 1 ms, and the two messages share l. */
    assert_close(time_on(file, 141, "", MESSAGES(0, 139, 140, 3)), 7e-3 + 2e-3, 1e-9);
    assert_refused("run collective op=alltoall bytes=100000 ranks=141 -p p.xml", "' to 'c0': SimGrid: ");
}

Test(simgrid_platform, a_file_is_loaded_once_and_its_router_ends_with_the_context) {
    fc_context *context = fc_context_new((const fc_workload *const[]){NULL});
    fc_platform *platform = fc_platform_load(context, xml(cluster("n", 2, "")), NULL);
    scratch_file("p.xml", "spoilt");
    cr_assert(platform && fc_platform_set(platform, "network.latency_scale", "2", NULL));
    cr_assert_eq(waitpid(-1, NULL, WNOHANG), 0);
    fc_platform_free(platform);
    fc_context_free(context);
    cr_assert(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}
