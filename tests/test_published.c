/* The shipped machines against their published runs. Simulation is deterministic. */
#include "tests/support.h"

#include <math.h>

#define BOARD "platform.nodes.x4600.accelerator"

static double tflops(const char *job) {
    return number_at(simulated(job), "gflops") / 1000;
}

Test(published, the_two_fitted_runs) {
    assert_close(tflops("tsubame-2006-06"), 38.18, 0.05);
    assert_close(tflops("tsubame-2006-11"), 47.38, 0.05);
}

Test(published, june_2007) {
    assert_close(tflops("tsubame-2007-06"), 48.88, 0.08);
}

Test(published, november_2007_needs_its_boards_its_block_size_and_its_bus) {
    double published_setup = tflops("tsubame-2007-11");
    assert_close(published_setup, 56.43, 0.05);
    cr_assert_lt(tflops("tsubame-2007-11 " BOARD ".count=0"), 0.8 * published_setup);
    cr_assert_lt(tflops("tsubame-2007-11 nb=64"), 0.8 * published_setup);
    cr_assert_lt(tflops("tsubame-2007-11 " BOARD ".link.bandwidth=300MB/s"), 0.8 * published_setup);
}

/* On all 1,300 steps and all ranks the same job takes 17,541 s. */
Test(published, the_sample_of_november_2007_stands_for_every_step) {
    const json_t *run = simulated("tsubame-2007-11");
    assert_close(number_at(run, "time_s"), 17541, MIN(0.01, number_at(run, "detail.estimated_error")));
    cr_assert_lt(number_at(run, "detail.steps_simulated"), 400);
    cr_assert_eq(number_at(run, "detail.symmetric_rows"), 36);
}

Test(published, tsubame_2) {
    assert_close(tflops("tsubame-2.0"), 1192, 0.1);
}

/* Each of the runs that the words choose is within `limit`. */
static const json_t *assert_published(const char *words, size_t count, double limit) {
    const json_t *runs = runs_of(flopcast(format("validate --published %s --json", words)));
    cr_assert_eq(json_array_size(runs), count);
    for (size_t i = 0; i < count; i++)
        cr_assert_leq(fabs(number_at(json_array_get(runs, i), "rate_error")), limit, "%s",
                      text_at(json_array_get(runs, i), "case"));
    return runs;
}

Test(published, a_machine_that_new_describes) {
    assert_published("JEDI", 1, 0.05);
}

Test(published, a_quick_subset_of_dahu) {
    assert_published("settings anchored nb=128 depth=0 swap=1", 3, 0.03);
    assert_published("grids grid=16x60", 1, 0.05);
    const json_t *runs = assert_published("sizes n=500000", 3, 0.1);
    cr_assert_str_eq(text_at(json_array_get(runs, 0), "status"), "blind");
    cr_assert_str_eq(text_at(json_array_get(runs, 2), "status"), "fitted");
    cr_assert_leq(fabs(number_at(json_array_get(runs, 2), "rate_error")), 0.01,
                  "dahu-anchored needs fitting again");
    assert_refused("validate --published nowhere", "no published run");
}
