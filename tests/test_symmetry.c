/* One process row that stands for all, against a simulation of every rank. */
#include "tests/support.h"

#include <math.h>

#define UNIFORM " -p " FC_SOURCE "/validate/benchmark/uniform.cfg "
#define ROWS FC_BUILT "/rows.so" UNIFORM
#define SLOW_NODE "platform.exceptions.0.node=1 platform.exceptions.0.speed=0.8"
#define POWER                                                                                                \
    "platform.nodes.equal.power.idle=100W platform.nodes.equal.power.busy=400W "                             \
    "platform.network.topology=fat-tree platform.network.nodes_per_switch=4 platform.network.uplinks=4"

typedef struct {
    const json_t *row, *exact;
} pair;

static pair both_ways(const char *job) {
    pair runs = {simulated(job), simulated(format("%s --exact", job))};
    cr_assert(json_object_get(part_of(runs.row, "detail"), "symmetric_rows"), "%s ran on every rank", job);
    cr_assert_not(json_object_get(part_of(runs.exact, "detail"), "symmetric_rows"));
    assert_close(number_at(runs.row, "time_s"), number_at(runs.exact, "time_s"),
                 MIN(number_at(runs.row, "detail.estimated_error"), 0.01));
    return runs;
}

static void assert_same(pair runs, const char *path, double relative) {
    double row = number_at(runs.row, path);
    double exact = number_at(runs.exact, path);
    cr_assert_leq(fabs(row - exact), relative * exact, "%s is %g, and not %g", path, row, exact);
}

static const json_t *class_in(const json_t *run, const char *name) {
    const json_t *links = part_of(run, "links");
    for (size_t i = 0; i < json_array_size(links); i++)
        if (g_str_equal(text_at(json_array_get(links, i), "class"), name))
            return json_array_get(links, i);
    cr_assert_fail("no %s is used", name);
    return NULL;
}

static void assert_same_use(pair runs, const char *class, double relative) {
    pair uses = {class_in(runs.row, class), class_in(runs.exact, class)};
    assert_same(uses, "class_count", 0);
    assert_same(uses, "class_utilisation", relative);
    assert_same(uses, "utilisation", 2 * relative);
}

/* Each activity, in shares of the whole time. */
static void assert_same_breakdown(pair runs, double most) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)part_of(runs.exact, "breakdown_s"), name, value) {
        double row_s = number_at(part_of(runs.row, "breakdown_s"), name);
        cr_assert_leq(fabs(row_s - json_number_value(value)), most * number_at(runs.exact, "time_s"),
                      "%s takes %g s, and not %g s", name, row_s, json_number_value(value));
    }
}

/* ---- The construct ---- */

Test(symmetry, a_ring_has_the_time_the_messages_and_the_links_of_all_rows) {
    pair runs = both_ways(ROWS POWER " grid=16x8");
    cr_assert_eq(number_at(runs.row, "detail.symmetric_rows"), 16);
    cr_assert_eq(number_at(runs.row, "messages"), 16 * 8 * 20);
    assert_same(runs, "time_s", 1e-4);
    assert_same(runs, "energy_j", 1e-4);
    assert_same(runs, "nodes", 0);
    assert_same_use(runs, "node link", 1e-4);
    assert_same_use(runs, "switch link", 1e-4);
}

/* A switch has four rows of two nodes. Only its last row sends to another switch, and the middle row is not
 * one of those: 16 MB through one uplink of 2 x 12.5 GB/s. */
Test(symmetry, a_link_that_only_absent_rows_cross_sets_the_pace) {
    const char *job = ROWS "grid=12x16 bytes=1MB work=1 platform.network.topology=fat-tree "
                           "platform.network.nodes_per_switch=8 platform.network.uplinks=1";
    pair runs = both_ways(job);
    assert_close(number_at(runs.row, "breakdown_s.exchange"), 20 * 16e6 / 25e9, 0.02);
    assert_same(runs, "time_s", 2e-4);
}

/* The rows that work 10 ms of every 20 wait for the others. */
Test(symmetry, rows_that_do_less_wait_in_their_next_exchange) {
    const json_t *run = simulated(ROWS POWER " pattern=long_work bytes=1MB platform.network.rendezvous=1kB");
    const json_t *exact = simulated(ROWS POWER " pattern=long_work bytes=1MB --exact");
    assert_close(number_at(run, "breakdown_s.work"), 20 * 0.015, 1e-9);
    assert_close(number_at(run, "energy_j"), number_at(exact, "energy_j"), 0.01);
}

Test(symmetry, values_come_from_the_stand_in) {
    assert_same(both_ways(ROWS "pattern=values"), "breakdown_s.work", 1e-9);
}

/* Eight rows have the values 1 to 8, whose sum is 288. */
Test(symmetry, a_sum_counts_every_row) {
    assert_close(number_at(both_ways(ROWS "pattern=sum").row, "breakdown_s.work"), 20 * 0.01 * 2.88, 1e-9);
}

/* The survey's sums do not arrive, and so give other work than the sample's. */
Test(symmetry, a_loop_with_a_sum_is_surveyed_on_one_row) {
    const json_t *run = both_ways(ROWS "pattern=sum steps=2000").row;
    assert_contains(text_at(run, "detail.not_sampled"), "misses some");
}

static void assert_every_rank(const char *job, const char *reason) {
    const json_t *run = simulated(job);
    cr_assert_not(json_object_get(part_of(run, "detail"), "symmetric_rows"), "%s", job);
    assert_contains(text_at(run, "detail.not_symmetric"), reason);
    assert_close(number_at(run, "time_s"), simulated_time(format("%s --exact", job)), 0.005);
}

Test(symmetry, a_program_that_breaks_its_promise_runs_on_every_rank) {
    assert_every_rank(ROWS "pattern=pipeline", "wait for each other in turn");
    assert_every_rank(ROWS "pattern=any_source", "receives from any");
    assert_every_rank(ROWS "pattern=probe", "polls");
    assert_every_rank(ROWS "pattern=diagonal", "another process row and column");
    assert_every_rank(ROWS "pattern=split", "splits a communicator");
    assert_every_rank(ROWS "pattern=gather", "own part");
    assert_every_rank(ROWS "pattern=remainder", "last process row takes longer");
    assert_every_rank(ROWS "pattern=misplaced", "fails on one row");
}

Test(symmetry, rows_that_differ_run_on_every_rank) {
    assert_every_rank(ROWS SLOW_NODE, "rows differ");
    assert_every_rank(ROWS "platform.exceptions.0.node=1 platform.exceptions.0.bandwidth=1GB/s",
                      "rows differ");
    assert_every_rank(ROWS "platform.nodes.equal.kernels.dgemm.variation=0.1", "vary");
    assert_every_rank(ROWS "grid=12x6", "rows differ");
}

Test(symmetry, a_run_that_is_mostly_messages_between_rows_is_repeated_on_every_rank) {
    assert_every_rank(ROWS "work=0", "cannot show");
}

Test(symmetry, a_timeline_has_every_rank) {
    const json_t *run = simulated(ROWS "--timeline ranks.json");
    assert_contains(text_at(run, "detail.not_symmetric"), "timeline");
}

/* ---- The workloads ---- */

Test(symmetry, linpack_has_the_breakdown_energy_and_links_of_all_rows) {
    skip_if_sanitized();
    pair runs = both_ways("linpack" UNIFORM POWER " accelerated=0 grid=6x16 nb=192 n=96000 forward=thread");
    assert_same_breakdown(runs, 0.005);
    assert_same(runs, "energy_j", 0.01);
    assert_same(runs, "kernels_s.dgemm", 0.002);
    assert_same_use(runs, "node link", 0.05);
}

Test(symmetry, the_row_of_a_slow_node_is_a_class_of_its_own) {
    skip_if_sanitized();
    for (int swap = 0; swap < 2; swap++) {
        pair runs = both_ways(format("linpack" UNIFORM POWER " " SLOW_NODE " accelerated=0 grid=8x8 nb=512 "
                                     "n=307200 forward=thread swap=%d",
                                     swap));
        cr_assert_eq(number_at(runs.row, "detail.row_classes"), 2);
        assert_same_breakdown(runs, 0.01);
        assert_same(runs, "energy_j", 0.01);
        assert_same_use(runs, "node link", 0.05);
    }
}

Test(symmetry, the_critical_path_passes_through_the_slow_class) {
    skip_if_sanitized();
    const json_t *run =
        part_of(runs_of(flopcast("explain linpack" UNIFORM SLOW_NODE " accelerated=0 grid=8x8 "
                                 "nb=512 n=307200 forward=thread --json")),
                "0");
    cr_assert_eq(number_at(run, "detail.row_classes"), 2);
    cr_assert_eq(number_at(run, "critical_nodes.0.node"), 1);
    cr_assert_gt(number_at(run, "critical_nodes.0.share"), 0.8);
}

Test(symmetry, linpack_on_accelerators_counts_them_all) {
    skip_if_sanitized();
    pair runs = both_ways("linpack" UNIFORM "grid=8x8 nb=512 platform.network.bandwidth=100GB/s");
    assert_same_breakdown(runs, 0.01);
    assert_same(runs, "accelerators", 0);
    assert_same(runs, "peak_gflops", 0);
    assert_same_use(runs, "accelerator", 0.01);
    assert_same_use(runs, "node link", 0.05);
}

Test(symmetry, the_critical_path_is_that_of_all_rows) {
    skip_if_sanitized();
    const char *job = "explain halo" UNIFORM "accelerated=0 grid=8x16 n=20000 steps=2000 --json";
    const json_t *row = part_of(runs_of(flopcast(job)), "0");
    cr_assert_eq(number_at(row, "detail.symmetric_rows"), 8);
    cr_assert_str_eq(text_at(row, "critical_path.0.activity"), "sweep");
    assert_close(number_at(row, "critical_path.0.time_s"), number_at(row, "breakdown_s.sweep"), 1e-6);
    cr_assert_leq(number_at(row, "critical_nodes.0.share"), 1.0 / 8 + 1e-9);
}

Test(symmetry, a_stencil_has_no_messages_beyond_its_borders) {
    pair runs = both_ways("halo" UNIFORM "accelerated=0 grid=24x16 n=30011 steps=700");
    double steps = number_at(runs.row, "detail.steps_simulated");
    cr_assert_eq(number_at(runs.row, "messages"), steps * 2 * (23 * 16 + 24 * 15));
    assert_same(runs, "kernels_s.stencil", 1e-4);
    assert_same_use(runs, "node link", 0.01);
}

Test(symmetry, adi_fills_its_pipeline) {
    skip_if_sanitized();
    assert_same_breakdown(
        both_ways("adi" UNIFORM "platform.nodes.equal.count=128 accelerated=0 grid=4x256 n=2048 steps=8"),
        0.03);
}

Test(symmetry, pic_on_one_module) {
    skip_if_sanitized();
    both_ways("pic" UNIFORM "platform.nodes.equal.count=96 placement=cluster accelerated=0 n=9600 "
              "particles=128 steps=400 iterations=10");
}

/* ---- Back substitution ---- */

Test(symmetry, a_sample_of_the_back_substitution_takes_its_time) {
    skip_if_sanitized();
    const char *job = "linpack" UNIFORM "accelerated=0 grid=2x48 nb=32 n=64000 bcast=0";
    pair runs = {simulated(job), simulated(format("%s --exact", job))};
    cr_assert_eq(number_at(runs.row, "detail.steps"), 2000);
    cr_assert_lt(number_at(runs.row, "detail.steps_simulated"), 1000);
    assert_same(runs, "kernels_s.dtrsv", 0.01);
    assert_same(runs, "kernels_s.dgemv", 0.02);
}
