/* Studies under a launcher give what a single process gives, once, whatever becomes of the further copies. */
#include "tests/support.h"

#include <string.h>

#define JOB "linpack -p example accelerated=0 n=600 grid=2x3"

static const char *const studies[] = {"tune " JOB " --budget 6", "explain " JOB, "run " JOB " --samples 5",
                                      "tune collective -p example ranks=4 bytes=8,4096", NULL};

/* A shell's words that start a copy as srun would. */
static const char *copy_of(int copy, const char *study) {
    return format("SLURM_PROCID=%d SLURM_STEP_NUM_TASKS=2 flopcast %s", copy, study);
}

Test(crew, launched_copies_give_the_result_of_one_process) {
    for (int i = 0; studies[i]; i++) {
        outcome alone = flopcast(format("%s --json --report one.html", studies[i]));
        outcome shared = launched(3, format("%s --json --report three.html --dir runs%d", studies[i], i));
        cr_assert_eq(shared.status, 0, "%s", shared.err);
        cr_assert_str_eq(shared.out, alone.out);
        cr_assert_str_eq(text_file("three.html"), text_file("one.html"));
    }
}

/* What is not run again is not saved again. */
Test(crew, a_further_copy_makes_runs_and_shows_nothing) {
    skip_if_sanitized();
    for (int i = 0; studies[i]; i++) {
        const char *study = format("%s --report r%d.html --dir runs%d", studies[i], i, i);
        const char *listing = format("ls -i runs%d", i);
        outcome helper = shell(format("%s; test ! -e r%d.html", copy_of(1, study), i));
        cr_assert(helper.status == 0 && !*helper.out && !*helper.err, "%s%s", helper.out, helper.err);
        const char *saved = shell(listing).out;
        assert_contains(saved, ".json");
        cr_assert_str_eq(shell(copy_of(0, study)).out, flopcast(studies[i]).out);
        cr_assert_str_eq(shell(listing).out, saved);
    }
}

Test(crew, only_the_first_copy_emits_files) {
    cr_assert_eq(shell(format("%s --emit best; test ! -e best", copy_of(1, studies[0]))).status, 0);
    cr_assert_eq(launched(2, format("%s --emit best", studies[0])).status, 0);
    assert_contains(text_file("best/HPL.dat"), "600");
}

/* The further copy is killed once it has begun to claim runs. */
Test(crew, the_runs_of_a_copy_that_dies_are_made_again, .timeout = 120) {
    const char *study = "run linpack -p example accelerated=0 n=3000 grid=4x8 --samples 8";
    const char *shared = format("%s --dir runs", study);
    outcome done = shell(format("%s & further=$!\nuntil test -e runs/claims; do sleep 0.01; done\n"
                                "%s & first=$!\nsleep 0.1; kill -9 $further || true; wait $first",
                                copy_of(1, shared), copy_of(0, shared)));
    cr_assert_eq(done.status, 0, "%s", done.err);
    cr_assert_str_eq(done.out, flopcast(study).out);
}

Test(crew, an_error_is_printed_once, .timeout = 120) {
    g_setenv("FAULT", "peer", TRUE);
    const char *const lines[] = {"explain " JOB " nb=0", "explain frontier --exact",
                                 "explain " FC_FAULTY_PLUGIN " -p example --insist"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        outcome done = launched(3, lines[i]);
        const char *message = strstr(done.err, "flopcast: ");
        cr_assert_eq(done.status, i < 2 ? 2 : 1, "%s", done.err);
        cr_assert(message && !strstr(message + 1, "flopcast: "), "%s", done.err);
    }
}

Test(crew, workers_and_a_folder_need_samples) {
    assert_refused("run " JOB " --workers 2", "--workers needs --samples");
    assert_refused("run " JOB " --dir runs", "--dir needs --samples");
}
