/* Users' own workloads and starter platforms. tests/follow_docs also builds a plug-in against an installed
 * copy. */
#include "tests/support.h"

static void copy_plugin(const char *name, const char *appended) {
    g_autofree char *bytes = NULL;
    gsize count = 0;
    cr_assert(g_file_get_contents(FC_PLUGIN_FILE, &bytes, &count, NULL));
    g_autoptr(GString) whole = g_string_append(g_string_new_len(bytes, (gssize)count), appended);
    cr_assert(g_file_set_contents(scratch_path(name), whole->str, (gssize)whole->len, NULL));
}

Test(plugin, its_kernel_has_the_speed_that_the_platform_gives) {
    copy_plugin("heat.so", "");
    const char *job = "heat.so -p example accelerated=0 ranks=1 cells=1000000 steps=10";
    assert_contains(text_at(simulated(job), "notes.0"), "no speed for the kernel smooth");
    /* 10 steps of 4 Mflop, at 1 Gflop/s */
    const json_t *run = simulated(format("%s platform.nodes.plain.own_kernels.smooth.rate=1Gflop/s", job));
    assert_close(number_at(run, "kernels_s.smooth"), 0.04, 1e-9);
    cr_assert_eq(json_array_size(part_of(run, "notes")), 0);
    simulated("pingpong -p example platform.nodes.plain.own_kernels.smooth.rate=1Gflop/s");
    assert_refused("check example platform.nodes.plain.own_kernels.dgemm.rate=1Gflop/s",
                   "belongs under 'kernels'");
}

Test(plugin, it_runs_for_real_and_is_probed) {
    copy_plugin("heat.so", "");
    cr_assert_lt(number_at(really_run(3, "./heat.so cells=100 steps=50"), "deviation"), 1e-14);
    cr_assert_eq(native(2, "probe workload=heat.so seconds=0.01 -o probe.json").status, 0);
    assert_refused("calibrate probe.json -o p.cfg", "name that plug-in");
    cr_assert_eq(flopcast("calibrate probe.json workload=heat.so -o p.cfg").status, 0);
    cr_assert_eq(json_array_size(part_of(simulated("heat.so -p p.cfg"), "notes")), 0);
}

Test(plugin, a_sweep_does_not_reuse_another_builds_points) {
    scratch_file("job.cfg", "format = 1; workload = \"heat.so\"; platform = \"example\";");
    for (int build = 0; build < 2; build++) {
        copy_plugin("heat.so", build ? "changed" : "");
        runs_of(flopcast("sweep job.cfg ranks=1,2 --dir points --json"));
    }
    g_autoptr(GDir) folder = g_dir_open(scratch_path("points"), 0, NULL);
    int points = 0;
    for (const char *name = NULL; (name = g_dir_read_name(folder));)
        points += g_str_has_suffix(name, ".json");
    cr_assert_eq(points, 4);
}

Test(plugin, what_is_no_plugin_is_refused) {
    assert_refused("run nowhere.so -p example", "nowhere.so");
    assert_refused(format("run %s -p example", scratch_file("text.so", "int main;")), "text.so");
}

static void compile(const char *source) {
    outcome done = shell(format("cc -shared -fPIC -I '" FC_BIN "/../include' '%s' -o mine.so -lm", source));
    cr_assert_eq(done.status, 0, "%s", done.err);
    cr_assert_str_empty(done.err);
}

Test(plugin, the_first_releases_example_compiles_unchanged) {
    compile(FC_SOURCE "/tests/released/heat.c");
    const char *job = "mine.so -p example accelerated=0 ranks=1 cells=1000000 steps=10";
    /* 10 steps of 4 Mflop, at 1 Gflop/s */
    assert_close(simulated_time(format("%s platform.nodes.plain.own_kernels.smooth.rate=1Gflop/s", job)),
                 0.04, 1e-9);
    cr_assert_lt(number_at(really_run(2, "./mine.so cells=100 steps=50"), "deviation"), 1e-14);
}

/* The second also needs a name that only another version has, so the loader refuses it first. */
Test(plugin, one_for_the_first_interface_must_be_compiled_again) {
    for (const char *const *workload = WORDS("static", "extern"); *workload; workload++) {
        compile(scratch_file("old.c", format("%s char fc_gone[256];\nconst struct { int interface; const "
                                             "void *workload; } fc_plugin = {1, fc_gone};\n",
                                             *workload)));
        assert_refused("run mine.so -p example", "compile it again");
    }
}

Test(plugin, an_authors_mistake_is_named) {
    const struct {
        const char *fault;
        int status;
        const char *message;
    } cases[] = {{"none", 0, "printed"},
                 {"taken", 2, "'dgemm', which is taken"},
                 {"name", 2, "'my own'; expected a letter"},
                 {"body", 2, "own lacks `body`"},
                 {"default", 2, "its default: steps"},
                 {"offset", 2, "beyond `settings_bytes`"},
                 {"probed", 2, "`probed` has 'iterations'"},
                 {"choices", 2, "lacks `choices`"},
                 {"fields", 2, "lacks `fields`"},
                 {"size-key", 2, "`size_key` must name"},
                 {"parts", 2, "has no `parts`"},
                 {"member", 2, "lacks `memory`"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_setenv("FAULT", cases[i].fault, TRUE);
        outcome done = flopcast("run " FC_FAULTY_PLUGIN " -p example --json");
        cr_assert_eq(done.status, cases[i].status, "%s: %s", cases[i].fault, done.err);
        assert_contains(done.err, cases[i].message);
        cr_assert_eq(done.out[0], cases[i].status == 0 ? '{' : '\0');
    }
    g_setenv("FAULT", "typical", TRUE);
    assert_refused("run " FC_FAULTY_PLUGIN " -p example balance=weighted", "needs `typical` calls");
}

Test(plugin, a_loop_that_is_left_early_runs_the_steps_that_it_has) {
    g_setenv("FAULT", "break", TRUE);
    const json_t *run = simulated(FC_FAULTY_PLUGIN " -p example");
    assert_close(number_at(run, "time_s"), simulated_time(FC_FAULTY_PLUGIN " -p example --exact"), 1e-12);
    assert_contains(text_at(run, "detail.not_sampled"), "leaves the loop early");
}

/* Each case is a fault, and a pattern that the message of both programs matches. */
static void assert_both_refuse(int ranks, const char *const (*cases)[2], size_t count) {
    g_setenv("RANKS", format("%d", ranks), TRUE);
    for (size_t i = 0; i < count; i++) {
        g_setenv("FAULT", cases[i][0], TRUE);
        const outcome both[] = {flopcast("run " FC_FAULTY_PLUGIN " -p example --json"),
                                native(ranks, "run " FC_FAULTY_PLUGIN " --json")};
        for (const outcome *done = both; done < both + 2; done++) {
            cr_expect_eq(done->status, 1, "%s: %s", cases[i][0], done->err);
            cr_expect(g_regex_match_simple(cases[i][1], done->err, 0, 0), "%s: %s", cases[i][0], done->err);
            cr_expect_null(strchr(done->out, '{'));
        }
    }
}

Test(plugin, a_ranks_own_mistake_is_named_by_both_programs) {
    const char *const cases[][2] = {{"unlisted", "not among its workload's `kernels`"},
                                    {"nan", "not a number"},
                                    {"bytes", "negative number of bytes"},
                                    {"peer", "rank 0 names rank 1 of a communicator of size 1"},
                                    {"tag", "uses the tag -1"},
                                    {"twice", "waits twice"},
                                    {"activity", "fc_activity 1"},
                                    {"stage", "fc_stage 0"},
                                    {"null", "has no kernel"},
                                    {"shape", "negative m"}};
    assert_both_refuse(1, cases, G_N_ELEMENTS(cases));
}

Test(plugin, a_mistake_between_ranks_is_named_by_both_programs) {
    const char *roots = "rank . calls fc_bcast with the root ., but rank . calls it with the root";
    const char *const cases[][2] = {
        {"root", "calls fc_bcast with the root 7, in a communicator of size 3"},
        {"reduce-root", "calls fc_reduce with the root -1"},
        {"scratch", "calls fc_allreduce without a scratch buffer"},
        {"own-root", roots},
        {"own-root-long", roots},
        {"no-root", roots},
        {"late-root", roots},
        {"operation", "calls fc_b\\w+ where rank . calls fc_b"},
        {"size", "calls fc_bcast with [48] bytes, but rank . calls it with [48]"},
        {"extra", "rank 1 ends where rank 0 calls"},
        {"unreceived", "rank 2 ends without having received the 16 bytes that rank 0 sent it with tag 5"},
        {"unreceived-long",
         "received the 1048576 bytes|rank 2, which has finished, to receive 1048576 bytes"},
        {"unwaited", "rank 2 ends without having waited for a receive with tag 5"},
        {"room", "rank 2 has a receive buffer of only 8 bytes for a longer message from rank 0"}};
    assert_both_refuse(3, cases, G_N_ELEMENTS(cases));
    g_setenv("FAULT", "none", TRUE);
    cr_assert_eq(number_at(simulated(FC_FAULTY_PLUGIN " -p example"), "ranks"), 3);
    cr_assert_eq(number_at(really_run(3, FC_FAULTY_PLUGIN), "ranks"), 3);
}

Test(plugin, no_output_takes_its_place) {
    copy_plugin("heat.so", "");
    scratch_file("osu.txt", "# OSU MPI Latency Test\n# Size Latency (us)\n1 1.0\n1024 2.0\n65536 20.0\n");
    assert_refused("calibrate osu.txt workload=heat.so -o heat.so", "exists already");
    assert_refused("validate heat.so -o heat.so", "exists already");
    assert_contains(native(2, "probe workload=heat.so -o heat.so").err, "exists already");
}

Test(plugin, a_starter_platform_adds_up_to_its_figures) {
    cr_assert_eq(flopcast("new nodes=40 cores=48 node_peak=2.4Tflop/s accelerators=2 accelerated=25% "
                          "accelerator_peak=5Tflop/s "
                          "topology=fat-tree oversubscription=3 link=200Gb/s -o p.cfg")
                     .status,
                 0);
    const json_t *platform = part_of(json_of(flopcast("check p.cfg --json")), "platform");
    assert_close(number_at(platform, "peak_gflops"), 40 * 2400 + 20 * 5000, 1e-9);
    assert_contains(text_file("p.cfg"), "uplinks = 8;");
    assert_close(simulated_time("pingpong -p p.cfg accelerated=0 bytes=1"), 1.5e-6, 1e-9);
    assert_refused("new peak=1Gflop/s node_peak=9Gflop/s", "only one of");
    assert_refused("new oversubscription=2", "needs topology=fat-tree");
    assert_refused("new nodes=3 accelerated=10%", "less than one");
    assert_refused("new node=4", "did you mean 'nodes'");
    cr_assert_eq(
        flopcast(format("run sar -p %s frames=8 ranks=2",
                        scratch_file("q.cfg", flopcast("new device=h100 nodes=7 topology=torus").out)))
            .status,
        0);
}
