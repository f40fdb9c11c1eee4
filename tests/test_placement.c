/* Ranks get the sockets, modules and nodes that the result says. */
#include "tests/support.h"

static void write_sockets(const char *speeds) {
    scratch_file("m.cfg", format("format = 1; network = { bandwidth = \"5 Gb/s\"; };\n"
                                 "nodes = { b = { count = 1; cores = 8; sockets = 2; memory = \"1 GiB\"; "
                                 "peak = \"20 Gflop/s\"; }; };\n"
                                 "exceptions = ({ node = 0; speed = %s; });",
                                 speeds));
}

static double time_with(const char *speeds, const char *layout) {
    write_sockets(speeds);
    return simulated_time(format("linpack -p m.cfg n=4000 %s", layout));
}

Test(placement, threads_that_span_sockets_keep_the_slowest_ones_pace) {
    const char *wide = "grid=1x1 layout.threads=8";
    assert_close(time_with("[1.0, 0.25]", wide), 4 * time_with("1", wide), 1e-6);
    assert_close(time_with("[0.25, 1.0]", wide), 4 * time_with("1", wide), 1e-6);
    assert_close(time_with("[1.0, 0.25]", "grid=1x1 layout.threads=5"),
                 4 * time_with("1", "grid=1x1 layout.threads=5"), 1e-6);
    assert_close(time_with("[1.0, 0.25]", "grid=1x1 layout.threads=4"),
                 time_with("1", "grid=1x1 layout.threads=4"), 1e-6);
}

Test(placement, tune_gives_each_socket_ranks_of_its_own) {
    /* The cores add up to 4 x 18 + 4 x 4.5 Gflop/s, and all at the slow pace to 36. */
    write_sockets("[1.0, 0.25]");
    const json_t *best =
        part_of(json_of(flopcast("tune linpack -p m.cfg n=6000 --budget 12 --json")), "runs.0");
    cr_assert_leq(number_at(best, "layout.0.threads"), 4);
    cr_assert_leq(number_at(best, "gflops"), 90);
    cr_assert_gt(number_at(best, "gflops"), 45);
}

static const char *const plasma = "pic -p deep n=64 steps=2 cluster_nodes=4 booster_nodes=16";

Test(placement, a_layout_keeps_parts_in_their_modules) {
    for (const char *const *layout =
             WORDS("layout.threads=16", "layout.0.type=booster layout.0.threads=16 layout.1.threads=16");
         *layout; layout++) {
        const json_t *run = simulated(format("%s %s", plasma, *layout));
        cr_assert_str_eq(text_at(run, "parts.0.module"), "cluster");
        cr_assert_str_eq(text_at(run, "parts.1.module"), "booster");
        cr_assert_eq(number_at(run, "nodes"), 20);
        cr_assert_eq(number_at(run, "layout.1.threads"), 16);
    }
    cr_assert_eq(
        simulated_time(format("%s layout.0.type=cluster layout.0.threads=16 layout.1.threads=61", plasma)),
        simulated_time(plasma));
    const char *on_booster = "pic -p deep n=64 steps=2 placement=booster booster_nodes=16";
    cr_assert_eq(simulated_time(format("%s layout.threads=61", on_booster)), simulated_time(on_booster));
    cr_assert_eq(number_at(simulated(format("%s layout.cpu_ranks=4", plasma)), "nodes"), 5);
    assert_refused(format("run %s layout.type=cluster", plasma),
                   "needs 16 ranks in the module 'booster', but its layout places 0");
}

Test(placement, the_layout_counts_the_ranks_that_there_are) {
    assert_contains(flopcast("run halo -p example accelerated=0 n=100 grid=2x2").out,
                    "1 node of plain, each with 4 CPU ranks");
    const json_t *layout = part_of(simulated("linpack -p example n=500 grid=1x9 layout.type=gpu "
                                             "layout.cpu_ranks=2 layout.accelerator_ranks=4"),
                                   "layout");
    cr_assert_eq(json_array_size(layout), 2);
    cr_assert_eq(number_at(layout, "0.nodes"), 1);
    cr_assert_eq(number_at(layout, "0.accelerator_ranks"), 4);
    cr_assert_eq(number_at(layout, "1.cpu_ranks"), 2);
    cr_assert_eq(number_at(layout, "1.accelerator_ranks"), 1);
    /* Both halves share the one node. */
    layout = part_of(simulated("pic -p workstation n=16 steps=1 cluster_nodes=1 booster_nodes=1"), "layout");
    cr_assert_eq(number_at(layout, "0.nodes"), 1);
    cr_assert_eq(number_at(layout, "0.cpu_ranks"), 2);
}

static double pooled_time(const char *speed) {
    return simulated_time(format(
        "mix -p deep jobs.0.name=a jobs.0.booster_flops=1e14 platform.nodes.booster.sockets=2 "
        "platform.exceptions.0.node=128 platform.exceptions.0.speed.0=1 platform.exceptions.0.speed.1=%s",
        speed));
}

Test(placement, a_pooled_rank_has_all_sockets_of_its_node) {
    assert_close(pooled_time("0.5"), 2 * pooled_time("1"), 0.01);
}
