/* What whole jobs do on GPU machines that are described by data-sheet figures, with no keys or with few. */
#include "tests/support.h"
#include "workloads/workloads.h"

#include <math.h>

#define GPU "platform.nodes.accelerated.accelerator"

static const char *made(const char *name, const char *keys) {
    outcome done = flopcast(format("new %s -o %s", keys, name));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return name;
}

static void write_cluster_booster(void) {
    scratch_file("cb.cfg", "format = 1; nodes = {"
                           "  cluster = { count = 4; cores = 48; sockets = 2; memory = \"96 GiB\"; peak = "
                           "\"60 Gflop/s\"; memory_bandwidth = \"100 GB/s\"; };"
                           "  accelerated = { count = 4; cores = 48; sockets = 2; memory = \"512 GiB\"; peak "
                           "= \"44.8 Gflop/s\"; memory_bandwidth = \"150 GB/s\";"
                           "    module = \"booster\"; accelerator = { device = \"a100\"; count = 4; }; }; };"
                           "modules = { cluster = { bandwidth = \"100 Gb/s\"; }; booster = { bandwidth = "
                           "\"200 Gb/s\"; rails = 4; spawn = \"1 ms\"; }; };"
                           "gateways = { gw = { from = \"cluster\"; to = \"booster\"; count = 4; bandwidth = "
                           "\"100 Gb/s\"; }; };");
    scratch_file("tk.cfg",
                 "format = 1; workload = \"tasks\"; platform = \"cb.cfg\";"
                 "groups = ({ name = \"cluster\"; nodes = 4; }, { name = \"booster\"; nodes = 4; });"
                 "data = ({ name = \"input\"; bytes = \"2 GB\"; }, { name = \"result\"; bytes = \"1 GB\"; });"
                 "tasks = ({ name = \"prepare\"; out = \"input\"; flops = 2e11; },"
                 "  { name = \"solve\"; on = \"booster\"; in = \"input\"; out = \"result\"; flops = 6e14; "
                 "exchange = \"1 GB\"; });");
    scratch_file("mix.cfg",
                 "format = 1; workload = \"mix\"; platform = \"cb.cfg\";"
                 "jobs = ({ copies = 3; booster_nodes = 2; booster_flops = 1e14; bytes = \"1 GB\"; });");
}

static bool has_note(const json_t *run, const char *part) {
    g_autofree char *notes = json_dumps(part_of(run, "notes"), 0);
    return strstr(notes, part);
}

/* ---- Accelerators that were reported and not used ---- */

Test(gpu_jobs, a_stencil_and_adi_run_on_an_h100) {
    const json_t *run = simulated("halo -p h100 n=20000");
    cr_assert_eq(number_at(run, "accelerators"), 1);
    cr_assert(number_at(run, "time_s") > 0.2 && number_at(run, "time_s") < 0.3, "%g",
              number_at(run, "time_s"));
    cr_assert_eq(simulated_time("halo -p h100 n=20000 layout.cpu_ranks=0 layout.accelerator_ranks=1"),
                 number_at(run, "time_s"));
    cr_assert_gt(simulated_time("adi -p h100 n=400 accelerated=0"), 10 * simulated_time("adi -p h100 n=400"));
}

Test(gpu_jobs, an_allreduce_sums_on_the_gpus) {
    scratch_file("two.cfg",
                 "format = 1; nodes = { n = { count = 2; cores = 64; sockets = 2; memory = \"512 GiB\"; peak "
                 "= \"36 Gflop/s\";"
                 "  memory_bandwidth = \"180 GB/s\"; accelerator = { device = \"a100\"; count = 4; }; }; };"
                 "network = { rails = 4; bandwidth = \"23 GB/s\"; };");
    /* 1.6 GB over the fabric at 235 GB/s, 0.27 GB over a NIC at 23 GB/s, and 2.8 GB summed at 1358 GB/s */
    assert_close(simulated_time("collective -p two.cfg bytes=1GiB"), 6.85e-3 + 11.67e-3 + 2.08e-3, 0.03);
}

Test(gpu_jobs, a_booster_of_gpus_speeds_up_tasks_pic_and_mix) {
    write_cluster_booster();
    for (const char *const *job =
             WORDS("tk.cfg", "mix.cfg", "pic -p cb.cfg n=1024 particles=400 steps=4 iterations=4");
         *job; job++) {
        const json_t *with = simulated(*job);
        const json_t *without = simulated(format("%s accelerated=0", *job));
        cr_expect_eq(number_at(with, "accelerators"), 16, "%s", *job);
        cr_expect_eq(number_at(without, "accelerators"), 0, "%s", *job);
        cr_expect_gt(number_at(without, "time_s"), 8 * number_at(with, "time_s"), "%s", *job);
    }
}

Test(gpu_jobs, a_task_says_what_it_runs_on) {
    write_cluster_booster();
    const json_t *on_cores = simulated("tk.cfg tasks.1.runs_on=cpu");
    cr_assert_eq(number_at(on_cores, "accelerators"), 0);
    cr_assert_eq(number_at(on_cores, "time_s"), simulated_time("tk.cfg accelerated=0"));
    assert_refused("run tk.cfg tasks.0.runs_on=accelerator", "'prepare' needs an accelerator");
    /* Beside a task on the GPUs, one for the cores has all of them, and moves 62.5 MB each way over each host
     * link. */
    double more_s = simulated_time("tk.cfg tasks.2.name=finish tasks.2.on=booster tasks.2.inout=result "
                                   "tasks.2.flops=1e13 tasks.2.runs_on=cpu") -
                    simulated_time("tk.cfg");
    assert_close(more_s, 1e13 / (4 * 48 * 0.9 * 44.8e9) + 2 * 62.5e6 / 25e9, 0.01);
}

Test(gpu_jobs, linpack_needs_no_key) {
    const char *platform = made("n16.cfg", "nodes=16 accelerators=4 device=h100 rails=4 link=200Gb/s");
    for (const char *const *keys = WORDS("", " balance=virtual"); *keys; keys++) {
        const json_t *run = simulated(format("linpack -p %s%s", platform, *keys));
        cr_assert_eq(number_at(run, "accelerators"), 64);
        cr_assert_str_eq(text_at(run, "settings.matrix"), "accelerator");
        cr_assert_geq(number_at(run, "gflops"), 0.45 * 64 * 67e3);
    }
}

Test(gpu_jobs, linpack_keeps_the_matrix_on_the_host_where_it_must_or_should) {
    cr_assert_str_eq(text_at(simulated("linpack -p h100 n=110000 schedule=stock"), "settings.matrix"),
                     "host");
    const json_t *boards = simulated("linpack -p tsubame-1 platform.nodes.x4600.count=4");
    cr_assert_str_eq(text_at(boards, "settings.matrix"), "host");
    cr_assert_eq(number_at(boards, "accelerators"), 4);
    cr_assert_gt(number_at(boards, "gflops"),
                 1.3 * number_at(simulated("linpack -p tsubame-1 platform.nodes.x4600.count=4 accelerated=0"),
                                 "gflops"));
}

/* The host's memory carries neither the GPUs' messages, nor the panel at one core's even share. */
Test(gpu_jobs, linpack_on_gpus_is_not_held_to_a_cores_share_of_the_memory) {
    skip_if_sanitized();
    scratch_file("offer.cfg",
                 "format = 1; nodes = { gpu = { count = 128; cores = 192; sockets = 2; memory = \"768 GiB\"; "
                 "peak = \"38.4 Gflop/s\";"
                 "  memory_bandwidth = \"380 GB/s\"; accelerator = { device = \"h100\"; count = 4; }; }; };"
                 "network = { bandwidth = \"200 Gb/s\"; rails = 4; L = \"1.2 us\"; topology = \"fat-tree\"; "
                 "nodes_per_switch = 32; uplinks = 32; };");
    cr_assert_gt(number_at(simulated("linpack -p offer.cfg"), "gflops"), 14e6);
}

Test(gpu_jobs, a_lone_core_draws_10_to_30_gb_a_second) {
    for (const char *const *platform =
             WORDS("tsubame-4.0", "frontier", "tsubame-3.0", "example", made("new.cfg", "nodes=1"));
         *platform; platform++) {
        double bandwidth =
            24e8 / simulated_time(format("halo -p %s accelerated=0 n=10000 grid=1x1 steps=1", *platform));
        cr_expect(bandwidth >= 10e9 && bandwidth <= 30e9, "%s: %g", *platform, bandwidth);
    }
}

Test(gpu_jobs, a_shared_host_link_slows_linpacks_panels) {
    const char *job = format("linpack -p %s n=60000 grid=4x1 panel=host " GPU ".link.bandwidth=2GB/s",
                             made("one.cfg", "nodes=1 accelerators=4 device=h100"));
    cr_assert_gt(simulated_time(format("%s " GPU ".link.shared_by=4", job)), 2 * simulated_time(job));
}

Test(gpu_jobs, a_plug_ins_own_kernel_runs_resident_or_staged) {
    const char *job =
        FC_BUILT "/offloader.so -p h100 platform.nodes.host.accelerator.sustained_bandwidth=100GB/s";
    /* 1.6 GB at 100 GB/s; staged, also 0.8 GB each way at 55 GB/s */
    assert_close(simulated_time(job), 10e-6 + 0.016, 1e-9);
    assert_close(simulated_time(format("%s in_host=1", job)), 20e-6 + 0.016 + 1.6 / 55, 1e-9);
    const json_t *rated =
        simulated(format("%s platform.nodes.host.accelerator.own_kernels.step.bandwidth=50GB/s", job));
    assert_close(number_at(rated, "time_s"), 10e-6 + 0.032, 1e-9);
    cr_assert_not(has_note(rated, "no speed"));
    cr_assert(has_note(simulated(format("%s platform.nodes.host.own_kernels.step.bandwidth=5GB/s", job)),
                       "no speed"));
    cr_assert_eq(number_at(simulated(FC_PLUGIN_FILE " -p h100"), "accelerators"), 1);
}

Test(gpu_jobs, an_apus_memory_is_counted_once) {
    scratch_file("apu.cfg",
                 "format = 1; nodes = { apu = { count = 96; cores = 96; sockets = 4; memory = \"512 GiB\"; "
                 "peak = \"59.2 Gflop/s\";"
                 "  memory_bandwidth = \"230 GB/s\"; accelerator = { count = 4; peak = \"61.3 Tflop/s\"; "
                 "memory = \"128 GiB\";"
                 "    memory_bandwidth = \"5300 GB/s\"; link = { bandwidth = \"3000 GB/s\"; }; }; }; };"
                 "network = { bandwidth = \"200 Gb/s\"; rails = 4; };");
    for (const char *const *platform = WORDS("apu.cfg", made("new.cfg", "nodes=96 device=mi300a")); *platform;
         platform++)
        assert_refused(format("check linpack -p %s matrix=accelerator layout.cpu_ranks=4 "
                              "layout.accelerator_ranks=4 layout.accelerator_threads=23 n=3500000",
                              *platform),
                       "which has 512 GiB");
}

/* ---- Layouts ---- */

Test(gpu_jobs, a_layout_gets_accelerators_unless_it_asks_for_cores) {
    const char *job = format("halo -p %s", made("four.cfg", "nodes=4 accelerators=4 device=h100"));
    const struct {
        const char *keys;
        double ranks, accelerators;
    } cases[] = {{"seed=1", 16, 16},          {"layout.nodes=2", 8, 8},  {"layout.accelerator_ranks=2", 8, 8},
                 {"grid=4x8", 32, 16},        {"accelerated=50%", 8, 8}, {"layout.cpu_ranks=2", 8, 0},
                 {"layout.threads=56", 8, 0}, {"accelerated=0", 448, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const json_t *run = simulated(format("%s steps=1 %s", job, cases[i].keys));
        cr_expect(number_at(run, "ranks") == cases[i].ranks &&
                      number_at(run, "accelerators") == cases[i].accelerators,
                  "%s", cases[i].keys);
    }
}

Test(gpu_jobs, a_job_that_does_not_fit_the_accelerators_runs_on_the_cores) {
    const json_t *run = simulated("halo -p h100 n=80000 steps=1");
    cr_assert_eq(number_at(run, "accelerators"), 0);
    cr_assert(has_note(run, "cannot run on the accelerators"));
    assert_refused("run halo -p h100 n=80000 layout.accelerator_ranks=1", "on an accelerator of node 0");
    /* 16 (n + 4) (n + 2) bytes in 80 GiB */
    assert_refused("run halo -p h100 n=800000", "the largest n that fits on these ranks is 73268");
    assert_refused("run halo -p h100 accelerated=0 accelerator_data=staged",
                   "no rank of halo has an accelerator");
}

Test(gpu_jobs, no_job_drops_its_accelerators_in_silence) {
    write_cluster_booster();
    cr_assert(has_note(simulated("halo -p cb.cfg steps=1 layout.nodes=5"), "4 left with accelerators"));
    cr_assert(has_note(simulated("tk.cfg accelerated=1"), "'booster' runs on the cores"));
    cr_assert(has_note(simulated("mix.cfg accelerated=3"), "runs on the cores"));
    cr_assert(has_note(simulated("linpack -p h100 n=110000 schedule=stock"), "stays in the hosts' memory"));
    cr_assert_eq(
        number_at(simulated("halo -p cb.cfg steps=1 platform.nodes.accelerated.cores=2"), "accelerators"), 8);
}

Test(gpu_jobs, a_partial_layout_keeps_the_accelerators_of_a_mixed_machine) {
    write_cluster_booster();
    assert_close(simulated_time("tk.cfg layout.accelerator_threads=2"), simulated_time("tk.cfg"), 1e-3);
    cr_assert_eq(number_at(simulated("tk.cfg layout.accelerator_ranks=2"), "accelerators"), 8);
    cr_assert_eq(number_at(simulated("pic -p cb.cfg steps=1 layout.nodes=6"), "accelerators"), 8);
    cr_assert_eq(number_at(simulated("halo -p cb.cfg steps=1 layout.accelerator_ranks=1"), "ranks"), 4);
    const char *job = "halo -p cb.cfg n=40000 steps=2";
    assert_close(simulated_time(format(
                     "%s platform.exceptions.0.node=5 platform.exceptions.0.speed=0.5 leave_out=1", job)),
                 simulated_time(format("%s layout.nodes=3", job)), 1e-6);
}

Test(gpu_jobs, another_device_keeps_the_nodes_mesh) {
    const char *job =
        format("collective -p %s bytes=1GB", made("one.cfg", "nodes=1 accelerators=4 device=h100"));
    double h100_s = simulated_time(job);
    double a100_s = simulated_time(format("%s " GPU ".device=a100", job));
    cr_assert_lt(h100_s, a100_s);
    cr_assert_lt(a100_s, simulated_time(format("%s " GPU ".device=h100-pcie", job)));
}

Test(gpu_jobs, linpack_spills_what_does_not_fit) {
    const json_t *run = simulated(format("linpack -p %s n=240000", made("gh.cfg", "nodes=1 device=gh200")));
    cr_assert_str_eq(text_at(run, "settings.matrix"), "accelerator");
    cr_assert_geq(number_at(run, "settings.nb"), 256);
    cr_assert(has_note(run, "does not fit the accelerators"));
}

Test(gpu_jobs, a_board_for_dgemm_is_left_to_linpack) {
    const char *job = "halo -p tsubame-1 platform.nodes.x4600.count=2";
    cr_assert_eq(number_at(simulated(job), "ranks"), 32);
    const json_t *given = simulated(format("%s layout.accelerator_ranks=1", job));
    cr_assert_eq(number_at(given, "accelerators"), 0);
    cr_assert(has_note(given, "accelerators are idle"));
}

Test(gpu_jobs, balancing_counts_the_accelerators) {
    const char *job = "halo -p example n=20000 steps=10";
    double on_gpus_s = simulated_time(job);
    const json_t *weighted = simulated(format("%s balance=weighted", job));
    cr_assert_eq(number_at(weighted, "accelerators"), 8);
    cr_assert_eq(number_at(weighted, "nodes"), 16);
    cr_assert_lt(number_at(weighted, "time_s"), 0.8 * on_gpus_s);
    cr_assert_lt(simulated_time(format("%s balance=virtual", job)), on_gpus_s);
}

/* ---- What is used matters ---- */

static bool uses_class(const json_t *run, const char *class) {
    for (size_t i = 0; i < json_array_size(part_of(run, "links")); i++)
        if (g_str_equal(text_at(run, format("links.%zu.class", i)), class))
            return true;
    return false;
}

static void expect_slower(const char *job, const json_t *run, const char *what, const char *keys) {
    cr_expect_gt(simulated_time(format("%s %s", job, keys)), 1.02 * number_at(run, "time_s"),
                 "%s does not feel its %s", job, what);
}

/* Returns a bit for each of the four things that the job's result counts as used. */
static unsigned check_uses(const char *job) {
    const json_t *run = simulated(job);
    const json_t *layout = json_object_get(run, "layout");
    const json_t *last = layout ? json_array_get(layout, json_array_size(layout) - 1) : NULL;
    bool of_cores = last && number_at(last, "accelerator_ranks") == 0;
    const char *threads = of_cores ? "threads" : "accelerator_threads";
    const bool uses[] = {number_at(run, "accelerators") > 0, uses_class(run, "fabric"),
                         uses_class(run, "node link"),
                         last && number_at(last, threads) > 1 && !json_object_get(run, "parts")};
    if (uses[0])
        expect_slower(job, run, "accelerators", GPU ".peak=1Gflop/s " GPU ".memory_bandwidth=1MB/s");
    if (uses[1])
        expect_slower(job, run, "fabric", GPU ".fabric.bandwidth=10MB/s");
    if (uses[2])
        expect_slower(job, run, "rails",
                      strstr(job, "four.cfg") ? "platform.network.bandwidth=10MB/s"
                                              : "platform.modules.booster.bandwidth=10MB/s");
    if (uses[3])
        expect_slower(job, run, "threads", format("layout.%s=1", threads));
    return (uses[0] ? 1U : 0) | (uses[1] ? 2U : 0) | (uses[2] ? 4U : 0) | (uses[3] ? 8U : 0);
}

Test(gpu_jobs, whatever_a_result_counts_as_used_changes_its_time) {
    skip_if_sanitized();
    made("four.cfg", "nodes=4 accelerators=4 device=a100 rails=4");
    write_cluster_booster();
    const struct {
        const char *job;
        unsigned uses; /* 1 accelerators, 2 fabric, 4 rails, 8 threads */
    } cases[] = {{"linpack -p four.cfg n=40000 nb=1024 panel=host", 15},
                 {"halo -p four.cfg n=8000 steps=4", 7},
                 {"halo -p four.cfg n=8000 steps=4 layout.cpu_ranks=4 layout.threads=8", 12},
                 {"adi -p four.cfg n=128 steps=2", 7},
                 {"adi -p four.cfg n=128 steps=2 layout.cpu_ranks=4 layout.threads=8", 12},
                 {"collective -p four.cfg bytes=1MB", 7},
                 {"pingpong -p four.cfg bytes=1MB trips=2", 5},
                 {"pingpong -p four.cfg bytes=1MB trips=2 layout.nodes=1", 3},
                 {"sar -p four.cfg frames=32", 5},
                 {FC_PLUGIN_FILE " -p four.cfg steps=4", 7},
                 {"pic -p cb.cfg steps=2 iterations=2", 7},
                 {"tk.cfg", 7},
                 {"mix.cfg", 5}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_eq(check_uses(cases[i].job), cases[i].uses, "%s", cases[i].job);
    expect_slower("collective -p four.cfg bytes=64MB", simulated("collective -p four.cfg bytes=64MB"),
                  "number of rails", "platform.network.rails=1");
}

Test(gpu_jobs, both_engines_agree) {
    made("four.cfg", "nodes=4 device=mi250x");
    write_cluster_booster();
    for (const char *const *job = WORDS(
             "halo -p four.cfg n=8000 steps=4", "adi -p four.cfg steps=1",
             "collective -p four.cfg op=alltoall bytes=1MB",
             "halo -p four.cfg steps=3 accelerator_data=staged " GPU ".link.shared_by=2", "tk.cfg", "mix.cfg",
             "linpack -p four.cfg n=4000 nb=250 grid=4x4 forward=poll " GPU ".messages.path=staged");
         *job; job++)
        assert_close(simulated_time(format("%s --exact --engine fast", *job)),
                     simulated_time(format("%s --exact --engine simgrid", *job)), 1e-6);
}

/* ---- A planted bottleneck comes first ---- */

Test(gpu_jobs, explain_finds_a_gpus_memory_whose_bandwidth_is_only_guessed) {
    const json_t *answer = json_of(flopcast(format("explain halo -p %s n=20000 --json",
                                                   made("sheet.cfg", "nodes=1 accelerator_peak=20Tflop/s"))));
    cr_assert_str_eq(text_at(answer, "gains.0.resource"), "accelerator memory");
    assert_close(number_at(answer, "gains.0.gain"), 0.1, 0.01);
}

Test(gpu_jobs, explain_tells_the_memories_the_links_and_the_nics_apart) {
    skip_if_sanitized();
    const char *job = format("explain linpack -p %s n=20000 nb=512 panel=host --engine fast --json",
                             made("two.cfg", "nodes=2 accelerators=4 device=h100 rails=4 link=200Gb/s"));
    static const char *const plants[][2] = {{"platform.nodes.accelerated.memory_bandwidth=2GB/s", "memory"},
                                            {GPU ".memory_bandwidth=20GB/s", "accelerator memory"},
                                            {GPU ".link.bandwidth=500MB/s", "bus"},
                                            {GPU ".link.latency=50ms", "accelerator latency"},
                                            {GPU ".fabric.bandwidth=1GB/s", "fabric"},
                                            {"platform.network.bandwidth=200MB/s", "link"}};
    for (size_t i = 0; i < G_N_ELEMENTS(plants); i++)
        cr_expect_str_eq(text_at(json_of(flopcast(format("%s %s", job, plants[i][0]))), "gains.0.resource"),
                         plants[i][1]);
}
