/* A study sees one version of each input, whatever happens to the files while it runs. */
#include "tests/support.h"

#include <string.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

static void copy_file(const char *from, const char *to) {
    g_autofree char *bytes = NULL;
    size_t length = 0;
    cr_assert(g_file_get_contents(from, &bytes, &length, NULL));
    cr_assert(g_file_set_contents(scratch_path(to), bytes, (gssize)length, NULL));
}

static void write_inputs(void) {
    copy_file(FC_BUILT "/jitter.so", "own.so");
    copy_file(FC_PLUGIN_FILE, "other.so");
    scratch_file("job.cfg", "format = 1; workload = \"own.so\"; platform = \"p.cfg\"; own = 0.01;");
    scratch_file("p.cfg", "format = 1; base = \"b.cfg\";");
    scratch_file("q.cfg", "format = 1; base = \"b.cfg\"; nodes = { plain = { count = 2; }; };");
    scratch_file("b.cfg", "format = 1; base = \"example\";");
    scratch_file("other.cfg", "format = 1; base = \"dahu\";");
}

/* Each run does the meddling. The files that it names are part of a result, and so are left out. */
static json_t *result_with(const char *study, const char *meddling) {
    write_inputs();
    outcome done = flopcast(format("%s --workers 1 --json %s", study, meddling));
    cr_assert_eq(done.status, 0, "%s %s: %s", study, meddling, done.err);
    json_t *result = (json_t *)json_of(done);
    for (size_t i = 0; i < json_array_size(part_of(result, "runs")); i++)
        for (const char *const *key = WORDS("from", "to", "removed"); *key; key++)
            json_object_del((json_t *)part_of(result, format("runs.%zu.settings", i)), *key);
    return result;
}

Test(read_once, files_and_plug_ins_may_be_overwritten_or_removed) {
    skip_if_sanitized();
    for (const char *const *study = WORDS("sweep job.cfg work=1,2 platform=p.cfg,q.cfg",
                                          "tune job.cfg platform=p.cfg,q.cfg", "explain job.cfg");
         *study; study++) {
        const json_t *undisturbed = result_with(*study, "seed=1");
        for (const char *const *meddling =
                 WORDS("from=other.cfg to=p.cfg removed=q.cfg", "from=other.cfg to=b.cfg removed=job.cfg",
                       "from=other.cfg to=job.cfg removed=own.so", "from=other.so to=own.so removed=b.cfg");
             *meddling; meddling++) {
            cr_assert(json_equal(result_with(*study, *meddling), undisturbed), "%s %s", *study, *meddling);
            cr_assert_not(g_file_test(scratch_path(strrchr(*meddling, '=') + 1), G_FILE_TEST_EXISTS));
        }
    }
}

Test(read_once, two_plug_ins_with_kernels_of_one_name_can_be_swept) {
    write_inputs();
    scratch_file("job.cfg", "format = 1; platform = \"example\"; layout = { nodes = 1; cpu_ranks = 1; };");
    const json_t *runs = runs_of(flopcast("sweep job.cfg workload=own.so,other.so --json"));
    cr_assert_eq(number_at(runs, "0.time_s"), simulated_time("job.cfg workload=own.so"));
    cr_assert_eq(number_at(runs, "1.time_s"), simulated_time("job.cfg workload=other.so"));
}

static bool has_a_point(const char *directory) {
    g_autoptr(GDir) entries = g_dir_open(scratch_path(directory), 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, ".json"))
            return true;
    return false;
}

/* Changes a file as soon as the sweep has finished its first point. */
static void assert_one_version(const char *arguments, const char *file, const char *before,
                               const char *after) {
    const char *line = format("sweep %s platform.network.L=1:12us --workers 1 --json --dir", arguments);
    scratch_file(file, before);
    const char *expected = flopcast(format("%s undisturbed", line)).out;
    g_auto(GStrv) argv = flopcast_argv(format("%s kept", line));
    GPid process = 0;
    int output = -1;
    cr_assert(g_spawn_async_with_pipes(scratch_path(""), argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                       &process, NULL, &output, NULL, NULL));
    while (!has_a_point("kept") && waitpid(process, NULL, WNOHANG) == 0)
        g_usleep(200);
    scratch_file(file, after);
    g_autoptr(GIOChannel) channel = g_io_channel_unix_new(output);
    g_autofree char *text = NULL;
    g_io_channel_read_to_end(channel, &text, &(size_t){0}, NULL);
    waitpid(process, NULL, 0);
    assert_contains(expected, "time_s");
    cr_assert_str_eq(text, expected);
    const char *anew = flopcast(format("%s kept", line)).out;
    cr_assert_str_neq(anew, expected);
    cr_assert_str_eq(anew, flopcast(format("%s fresh", line)).out);
}

Test(read_once, a_trace_may_be_replaced_and_the_cache_has_the_version_that_ran) {
#define TRACE(flops)                                                                                         \
    "0 init\n0 compute " flops "\n0 send 1 0 8 0\n0 finalize\n1 init\n1 recv 0 0 8 0\n1 finalize\n"
    assert_one_version("trace.txt -p example layout.cpu_ranks=1", "trace.txt", TRACE("1e6"), TRACE("2e6"));
}

Test(read_once, and_so_may_an_hpl_dat) {
#define DAT(n)                                                                                               \
    "t\na\no\n6\n1\n" n "\n1\n32\n0\n1\n1\n2\n16.0\n1\n0\n1\n8\n1\n3\n1\n2\n1\n0\n1\n1\n1\n96\n0\n0\n0\n8\n"
    assert_one_version("linpack -p example --dat HPL.dat", "HPL.dat", DAT("200"), DAT("300"));
}

/* How often any process opens the trace. The closes are watched too, since inotify merges equal events that
 * follow each other. */
static int opens_in(const char *line) {
    int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    cr_assert_geq(inotify_add_watch(watch, scratch_path("trace.txt"), IN_OPEN | IN_CLOSE), 0);
    runs_of(flopcast(format("%s --json", line)));
    int opens = 0;
    for (struct inotify_event event; read(watch, &event, sizeof event) > 0;)
        opens += (event.mask & IN_OPEN) != 0;
    close(watch);
    return opens;
}

Test(read_once, a_study_opens_its_trace_as_often_as_one_run_does) {
    scratch_file("trace.txt", TRACE("1e6"));
    int once = opens_in("run trace.txt -p example");
    cr_assert_gt(once, 0);
    cr_assert_eq(opens_in("sweep trace.txt -p example layout.cpu_ranks=1 platform.network.L=1:5us"), once);
    cr_assert_eq(opens_in("tune trace.txt -p example layout.cpu_ranks=1,2"), once);
    cr_assert_eq(opens_in("explain trace.txt -p example"), once);
}
