/* The approximations against --exact, at sizes that a test can afford. The benchmark has larger ones. */
#include "tests/support.h"

#include <math.h>

#define BENCHMARK FC_SOURCE "/validate/benchmark"
#define UNEVEN FC_BUILT "/uneven.so -p " BENCHMARK "/mixed.cfg accelerated=0 "
#define SLOW " platform.exceptions.0.node=0 platform.exceptions.0.speed=0.5"

/* Returns the default's run, which must be within `limit` of the exact one. */
static const json_t *assert_within(const char *job, double limit) {
    const json_t *run = simulated(job);
    const json_t *exact = simulated(format("%s --exact", job));
    double error = fabs(number_at(run, "time_s") / number_at(exact, "time_s") - 1);
    cr_assert(json_is_true(part_of(exact, "exact")));
    cr_assert_eq(number_at(exact, "detail.estimated_error"), 0);
    cr_assert_leq(error, limit, "%s is off by %g", job, error);
    cr_assert_leq(error, number_at(run, "detail.estimated_error") + 1e-9, "%s is off by %g", job, error);
    return run;
}

static bool is_sampled(const json_t *run) {
    return number_at(run, "detail.steps_simulated") < number_at(run, "detail.steps");
}

static void assert_sampled(const char *job) {
    cr_assert(is_sampled(assert_within(job, 0.02)), "%s", job);
}

/* Small messages may still go without flows. */
static void assert_every_step(const char *job, const char *reason) {
    const json_t *run = assert_within(job, 1e-4);
    cr_assert_not(is_sampled(run), "%s", job);
    assert_contains(text_at(run, "detail.not_sampled"), reason);
}

/* ---- Linpack ---- */

static const json_t *linpack(const char *job, const char *settings) {
    return assert_within(format(BENCHMARK "/%s-linpack.cfg %s", job, settings), 0.02);
}

Test(detail, a_square_grid_uses_all_three_approximations) {
    skip_if_sanitized();
    const json_t *run = linpack("heterogeneous", "grid=12x16 n=30000 nb=32");
    cr_assert(is_sampled(run));
    cr_assert(json_is_true(part_of(run, "detail.folded_series")));
    cr_assert(json_is_true(part_of(run, "detail.merged_rolls")));
}

Test(detail, a_wide_grid_without_look_ahead) {
    skip_if_sanitized();
    linpack("congested", "grid=4x48 depth=0");
}

Test(detail, rolls_whose_members_share_nodes) {
    skip_if_sanitized();
    linpack("congested", "grid=16x12 pmap=column bcast=3 n=24000 nb=48");
}

Test(detail, panels_that_leave_a_node_together_stay_together) {
    skip_if_sanitized();
    linpack("heterogeneous", "grid=8x24 n=52800 nb=48 bcast=0 depth=0 swap=1 pmap=column "
                             "platform.network.bandwidth=0.5GB/s platform.network.uplinks=3");
}

Test(detail, panels_forwarded_by_a_thread) {
    linpack("heterogeneous", "grid=8x14 n=16000 nb=32 forward=thread");
}

Test(detail, columns_dealt_by_weight_keep_their_shares_in_a_sample) {
    skip_if_sanitized();
    assert_sampled("linpack -p " BENCHMARK
                   "/mixed.cfg balance=weighted forward=poll grid=4x24 n=96000 nb=48");
}

Test(detail, rolls_that_take_most_of_the_time_are_not_merged) {
    skip_if_sanitized();
    const json_t *run = assert_within("collective -p " BENCHMARK
                                      "/mixed.cfg accelerated=0 op=bcast bytes=4MiB ranks=96 calls=130 "
                                      "platform.exceptions.0.node=9 platform.exceptions.0.bandwidth=50MB/s",
                                      0.02);
    cr_assert(json_is_false(part_of(run, "detail.merged_rolls")));
}

Test(detail, rolls_are_not_merged_behind_one_narrow_link) {
    skip_if_sanitized();
    const json_t *run = assert_within("linpack -p example accelerated=0 n=30000 nb=64 "
                                      "platform.exceptions.0.node=0 platform.exceptions.0.bandwidth=2Gb/s",
                                      0.02);
    cr_assert(json_is_false(part_of(run, "detail.merged_rolls")));
}

Test(detail, a_series_whose_turns_overlap_is_not_folded) {
    skip_if_sanitized();
    const json_t *run = assert_within(
        "pic -p " BENCHMARK "/heterogeneous.cfg accelerated=0 placement=cluster steps=100 particles=4 "
        "platform.exceptions.0.node=11 platform.exceptions.0.bandwidth=50MB/s",
        0.02);
    cr_assert(json_is_false(part_of(run, "detail.folded_series")));
}

/* ---- Slow nodes ---- */

Test(detail, a_slow_node_sets_the_pace_of_a_long_chain) {
    skip_if_sanitized();
    assert_close(simulated_time(FC_PLUGIN_FILE " -p tsubame-1 accelerated=0 ranks=2048 cells=100000000" SLOW),
                 0.489, 0.002);
    assert_within("halo -p dahu n=40000 steps=3000 grid=1x1024" SLOW, 0.02);
    assert_within(FC_PLUGIN_FILE " -p dahu-slow-nodes cells=100000000", 0.02);
}

Test(detail, a_sample_grows_until_a_slow_ranks_delay_has_reached_all) {
    skip_if_sanitized();
    const char *job = "halo -p " BENCHMARK "/mixed.cfg accelerated=0 n=8000 grid=1x320 steps=7000 "
                      "platform.exceptions.0.node=0 platform.exceptions.0.speed=0.9";
    const json_t *run = assert_within(job, 0.002);
    cr_assert(is_sampled(run) && number_at(run, "detail.passes") > 1);
    assert_close(number_at(run, "breakdown_s.exchange"),
                 number_at(simulated(format("%s --exact", job)), "breakdown_s.exchange"), 0.05);
}

Test(detail, the_rate_over_time_is_level_though_ranks_come_to_the_sample_at_different_times) {
    const json_t *run = simulated(
        FC_PLUGIN_FILE " -p example accelerated=0 ranks=128 steps=4000 cells=10000000 --report r.html" SLOW);
    cr_assert(is_sampled(run));
    for (int bin = 5; bin < 95; bin++)
        assert_close(number_at(run, format("profile.gflops.%d", bin)), number_at(run, "gflops"), 0.02);
}

/* Upstream of the slow node nobody ever waits for it. */
Test(detail, ranks_that_never_settle_still_add_up_to_the_time) {
    const json_t *run = assert_within(UNEVEN "pattern=pipeline platform.exceptions.0.node=4 "
                                             "platform.exceptions.0.speed=0.5",
                                      0.002);
    assert_close(number_at(run, "breakdown_s.talk") + number_at(run, "breakdown_s.work") +
                     number_at(run, "breakdown_s.idle"),
                 number_at(run, "time_s"), 1e-6);
}

/* ---- Repeated collectives, and small jobs whose links are full ---- */

Test(detail, the_calls_of_a_collective_are_sampled) {
    const char *job = "collective -p example accelerated=0 layout.cpu_ranks=2 ranks=20 bytes=3000 calls=3000";
    const json_t *run = assert_within(job, 0.01);
    cr_assert(is_sampled(run));
    assert_close(number_at(run, "mean_time_s"),
                 number_at(simulated(format("%s --exact", job)), "mean_time_s"), 0.01);
}

Test(detail, a_job_of_few_messages_batches_its_link_shares_once_they_are_costly) {
    skip_if_sanitized();
    g_autoptr(GString) job = g_string_new(
        "format = 1; workload = \"tasks\"; platform = \"deep\";"
        "groups = ({ name = \"cluster\"; nodes = 30; }, { name = \"booster\"; nodes = 100; }); data = (");
    enum { COUNT = 100 };
    for (int i = 0; i < COUNT; i++)
        g_string_append_printf(job, "{ name = \"d%d\"; bytes = \"%d MB\"; initial = true; }%s", i,
                               1 + i * 7 % 30, i + 1 < COUNT ? "," : "); tasks = (");
    for (int i = 0; i < COUNT; i++)
        g_string_append_printf(job, "{ name = \"t%d\"; on = \"booster\"; inout = \"d%d\"; flops = 1e9; }%s",
                               i, i, i + 1 < COUNT ? "," : ");");
    const json_t *run = assert_within(format("%s --engine fast", scratch_file("j.cfg", job->str)), 0.01);
    cr_assert(json_is_true(part_of(run, "detail.gathered_sharing")));
}

Test(detail, only_a_sample_of_changing_steps_batches_its_link_shares_early) {
    skip_if_sanitized();
    const json_t *equal = assert_within(
        "halo n=20011 steps=4000 grid=8x16 -p " BENCHMARK "/uniform.cfg platform.network.topology=dragonfly "
        "platform.network.nodes_per_router=2 platform.network.routers_per_group=4 "
        "platform.network.routing=minimal "
        "platform.network.bandwidth=5GB/s platform.network.L=1us",
        1e-3);
    const json_t *changing = simulated("linpack -p dahu n=250000 nb=128 grid=32x32 bcast=2 depth=0 swap=1");
    cr_assert(is_sampled(equal) && json_is_false(part_of(equal, "detail.gathered_sharing")));
    cr_assert(is_sampled(changing) && json_is_true(part_of(changing, "detail.gathered_sharing")));
}

/* ---- Loops that rebalance ---- */

static const json_t *rebalanced(const char *settings) {
    skip_if_sanitized();
    return assert_within(
        format("halo -p example accelerated=0 layout.cpu_ranks=2 grid=2x8 n=4000" SLOW " %s", settings),
        0.01);
}

Test(detail, settled_periods_are_sampled_after_the_columns_have_moved) {
    const json_t *run = rebalanced("steps=20050 rebalance=100");
    cr_assert_eq(number_at(run, "detail.steps"), 20050);
    cr_assert_lt(number_at(run, "detail.steps_simulated"), 1500);
}

Test(detail, the_sweeps_of_long_periods_are_sampled_too) {
    for (const char *const *length = WORDS("rebalance=1000", "rebalance=9000"); *length; length++) {
        const json_t *run = rebalanced(format("steps=20000 %s", *length));
        cr_assert_eq(number_at(run, "detail.steps"), 20000);
        cr_assert_lt(number_at(run, "detail.steps_simulated"), 2500);
    }
}

/* ---- Loops that nobody vouches for ---- */

Test(detail, a_period_is_found_and_sampled_whole) {
    assert_sampled(UNEVEN "cost=periodic every=100 steps=3208");
    assert_sampled(UNEVEN "cost=periodic every=37 clock=counter on=first pattern=ring");
}

Test(detail, a_drift_is_sampled_if_it_follows_the_index) {
    assert_sampled(UNEVEN "cost=drift heavy=5");
    assert_every_step(UNEVEN "cost=drift heavy=5 clock=counter", "misses some of the loop's work");
}

Test(detail, a_global_sum_of_real_values_does_not_stop_sampling) {
    assert_sampled(UNEVEN "pattern=sum ranks=32 steps=6400");
}

Test(detail, a_lone_burst_is_not_missed) {
    assert_every_step(UNEVEN "cost=burst every=1 heavy=2000 on=first", "bursts");
    assert_every_step(UNEVEN "cost=burst every=1 heavy=100000 on=messages bytes=4096", "bursts");
    assert_every_step(UNEVEN "cost=burst every=2 heavy=3 on=messages bytes=131072 pattern=pipeline",
                      "bursts");
}

Test(detail, what_a_survey_cannot_follow_is_run_in_full) {
    assert_every_step(UNEVEN "cost=timed every=10", "reads the clock");
    assert_every_step(UNEVEN "cost=steered every=3 heavy=1000", "do not repeat");
    assert_every_step(UNEVEN "cost=converging heavy=3 ranks=32 steps=6400", "values that the ranks exchange");
    assert_every_step(UNEVEN "cost=backlog", "stay busy");
    assert_every_step(UNEVEN "cost=wandering every=8 heavy=3", "load moves between ranks");
}

/* An even stride of 10 would meet only the heavy steps, or only the others. */
Test(detail, a_sample_does_not_lock_on_to_a_period_that_it_was_not_told_of) {
    assert_within(UNEVEN "vouched=1 cost=periodic every=2 heavy=3 steps=3208", 0.02);
    assert_within(UNEVEN "vouched=1 cost=periodic every=10 heavy=30 steps=3208", 0.02);
}

Test(detail, the_text_states_the_estimate_or_the_reason) {
    assert_contains(flopcast("run " UNEVEN "steps=4000").out, "(estimated error 0.5 %)");
    assert_contains(flopcast("run " UNEVEN "cost=timed").out, "Every step was simulated");
}

/* ---- One random job of each of the benchmark's groups ---- */

Test(detail, a_seeded_search) {
    skip_if_sanitized();
    outcome made = program(g_find_program_in_path("awk"), "-v here=" BENCHMARK " -v built=" FC_BUILT "/.. "
                                                          "-v count=11 -v seed=3 -f " BENCHMARK "/cases.awk");
    g_auto(GStrv) lines = g_strsplit(made.out, "\n", 0);
    cr_assert_eq(g_strv_length(lines), 15, "%s", made.err);
    for (GStrv line = lines; **line; line++)
        assert_within(strchr(*line, ' ') + 1, 0.02);
}
