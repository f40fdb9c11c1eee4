/* Meters, what a simulation reports to them, and the line on a terminal. */
#include "base/meter.h"
#include "tests/support.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static double latest;

static void note(double done) {
    cr_assert(done >= 0 && done <= 1, "%g", done);
    latest = done;
}

Test(progress, a_part_counts_by_its_share_of_the_whole) {
    g_auto(fc_meter) outer = {10, .tell = note};
    fc_meter_begin(&outer);
    fc_meter_next(2);
    fc_meter_report(1);
    fc_meter_next(4);
    g_auto(fc_meter) inner = {2};
    fc_meter_begin(&inner);
    fc_meter_next(1);
    fc_meter_report(0.5);
    assert_close(latest, (2 + 4 * 0.25) / 10, 1e-12);
}

Test(progress, a_further_pass_makes_the_whole_grow) {
    g_auto(fc_meter) meter = {.tell = note};
    fc_meter_begin(&meter);
    fc_meter_next(2);
    fc_meter_report(0.5); /* and is abandoned there */
    fc_meter_next(3);
    fc_meter_report(0);
    assert_close(latest, 1.0 / (1 + 3), 1e-12);
    meter.after = 4;
    fc_meter_report(1);
    assert_close(latest, 4.0 / 8, 1e-12);
}

Test(progress, the_library_reports_in_the_callers_process) {
    fc_job_request *request = fc_job_request_new(test_context(), "pingpong", NULL);
    fc_job_request_name_platform(request, "example");
    fc_plan *plan = fc_plan_new(request, 0, NULL);
    fc_result_free(fc_simulate(plan, &(fc_run_options){.progress = note, .samples = 2}, NULL));
    cr_assert_eq(latest, 1);
    fc_plan_free(plan);
    fc_job_request_free(request);
}

/* Starts a command that would run for long, with a terminal as its stderr. Reads until that shows `pattern`,
 * and then ends it. */
static void assert_shows(const char *line, const char *pattern) {
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0)
        cr_skip_test("there is no terminal");
    int screen = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
    g_auto(GStrv) argv = flopcast_argv(line);
    GPid process = 0;
    cr_assert(g_spawn_async_with_fds(scratch_path(""), argv, NULL,
                                     G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                                     &process, -1, -1, screen, NULL));
    close(screen);
    g_autoptr(GString) shown = g_string_new(NULL);
    char block[256];
    for (ssize_t count = 0; !g_regex_match_simple(pattern, shown->str, 0, 0) &&
                            (count = read(terminal, block, sizeof block)) > 0;)
        g_string_append_len(shown, block, count);
    kill(process, SIGTERM);
    waitpid(process, NULL, 0);
    close(terminal);
    cr_assert(g_regex_match_simple(pattern, shown->str, 0, 0), "%s: %s", line, shown->str);
}

Test(progress, a_terminal_shows_the_time_left, .timeout = 300) {
    skip_if_sanitized();
    const char *some = "[1-9][0-9]* % done, about [0-9.]+ (s|min|hours) left";
    assert_shows("run halo -p dahu steps=5000 --exact", some);
    assert_shows("run collective -p dahu calls=20000 --exact", some);
    assert_shows("explain halo -p dahu steps=1000 --exact --workers 1", some);
    assert_shows("run frontier --exact --insist", "0 % done, about [0-9.]+ (hours|days) left");
}

Test(progress, a_pipe_gets_nothing) {
    skip_if_sanitized();
    outcome done = flopcast("run pic -p deep steps=60 --exact");
    cr_assert_eq(done.status, 0);
    cr_assert_str_empty(done.err);
}
