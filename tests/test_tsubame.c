/* The shipped TSUBAME jobs against their published Rmax (TOP500). Simulation is deterministic. */
#include "tests/support.h"

#define BOARD "platform.nodes.x4600.accelerator"

TestSuite(tsubame, .init = skip_if_sanitized);

static double tflops(const char *job) {
    return fc_number_in(simulated(job), "gflops") / 1000;
}

Test(tsubame, the_two_fitted_runs) {
    assert_close(tflops("tsubame-2006-06"), 38.18, 0.05);
    assert_close(tflops("tsubame-2006-11"), 47.38, 0.05);
}

Test(tsubame, june_2007) {
    assert_close(tflops("tsubame-2007-06"), 48.88, 0.05);
}

Test(tsubame, november_2007_needs_its_boards_its_block_size_and_its_bus) {
    double published_setup = tflops("tsubame-2007-11");
    assert_close(published_setup, 56.43, 0.05);
    cr_assert_lt(tflops("tsubame-2007-11 " BOARD ".count=0"), 0.8 * published_setup);
    cr_assert_lt(tflops("tsubame-2007-11 nb=64"), 0.8 * published_setup);
    cr_assert_lt(tflops("tsubame-2007-11 " BOARD ".link.bandwidth=400MB/s"), 0.95 * published_setup);
}
