/* Balancing policies, on two slow nodes and two that are three times as fast. */
#include "tests/support.h"

static void write_platform(void) {
    scratch_file("p.cfg", "format = 1; nodes = {\n"
                          "  slow = { count = 2; cores = 6; memory = \"8 GiB\"; peak = \"5 Gflop/s\";\n"
                          "    kernels = { dgemm = { half_k = 0; }; }; };\n"
                          "  fast = { like = \"slow\"; peak = \"15 Gflop/s\"; };\n"
                          "}; network = { bandwidth = \"25 GB/s\"; };");
}

TestSuite(balance, .init = write_platform);

static double ranks_on(const json_t *run, int group) {
    return number_at(run, format("layout.%d.cpu_ranks", group)) +
           number_at(run, format("layout.%d.accelerator_ranks", group));
}

/* DGEMM alone: equal shares give 4 x 27 Gflop/s, and perfect ones twice that. */
Test(balance, unequal_shares_come_near_the_sum_of_the_rates) {
    const char *job = "linpack -p p.cfg n=30000 nb=128";
    const json_t *equal = simulated(format("%s balance=equal", job));
    const json_t *virtual = simulated(format("%s balance=virtual", job));
    const json_t *weighted = simulated(format("%s balance=weighted", job));
    cr_assert_eq(ranks_on(equal, 0), ranks_on(equal, 1));
    cr_assert_eq(ranks_on(virtual, 1), 3 * ranks_on(virtual, 0));
    cr_assert_lt(number_at(equal, "gflops"), 108);
    assert_close(number_at(virtual, "gflops"), 2 * number_at(equal, "gflops"), 0.1);
    assert_close(number_at(weighted, "gflops"), 2 * number_at(equal, "gflops"), 0.1);
}

Test(balance, weights_change_nothing_among_like_nodes) {
    const char *job = "linpack -p p.cfg n=5000 nb=128 grid=2x3 layout.type=fast layout.threads=2";
    cr_assert_eq(simulated_time(format("%s balance=weighted", job)), simulated_time(job));
}

Test(balance, a_policys_settings_reproduce_its_run) {
    for (const char *const *policy = WORDS("equal", "virtual", "weighted"); *policy; policy++) {
        for (const char *const *job = WORDS("linpack nb=512", "halo n=4000 steps=3"); *job; job++) {
            const json_t *run = simulated(format("%s -p p.cfg balance=%s", *job, *policy));
            cr_assert_eq(simulated_time(format("%s -p p.cfg", settings_of(run))), number_at(run, "time_s"),
                         "%s", settings_of(run));
        }
    }
}

Test(balance, slow_nodes_can_be_left_out) {
    const json_t *run = simulated("linpack -p p.cfg n=20000 nb=128 balance=equal leave_out=2");
    cr_assert_eq(number_at(run, "nodes"), 2);
    cr_assert_str_eq(text_at(run, "layout.0.type"), "fast");
    assert_close(number_at(run, "gflops"), 162, 0.15);
    assert_refused("run linpack -p p.cfg leave_out=4", "has only 4 nodes");
}

Test(balance, a_share_of_the_nodes_keeps_its_accelerators) {
    const char *job = "linpack -p example n=30000 nb=512 balance=virtual";
    cr_assert_eq(number_at(simulated(format("%s accelerated=25%%", job)), "accelerators"), 2);
    cr_assert_eq(number_at(simulated(format("%s accelerated=0", job)), "accelerators"), 0);
    assert_refused(format("run %s accelerated=101%%", job), "accelerated");
    assert_refused("run pingpong -p example balance=virtual", "no work to balance");
}

/* An accelerator as fast as the four cores: a good split nearly halves DGEMM's time. */
Test(balance, a_split_puts_the_cores_to_work_and_an_adaptive_one_mends_a_bad_start) {
    scratch_file("g.cfg",
                 "format = 1; nodes = { it = { count = 1; cores = 4; memory = \"8 GiB\";\n"
                 "peak = \"10 Gflop/s\"; accelerator = { peak = \"40 Gflop/s\"; memory = \"8 GiB\";\n"
                 "link = { bandwidth = \"100 GB/s\"; }; }; }; }; network = { bandwidth = \"1 GB/s\"; };");
    const char *job =
        "linpack -p g.cfg n=20000 nb=256 matrix=host layout.cpu_ranks=0 layout.accelerator_ranks=1 "
        "layout.accelerator_threads=4";
    double whole = simulated_time(job);
    double fixed = simulated_time(format("%s split=fixed", job));
    /* The accelerator's DGEMM runs at 30 Gflop/s, and the cores add 36: 0.45, and a little for the rest. */
    assert_close(fixed / whole, 0.5, 0.1);
    cr_assert_gt(simulated_time(format("%s split=fixed cpu_share=0.9", job)), 1.5 * fixed);
    assert_close(simulated_time(format("%s split=adaptive cpu_share=0.9", job)), fixed, 0.08);
}

Test(balance, the_stencil_is_weighted_or_rebalanced_and_moving_data_costs_time) {
    const char *job = "halo -p p.cfg n=8000 grid=1x4 layout.cpu_ranks=1";
    double equal = simulated_time(job);
    double weighted = simulated_time(format("%s balance=weighted", job));
    double rebalanced = simulated_time(format("%s rebalance=10", job));
    assert_close(equal / weighted, 2, 0.05);
    /* The first tenth of the steps is unbalanced. */
    assert_close(rebalanced, 0.1 * equal + 0.9 * weighted, 0.05);
    const char *slow = "platform.network.bandwidth=100MB/s";
    cr_assert_gt(simulated_time(format("%s rebalance=10 %s", job, slow)) - rebalanced,
                 8000 * 1000 * 8 / 100e6, "a thousand columns at least must cross a link");
}

Test(balance, tsubame_gains_15_percent_from_virtual_ranks) {
    skip_if_sanitized();
    const json_t *runs = runs_of(flopcast("sweep tsubame-2006-11 balance=equal,virtual --json"));
    cr_assert_geq(number_at(runs, "1.gflops"), 1.15 * number_at(runs, "0.gflops"));
}

/* ---- For real ---- */

static void assert_passes(int processes, const char *arguments) {
    cr_assert(json_is_true(part_of(really_run(processes, arguments), "passed")), "%s", arguments);
}

Test(balance, weighted_linpack_solves_natively) {
    for (const char *const *shape = WORDS("1x4 nb=7", "2x2 nb=16 depth=2 bcast=4", "1x4 nb=64 depth=0");
         *shape; shape++)
        assert_passes(4,
                      format("linpack -p p.cfg n=301 balance=weighted layout.cpu_ranks=1 grid=%s", *shape));
    assert_passes(2, "linpack n=301 nb=16 grid=1x2 balance=weighted");
    assert_passes(4, "linpack -p p.cfg n=301 nb=16 balance=virtual");
}

Test(balance, both_runtimes_deal_alike) {
    const char *job = "linpack -p p.cfg n=301 nb=8 grid=1x4 depth=0 balance=weighted layout.cpu_ranks=1";
    const json_t *real = really_run(4, job);
    cr_assert_eq(number_at(real, "messages"), number_at(simulated(job), "messages"));
}

Test(balance, split_calls_solve_natively) {
    for (const char *const *split =
             WORDS("fixed", "fixed cpu_share=1", "adaptive", "adaptive forward=thread");
         *split; split++)
        assert_passes(
            2, format("linpack n=400 nb=24 grid=1x2 layout.cpu_ranks=0 layout.accelerator_ranks=1 split=%s",
                      *split));
}

Test(balance, the_stencil_stays_right_while_its_columns_move) {
    assert_passes(4, "halo -p p.cfg n=31 columns=90 grid=2x2 steps=20 balance=weighted layout.cpu_ranks=1");
    /* The weights are wrong for this host, so columns must move back. */
    assert_passes(
        4,
        "halo -p p.cfg n=200 columns=400 grid=1x4 steps=30 balance=weighted rebalance=3 layout.cpu_ranks=1");
}
