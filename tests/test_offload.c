/* Spawning, task graphs, pic and pools. */
#include "tests/support.h"

/* A Cluster node of 1 Gflop/s, a Booster node of 4, a gateway of 1 GB/s and a spawn of 0.5 s. */
static const char *on_paper(const char *job) {
    scratch_file(
        "paper.cfg",
        "format = 1; nodes = { cluster = { count = 4; cores = 1; memory = \"1 TiB\"; core_bandwidth = \"1 "
        "PB/s\"; kernels = { dgemm = { rate = \"1 Gflop/s\"; }; }; };"
        "booster = { like = \"cluster\"; cores = 8; kernels = { dgemm = { rate = \"0.5 Gflop/s\"; }; }; }; };"
        "modules = { cluster = { bandwidth = \"1 TB/s\"; spawn = \"0 s\"; }; booster = { bandwidth = \"1 "
        "TB/s\"; spawn = \"0.5 s\"; }; };"
        "gateways = { g = { from = \"cluster\"; to = \"booster\"; bandwidth = \"1 GB/s\"; }; };");
    return scratch_file("job.cfg", format("format = 1; platform = \"paper.cfg\";\n%s", job));
}

static const char *graph(const char *data, const char *tasks) {
    return on_paper(format("workload = \"tasks\"; groups = ({ name = \"cluster\"; },\n{ name = \"booster\"; "
                           "}, { name = \"other\"; module = \"booster\"; });\ndata = (%s);\ntasks = (%s);",
                           data, tasks));
}

static const char gigabytes[] = "{ name = \"x\"; bytes = \"1 GB\"; }, { name = \"y\"; bytes = \"1 GB\"; }";

/* W / 1 = 0.5 + 1 + W / 4 + 1 gives W = 10/3 Gflop. */
Test(offload, it_breaks_even_where_paper_says) {
    const char *job = graph(gigabytes, "{ name = \"work\"; inout = \"x\"; }");
    const double works[] = {3e9, 10e9 / 3, 4e9};
    for (int i = 0; i < 3; i++) {
        double at_home_s = simulated_time(format("%s tasks.0.flops=%.0f", job, works[i]));
        double offloaded_s =
            simulated_time(format("%s tasks.0.flops=%.0f tasks.0.on=booster", job, works[i]));
        assert_close(at_home_s, works[i] / 1e9, 1e-4);
        assert_close(offloaded_s, 2.5 + works[i] / 4e9, 1e-4);
    }
    /* Two nodes share the flops but not the gateway, nor what is serial. */
    assert_close(
        simulated_time(
            format("%s tasks.0.on=booster tasks.0.flops=8e9 tasks.0.serial_flops=1e9 groups.1.nodes=2", job)),
        2.5 + 1 + 2, 1e-4);
    assert_close(simulated_time(format("%s tasks.0.on=booster data.0.returned=false "
                                       "platform.modules.booster.spawn_per_rank=1s groups.1.nodes=3",
                                       job)),
                 3.5 + 1, 1e-4);
}

Test(offload, independent_work_overlaps_and_dependent_work_does_not) {
    const char *away = "{ name = \"away\"; on = \"booster\"; out = \"x\"; time = \"3 s\"; }";
    /* The third task passes the second, which waits for x until 4.5 s. */
    assert_close(simulated_time(graph(gigabytes, format("%s, { name = \"b\"; in = \"x\"; time = \"1 s\"; }, "
                                                        "{ name = \"c\"; out = \"y\"; time = \"4 s\"; }",
                                                        away))),
                 5.5, 1e-4);
    assert_close(simulated_time(graph(
                     gigabytes, format("%s, { name = \"c\"; after = [\"away\"]; time = \"4 s\"; }", away))),
                 7.5, 1e-4);
    /* A reader may be listed before its writer. Between spawned groups x goes through the first: 2 spawns, 3
     * s and 2 crossings. */
    assert_close(
        simulated_time(graph(
            gigabytes, format("{ name = \"b\"; on = \"other\"; in = \"x\"; time = \"1 s\"; }, %s", away))),
        0.5 + 3 + 2 + 1, 1e-4);
    /* Data that stays where it is used moves once each way, however often the list is run. */
    assert_close(simulated_time(format(
                     "%s repeat=10",
                     graph(gigabytes, "{ name = \"a\"; on = \"booster\"; inout = \"x\"; time = \"1 s\"; }"))),
                 12.5, 1e-4);
}

static const char *random_graph(guint32 seed, int tasks) {
    const char *const groups[] = {"cluster", "booster", "other"};
    const char *const modes[] = {"in", "out", "inout"};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < tasks; i++) {
        int mode = g_rand_int_range(random, 0, 3);
        g_string_append_printf(list,
                               "%s{ name = \"t%d\"; on = \"%s\"; %s = \"d%d\"; %s = \"d%d\"; flops = %d; "
                               "reductions = %d; exchange = 100; }\n",
                               i ? "," : "", i, groups[g_rand_int_range(random, 0, 3)], modes[mode],
                               g_rand_int_range(random, 0, 3), modes[(mode + 1) % 3],
                               g_rand_int_range(random, 0, 3), g_rand_int_range(random, 0, 2000000),
                               g_rand_int_range(random, 0, 2));
    }
    return graph("{ name = \"d0\"; bytes = 8; initial = true; }, { name = \"d1\"; bytes = 50000; initial = "
                 "true; }, { name = \"d2\"; bytes = 900000; initial = true; }",
                 list->str);
}

Test(offload, any_graph_ends_on_groups_of_any_size) {
    for (guint32 seed = 0; seed < 30; seed++) {
        const json_t *run =
            simulated(format("%s -p deep repeat=3 groups.0.nodes=%u groups.1.nodes=%u groups.2.nodes=%u",
                             random_graph(seed, 25), 1 + seed % 5, 1 + seed % 7, 1 + seed % 3));
        cr_assert_eq(number_at(run, "parts.1.spawns"), 1);
    }
}

Test(offload, real_tasks_read_the_versions_that_the_list_gives_them) {
    const json_t *run =
        really_run(2, format("%s repeat=2 groups.0.nodes=2 groups.1.nodes=3", random_graph(1, 20)));
    cr_assert(json_is_true(part_of(run, "passed")));
    cr_assert_eq(number_at(run, "ranks"), 6);
    cr_assert_gt(number_at(run, "rank_kinds.1.breakdown_s.tasks"), 0);
}

Test(offload, a_faulty_graph_or_request_is_refused_at_its_line) {
    assert_refused(
        format(
            "run %s",
            graph(gigabytes,
                  "{ name = \"a\"; in = \"x\"; out = \"y\"; },\n{ name = \"b\"; in = \"y\"; out = \"x\"; }")),
        "job.cfg:5: the tasks form a cycle: 'a' waits for 'b' waits for 'a'");
    assert_refused(format("run %s", graph(gigabytes, "{ name = \"a\"; after = \"a\"; }")),
                   "job.cfg:5: the tasks form a cycle");
    assert_refused(format("run %s", graph(gigabytes, "{ name = \"a\"; in = \"z\"; }")),
                   "job.cfg:5: 'z' is not listed");
    assert_refused(format("run %s", graph(gigabytes, "{ name = \"a\"; on = \"z\"; }")),
                   "job.cfg:5: on: there is no group");
    assert_refused("run job.cfg tasks.0.on=booster groups.1.nodes=4",
                   "job.cfg:3: 'other' needs 1 node, but the module 'booster' has 4, of which 0 are left");
    assert_refused("run job.cfg groups.2.module=far", "the platform has no module 'far'");
    assert_refused(format("run %s", on_paper("workload = \"pic\";\nbooster_nodes = 5;")),
                   "job.cfg:3: 'particles' needs 5 nodes, but the module 'booster' has 4");
    assert_refused(format("run %s", on_paper("workload = \"mix\";\njobs = ({ booster_nodes = 5; });")),
                   "job.cfg:3: 'job' needs 5 nodes");
}

Test(offload, real_pic_has_the_same_physics_wherever_it_runs) {
    const char *size = "pic n=24 columns=10 particles=12 steps=40 iterations=25";
    const json_t *runs[] = {really_run(1, format("%s placement=cluster layout.threads=3", size)),
                            really_run(3, format("%s placement=booster", size)),
                            really_run(2, format("%s placement=split booster_nodes=3", size))};
    for (int i = 0; i < 3; i++) {
        cr_assert(json_is_true(part_of(runs[i], "passed")));
        cr_assert_lt(number_at(runs[i], "charge_error"), 1e-12);
        cr_assert_lt(number_at(runs[i], "energy_drift"), 0.005);
        assert_close(number_at(runs[i], "field_energy"), number_at(runs[0], "field_energy"), 1e-8);
        assert_close(number_at(runs[i], "kinetic_energy"), number_at(runs[0], "kinetic_energy"), 1e-8);
    }
    cr_assert_gt(number_at(runs[0], "field_energy"), 0.01 * number_at(runs[0], "kinetic_energy"));
    cr_assert_eq(number_at(runs[2], "ranks"), 5);
    cr_assert_gt(number_at(runs[2], "breakdown_s.spawn"), 0);
}

/* Two jobs that each need the whole Booster for half of their 40 s, in opposite phase. */
static const char *two_jobs(void) {
    const char *job = "booster_nodes = 4; offloads = 2; cluster_time = \"10 s\"; booster_time = \"10 s\";";
    return on_paper(format("workload = \"mix\"; jobs = ({ %s }, { %s first = \"booster\"; });", job, job));
}

Test(offload, a_pool_beats_static_assignment_where_phases_alternate) {
    const char *job = format("%s platform.modules.booster.spawn=0s", two_jobs());
    const json_t *held = simulated(format("%s assignment=static", job));
    const json_t *pooled = simulated(format("%s assignment=dynamic", job));
    assert_close(number_at(held, "time_s"), 80, 1e-4);
    assert_close(number_at(held, "waiting_s"), 40, 1e-4);
    assert_close(number_at(held, "utilisation"), 0.5, 1e-4);
    assert_close(number_at(held, "modules.1.held"), 1, 1e-4);
    assert_close(number_at(pooled, "time_s"), 40, 1e-4);
    cr_assert_lt(number_at(pooled, "waiting_s"), 1e-3);
    assert_close(number_at(pooled, "utilisation"), 1, 1e-4);
    /* Each of the four offloads pays for its spawn, and they follow each other. */
    assert_close(simulated_time(two_jobs()), 42, 1e-4);
}

Test(offload, fixed_accelerators_take_their_nodes_along) {
    /* One job needs all accelerators and the other only three Cluster nodes. */
    const char *job = on_paper(
        "workload = \"mix\"; jobs = ({ booster_nodes = 4; booster_time = \"10 s\"; bytes = \"12 GB\"; }, { "
        "cluster_nodes = 3; booster_nodes = 0; cluster_time = \"20 s\"; at = \"1 s\"; });");
    assert_close(simulated_time(job), 0.5 + 12 + 10 + 12, 1e-4);
    const json_t *fixed = simulated(format("%s assignment=fixed", job));
    assert_close(number_at(fixed, "time_s"), 0.5 + 0.5 + 10 + 0.5 + 20, 1e-4);
    assert_close(number_at(fixed, "waiting_s"), 10.5, 1e-4);
}

Test(offload, the_studies_find_gateways_spawns_and_placements) {
    const char *pic = "pic -p deep n=768 steps=10 nodes=32";
    const json_t *why = json_of(flopcast(format("explain %s --json --report why.html", pic)));
    cr_assert_str_eq(text_at(why, "gains.0.resource"), "spawn");
    assert_contains(text_file("why.html"), "<h2>Modules</h2>");
    const char *cheap = format("%s platform.modules.booster.spawn=0s", pic);
    cr_assert_str_eq(text_at(json_of(flopcast(format(
                                 "explain %s platform.gateways.interface.bandwidth=0.1GB/s --json", cheap))),
                             "gains.0.resource"),
                     "gateway");
    const json_t *tuned = json_of(flopcast(format("tune %s particles=2000 placement=split --json", cheap)));
    cr_assert_geq(number_at(tuned, "runs.0.settings.ratio"), 5);
    cr_assert_eq(number_at(tuned, "runs.0.time_s"),
                 simulated_time(format("%s -p deep platform.modules.booster.spawn=0s",
                                       settings_of(part_of(tuned, "runs.0")))));
    cr_assert_str_neq(text_at(json_of(flopcast(format("tune %s --json", pic))), "runs.0.settings.placement"),
                      "split");
}
