/* Real runs: they solve the system, and do what the simulator does. */
#include "tests/support.h"

#include <string.h>

/* Six grids, six broadcasts and three depths; N is a multiple of neither NB. */
static const char *every_variant(int swap) {
    return scratch_file("HPL.dat",
                        format("\n\n\n6\n1\n101\n2\n7 16\n%d\n6\n1 1 1 2 2 2\n1 2 3 1 2 3\n16.0\n"
                               "1\n2\n1\n4\n1\n2\n1\n1\n6\n0 1 2 3 4 5\n3\n0 1 2\n%d\n20\n0\n0\n1\n8\n",
                               swap % 2, swap));
}

static void assert_all_solve(int processes, const char *arguments, size_t count) {
    const json_t *runs = runs_of(native(processes, format("run linpack %s --json", arguments)));
    cr_assert_eq(json_array_size(runs), count);
    for (size_t i = 0; i < count; i++) {
        double residual = number_at(json_array_get(runs, i), "residual");
        cr_assert(residual > 0 && residual < 1, "%s: %g", fc_text_in(json_array_get(runs, i), "table_row"),
                  residual);
    }
}

Test(native, every_grid_broadcast_swap_and_depth_solves) {
    for (int swap = 0; swap <= 2; swap++)
        assert_all_solve(6, format("--dat %s", every_variant(swap)), 216);
}

Test(native, every_panel_variant_solves_at_awkward_sizes) {
    scratch_file("HPL.dat",
                 "\n\n\n6\n3\n5 48 61\n1\n12\n0\n1\n2\n2\n16.0\n3\n0 1 2\n2\n1 5\n2\n2 3\n3\n0 1 2\n"
                 "1\n1\n1\n1\n2\n64\n0\n0\n1\n8\n");
    assert_all_solve(4, "--dat HPL.dat", 108);
}

Test(native, tall_and_wide_grids_solve) {
    scratch_file("HPL.dat",
                 "\n\n\n6\n1\n150\n2\n4 21\n0\n6\n3 4 5 7 1 1\n2 1 1 1 5 7\n16.0\n1\n2\n1\n4\n1\n2\n1\n1\n"
                 "3\n2 3 5\n1\n1\n1\n64\n0\n0\n1\n8\n");
    assert_all_solve(7, "--dat HPL.dat swap=0", 36);
    assert_all_solve(7, "--dat HPL.dat swap=1", 36);
    assert_all_solve(7, "--dat HPL.dat swap=1 equil=0", 36);
}

Test(native, a_second_thread_may_forward_the_panels) {
    assert_all_solve(6, format("--dat %s forward=thread trsm=split nb=7", every_variant(2)), 108);
}

/* With swap=2, the last panels take the binary exchange. */
Test(native, the_vendors_schedule_solves_on_cores_and_on_accelerators) {
    const char *on_accelerators = "matrix=accelerator layout.accelerator_ranks=6 backend=host";
    for (int swap = 0; swap <= 2; swap++)
        assert_all_solve(6, format("--dat %s schedule=vendor depth=1 nb=7", every_variant(swap)), 36);
    for (const char *const *panel = WORDS("host", "shared", "accelerator"); *panel; panel++)
        assert_all_solve(
            6, format("n=333 nb=24 grid=3x2 tile=1x2 piece=1KiB panel=%s %s", *panel, on_accelerators), 1);
    assert_all_solve(4, "n=333 nb=24 grid=4x1 schedule=vendor equil=0 right_share=0.01 layout.threads=3", 1);
}

Test(native, buffers_that_are_fresh_at_each_step_lose_no_data) {
    skip_if_sanitized();
    assert_all_solve(2, "n=4200 nb=1400 grid=1x2", 1);
    assert_all_solve(3, "n=4500 nb=1200 grid=3x1 swap=0", 1);
}

Test(native, each_shared_kernel_runs_alone) {
    for (const fc_kernel *const *kernel = fc_shared_kernels; *kernel; kernel++)
        cr_assert(*kernel == &fc_timed ||
                      native(1, format("run kernel name=%s m=34 size=21 calls=2", (*kernel)->name)).status ==
                          0,
                  "%s", (*kernel)->name);
}

Test(native, a_host_thread_serves_as_the_accelerator) {
    assert_all_solve(
        4, "n=333 nb=32 grid=2x2 layout.cpu_ranks=1 layout.accelerator_ranks=1 --timeline t.json", 1);
    g_autofree char *timeline = NULL;
    cr_assert(g_file_get_contents(scratch_path("t.json"), &timeline, NULL, NULL));
    assert_contains(timeline, "\"name\":\"dgemm\",\"cat\":\"accelerator\"");
}

Test(native, the_halo_stencil_decays_as_it_must_on_every_grid) {
    for (const char *const *grid = WORDS("1x1", "1x4", "4x1", "2x2"); *grid; grid++) {
        const json_t *run = json_array_get(
            runs_of(native(4, format("run halo n=13 columns=22 steps=25 grid=%s --json", *grid))), 0);
        cr_assert(json_is_true(json_object_get(run, "passed")), "%s", *grid);
        double sum_s = 0;
        for (const char *const *activity = WORDS("exchange", "sweep", "idle"); *activity; activity++)
            sum_s += number_at(json_object_get(run, "breakdown_s"), *activity);
        assert_close(sum_s, number_at(run, "time_s"), 1e-9);
    }
}

/* No size is a multiple of the threads, and some are smaller. */
Test(native, threads_share_the_stencil_and_adi_without_changing_a_digit) {
    for (const char *const *job = WORDS("halo n=13 columns=2 steps=5", "adi n=7 steps=3 grid=2x1"); *job;
         job++) {
        const json_t *one = really_run(2, format("%s layout.threads=1", *job));
        const json_t *three = really_run(2, format("%s layout.threads=3", *job));
        cr_assert(json_is_true(json_object_get(three, "passed")), "%s", *job);
        cr_assert_eq(number_at(three, "deviation"), number_at(one, "deviation"), "%s", *job);
    }
}

Test(native, a_failed_residual_is_status_1) {
    outcome done = native(1, "run linpack n=100 threshold=1e-9");
    cr_assert_eq(done.status, 1);
    assert_contains(done.out, "FAILED");
}

Test(native, bad_input_is_status_2_and_said_once) {
    outcome done = native(2, "run linpack grid=2x2");
    cr_assert_eq(done.status, 2);
    assert_contains(done.err, "needs 4 ranks, but 2 were started");
    cr_assert_eq(strstr(done.err, "needs 4"), g_strrstr(done.err, "needs 4"));
    done = native(1, "run linpack n=100000000");
    cr_assert_eq(done.status, 2);
    assert_contains(done.err, "of memory");
}

Test(native, collectives_check_their_own_results) {
    const char *const *ops = WORDS("barrier", "bcast", "reduce", "allreduce", "allgather", "alltoall");
    for (; *ops; ops++) {
        const json_t *run =
            json_array_get(runs_of(native(3, format("run collective op=%s bytes=200001 --json", *ops))), 0);
        cr_assert(json_is_true(json_object_get(run, "passed")), "%s", *ops);
    }
}

/* Pivots decide how many rows move and where to, so the swap is compared by its plans and whole-U copies
 * alone. */
static bool is_decided_by_pivots(const json_t *event) {
    return g_str_equal(fc_text_or(json_object_get(event, "args"), "activity", ""), "swap") &&
           !g_strv_contains(WORDS("plan_swap", "permute", "swap_rows"), fc_text_or(event, "name", ""));
}

/* A rank's calls and messages in one activity, in order. Polling decides only how the update is cut into
 * chunks of columns, so with look-ahead the columns of like calls are added up. */
static const char *story(const json_t *timeline, int rank, const char *activity, bool polls) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) columns = json_object();
    const json_t *events = json_object_get(timeline, "traceEvents");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        const json_t *args = json_object_get(event, "args");
        const char *name = fc_text_or(event, "name", "");
        if (fc_count_or(event, "tid", 0) != rank ||
            g_strcmp0(fc_text_or(args, "activity", ""), activity) != 0 ||
            g_str_equal(name, "wait for receiver") || is_decided_by_pivots(event))
            continue;
        bool chunked = polls && (g_str_equal(activity, "update") || g_str_equal(name, "swap_rows"));
        const char *line = format("%s %s m%d k%d peer%d tag%d bytes%d", name, fc_text_or(event, "cat", ""),
                                  (int)fc_count_or(args, "m", 0), (int)fc_count_or(args, "k", 0),
                                  (int)fc_count_or(args, "peer", 0), (int)fc_count_or(args, "tag", 0),
                                  (int)fc_count_or(args, "bytes", 0));
        if (chunked)
            json_object_set_new(columns, line,
                                json_integer(fc_count_or(columns, line, 0) + fc_count_or(args, "n", 0)));
        else
            g_string_append_printf(text, "%s n%d\n", line, (int)fc_count_or(args, "n", 0));
    }
    g_autofree char *totals = json_object_size(columns) > 0 ? json_dumps(columns, JSON_SORT_KEYS) : NULL;
    return format("%s%s", text->str, totals ? totals : "");
}

Test(native, real_and_simulated_ranks_do_the_same) {
    const char *const *cases = WORDS(
        "depth=0 grid=2x3 bcast=0 swap=0", "depth=1 grid=2x3 bcast=1 swap=1", "depth=2 grid=1x6 bcast=3",
        "depth=0 grid=3x2 bcast=4 swap=1 pmap=column", "depth=1 grid=2x3 bcast=5 rfact=0 pfact=1");
    for (; *cases; cases++) {
        runs_of(native(6, format("run linpack n=150 nb=16 %s --timeline real.json --json", *cases)));
        simulated(format("linpack -p example n=150 nb=16 %s --timeline simulated.json --exact", *cases));
        const json_t *real = json_file(scratch_path("real.json"));
        const json_t *model = json_file(scratch_path("simulated.json"));
        bool polls = !g_str_has_prefix(*cases, "depth=0");
        for (int rank = 0; rank < 6; rank++) {
            for (const char *const *activity = WORDS("panel", "broadcast", "swap", "update", "solve");
                 *activity; activity++) {
                const char *expected = story(real, rank, *activity, polls);
                cr_assert_str_not_empty(expected, "%s: rank %d has no %s", *cases, rank, *activity);
                cr_assert_str_eq(story(model, rank, *activity, polls), expected, "%s: rank %d, %s", *cases,
                                 rank, *activity);
            }
        }
    }
}
