/* The simulator as a user meets it. */
#include "tests/support.h"
#include "workloads/workloads.h"

#include <string.h>

#define SMALL_JOB "linpack -p example n=3000 nb=64 grid=6x8 ndiv=3"
#define SMALL SMALL_JOB " accelerated=0"

Test(cli, a_result_has_the_promised_keys) {
    const json_t *run = simulated(SMALL);
    double time_s = number_at(run, "time_s");
    assert_close(number_at(run, "gflops"), (2.0 / 3 * 27e9 + 1.5 * 9e6) / time_s / 1e9, 1e-12);
    cr_assert(json_is_true(json_object_get(run, "exact")));
    cr_assert_str_eq(fc_text_in(json_object_get(run, "settings"), "grid"), "6x8");
    assert_close(number_at(run, "peak_gflops"), 3 * 16 * 40, 1e-12);
}

Test(cli, the_breakdown_sums_to_the_time) {
    const char *const *jobs =
        WORDS((SMALL), "linpack -p example n=40000 nb=32 grid=6x8", "pingpong -p example",
              "collective -p example op=reduce bytes=1MB calls=3");
    for (; *jobs; jobs++) {
        const json_t *run = simulated(*jobs);
        const char *activity = NULL;
        const json_t *spent = NULL;
        double sum_s = 0;
        json_object_foreach(json_object_get(run, "breakdown_s"), activity, spent) {
            sum_s += json_real_value(spent);
        }
        assert_close(sum_s, number_at(run, "time_s"), 1e-9);
    }
}

Test(cli, pingpong_is_one_way_between_the_first_two_nodes) {
    /* 0.2 us + 1000 bytes at 4 GB/s + 1.2 us + 0.2 us */
    assert_close(simulated_time("pingpong -p example accelerated=0 bytes=1001"), 1.85e-6, 1e-9);
    assert_close(simulated_time("pingpong -p example accelerated=0 bytes=1001 platform.network.L=2.2us"),
                 2.85e-6, 1e-9);
    assert_close(simulated_time("pingpong -p example accelerated=0 bytes=1001 layout.threads=2"), 1.85e-6,
                 1e-9);
}

Test(cli, settings_passed_back_give_the_same_output) {
    const json_t *first = simulated("linpack -p example n=30000 nb=48 seed=7");
    cr_assert(json_equal(first, simulated(format("%s -p example", settings_of(first)))));
}

Test(cli, every_key_of_linpack_moves_the_time) {
    skip_if_sanitized();
    const char *const *changes =
        WORDS("n=3001", "nb=65", "grid=8x6", "pmap=column", "bcast=0", "bcast=2", "bcast=3", "bcast=4",
              "bcast=5", "depth=0", "depth=2", "forward=thread", "trsm=split", "swap=0", "swap=1",
              "swap_threshold=200", "equil=0", "pfact=0", "pfact=1", "rfact=0", "rfact=2", "nbmin=8",
              "ndiv=4", "seed=2", "layout.threads=2", "layout.cpu_ranks=6");
    double time_s = simulated_time(SMALL);
    for (; *changes; changes++)
        cr_assert_neq(simulated_time(format(SMALL " %s", *changes)), time_s, "%s", *changes);
}

Test(cli, every_figure_of_a_platform_moves_the_time) {
    skip_if_sanitized();
    const char *job =
        SMALL_JOB " matrix=host forward=poll layout.type=gpu layout.cpu_ranks=4 layout.accelerator_ranks=2";
    const char *const *changes = WORDS(
        "nodes.gpu.memory_bandwidth=1GB/s", "nodes.gpu.core_bandwidth=1GB/s", "nodes.gpu.sockets=1",
        "nodes.gpu.bandwidth=1GB/s", "nodes.gpu.os=5us", "nodes.gpu.or=5us", "nodes.gpu.g=5us",
        "nodes.gpu.within.L=5us", "nodes.gpu.within.G=1GB/s", "nodes.gpu.within.os=5us",
        "nodes.gpu.within.or=5us", "nodes.gpu.within.g=500us", "nodes.gpu.within.rendezvous=1GB",
        "nodes.gpu.kernels.dgemm.half_m=90", "nodes.gpu.kernels.dgemm.half_n=90",
        "nodes.gpu.kernels.dgemm.half_k=90", "nodes.gpu.kernels.dtrsm.rate=1Gflop/s",
        "nodes.gpu.kernels.pack_rows.bandwidth=1GB/s", "nodes.gpu.kernels.pivot_search.overhead=1us",
        "nodes.gpu.accelerator.peak=10Gflop/s", "nodes.gpu.accelerator.count=2",
        "nodes.gpu.accelerator.memory=1MiB", "nodes.gpu.accelerator.link.bandwidth=1GB/s",
        "nodes.gpu.accelerator.link.latency=1ms", "nodes.gpu.accelerator.link.duplex=half", "network.L=9us",
        "network.G=1GB/s", "network.rendezvous=0", "network.rails=2", "network.bandwidth=1GB/s");
    double time_s = simulated_time(job);
    for (; *changes; changes++)
        cr_assert_neq(simulated_time(format("%s platform.%s", job, *changes)), time_s, "%s", *changes);
}

Test(cli, a_grid_larger_than_the_machine_is_refused) {
    assert_refused("run linpack -p example grid=16x17",
                   "grid=16x17: the job needs 272 ranks, but example has room for 256; "
                   "with grid=16x16 the largest n that fits is ");
    assert_refused("run linpack -p example grid=2000000000x2000000000", "has room for 256");
}

Test(cli, a_matrix_larger_than_memory_is_refused_with_the_largest_that_fits) {
    scratch_file("job.cfg",
                 "format = 1; workload = \"linpack\"; platform = \"example\";\nn = 900000; accelerated = 0;");
    assert_refused("run job.cfg", "job.cfg:2: the job needs ");
    assert_refused("run job.cfg", "which has 64 GiB");
    int64_t largest = g_ascii_strtoll(strrchr(flopcast("run job.cfg").err, ' '), NULL, 10);
    /* 16 x 64 GiB would hold a bare matrix of 370,727 */
    cr_assert(largest > 350000 && largest < 370727);
    cr_assert_eq(flopcast(format("check job.cfg n=%d", (int)largest)).status, 0);
    cr_assert_eq(flopcast(format("check job.cfg n=%d", (int)largest + 1)).status, 2);
}

Test(cli, mistakes_in_a_command_are_named) {
    assert_refused("rnu linpack", "did you mean 'run'?");
    assert_refused("run linpak -p example", "did you mean 'linpack'?");
    assert_refused("run linpack", "no platform is given");
    assert_refused("run linpack -p exampel", "did you mean 'example'?");
    assert_refused("run linpack -p example bcats=1", "bcats=1: unknown key 'bcats'; did you mean 'bcast'?");
    assert_refused("run linpack -p example n", "expected KEY=VALUE");
    assert_refused("run linpack -p example --cfg=x", "--cfg");
    assert_refused("run linpack -p example platform.network.bandwidth=0", "out of range");
    assert_refused("run pingpong -p example --dat HPL.dat", "pingpong has no input file of its own");
}

Test(cli, a_timeline_changes_nothing_and_covers_the_run) {
    const char *job = "linpack -p example accelerated=0 n=20000 nb=16 grid=8x8";
    const json_t *run = simulated(format("%s --timeline t.json --timeline-ranks 0-3", job));
    cr_assert(json_is_false(json_object_get(run, "exact")));
    assert_close(number_at(run, "time_s"), simulated_time(job), 0);
    const json_t *events = json_object_get(json_file(scratch_path("t.json")), "traceEvents");
    double ends_us[4] = {0};
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (!json_object_get(json_object_get(event, "args"), "activity"))
            continue;
        double *end_us = &ends_us[(int)number_at(event, "tid")];
        if (number_at(event, "ts") < *end_us - 1e-4)
            cr_assert_fail("event %zu overlaps the one before", i);
        *end_us = number_at(event, "ts") + number_at(event, "dur");
    }
    assert_close(MAX(MAX(ends_us[0], ends_us[1]), MAX(ends_us[2], ends_us[3])),
                 number_at(run, "time_s") * 1e6, 1e-5);
}

Test(cli, a_refused_run_overwrites_nothing) {
    const char *path = scratch_file("t.json", "[1]");
    assert_refused("run linpack -p example nb=0 --timeline t.json --force", "nb=0");
    cr_assert_eq(json_array_size(json_file(path)), 1);
    scratch_file("base.cfg", "format = 1; base = \"example\";");
    scratch_file("own.cfg", "format = 1; base = \"base.cfg\";");
    assert_refused("run pingpong -p own.cfg --timeline ./base.cfg", "exists already");
    assert_refused("run " SMALL " --timeline missing/t.json", "cannot write there");
}

Test(cli, users_text_stays_text_in_json) {
    scratch_file("job.cfg", "format = 1; workload = \"pingpong\"; platform = \"example\"; description = \"a "
                            "\\\"b\\\" \\\\ %s\";");
    assert_contains(json_string_value(json_array_get(json_object_get(simulated("job.cfg"), "notes"), 0)),
                    "a \"b\" \\ %s");
}

Test(cli, everything_listed_passes_check) {
    const json_t *shipped =
        json_object_get(json_file(scratch_file("list.json", flopcast("list --json").out)), "shipped");
    for (const char *const *kind = WORDS("platforms", "jobs"); *kind; kind++) {
        const json_t *entries = json_object_get(shipped, *kind);
        cr_assert_geq(json_array_size(entries), 2);
        for (size_t i = 0; i < json_array_size(entries); i++) {
            const json_t *entry = json_array_get(entries, i);
            const char *advice = strstr(fc_text_in(entry, "description"), " -p ");
            outcome done = flopcast(format("check %s%s", fc_text_in(entry, "name"), advice ? advice : ""));
            cr_assert_eq(done.status, 0, "%s", done.err);
        }
    }
}

/* The full-size jobs are checked instead of run. */
Test(cli, the_examples_in_every_help_work) {
    int tried = 0;
    for (const char *const *command = WORDS("run", "check", "list"); *command; command++) {
        g_auto(GStrv) lines = g_strsplit(flopcast(format("%s --help", *command)).out, "\n", -1);
        for (GStrv line = lines; *line; line++) {
            if (!g_str_has_prefix(*line, "  flopcast "))
                continue;
            const char *words = *line + strlen("  flopcast ");
            outcome done = flopcast(
                g_str_has_prefix(words, "run tsubame") ? format("check%s", words + strlen("run")) : words);
            cr_assert_eq(done.status, 0, "%s: %s", *line, done.err);
            tried++;
        }
    }
    cr_assert_geq(tried, 6);
}

Test(cli, too_many_ranks_get_only_advice_that_can_be_followed) {
    for (const char *const *workload = WORDS("streams", "sar"); *workload; workload++)
        assert_refused(format("run %s -p a100 ranks=2", *workload), "has room for 1\n");
}
