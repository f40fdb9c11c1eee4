/* A sweep gives what single runs give, however it is shared out or interrupted. */
#include "base/files.h"
#include "tests/support.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const twenty_five =
    "sweep linpack -p example n=600 grid=2x3 nb=32:128:24 bcast=0:4 --json";

static const char *swept(const char *line) {
    outcome done = flopcast(line);
    cr_assert_eq(done.status, 0, "%s", done.err);
    return done.out;
}

/* The paths of a cache's points, which end with NULL. */
static const char *const *entries_of(const char *directory) {
    static const char *paths[200];
    g_autoptr(GDir) entries = g_dir_open(scratch_path(directory), 0, NULL);
    size_t count = 0;
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        if (g_str_has_suffix(name, ".json") && count + 1 < G_N_ELEMENTS(paths))
            paths[count++] = format("%s/%s", directory, name);
    }
    paths[count] = NULL;
    return paths;
}

static guint points_in(const char *directory) {
    return g_strv_length((GStrv)entries_of(directory));
}

Test(sweep, a_hundred_points_are_a_hundred_single_runs) {
    skip_if_sanitized();
    const json_t *runs = runs_of(flopcast(format("%s platform.network.L=1us:8us:x2", twenty_five)));
    cr_assert_eq(json_array_size(runs), 100);
    for (int i = 0; i < 100; i++) {
        json_t *run = json_array_get(runs, (size_t)i);
        json_object_del(run, "point");
        cr_assert(json_equal(run, simulated(format("linpack -p example n=600 grid=2x3 nb=%d bcast=%d "
                                                   "platform.network.L=%dus",
                                                   32 + 24 * (i / 20), i / 4 % 5, 1 << (i % 4)))),
                  "point %d", i);
    }
}

Test(sweep, workers_and_launched_copies_give_the_serial_result) {
    const char *serial = swept(format("%s --workers 1 --dir one", twenty_five));
    cr_assert_str_eq(swept(format("%s --workers 7 --dir seven", twenty_five)), serial);
    outcome shared = launched(2, format("%s --dir common", twenty_five));
    cr_assert_eq(shared.status, 0, "%s", shared.err);
    cr_assert_str_eq(shared.out, serial);
    cr_assert_eq(points_in("common"), 25);
}

static void lead_a_group(void *unused) {
    setpgid(0, 0);
}

Test(sweep, a_killed_sweep_resumes) {
    g_auto(GStrv) argv = flopcast_argv(format("%s --workers 2 --dir kept", twenty_five));
    GPid process = 0;
    cr_assert(g_spawn_async(scratch_path(""), argv, NULL,
                            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, lead_a_group, NULL,
                            &process, NULL));
    while (points_in("kept") < 5 && waitpid(process, NULL, WNOHANG) == 0)
        g_usleep(200);
    kill(-process, SIGKILL);
    waitpid(process, NULL, 0);
    cr_assert_geq(points_in("kept"), 5);
    cr_assert_str_eq(swept(format("%s --dir kept", twenty_five)), swept(twenty_five));
}

/* What is not run again is not saved again. */
Test(sweep, finished_points_are_reused_but_never_after_a_change) {
    const char *line = "sweep pingpong -p p.cfg bytes=1,2 --dir kept --json";
    scratch_file("p.cfg", "format = 1; base = \"b.cfg\";");
    scratch_file("b.cfg", "format = 1; base = \"example\";");
    double before = number_at(runs_of(flopcast(line)), "0.time_s");
    const char *entry = scratch_path(entries_of("kept")[0]);
    cr_assert_eq(link(entry, scratch_path("same")), 0);
    cr_assert_eq(number_at(runs_of(flopcast(line)), "0.time_s"), before);
    cr_assert(fc_same_file(entry, scratch_path("same")));
    scratch_file("b.cfg", "format = 1; base = \"example\"; network = { L = \"2.2 us\"; };");
    assert_close(number_at(runs_of(flopcast(line)), "0.time_s"), before + 1e-6, 1e-9);
}

Test(sweep, a_damaged_entry_is_made_again) {
    const char *line = "sweep pingpong -p example bytes=1,2000 --dir kept --json";
    const char *right = swept(line);
    const char *const *entries = entries_of("kept");
    const char *whole = text_file(entries[0]);
    g_autoptr(GString) altered = g_string_new(whole);
    cr_assert_eq(g_string_replace(altered, "\"time_s\":", "\"time_s\":4", 1), 1);
    for (const char *const *damaged =
             WORDS(altered->str, "{\"time_s\": 42.0}", "[]", "{\"run\": {", text_file(entries[1]));
         *damaged; damaged++) {
        scratch_file(entries[0], *damaged);
        cr_assert_str_eq(swept(line), right);
        cr_assert_str_eq(text_file(entries[0]), whole);
    }
}

Test(sweep, a_failing_point_spoils_no_other) {
    outcome done = flopcast("sweep linpack -p example grid=2x2 n=500,99999999,600 --json");
    cr_assert_eq(done.status, 1);
    cr_assert_eq(number_at(json_of(done), "runs.1.time_s"),
                 simulated_time("linpack -p example grid=2x2 n=600"));
    cr_assert_str_eq(text_at(json_of(done), "failures.0.point.n"), "99999999");
    assert_contains(text_at(json_of(done), "failures.0.error"), "of memory");
    assert_refused("sweep linpack -p example nbb=1,2", "nbb");
}

Test(sweep, ranges_keep_their_units) {
    const json_t *axes = part_of(
        json_of(flopcast("sweep pingpong -p example bytes=512B:2KiB:x2,7 trips=3:1:-1 --json")), "axes");
    g_autofree char *text = json_dumps(axes, JSON_COMPACT);
    cr_assert_str_eq(text, "[{\"key\":\"bytes\",\"values\":[\"512B\",\"1024B\",\"2048B\",\"7\"]},"
                           "{\"key\":\"trips\",\"values\":[\"3\",\"2\",\"1\"]}]");
    assert_refused("sweep pingpong -p example bytes=8:1", "not a range");
    assert_refused("sweep pingpong -p example bytes=1:8:0", "not a range");
}

Test(sweep, a_million_points_are_refused_with_their_count) {
    assert_refused("sweep linpack -p example n=1:1000 nb=1:1000", "1,000,000 points");
    assert_refused("sweep linpack -p example n=1:1e15", "1,000,000,000,000,000 points");
}
