/* What a tuning finds can be run again, here and by HPL. */
#include "tests/support.h"

#include <string.h>

static const json_t *tuned(const char *arguments) {
    outcome done = flopcast(format("tune %s --json", arguments));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return json_of(done);
}

static void write_platform(void) {
    scratch_file("p.cfg", "format = 1; nodes = {\n"
                          "  slow = { count = 2; cores = 2; memory = \"256 MiB\"; peak = \"1 Gflop/s\";\n"
                          "    kernels = { dgemm = { half_k = 0; }; };\n"
                          "    power = { idle = \"100 W\"; busy = \"200 W\"; }; };\n"
                          "  fast = { like = \"slow\"; peak = \"4 Gflop/s\"; };\n"
                          "}; network = { bandwidth = \"5 GB/s\"; };");
}

TestSuite(tune, .init = write_platform);

Test(tune, the_best_beats_the_start_and_runs_again_from_its_settings) {
    const json_t *answer = tuned("linpack -p p.cfg --budget 20");
    cr_assert_leq(number_at(answer, "screened"), 20);
    cr_assert_gt(number_at(answer, "runs.0.gflops"),
                 1.8 * number_at(simulated("linpack -p p.cfg"), "gflops"));
    for (size_t i = 0; i < json_array_size(part_of(answer, "runs")); i++) {
        const json_t *run = json_array_get(part_of(answer, "runs"), i);
        cr_assert_eq(simulated_time(format("%s -p p.cfg", settings_of(run))), number_at(run, "time_s"));
        cr_assert_eq(json_array_size(part_of(run, "patches")) > 0,
                     strstr(settings_of(run), "weighted") || strstr(settings_of(run), "forward=thread"));
    }
}

Test(tune, with_equal_shares_slow_nodes_are_left_out) {
    const json_t *best = part_of(tuned("linpack -p p.cfg balance=equal nb=64,128 --budget 10"), "runs.0");
    cr_assert_eq(number_at(best, "settings.leave_out"), 2);
    cr_assert_str_eq(text_at(best, "settings.balance"), "equal");
    cr_assert(number_at(best, "settings.nb") == 64 || number_at(best, "settings.nb") == 128);
}

/* The slow nodes add a quarter to the rate, and double the power. */
Test(tune, speed_and_efficiency_are_different_aims) {
    const json_t *fastest = part_of(tuned("linpack -p p.cfg --budget 14"), "runs.0");
    const json_t *leanest = part_of(tuned("linpack -p p.cfg --budget 14 --aim efficiency"), "runs.0");
    cr_assert_eq(number_at(fastest, "nodes"), 4);
    cr_assert_eq(number_at(leanest, "nodes"), 2);
    cr_assert_gt(number_at(leanest, "gflops_per_watt"), 1.3 * number_at(fastest, "gflops_per_watt"));
    assert_refused("tune linpack -p dahu --aim efficiency", "power");
}

Test(tune, candidates_that_hardly_differ_are_said_to) {
    const char *line =
        "linpack -p dahu n=3000 nb=128 grid=1x2 balance=none bcast=0 depth=1 swap=0 forward=poll "
        "pmap=row leave_out=0";
    cr_assert(json_is_true(part_of(tuned(format("%s seed=1,2", line)), "runs.1.within_noise")));
    cr_assert(json_is_false(part_of(tuned(format("%s nbmin=4,128", line)), "runs.1.within_noise")));
    assert_contains(flopcast(format("tune %s seed=1,2", line)).out, "noise");
}

Test(tune, the_emitted_files_hold_the_best_set_up) {
    const json_t *best =
        part_of(tuned("linpack -p p.cfg balance=equal forward=poll --budget 12 --emit best"), "runs.0");
    const json_t *again = simulated("linpack -p p.cfg --dat best/HPL.dat balance=equal leave_out=2");
    cr_assert_str_eq(text_at(again, "table_row"), text_at(best, "table_row"));
    int ranks = (int)number_at(best, "ranks");
    assert_contains(text_file("best/launch.sh"), format("mpirun -np %d --rankfile rankfile", ranks));
    assert_contains(text_file("best/rankfile"), "rank 0=+n2 slot=0");
    assert_contains(text_file("best/rankfile"), format("rank %d=+n3 slot=", ranks - 1));
    assert_refused("tune halo -p p.cfg --emit best", "halo has no files to emit");
}

Test(tune, a_lone_host_is_named_since_it_has_no_allocation) {
    outcome done = flopcast("tune linpack -p example n=2000 platform.nodes.plain.count=1 "
                            "platform.nodes.gpu.count=0 --budget 4 --emit best");
    cr_assert_eq(done.status, 0, "%s", done.err);
    assert_contains(text_file("best/rankfile"), "rank 0=localhost slot=0");
}

Test(tune, it_finds_that_the_matrix_belongs_on_modern_gpus) {
    scratch_file("gpus.cfg", flopcast("new nodes=1 cores=16 accelerators=2 device=h100").out);
    scratch_file("job.cfg", "format = 1; workload = \"linpack\"; matrix = \"host\";");
    const json_t *result = tuned("job.cfg -p gpus.cfg n=30000 --budget 12");
    cr_assert_str_eq(text_at(result, "runs.0.settings.matrix"), "accelerator");
}

Test(tune, on_gpus_it_starts_from_the_defaults_and_ends_no_worse) {
    scratch_file("gpus.cfg", flopcast("new nodes=1 accelerators=4 device=h100").out);
    const json_t *plain = simulated("linpack -p gpus.cfg");
    const json_t *runs = part_of(tuned("linpack -p gpus.cfg --budget 8 --emit best"), "runs");
    bool has_start = false;
    for (size_t i = 0; i < json_array_size(runs); i++)
        has_start |= g_str_equal(settings_of(json_array_get(runs, i)), settings_of(plain));
    cr_assert(has_start);
    cr_assert_geq(number_at(runs, "0.gflops"), number_at(plain, "gflops"));
    assert_contains(text_file("best/rankfile"), "# rank 3 keeps its matrix on accelerator 3\n");
    assert_contains(text_file("best/stock/rankfile"), " hands DGEMM to accelerator 3\n");
}

/* The best set-up, merely stripped of its patches, gains only 3 % here. */
Test(tune, stock_hpl_gets_a_search_of_its_own) {
    scratch_file("m.cfg", "format = 1; base = \"example\"; nodes = { gpu = { accelerator = {\n"
                          "kernels = { dgemm = { rate = \"1.26 Tflop/s\"; }; }; }; }; };");
    scratch_file("job.cfg", "format = 1; workload = \"linpack\"; platform = \"m.cfg\";\n"
                            "balance = \"virtual\"; nb = 960; forward = \"thread\";");
    const json_t *runs = part_of(tuned("job.cfg --budget 20"), "runs");
    cr_assert_gt(json_array_size(part_of(runs, "0.patches")), 0);
    double stock_gflops = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (json_array_size(part_of(json_array_get(runs, i), "patches")) == 0)
            stock_gflops = number_at(json_array_get(runs, i), "gflops");
    cr_assert_gt(stock_gflops, 1.07 * number_at(simulated("job.cfg forward=poll"), "gflops"));
}

Test(tune, a_small_budget_goes_to_the_listed_values_and_says_what_it_missed) {
    const json_t *answer = tuned("linpack -p p.cfg n=2000 nb=256,64 --budget 2");
    cr_assert_eq(number_at(answer, "runs.0.settings.nb") + number_at(answer, "runs.1.settings.nb"), 256 + 64);
    cr_assert(json_is_true(part_of(answer, "budget_ran_out")));
    cr_assert_eq(json_array_size(part_of(answer, "notes")), 0);
    const char *line = "linpack -p p.cfg n=2000 nb=256,128,64,32 --budget";
    cr_assert_eq(json_array_size(part_of(tuned(format("%s 4", line)), "notes")), 0);
    cr_assert_str_eq(text_at(tuned(format("%s 2", line)), "notes.0"),
                     "The search did not reach nb=64, nb=32.");
    assert_contains(flopcast(format("tune %s 2", line)).out, "budget");
    cr_assert_eq(number_at(tuned("linpack -p p.cfg n=2000 balance=none --budget 2"), "screened"), 2);
    cr_assert(json_is_false(
        part_of(tuned("pingpong -p p.cfg platform.network.L=1us,2us --budget 2"), "budget_ran_out")));
}

Test(tune, a_rate_is_not_ranked_against_a_time_and_a_share_must_be_one) {
    assert_refused("tune halo -p example workload=halo,pingpong layout.nodes=2 layout.cpu_ranks=1 --budget 3",
                   "only some of the set-ups have a rate");
    assert_refused("tune linpack -p example n=1x%", "expected a share of the memory");
}
