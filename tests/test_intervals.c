/* The noise and the margins that studies state do hold, and cost no more runs than they need. */
#include "base/statistics.h"
#include "tests/support.h"
#include "workloads/workloads.h"

#include <math.h>
#include <string.h>

#define JITTER FC_BUILT "/jitter.so -p example accelerated=0"

static const json_t *studied(const char *line) {
    outcome done = flopcast(format("%s --json", line));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return json_of(done);
}

Test(intervals, students_t_is_that_of_the_tables) {
    assert_close(fc_student(0.9, 1), 6.314, 1e-3);
    assert_close(fc_student(0.99, 2), 9.925, 1e-3);
    assert_close(fc_student(0.95, 7), 2.365, 1e-3);
    assert_close(fc_student(0.9, 999), 1.646, 1e-3);
}

/* The first two seeds happen to agree to 0.03 %. */
Test(intervals, the_noise_of_linpack_covers_other_seeds) {
    const char *job = "linpack -p example accelerated=0 n=8000 nb=128 grid=4x8";
    const json_t *answer = studied(format("explain %s", job));
    const json_t *others = part_of(studied(format("sweep %s seed=11:16", job)), "runs");
    double farthest = 0;
    for (int i = 0; i < 6; i++)
        farthest =
            fmax(farthest,
                 fabs(number_at(others, format("%d.time_s", i)) / number_at(answer, "runs.0.time_s") - 1));
    cr_assert_gt(farthest, 0.005);
    cr_assert(number_at(answer, "noise") > farthest && number_at(answer, "noise") < 0.05);
    cr_assert_eq(number_at(answer, "seeds"), 8);
    cr_assert(json_is_false(part_of(answer, "gains.0.within_noise")));
    cr_assert_lt(number_at(answer, "gains.0.margin"), number_at(answer, "noise") / 2);
}

/* With 1 % more work, a set-up is behind by 1 - 1 / 1.01, which is as much as its noise. */
Test(intervals, the_margins_of_tune_cover_the_true_loss) {
    enum { STUDIES = 20 };
    int covered = 0;
    double widths = 0;
    for (int study = 0; study < STUDIES; study++) {
        const json_t *second =
            part_of(studied(format("tune " JITTER " work=1,1.01 own=0.01 seed=%d", 1 + 8 * study)), "runs.1");
        double truth = number_at(second, "settings.work") > 1 ? 1 - 1 / 1.01 : -0.01;
        covered += fabs(number_at(second, "behind") - truth) <= number_at(second, "margin");
        widths += number_at(second, "margin");
    }
    cr_assert_geq(covered, STUDIES - 2);
    cr_assert_lt(widths / STUDIES, 0.02);
}

Test(intervals, noise_that_set_ups_share_cancels) {
    const json_t *tuning = studied("tune " JITTER " work=1,1.01 shared=0.03");
    cr_assert_gt(number_at(tuning, "noise"), 0.03);
    assert_close(number_at(tuning, "runs.1.behind"), 1 - 1 / 1.01, 1e-3);
    cr_assert(json_is_false(part_of(tuning, "runs.1.within_noise")));
    cr_assert_eq(number_at(studied("sweep " JITTER " work=1.01,1 shared=0.03"), "ranking.best"), 1);
}

Test(intervals, where_three_seeds_agree_no_more_are_run) {
    const json_t *answer = studied("explain " JITTER " log=explained");
    cr_assert_eq(number_at(answer, "seeds"), 1);
    cr_assert_eq(number_at(answer, "noise"), 0);
    cr_assert_eq(strlen(text_file("explained")), 3 + json_array_size(part_of(answer, "gains")));
    for (int again = 0; again < 2; again++) {
        studied("sweep " JITTER " work=1:4 log=swept");
        cr_assert_eq(strlen(text_file("swept")), 4 + 2);
    }
}

Test(intervals, workloads_that_get_no_other_seeds_do_not_depend_on_them) {
    for (const char *const *job =
             WORDS("pingpong -p example", "collective -p example ranks=8", "halo -p example grid=2x2 steps=3",
                   "adi -p example grid=2x2 steps=2", "streams -p a100", "sar -p a100 frames=4",
                   "pic -p deep steps=2 iterations=2 nodes=8");
         *job; job++) {
        const json_t *run = simulated(*job);
        cr_assert(fc_workload_named(text_at(run, "workload"))->search->ignores_seed);
        cr_assert(json_equal(part_of(run, "breakdown_s"),
                             part_of(simulated(format("%s seed=7", *job)), "breakdown_s")));
    }
    cr_assert_gt(number_at(studied("explain halo -p example accelerated=0 grid=2x2 steps=3 "
                                   "platform.nodes.plain.kernels.stencil.variation=0.1"),
                           "noise"),
                 0.01);
}

/* Two samples alone would span a third of the runs. */
Test(intervals, that_of_a_few_samples_holds_nine_runs_in_ten) {
    const char *job =
        "halo -p example accelerated=0 grid=1x1 steps=1 platform.nodes.plain.drift=0.05 --samples";
    const json_t *times = part_of(simulated(format("%s 40 seed=1000", job)), "samples.times_s");
    int inside = 0;
    for (int seed = 0; seed < 40; seed++) {
        const json_t *samples = part_of(simulated(format("%s 2 seed=%d", job, seed)), "samples");
        double time_s = number_at(times, format("%d", seed));
        inside += time_s >= number_at(samples, "low_s") && time_s <= number_at(samples, "high_s");
    }
    cr_assert_geq(inside, 32);
}

Test(intervals, the_number_of_workers_changes_nothing) {
    for (const char *const *study = WORDS("explain " JITTER " own=0.01", "tune " JITTER " own=0.01"); *study;
         study++) {
        cr_assert(
            json_equal(studied(format("%s --workers 1", *study)), studied(format("%s --workers 3", *study))));
        assert_refused(format("%s --workers 0", *study), "--workers");
    }
}
