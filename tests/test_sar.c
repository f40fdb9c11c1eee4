/* Radar images, and the program that measures a GPU with them. */
#include "tests/support.h"
#include "workloads/sar/scene.h"

#include <complex.h>

Test(sar, real_ranks_and_threads_find_the_point_targets) {
    const char *const ways[] = {"size=32 contexts=switched", "size=128 contexts=funneled streams=2 seed=7",
                                "size=256 frames=3 seed=3"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        const json_t *run = really_run(2, format("sar frames=13 host_threads=3 %s", ways[i]));
        cr_assert(json_is_true(part_of(run, "passed")));
        cr_assert_eq(number_at(run, "missed_targets"), 0);
        cr_assert_eq(number_at(run, "launch_count"), 5 * number_at(run, "settings.frames"));
    }
}

Test(sar, an_image_without_its_targets_fails_the_check) {
    enum { SIDE = 32 };
    static double power[SIDE * SIDE];
    cr_assert_eq(fc_scene_missed(1, SIDE, power, 1), 4);
    for (int i = 0; i < SIDE * SIDE; i++)
        power[i] = 0.8;
    cr_assert_eq(fc_scene_missed(1, SIDE, power, 1), 4);
}

/* No GPU may be at hand, so its threads take turns here. */
Test(sar, the_gpus_butterflies_are_a_fourier_transform) {
    enum { M = 64 };
    for (int inverse = 0; inverse < 2; inverse++) {
        fc_pair line[M];
        for (int i = 0; i < M; i++)
            line[fc_bit_reversed(i, M)] = (fc_pair){(float)(i % 7), (float)(i % 5)};
        for (int span = 1; span < M; span *= 2)
            for (int number = 0; number < M / 2; number++)
                fc_butterfly(line, span, number, inverse);
        for (int f = 0; f < M; f++) {
            double complex sum = 0;
            for (int i = 0; i < M; i++)
                sum +=
                    ((double)(i % 7) + I * (double)(i % 5)) * cexp((inverse ? 2 : -2) * M_PI * I * f * i / M);
            cr_assert_lt(cabs(sum - line[f].re - I * line[f].im), 1e-3);
        }
    }
}

Test(sar, sharing_a_context_pays_on_every_node_of_a_cluster) {
    const char *job = "sar -p tsubame-2.0 layout.nodes=8 size=64";
    const json_t *funneled = simulated(format("%s contexts=funneled", job));
    cr_assert_eq(number_at(funneled, "accelerators"), 24);
    cr_assert_eq(number_at(funneled, "launch_count"), 24 * 64 * 5);
    cr_assert_lt(number_at(funneled, "time_s"), simulated_time(format("%s contexts=shared", job)));
    const char *crowded = format("%s layout.accelerator_ranks=12 host_threads=1", job);
    cr_assert_lt(simulated_time(format("%s contexts=mps", crowded)), 0.8 * simulated_time(crowded));
    assert_refused("run sar -p k20 size=100", "power of two");
    assert_refused("run sar -p c1060 size=4096", "kernel 'fft' can never run");
}

Test(sar, the_measurements_of_a_device_can_be_validated) {
    outcome done = program(FC_BIN "/../tests/gpu-rehearsal", "-o measured --rounds 1 --quick");
    cr_assert_eq(done.status, 0, "%s", done.err);
    assert_contains(text_file("measured/device.cfg"), "context_switch");
    const json_t *compared = json_of(flopcast("validate measured/runs.json -p measured/device.cfg --json"));
    cr_assert_eq(json_array_size(part_of(compared, "runs")), 3);
    assert_contains(text_at(compared, "runs.2.case"), "contexts=switched");
}

#ifdef FC_WITH_CUDA
Test(sar, without_a_gpu_the_cuda_back_end_says_so) {
    g_setenv("CUDA_VISIBLE_DEVICES", "", TRUE);
    outcome done = program(FC_BIN "/flopcast-gpu", "-o measured");
    cr_assert_eq(done.status, 1);
    assert_contains(done.err, "there is no GPU to use");
    assert_contains(native(1, "run sar backend=cuda").err, "there is no GPU to use");
    cr_assert_str_eq(text_at(really_run(1, "sar frames=1"), "backend"), "host");
}
#endif
