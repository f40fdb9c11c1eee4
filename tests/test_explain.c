/* A fault that is planted comes first in the explanation. */
#include "tests/support.h"

static const json_t *explained(const char *arguments) {
    outcome done = flopcast(format("explain %s --json", arguments));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return json_of(done);
}

static const char *const on_cpus =
    "linpack -p example accelerated=0 n=16000 nb=256 grid=4x4 layout.threads=16";

Test(explain, a_slow_node) {
    const json_t *answer =
        explained(format("%s platform.exceptions.0.node=5 platform.exceptions.0.speed=0.5", on_cpus));
    cr_assert_str_eq(text_at(answer, "gains.0.resource"), "slow node");
    assert_contains(text_at(answer, "gains.0.sentence"),
                    "Repairing node 5, which has 50 % of the usual speed");
    cr_assert_eq(number_at(answer, "runs.0.critical_nodes.0.node"), 5);
    cr_assert_eq(number_at(answer, "runs.0.awaited_nodes.0.node"), 5);
    double ratio = number_at(answer, "runs.0.time_s") / simulated_time(on_cpus);
    cr_assert_float_eq(1 + number_at(answer, "gains.0.gain"), ratio, number_at(answer, "gains.0.margin"));
    cr_assert_lt(number_at(answer, "gains.0.margin"), 0.05);
}

Test(explain, a_slow_link) {
    const json_t *answer = explained(
        format("%s platform.exceptions.0.node=11 platform.exceptions.0.bandwidth=300MB/s", on_cpus));
    cr_assert_str_eq(text_at(answer, "gains.0.resource"), "slow link");
    cr_assert_eq(number_at(answer, "gains.0.node"), 11);
    assert_contains(text_at(answer, "runs.0.links.0.name"), "node 11 ");
}

Test(explain, a_slow_bus) {
    const json_t *answer =
        explained("linpack -p example n=16000 nb=512 grid=2x4 matrix=host layout.type=gpu layout.cpu_ranks=0 "
                  "layout.accelerator_ranks=1 layout.accelerator_threads=15 "
                  "platform.nodes.gpu.accelerator.link.bandwidth=500MB/s");
    cr_assert_str_eq(text_at(answer, "gains.0.resource"), "bus");
    cr_assert_str_eq(text_at(answer, "runs.0.links.0.class"), "accelerator bus");
}

Test(explain, a_sound_machine_wants_faster_cpus_and_small_messages_less_latency) {
    cr_assert_str_eq(text_at(explained("linpack -p dahu n=20000 grid=2x2"), "gains.0.resource"), "cpu");
    const json_t *answer = explained("pingpong -p example accelerated=0 bytes=1");
    cr_assert_str_eq(text_at(answer, "gains.0.resource"), "latency");
    assert_close(number_at(answer, "gains.0.gain"), 0.1, 1e-6);
}

Test(explain, the_critical_path_is_as_long_as_the_run) {
    for (const char *const *job = WORDS(on_cpus, "halo -p example n=4000 grid=4x8 steps=10",
                                        "linpack -p example n=12000 nb=512 balance=virtual");
         *job; job++) {
        const json_t *run = part_of(explained(*job), "runs.0");
        double sum_s = 0;
        for (size_t i = 0; i < json_array_size(part_of(run, "critical_path")); i++)
            sum_s += number_at(run, format("critical_path.%zu.time_s", i));
        assert_close(sum_s, number_at(run, "time_s"), 1e-6);
        cr_assert_eq(number_at(run, "time_s"), simulated_time(*job));
    }
}

/* Left to itself, the policy would answer the faster CPUs with a grid that does worse. */
Test(explain, a_gain_is_not_lost_to_a_policys_new_grid) {
    const char *job = "linpack -p tsubame-1 accelerated=50% balance=virtual nb=960 forward=thread "
                      "platform.nodes.x4600.count=6 platform.nodes.x4600.memory=16GiB";
    const json_t *answer = explained(job);
    const json_t *run = part_of(answer, "runs.0");
    const char *faster = format("%s %s", job, text_at(answer, "gains.0.overrides.0"));
    const json_t *anew = simulated(faster);
    const json_t *kept = simulated(
        format("%s n=%.0f grid=%s", faster, number_at(run, "settings.n"), text_at(run, "settings.grid")));
    cr_assert_str_eq(text_at(answer, "gains.0.resource"), "cpu");
    cr_assert_gt(number_at(kept, "gflops"), number_at(anew, "gflops"));
    cr_assert_str_eq(text_at(answer, "gains.0.overrides.2"),
                     format("grid=%s", text_at(run, "settings.grid")));
    cr_assert_float_eq(1 + number_at(answer, "gains.0.gain"),
                       number_at(kept, "gflops") / number_at(run, "gflops"),
                       number_at(answer, "gains.0.margin"));
}
