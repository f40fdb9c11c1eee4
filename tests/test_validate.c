/* The probe and the local suite, end to end at tiny sizes. Nothing here depends on how fast they run. */
#include "tests/support.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

Test(validate, a_probe_calibrates_a_platform_that_runs) {
    outcome done = native(3, "probe -o probe.json seconds=0.1");
    cr_assert_eq(done.status, 0, "%s", done.err);
    const json_t *probe = part_of(json_file(scratch_path("probe.json")), "probe");
    const json_t *link = json_array_get(part_of(probe, "links"), 0);
    for (const char *const *curve = WORDS("one_way", "stream", "send", "receive", "exchange", "loaded");
         *curve; curve++)
        cr_assert_geq(json_array_size(part_of(link, *curve)), 4, "%s", *curve);
    cr_assert_gt(number_at(link, "rendezvous_bytes"), 0);

    done = flopcast("calibrate probe.json probe.json nodes=4 accelerator=thread -o here.cfg");
    assert_contains(done.out, "Messages between nodes: nothing was measured");
    cr_assert_null(strstr(done.out, "did not call"), "every kernel is timed:\n%s", done.out);
    cr_assert_eq(
        number_at(simulated("linpack -p here.cfg n=1000 layout.accelerator_ranks=1"), "accelerators"), 4);
}

/* Two ranks that are held to one core get half of it at most, however idle the machine is. */
Test(validate, a_probe_that_lacks_its_cores_says_so) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    assert_contains(native(2, "probe -o probe.json seconds=0.1").out, "had their cores for only");
    cr_assert_lt(number_at(json_file(scratch_path("probe.json")), "probe.types.0.core_share"), 0.7);
    assert_contains(flopcast("calibrate probe.json -o here.cfg").out, "had their cores");
    assert_contains(flopcast("couple probe.json").err, "had their cores");
    assert_contains(text_file("here.cfg"), "probe.json had to share its cores");
}

Test(validate, a_probe_that_cannot_be_kept_is_refused_before_it_starts) {
    outcome done = native(2, "probe -o missing/probe.json seconds=600");
    cr_assert_eq(done.status, 2);
    assert_contains(done.err, "cannot write there");
}

static const json_t *assert_complete(outcome done) {
    const json_t *runs = part_of(json_of(done), "runs");
    bool failed = false;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        assert_close(number_at(run, "time_s"), number_at(run, "measured_s") * (1 + number_at(run, "error")),
                     1e-6);
        cr_assert(json_is_real(part_of(run, "naive_error")) &&
                  json_is_real(part_of(run, "error_at_speed_seen")));
        cr_assert(g_strv_contains(WORDS("pass", "marginal", "fail"), text_at(run, "verdict")));
        failed = failed || g_str_equal(text_at(run, "verdict"), "fail");
    }
    cr_assert_eq(done.status, failed);
    return runs;
}

Test(validate, the_suite_covers_each_set_up) {
    skip_if_sanitized();
    outcome done = flopcast("validate size=tiny rounds=1 -o here.cfg --json");
    const json_t *runs = assert_complete(done);
    cr_assert_geq(json_array_size(runs), 10, "%s", done.err);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const char *name = text_at(json_array_get(runs, i), "case");
        cr_assert_eq(number_at(json_array_get(runs, i), "accelerators"), strstr(name, "host-thread") != NULL,
                     "%s", name);
    }
    assert_contains(done.out, "(loopback TCP)");
    assert_contains(done.out, "(host-thread accelerator)");
    cr_assert_eq(flopcast("check here.cfg").status, 0);
}

Test(validate, a_layout_of_cores_is_simulated_without_the_host_thread) {
    const json_t *runs =
        assert_complete(flopcast("validate halo n=100 steps=5 layout.threads=1 rounds=1 --json"));
    cr_assert_eq(number_at(runs, "0.accelerators"), 0);
}

Test(validate, the_users_launcher_is_split_into_words_and_never_given_to_a_shell) {
    const char *script =
        "#!/bin/sh\ntest \"$1\" = '$(x);y' || exit 9\nshift\necho Job granted\nexec " FC_MPIEXEC
        " -n 2 \"$@\"\n";
    chmod(scratch_file("launch", script), 0700);
    const json_t *runs =
        assert_complete(flopcast("validate halo n=100 steps=5 rounds=2 --launcher=./launch\t$(x);y --json"));
    cr_assert_eq(number_at(json_array_get(runs, 0), "measurements"), 2);
    cr_assert_geq(number_at(runs, "0.spread"), 0);
}

Test(validate, a_failed_launch_writes_nothing) {
    outcome done = flopcast("validate size=tiny --launcher=false -o here.cfg");
    cr_assert_eq(done.status, 1);
    assert_contains(done.err, "this launch gave no result");
    assert_refused("validate --launcher=no-such-launcher -o here.cfg", "cannot start the launcher");
    cr_assert_not(g_file_test(scratch_path("here.cfg"), G_FILE_TEST_EXISTS));
}

/* Those that descend from a run started in the scratch folder have it as their own. */
static int processes_in_scratch(void) {
    g_autofree char *scratch = realpath(scratch_path(""), NULL);
    g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);
    int count = 0;
    for (const char *name = NULL; (name = g_dir_read_name(all));) {
        g_autofree char *link = g_strdup_printf("/proc/%s/cwd", name);
        g_autofree char *folder = g_file_read_link(link, NULL);
        count += g_strcmp0(folder, scratch) == 0;
    }
    return count;
}

static bool comes_to(int processes) {
    for (int tries = 0; tries < 1200 && processes_in_scratch() != processes; tries++)
        g_usleep(50000);
    return processes_in_scratch() == processes;
}

Test(validate, an_interrupted_run_leaves_no_process_and_no_file) {
    const int signals[] = {SIGTERM, SIGKILL};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        const char *program = FC_BIN "/flopcast";
        GPid process = 0;
        cr_assert(g_spawn_async(scratch_path(""), (char **)WORDS(program, "validate", "-o", "here.cfg"), NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &process,
                                NULL));
        cr_assert(comes_to(4), "flopcast, mpirun and two ranks");
        kill(process, signals[i]);
        waitpid(process, NULL, 0);
        cr_assert(comes_to(0));
        g_autoptr(GDir) folder = g_dir_open(scratch_path(""), 0, NULL);
        cr_assert_null(g_dir_read_name(folder));
    }
}
