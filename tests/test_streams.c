/* Streams, hardware queues, copy engines and contexts, through the workload. */
#include "tests/support.h"

#include <math.h>
#include <string.h>

static const char *job_of(const char *platform, const char *launches) {
    return scratch_file("job.cfg",
                        format("format = 1; workload = \"streams\"; platform = \"%s\";\nlaunches = (\n%s);",
                               platform, launches));
}

static const char *launch(int stream, int blocks, int threads, double block_s, const char *more) {
    return format("{ stream = %d; blocks = %d; threads = %d; block_time = \"%.9g s\"; %s }", stream, blocks,
                  threads, block_s, more);
}

static const json_t *run_of(const char *platform, const char *const *launches, const char *words) {
    g_autofree char *list = g_strjoinv(",\n", (char **)launches);
    return simulated(format("%s%s%s", job_of(platform, list), *words ? " " : "", words));
}

static void assert_ends(const json_t *run, const double *ends_s, size_t count, double tolerance) {
    cr_assert_eq(json_array_size(part_of(run, "launches")), count);
    for (size_t i = 0; i < count; i++)
        assert_close(number_at(run, format("launches.%zu.end_s", i)), ends_s[i], tolerance);
}

#define ENDS(...) (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)

/* The measured ends are from the block logs that docs/validation.md credits. */
Test(streams, kernels_end_as_on_a_tx2_and_a_k5000) {
    assert_ends(simulated("tx2-blocks"), ENDS(6.0002, 12.0004, 11.0004, 10.0004), 0.01);
    const char *later = "at = \"0.25 s\";";
    assert_ends(run_of("k5000",
                       WORDS(launch(1, 8, 1024, 0.5, ""), launch(2, 8, 1024, 0.5, ""),
                             launch(3, 8, 1024, 0.5, later), launch(4, 8, 1024, 0.5, later)),
                       ""),
                ENDS(0.50002, 0.50088, 1.00003, 1.0009), 0.01);
    assert_ends(
        run_of("k5000",
               WORDS(launch(1, 28, 512, 0.5, ""), launch(2, 1, 1024, 0.5, later), launch(2, 1, 256, 0.5, "")),
               ""),
        ENDS(0.50002, 1.00003, 1.50005), 0.01);
}

Test(streams, one_queue_stalls_where_hyper_q_does_not) {
    assert_close(simulated_time("simple-hyperq"), 0.021, 0.1);
    assert_close(simulated_time("simple-hyperq -p gtx680"), 0.346, 0.1);
    /* 16 kernels at once, in four rounds. */
    assert_close(simulated_time("simple-hyperq -p gtx680 order=breadth-first"), 0.04, 0.01);
}

Test(streams, cuda_uses_eight_queues_unless_told_otherwise) {
    /* A queue has four streams. Each stream's second kernel overlaps the next one's first: five rounds. */
    const char *job = "streams -p h100 streams=32 kernels=2 kernel_time=10ms";
    assert_close(simulated_time(job), 0.05, 0.01);
    assert_close(simulated_time(format("%s platform.nodes.host.accelerator.queues=32", job)), 0.02, 0.02);
}

/* A third of the serial time each for the copy in, the kernel and the copy out, on a link of 6 GB/s. */
static double overlapped_s(const char *device, double serial_s, int streams, const char *order) {
    double part_s = serial_s / 3 / streams;
    return simulated_time(format("streams -p %s streams=%d kernels=1 kernel_time=%.9gs copy=%.0f order=%s",
                                 device, streams, part_s, part_s * 6e9, order));
}

Test(streams, copies_overlap_kernels_as_nvidia_measured) {
    const char *const devices[] = {"c1060", "c2050", "k20"};
    const double measured_s[][3] = {
        {12.92e-3, 13.64e-3, 8.85e-3}, {9.98e-3, 5.74e-3, 7.60e-3}, {7.10e-3, 3.97e-3, 3.97e-3}};
    for (int i = 0; i < 3; i++) {
        const double *real_s = measured_s[i];
        double times_s[] = {overlapped_s(devices[i], real_s[0], 1, "depth-first"),
                            overlapped_s(devices[i], real_s[0], 4, "depth-first"),
                            overlapped_s(devices[i], real_s[0], 4, "breadth-first")};
        for (int way = 0; way < 3; way++) {
            assert_close(times_s[way], real_s[way], 0.15);
            cr_assert(real_s[way] == real_s[(way + 1) % 3] ||
                          (real_s[way] < real_s[(way + 1) % 3]) == (times_s[way] < times_s[(way + 1) % 3]),
                      "%s", devices[i]);
        }
    }
}

Test(streams, the_default_stream_events_and_priorities_order_work) {
    assert_ends(
        run_of("k20", WORDS(launch(1, 1, 32, 1, ""), launch(0, 1, 32, 1, ""), launch(2, 1, 32, 1, "")), ""),
        ENDS(1, 2, 3), 1e-4);
    assert_ends(run_of("k20",
                       WORDS(launch(1, 1, 32, 2, "name = \"a [b]\";"),
                             launch(2, 1, 32, 1, "after = \"a [b]\";"), launch(3, 1, 32, 1, "")),
                       ""),
                ENDS(2, 3, 1), 1e-4);
    /* Ten waves of 26 blocks. The urgent kernel takes the second. */
    const char *first = launch(1, 260, 1024, 1, "");
    assert_ends(run_of("k20", WORDS(first, launch(2, 26, 1024, 1, "priority = -1;")), ""), ENDS(11, 2), 1e-4);
    assert_ends(run_of("k20", WORDS(first, launch(2, 26, 1024, 1, "")), ""), ENDS(10, 11), 1e-4);
}

Test(streams, kernels_that_run_together_share_and_the_older_goes_first) {
    /* Gilman's memory-bound pair took 955 and 961 ms together. */
    const char *streaming = "memory_share = 0.125;";
    assert_ends(
        run_of("k5000", WORDS(launch(1, 8, 256, 0.949, streaming), launch(2, 8, 256, 0.010, streaming)), ""),
        ENDS(0.955, 0.961), 0.01);
    /* The second gets 0.25 of the 0.75 that it wants, so a third of its work is done when the first ends. */
    const char *computing = "sm_share = 0.75;";
    assert_ends(run_of("k5000", WORDS(launch(1, 8, 256, 3, computing), launch(2, 8, 256, 3, computing)), ""),
                ENDS(3, 5), 1e-4);
    /* On SMs of their own they do not meet. */
    assert_ends(run_of("k5000", WORDS(launch(1, 4, 256, 3, computing), launch(2, 4, 256, 3, computing)), ""),
                ENDS(3, 3), 1e-4);
}

static double shared_s(const char *contexts, const char *words) {
    return simulated_time(format("streams -p c2050 host_threads=8 contexts=%s %s", contexts, words));
}

Test(streams, funneling_beats_a_shared_context_which_beats_switching) {
    for (const char *const *small = WORDS("kernels=50 kernel_time=100us", "kernels=50 kernel_time=5us",
                                          "streams=16 kernels=8 kernel_time=1ms");
         *small; small++)
        cr_assert(shared_s("funneled", *small) < shared_s("shared", *small) &&
                      shared_s("shared", *small) < shared_s("switched", *small),
                  "%s", *small);
    cr_assert_gt(shared_s("switched", "kernels=50 kernel_time=100us"),
                 7 * shared_s("funneled", "kernels=50 kernel_time=100us"));
    const char *filling = "kernels=5 kernel_time=100us blocks=1120 threads=192";
    assert_close(shared_s("switched", filling), shared_s("funneled", filling), 0.02);
    /* With no cost in the lock, nothing is left of the difference. */
    const char *free_lock = "kernels=50 kernel_time=5us platform.nodes.host.accelerator.lock=0s";
    assert_close(shared_s("shared", free_lock), shared_s("funneled", free_lock), 1e-9);
}

Test(streams, ranks_take_turns_unless_mps_joins_them) {
    const char *two = "streams -p a100 streams=1 kernels=1 kernel_time=1s ranks=2 layout.accelerator_ranks=2";
    /* A thousand slices of 2 ms, with 145 us between. Both kernels end near the end. */
    const json_t *sliced = simulated(two);
    assert_close(number_at(sliced, "time_s"), 2.145, 1e-3);
    cr_assert_gt(number_at(sliced, "launches.0.end_s"), 2.1);
    assert_close(simulated_time(format("%s contexts=mps", two)), 1, 1e-4);
    /* A K20 cannot preempt. */
    assert_ends(simulated(format("%s -p k20", two)), ENDS(1, 2), 1e-4);
    /* Hours of slices cost no more to simulate. */
    assert_close(simulated_time(format("%s kernel_time=10000s blocks=345600", two)), 2.145e6, 1e-3);
}

Test(streams, mps_gains_only_what_timed_blocks_leave_unused) {
    const char *job = "streams -p h100 streams=1 kernels=1 kernel_time=1s blocks=132 ranks=8 "
                      "layout.accelerator_ranks=8 contexts=mps";
    assert_close(simulated_time(job), 1, 1e-3);
    assert_contains(flopcast(format("run %s", job)).out, "The blocks are timed: each");
    /* Eight blocks on each SM want 8 x 0.5 of it, and 8 x 132 blocks want 10.56 times the bandwidth. */
    assert_close(simulated_time(format("%s sm_share=0.5", job)), 4, 1e-3);
    assert_close(simulated_time(format("%s memory_share=0.01", job)), 10.56, 1e-3);
    assert_contains(flopcast(format("run %s sm_share=0.5", job)).out, "50 %");
    /* A listed launch takes the job's share unless it has its own. */
    assert_ends(run_of("k5000", WORDS(launch(1, 8, 256, 3, "sm_share = 0.75;"), launch(2, 8, 256, 3, "")),
                       "sm_share=0.5"),
                ENDS(3, 4.5), 1e-4);
}

Test(streams, linpack_ranks_pay_for_switching_too) {
    const char *job = "linpack -p example n=8000 nb=500 grid=1x2 layout.type=gpu layout.cpu_ranks=0 "
                      "layout.accelerator_ranks=2 platform.nodes.gpu.accelerator.context_switch=1ms";
    cr_assert_gt(simulated_time(job), 1.02 * simulated_time(format("%s contexts=mps", job)));
}

Test(streams, a_platform_names_a_device_and_its_devices_may_share_a_link) {
    scratch_file("twin.cfg", "format = 1; base = \"workstation\"; nodes = { host = { accelerator = { device "
                             "= \"k20\"; count = 2; }; }; };");
    const char *job = "streams -p twin.cfg ranks=2 streams=1 kernels=1 kernel_time=0s copy=600MB";
    assert_close(simulated_time(job), 0.2, 1e-3);
    assert_close(simulated_time(format("%s platform.nodes.host.accelerator.link.shared_by=2", job)), 0.4,
                 1e-3);
    /* One stream's copy out meets the other's copy in. */
    const char *both = "streams -p k20 streams=2 kernels=1 kernel_time=0s copy=600MB";
    assert_close(simulated_time(both), 0.3, 1e-3);
    assert_close(simulated_time(format("%s platform.nodes.host.accelerator.link.duplex=half", both)), 0.4,
                 1e-3);
    scratch_file("loop.cfg", "format = 1; base = \"workstation\"; nodes = { host = { accelerator = { device "
                             "= \"loop.cfg\"; }; }; };");
    assert_refused("check loop.cfg", "circular");
    assert_refused("check k20 platform.nodes.host.accelerator.device=dahu", "describes no accelerator");
    assert_refused("check k20 platform.nodes.host.accelerator.capability=4.2", "4.2 is unknown");
}

Test(streams, bad_launches_are_refused_by_name_and_line) {
    assert_refused(
        format("run %s", job_of("c2050", format("%s,\n%s", launch(1, 1, 32, 1, ""),
                                                launch(1, 1, 1024, 1, "name = \"fat\"; registers = 40;")))),
        "job.cfg:4: kernel 'fat' can never run on c2050: a block needs 40960 registers, but the limit is "
        "32768");
    assert_refused("run streams -p c1060 threads=1024", "1024 threads");
    assert_refused(format("run %s", job_of("k20", launch(1, 1, 32, 1, "after = \"none\";"))),
                   "job.cfg:3: after: no earlier launch");
    assert_refused(format("run %s", job_of("k20", "{ blocks = 2; }")), "'block_time' is missing");
    assert_refused("run tx2-blocks kernel_time=1s", "cannot be combined with 'launches'");
    assert_refused("run streams -p dahu", "no rank has an accelerator");
    assert_refused("run streams -p k20 streams=60000 kernels=1000", "limit of 1,000,000");
}

static const char *random_launches(GRand *random, int count) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        const char *more =
            format("name = \"k%d\"; at = \"%d us\"; copy_in = %d; copy_out = %d; sm_share = %g; %s", i,
                   g_rand_int_range(random, 0, 100 * i + 1), g_rand_int_range(random, 0, 2) * 300000,
                   g_rand_int_range(random, 0, 2) * 100000, 0.5 * g_rand_int_range(random, 0, 2),
                   i % 5 == 4 ? format("after = \"k%d\";", i - 3) : "");
        g_string_append_printf(
            list, "%s%s\n", i ? "," : "",
            launch(g_rand_int_range(random, 0, 7), g_rand_int_range(random, 1, i % 4 ? 9 : 900),
                   g_rand_int_range(random, 1, 513), g_rand_double_range(random, 0, 3e-4), more));
    }
    return format("%s", list->str);
}

Test(streams, every_launch_ends_and_in_the_order_of_its_stream) {
    enum { COUNT = 60 };
    const char *const devices[] = {"c1060", "c2050", "gtx680", "k20", "jetson-tx2", "h100", "tsubame-1"};
    const char *const contexts[] = {"switched", "funneled", "shared", "mps"};
    for (guint32 seed = 0; seed < 56; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const json_t *run = simulated(format("%s contexts=%s host_threads=%u",
                                             job_of(devices[seed % 7], random_launches(random, COUNT)),
                                             contexts[seed % 4], 1 + seed % 3));
        const json_t *launches = part_of(run, "launches");
        cr_assert_eq(json_array_size(launches), COUNT, "seed %u", seed);
        double free_s[7] = {0};
        bool ordered = true;
        for (size_t i = 0; i < COUNT; i++) {
            const json_t *each = json_array_get(launches, i);
            double earliest_s = fmax(free_s[(int)number_at(each, "stream")],
                                     i % 5 == 4 ? number_at(json_array_get(launches, i - 3), "end_s") : 0);
            free_s[(int)number_at(each, "stream")] = number_at(each, "end_s");
            ordered = ordered &&
                      number_at(each, "start_s") >= fmax(earliest_s, number_at(each, "issued_s")) &&
                      number_at(each, "end_s") <= number_at(run, "time_s");
        }
        cr_assert(ordered && number_at(run, "sm_occupancy") <= 1, "seed %u", seed);
    }
}

Test(streams, timelines_and_reports_show_streams_and_occupancy) {
    const char *job = job_of("jetson-tx2", launch(5, 4, 512, 1, "name = \"<script>\"; copy_in = \"1 MB\";"));
    const json_t *run = simulated(format("%s --timeline t.json --report r.html", job));
    assert_close(number_at(run, "sm_occupancy"), 0.5, 1e-3);
    cr_assert_eq(number_at(run, "time_s"), simulated_time(job));
    assert_contains(text_file("t.json"), "rank 0 stream 5");
    assert_contains(text_file("t.json"), "{\"%\":50.0}");
    cr_assert(json_file(scratch_path("t.json")) != NULL);
    assert_contains(text_file("r.html"), "<title>&lt;script&gt;: ");
    assert_contains(text_file("r.html"), "SM occupancy");
    cr_assert(strstr(text_file("r.html"), "<script>") == NULL);
}

Test(streams, a_real_host_thread_runs_them_in_order) {
    for (const char *const *contexts = WORDS("funneled", "switched"); *contexts; contexts++) {
        const json_t *run = really_run(1, format("streams streams=3 kernels=2 kernel_time=2ms copy=1MB "
                                                 "host_threads=2 backend=host contexts=%s",
                                                 *contexts));
        cr_assert_eq(json_array_size(part_of(run, "copies")), 6);
        for (int stream = 0; stream < 3; stream++)
            cr_assert_geq(number_at(run, format("launches.%d.start_s", 2 * stream + 1)),
                          number_at(run, format("launches.%d.end_s", 2 * stream)));
    }
}

Test(streams, settings_reproduce_a_run) {
    const json_t *run = simulated("streams -p k20 kernel_time=12.3456us copy=1MiB");
    cr_assert_eq(number_at(run, "time_s"), simulated_time(format("%s -p k20", settings_of(run))));
}
