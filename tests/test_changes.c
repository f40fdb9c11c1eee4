/* What depends on a changed figure moves with it, in overrides, in files and in explain's promises. */
#include "tests/support.h"

static const char *const long_message = "pingpong bytes=64MiB accelerated=0";

static const json_t *checked(const char *arguments) {
    outcome done = flopcast(format("check %s --json", arguments));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return part_of(json_of(done), "platform");
}

static const json_t *figure_of(const json_t *platform, const char *key) {
    const json_t *figures = part_of(platform, "figures");
    for (size_t i = 0; i < json_array_size(figures); i++)
        if (g_str_equal(text_at(json_array_get(figures, i), "key"), key))
            return json_array_get(figures, i);
    cr_assert_fail("there is no figure %s", key);
    return NULL;
}

/* Each of `expected` is "KEY=VALUE". */
static void assert_figures(const char *arguments, const char *const *expected) {
    const json_t *platform = checked(arguments);
    for (; *expected; expected++) {
        g_auto(GStrv) sides = g_strsplit(*expected, "=", 2);
        cr_assert_str_eq(text_at(figure_of(platform, sides[0]), "value"), sides[1], "%s: %s is %s", arguments,
                         sides[0], text_at(figure_of(platform, sides[0]), "value"));
    }
}

/* Every figure that can follow another is stated. */
static void write_stated(void) {
    scratch_file(
        "m.cfg",
        "format = 1;\n"
        "nodes = {\n"
        "  a = { count = 2; cores = 4; memory = \"8 GiB\"; peak = \"10 Gflop/s\"; memory_bandwidth = \"40 "
        "GB/s\";\n"
        "    core_bandwidth = \"8 GB/s\"; own_kernels = { mine = { rate = \"2 Gflop/s\"; bandwidth = \"3 "
        "GB/s\"; }; };\n"
        "    kernels = { dgemm = { rate = \"8 Gflop/s\"; }; copy = { bandwidth = \"6 GB/s\"; }; };\n"
        "    within = { bandwidth = \"16 GB/s\"; G = \"4 GB/s\"; G_loaded = \"2 GB/s\"; }; };\n"
        "  b = { like = \"a\"; bandwidth = \"5 GB/s\"; kernels = { dtrsm = { rate = \"5 Gflop/s\"; }; };\n"
        "    accelerator = { peak = \"100 Gflop/s\"; single_peak = \"300 Gflop/s\"; memory = \"4 GiB\";\n"
        "      memory_bandwidth = \"50 GB/s\"; link = { bandwidth = \"2 GB/s\"; };\n"
        "      kernels = { dgemm = { rate = \"70 Gflop/s\"; }; fft = { rate = \"200 Gflop/s\"; bandwidth = "
        "\"30 GB/s\"; }; }; }; };\n"
        "};\n"
        "exceptions = ({ node = 1; bandwidth = \"1 GB/s\"; }, { node = 3; speed = 0.5; });\n"
        "network = { bandwidth = \"10 GB/s\"; topology = \"fat-tree\"; nodes_per_switch = 2; uplinks = 1;\n"
        "  uplink_bandwidth = \"15 GB/s\"; G = ((0, \"2 GB/s\"), (4096, \"0.125 ns/B\")); G_loaded = \"4 "
        "GB/s\";\n"
        "  L = ((0, \"1 us\"), (4096, \"2 us\")); os = \"0.5 us\";\n"
        "  pairs = ({ from = \"a\"; to = \"b\"; G = \"3 GB/s\"; }, { from = 0; to = 1; G = \"0.5 GB/s\"; L = "
        "\"9 us\"; }); };\n");
}

Test(changes, a_faster_link_shortens_a_long_message) {
    /* 64 MiB at 12 GB/s, and at four times that; 1.6 us of latency */
    const json_t *runs = runs_of(flopcast(format(
        "sweep %s -p example platform.network.bandwidth=100Gb/s,400Gb/s --dir points --json", long_message)));
    assert_close(number_at(runs, "0.time_s"), 0x1p26 / 12e9 + 1.6e-6, 2e-3);
    assert_close(number_at(runs, "1.time_s"), 0x1p26 / 48e9 + 1.6e-6, 2e-3);
}

Test(changes, a_peak_takes_the_kernels_rates_along) {
    write_stated();
    assert_figures(
        "example platform.nodes.plain.peak=10Gflop/s",
        WORDS("nodes.plain.kernels.dgemm.rate=9 Gflop/s", "nodes.gpu.kernels.dgemm.rate=9 Gflop/s"));
    assert_figures("m.cfg platform.nodes.a.peak=20Gflop/s",
                   WORDS("nodes.a.kernels.dgemm.rate=16 Gflop/s", "nodes.a.own_kernels.mine.rate=4 Gflop/s",
                         "nodes.b.kernels.dgemm.rate=16 Gflop/s", "nodes.b.kernels.dtrsm.rate=10 Gflop/s",
                         "nodes.a.kernels.copy.bandwidth=6 GB/s", "nodes.b.accelerator.peak=100 Gflop/s"));
    assert_figures("m.cfg platform.nodes.b.peak=5Gflop/s",
                   WORDS("nodes.a.kernels.dgemm.rate=8 Gflop/s", "nodes.b.kernels.dgemm.rate=4 Gflop/s",
                         "nodes.b.kernels.dtrsm.rate=2.5 Gflop/s"));
    assert_figures("m.cfg platform.nodes.b.accelerator.peak=200Gflop/s "
                   "platform.nodes.b.accelerator.memory_bandwidth=25GB/s",
                   WORDS("nodes.b.accelerator.kernels.dgemm.rate=140 Gflop/s",
                         "nodes.b.accelerator.single_peak=600 Gflop/s",
                         "nodes.b.accelerator.kernels.fft.rate=400 Gflop/s",
                         "nodes.b.accelerator.kernels.fft.bandwidth=15 GB/s"));
}

Test(changes, more_sms_raise_the_peaks) {
    assert_figures("h100 platform.nodes.host.accelerator.sms=66",
                   WORDS("nodes.host.accelerator.peak=33.5 Tflop/s",
                         "nodes.host.accelerator.single_peak=33.5 Tflop/s",
                         "nodes.host.accelerator.memory_bandwidth=3350 GB/s"));
}

Test(changes, a_peak_that_was_only_derived_leads_too) {
    scratch_file("m.cfg", "format = 1; network = { bandwidth = \"1 GB/s\"; };\n"
                          "nodes = { n = { count = 1; cores = 1; memory = \"1 GiB\"; kernels = {\n"
                          "  dgemm = { rate = \"9 Gflop/s\"; }; dtrsm = { rate = \"3 Gflop/s\"; }; }; }; };");
    assert_figures("m.cfg platform.nodes.n.peak=20Gflop/s", WORDS("nodes.n.kernels.dtrsm.rate=6 Gflop/s"));
    assert_figures("m.cfg platform.nodes.n.kernels.dgemm.rate=18Gflop/s",
                   WORDS("nodes.n.kernels.dtrsm.rate=3 Gflop/s", "nodes.n.peak=20 Gflop/s"));
}

Test(changes, memory_takes_its_cores_kernels_and_messages_along) {
    write_stated();
    assert_figures("m.cfg platform.nodes.a.memory_bandwidth=80GB/s",
                   WORDS("nodes.a.core_bandwidth=16 GB/s", "nodes.a.kernels.copy.bandwidth=12 GB/s",
                         "nodes.b.own_kernels.mine.bandwidth=6 GB/s", "nodes.a.within.bandwidth=32 GB/s",
                         "nodes.a.within.G=8 GB/s", "nodes.a.within.G_loaded=4 GB/s"));
    assert_figures("m.cfg platform.nodes.a.within.bandwidth=8GB/s", WORDS("nodes.a.within.G=2 GB/s"));
    assert_figures("m.cfg platform.nodes.a.cores=8",
                   WORDS("nodes.a.core_bandwidth=4 GB/s", "nodes.a.kernels.copy.bandwidth=3 GB/s"));
    assert_figures("m.cfg platform.nodes.a.cores=2", WORDS("nodes.a.core_bandwidth=8 GB/s"));
}

Test(changes, a_network_takes_all_of_its_links_along) {
    write_stated();
    assert_figures("m.cfg platform.network.bandwidth=5GB/s",
                   WORDS("network.G=1 GB/s, ..., 4 GB/s (2 in all)", "network.G_loaded=2 GB/s",
                         "network.uplink_bandwidth=7.5 GB/s", "nodes.b.bandwidth=2.5 GB/s",
                         "exceptions.0.bandwidth=500 MB/s", "network.pairs.0.G=1.5 GB/s",
                         "network.pairs.1.G=250 MB/s", "network.pairs.1.L=9 us"));
    assert_figures("m.cfg platform.network.G=4GB/s", WORDS("network.G_loaded=2 GB/s"));
    assert_figures("deep platform.modules.cluster.bandwidth=8GB/s platform.modules.booster.bandwidth=3GB/s",
                   WORDS("modules.cluster.G=6.6 GB/s", "modules.booster.link_bandwidth=4 GB/s",
                         "gateways.interface.bandwidth=3.3 GB/s"));
    assert_figures("frontier platform.network.bandwidth=50GB/s", WORDS("network.local_bandwidth=200 GB/s"));
}

Test(changes, a_figure_that_is_set_too_stays) {
    write_stated();
    for (const char *const *words = WORDS("platform.network.G=3GB/s platform.network.bandwidth=20GB/s",
                                          "platform.network.bandwidth=20GB/s platform.network.G=3GB/s");
         *words; words++)
        assert_figures(format("m.cfg %s", *words), WORDS("network.G=3GB/s", "network.G_loaded=1.5 GB/s"));
    assert_figures("m.cfg platform.network.G=default", WORDS("network.G=10 GB/s"));
}

Test(changes, a_types_link_speeds_up_its_own_messages_only) {
    const char *job = format("%s -p example platform.nodes.gpu.bandwidth=400Gb/s", long_message);
    assert_close(simulated_time(format("%s layout.type=gpu", job)), 0x1p26 / 48e9, 2e-3);
    assert_close(simulated_time(job), 0x1p26 / 12e9, 2e-3);
    assert_close(simulated_time(format("%s layout.0.nodes=1 layout.0.cpu_ranks=1 layout.1.type=gpu", job)),
                 0x1p26 / 12e9, 2e-3);
    assert_figures("deep platform.nodes.cluster.bandwidth=2GB/s", WORDS("modules.cluster.G=1.65 GB/s"));
}

Test(changes, a_message_that_uses_all_rails_follows_their_number) {
    scratch_file("m.cfg", "format = 1; base = \"example\"; network = { rails = 2; G = \"24 GB/s\"; };");
    assert_figures("m.cfg platform.network.rails=1", WORDS("network.G=12 GB/s"));
    assert_figures("example platform.network.rails=2", WORDS("network.G=4 GB/s, ..., 12 GB/s (2 in all)"));
}

Test(changes, a_file_changes_its_base_its_model_and_its_device_by_the_same_rule) {
    scratch_file("fast.cfg", "format = 1; base = \"example\"; network = { bandwidth = \"400 Gb/s\"; };\n"
                             "nodes = { old = { like = \"plain\"; peak = \"10 Gflop/s\"; accelerator = { "
                             "device = \"gpu.cfg\"; peak = \"1 Tflop/s\"; }; }; };");
    scratch_file("gpu.cfg", "format = 1; base = \"tsubame-1\"; nodes = { x4600 = { accelerator = { peak = "
                            "\"161.28 Gflop/s\"; }; }; };");
    cr_assert_eq(simulated_time(format("%s -p fast.cfg", long_message)),
                 simulated_time(format("%s -p example platform.network.bandwidth=400Gb/s", long_message)));
    assert_figures("fast.cfg", WORDS("nodes.old.kernels.dgemm.rate=9 Gflop/s",
                                     "nodes.old.accelerator.kernels.dgemm.rate=744.047619048 Gflop/s"));
}

Test(changes, another_device_replaces_the_figures_of_the_last) {
    assert_figures("example platform.nodes.gpu.accelerator.device=h100",
                   WORDS("nodes.gpu.accelerator.peak=67 Tflop/s", "nodes.gpu.accelerator.sms=132",
                         "nodes.gpu.accelerator.link.bandwidth=55 GB/s",
                         "nodes.gpu.accelerator.driver_cores=1"));
    /* Half the H100's peak, and so half its 50 Tflop/s. */
    assert_figures(
        "tsubame-2.0 platform.nodes.thin.accelerator.device=h100 "
        "platform.nodes.thin.accelerator.peak=33.5Tflop/s",
        WORDS("nodes.thin.accelerator.kernels.dgemm.rate=25 Tflop/s", "nodes.thin.accelerator.count=3"));
    scratch_file(
        "m.cfg",
        "format = 1; base = \"example\"; nodes = { gpu = { accelerator = { device = \"m.cfg\"; }; }; };");
    assert_refused("check m.cfg", "files is circular");
}

Test(changes, check_shows_what_follows_what) {
    const json_t *figure = figure_of(checked("dahu platform.network.bandwidth=24.54GB/s"), "network.G");
    cr_assert_str_eq(text_at(figure, "follows"), "network.bandwidth");
    cr_assert_str_eq(text_at(figure, "note"), "follows network.bandwidth, by a factor of 2");
    cr_assert_str_eq(text_at(figure, "origin"), "fitted");
    assert_contains(flopcast("check example").out, "nodes.plain.peak: nodes.plain.kernels.dgemm.rate\n");
}

static void assert_promises_kept(const char *job, const char *const *resources) {
    outcome done = flopcast(format("explain %s --json", job));
    cr_assert_eq(done.status, 0, "%s", done.err);
    const json_t *gains = part_of(json_of(done), "gains");
    double time_s = simulated_time(job);
    g_autoptr(GString) gaining = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(gains); i++) {
        const json_t *gain = json_array_get(gains, i);
        g_autoptr(GString) line = g_string_new(job);
        for (size_t word = 0; word < json_array_size(part_of(gain, "overrides")); word++)
            g_string_append_printf(line, " %s", text_at(gain, format("overrides.%zu", word)));
        assert_close(1 + number_at(gain, "gain"), time_s / simulated_time(line->str), 1e-9);
        if (number_at(gain, "gain") > 1e-6)
            g_string_append_printf(gaining, "<%s>", text_at(gain, "resource"));
    }
    for (; *resources; resources++)
        assert_contains(gaining->str, format("<%s>", *resources));
}

Test(changes, explain_promises_what_its_overrides_give) {
    write_stated();
    assert_promises_kept("halo -p m.cfg n=2000 steps=3 grid=4x4", WORDS("slow node", "memory", "latency"));
    assert_promises_kept("halo -p m.cfg n=4000 steps=3 balance=weighted", WORDS("slow node"));
    assert_promises_kept("pingpong -p m.cfg accelerated=0 bytes=1MiB platform.network.pairs.1.G=0.25GB/s",
                         WORDS("slow link", "link"));
    assert_promises_kept("pic -p deep n=64 steps=2 cluster_nodes=2 booster_nodes=4",
                         WORDS("cpu", "spawn", "gateway"));
}

static double promised(const char *job, const char *resource) {
    const json_t *gains = part_of(json_of(flopcast(format("explain %s --json", job))), "gains");
    size_t index = 0;
    while (!g_str_equal(text_at(gains, format("%zu.resource", index)), resource))
        index++;
    return number_at(gains, format("%zu.gain", index));
}

Test(changes, explain_and_one_override_agree) {
    const char *on_gpu = "linpack -p example n=4000 nb=512 grid=1x1 layout.type=gpu layout.cpu_ranks=0 "
                         "layout.accelerator_ranks=1";
    const struct {
        const char *job, *resource, *word;
    } cases[] = {{"pingpong -p example accelerated=0 bytes=64MiB", "link", "network.bandwidth=110Gb/s"},
                 {"linpack -p example accelerated=0 n=2000 grid=1x1", "cpu", "nodes.plain.peak=44Gflop/s"},
                 {"halo -p dahu n=1000 grid=1x1 steps=2", "memory", "nodes.xeon.memory_bandwidth=140.8GB/s"},
                 {on_gpu, "accelerator", "nodes.gpu.accelerator.peak=1.54Tflop/s"},
                 {on_gpu, "bus", "nodes.gpu.accelerator.link.bandwidth=13.2GB/s"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double gain = simulated_time(cases[i].job) /
                          simulated_time(format("%s platform.%s", cases[i].job, cases[i].word)) -
                      1;
        cr_assert_gt(gain, 1e-5, "%s", cases[i].word);
        assert_close(promised(cases[i].job, cases[i].resource), gain, 1e-4);
    }
}

Test(changes, a_run_records_its_version_and_overrides) {
    const char *version = flopcast("--version").out;
    const char *words = "-p example platform.network.L=3us bytes=8 platform.network.os=1us";
    for (const json_t *const *run =
             (const json_t *const[]){
                 simulated(format("pingpong %s", words)), really_run(2, format("pingpong %s", words)),
                 part_of(json_of(flopcast(format("explain pingpong %s --json", words))), "runs.0"), NULL};
         *run; run++) {
        cr_assert_str_eq(format("flopcast %s\n", text_at(*run, "version")), version);
        cr_assert_eq(json_array_size(part_of(*run, "overrides")), 2);
        cr_assert_str_eq(text_at(*run, "overrides.0"), "platform.network.L=3us");
        cr_assert_str_eq(text_at(*run, "overrides.1"), "platform.network.os=1us");
    }
    cr_assert_eq(json_array_size(part_of(simulated("pingpong -p example"), "overrides")), 0);
    /* Two points of one machine, which the store must not take for each other. */
    const json_t *runs =
        runs_of(flopcast("sweep pingpong -p example platform.network.rails=1,2 --dir points --json"));
    cr_assert_str_eq(text_at(runs, "1.overrides.0"), "platform.network.rails=2");
}

/* ---- Machines that cannot exist ---- */

Test(changes, a_figure_beyond_its_limit_is_refused) {
    write_stated();
    const char *const cases[][2] = {
        {"nodes.a.kernels.dgemm.rate=10.1Gflop/s", "a core's peak, 10 Gflop/s (m.cfg:3)"},
        {"nodes.a.kernels.stencil.rate=11Gflop/s", "a core's peak"},
        {"nodes.a.kernels.fft.rate=21Gflop/s", "in single precision, 20 Gflop/s"},
        {"nodes.a.own_kernels.mine.rate=21Gflop/s", "a core's peak"},
        {"nodes.b.accelerator.kernels.dgemm.rate=101Gflop/s", "the accelerator's peak"},
        {"nodes.b.accelerator.kernels.fft.rate=301Gflop/s", "single_peak"},
        {"nodes.a.core_bandwidth=41GB/s", "the socket's memory_bandwidth"},
        {"nodes.a.within.G=17GB/s", "within the node"},
        {"network.G=11GB/s", "the link's bandwidth, 10 GB/s"},
        {"network.G.0.1=0.05ns/B", "the link's bandwidth"},
        {"network.G_loaded=11GB/s", "the link's bandwidth"},
        {"network.pairs.0.G=6GB/s", "the link's bandwidth, 5 GB/s"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_refused(format("check m.cfg platform.%s", cases[i][0]), cases[i][1]);
        assert_refused(format("run pingpong -p m.cfg platform.%s", cases[i][0]), cases[i][0]);
    }
    assert_refused("check dahu platform.nodes.xeon.kernels.dgemm.rate=70Gflop/s", "a core's peak");
    assert_refused("check dahu platform.network.G.1.1=70GB/s", "the link's bandwidth");
    assert_figures("m.cfg platform.nodes.a.kernels.fft.rate=20Gflop/s platform.network.rails=2 "
                   "platform.network.G=20GB/s",
                   WORDS("network.G=20GB/s"));
    assert_contains(
        platform_refusal("network = { bandwidth = \"1 GB/s\"; };\n"
                         "nodes = { n = { count = 1; cores = 1; memory = \"1 GiB\"; peak = \"1 Gflop/s\";\n"
                         "  kernels = { dgemm = { rate = \"2 Gflop/s\"; }; }; }; };"),
        "test.cfg:4: kernels.dgemm.rate: 2 Gflop/s is faster than a core's peak, 1 Gflop/s");
}

Test(changes, a_limit_that_is_only_a_default_gives_way) {
    assert_figures("example platform.nodes.plain.within.G=300GB/s",
                   WORDS("nodes.plain.within.bandwidth=300 GB/s"));
    assert_close(simulated_time(format("%s -p example layout.nodes=1 platform.nodes.plain.within.G=300GB/s",
                                       long_message)),
                 0x1p26 / 300e9, 0.01);
}

/* As calibrate has written them: a rate that was fitted above the base's peak, one that no real call reaches,
 * and a piece that is steeper than the link. */
Test(changes, measurements_beyond_a_limit_still_open) {
    scratch_file(
        "m.cfg",
        "format = 1;\n"
        "nodes = { n = { count = 2; cores = 1; memory = \"1 GiB\"; peak = \"40 Gflop/s\"; kernels = {\n"
        "  dgemm = { rate = \"90 Gflop/s [fitted: to the Linpack run of HPL.out:47]\"; };\n"
        "  dscal = { origin = \"measured: probe.json\"; rate = \"30 Tflop/s\"; half_m = 100000; }; }; }; };\n"
        "network = { bandwidth = \"10 GB/s\";\n"
        "  G = ((\"0 B\", \"5 GB/s [measured: osu_bw.txt]\"), (\"8 KiB\", \"14 GB/s\"), (\"1 MiB\", \"10 "
        "GB/s\")); };");
    assert_figures("m.cfg", WORDS("nodes.n.peak=100 Gflop/s", "nodes.n.kernels.dgemm.rate=90 Gflop/s"));
    assert_contains(text_at(checked("m.cfg"), "notes.0"), "G: 14 GB/s is faster than the link's bandwidth");
    assert_figures("m.cfg platform.nodes.n.peak=10Gflop/s platform.network.bandwidth=20GB/s",
                   WORDS("nodes.n.kernels.dgemm.rate=9 Gflop/s", "nodes.n.kernels.dscal.rate=3 Tflop/s"));
    assert_close(simulated_time("pingpong -p m.cfg bytes=60001 platform.network.L=0"), 6e-6, 1e-9);
}

/* ---- What check lists ---- */

Test(changes, check_lists_every_default) {
    const char *dragonfly = "example platform.network.topology=dragonfly platform.network.nodes_per_router=2 "
                            "platform.network.routers_per_group=2";
    assert_figures(dragonfly,
                   WORDS("network.local_bandwidth=12.5 GB/s", "network.global_bandwidth=12.5 GB/s",
                         "network.both_ways=2", "network.spawn=240 ms", "network.hop_latency=0 s",
                         "nodes.plain.alone_bandwidth=1", "nodes.plain.kernels.push.rate=2.88 Gflop/s",
                         "nodes.plain.kernels.copy.bandwidth=12.5 GB/s",
                         "nodes.gpu.accelerator.link.shared_by=1", "nodes.gpu.accelerator.sm.warps=64",
                         "nodes.gpu.accelerator.kernels.fft.rate=1.96 Tflop/s"));
    assert_contains(flopcast(format("check %s", dragonfly)).out, "network.global_bandwidth");
    assert_figures("tsubame-1", WORDS("network.uplink_bandwidth=1 GB/s", "network.G=1 GB/s"));
    assert_figures("example platform.network.topology=torus platform.network.x=16",
                   WORDS("network.link_bandwidth=12.5 GB/s"));
}

Test(changes, check_gives_one_row_to_the_commonest_rate_of_a_gpus_kernels) {
    const char *out = flopcast("check a100").out;
    cr_assert(
        g_regex_match_simple("accelerator.kernels.\\*.rate +6.79 Tflop/s +70 % of vector_peak", out, 0, 0));
    cr_assert(g_regex_match_simple("accelerator.kernels.dtrsm.rate +8.925 Tflop/s", out, 0, 0));
    cr_assert_null(strstr(out, "accelerator.kernels.stencil.rate"));
}

Test(changes, check_says_whose_memory_bounds_the_largest_n) {
    assert_contains(flopcast("check a100").out, "using all of their accelerators' memory");
    assert_contains(flopcast("check dahu").out, "using all of their memory");
}

Test(changes, a_listed_default_is_the_one_that_is_used) {
    const char *job = "linpack -p tsubame-1 n=3000 grid=4x8 layout.cpu_ranks=3 layout.accelerator_ranks=1";
    const json_t *figures = part_of(checked("tsubame-1"), "figures");
    g_autoptr(GString) line = g_string_new(job);
    for (size_t i = 0; i < json_array_size(figures); i++) {
        g_autoptr(GString) value = g_string_new(text_at(figures, format("%zu.value", i)));
        g_string_replace(value, " ", "", 0);
        g_string_append_printf(line, " platform.%s=%s", text_at(figures, format("%zu.key", i)), value->str);
    }
    assert_close(simulated_time(line->str), simulated_time(job), 1e-9);
}

Test(changes, check_tells_platforms_from_jobs) {
    const json_t *both = json_of(flopcast("check tsubame-4.0 --json"));
    cr_assert_eq(number_at(both, "platform.nodes"), 240);
    cr_assert_eq(number_at(both, "jobs.0.ranks"), 960);
    assert_contains(flopcast("check tsubame-4.0").out, "linpack on tsubame-4.0 fits");
    assert_contains(flopcast("check tsubame-4.0").out, "240, with 46,080 cores");
    for (const char *const *rest = WORDS("network = { L = \"1.5 us\"; };", "", "description = \"mine\";");
         *rest; rest++) {
        scratch_file("m.cfg", format("format = 1; base = \"tsubame-4.0\"; %s", *rest));
        const json_t *found = json_of(flopcast("check m.cfg --json"));
        cr_assert_eq(number_at(found, "platform.nodes"), 240);
        cr_assert_null(json_object_get(found, "jobs"));
    }
    scratch_file("m.cfg", "format = 1; base = \"tsubame-4.0\"; network = { L = \"soon\"; };");
    assert_refused("check m.cfg", "m.cfg:1: L: expected a time");
    scratch_file("job.cfg", "format = 1; base = \"tsubame-4.0\"; n = 100000;");
    cr_assert_eq(number_at(json_of(flopcast("check job.cfg --json")), "jobs.0.settings.n"), 100000);
}

Test(changes, counts_that_a_node_cannot_have_are_refused_or_noted) {
    const char *key = "platform.nodes.gpu.accelerator";
    assert_refused(format("check example %s.driver_cores=16", key), "leaves none of the 16 cores");
    assert_refused(format("check example %s.driver_cores=4 %s.count=4", key, key), "each of 4 accelerators");
    assert_refused(format("check example %s.link.shared_by=4", key), "more than the 1 accelerator");
    const char *head = "format = 1; base = \"example\"; nodes = { gpu = { accelerator = {";
    scratch_file("driven.cfg", format("%s driver_cores = 40; }; }; };", head));
    assert_contains(text_at(checked("driven.cfg"), "notes.0"), "leaves none of the 16 cores");
    cr_assert_eq(simulated_time("pingpong -p driven.cfg"),
                 simulated_time("pingpong -p example accelerated=0"));
    scratch_file("shared.cfg", format("%s link = { shared_by = 4; }; }; }; };", head));
    assert_contains(text_at(checked("shared.cfg"), "notes.0"), "shared only by the accelerators that exist");
    const char *job =
        "linpack n=4000 nb=512 grid=1x1 layout.type=gpu layout.accelerator_ranks=1 layout.cpu_ranks=0";
    cr_assert_eq(simulated_time(format("%s -p shared.cfg", job)),
                 simulated_time(format("%s -p example", job)));
}
