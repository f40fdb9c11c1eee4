/* The stated limits under caps on memory and time, and runs that are cut off. */
#include "tests/support.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* The caps are of data and CPU time, many times what is needed, so that only a growth of the wrong order
 * meets them. */
static outcome capped(const char *caps, const char *line) {
    skip_if_sanitized();
    return program("/usr/bin/prlimit", format("%s " FC_BIN "/flopcast %s", caps, line));
}

static void assert_works(const char *caps, const char *line) {
    outcome done = capped(caps, line);
    cr_assert_eq(done.status, 0, "%s: %s", line, done.err);
}

static void assert_refused_quickly(const char *line, const char *part) {
    outcome done = capped("--cpu=10 --data=500000000", line);
    cr_assert_eq(done.status, 2, "%s: %s", line, done.err);
    assert_contains(done.err, part);
}

Test(limits, a_million_nodes_in_every_topology) {
    for (const char *const *topology = WORDS("switch", "fat-tree", "torus", "dragonfly"); *topology;
         topology++) {
        assert_works("--cpu=60 --data=1000000000",
                     format("new nodes=1000000 topology=%s -o %s.cfg", *topology, *topology));
        assert_works("--cpu=60 --data=1000000000", format("run pingpong -p %s.cfg", *topology));
    }
    assert_refused_quickly("check example platform.nodes.plain.count=600000 platform.nodes.gpu.count=600000",
                           "expected 1 to 1,000,000");
}

Test(limits, the_most_ranks) {
    assert_works("--cpu=90",
                 "run halo -p example platform.nodes.plain.count=16384 n=5120 grid=512x512 steps=1");
    assert_refused_quickly("run halo -p example platform.nodes.plain.count=99999 n=5120 grid=512x513",
                           "limit of 262,144");
}

/* At their usual size, the stacks alone would take 2.5 GiB. */
Test(limits, stacks_shrink_under_a_limit_on_address_space_and_a_failure_names_it) {
    const char *job =
        "run collective -p example platform.nodes.plain.count=2000 accelerated=0 op=barrier ranks=20000";
    assert_works("--as=2000000000", job);
    outcome done = capped("--as=536870912", job);
    cr_assert_eq(done.status, 1, "%s", done.err);
    assert_contains(done.err,
                    "20,000 ranks need about 1.013 GiB of address space, but 'ulimit -v' allows 512 MiB");
}

Test(limits, large_and_deep_files) {
    g_autoptr(GString) text = g_string_new(
        "format = 1; base = \"example\"; nodes = { plain = { count = 100000; }; };\nexceptions = (");
    for (int node = 0; node < 100000; node++)
        g_string_append_printf(text, "%s{ node = %d; speed = 0.9; }\n", node > 0 ? "," : "", node);
    assert_works("--cpu=60 --data=1000000000",
                 format("run pingpong -p %s", scratch_file("long.cfg", g_string_append(text, ");")->str)));
    g_autofree char *spaces = g_strnfill(33 << 20, ' ');
    assert_refused_quickly(format("check %s", scratch_file("huge.cfg", spaces)), "limit of 32 MiB");
    g_autofree char *deep = g_strnfill(1000000, '(');
    assert_refused_quickly(format("check %s", scratch_file("deep.cfg", format("format = 1; a = %s", deep))),
                           "16");
    assert_refused_quickly("sweep linpack -p example nb=1:200 n=1000:2000", "10,000");
}

static void assert_nothing_left(void) {
    g_autoptr(GDir) folder = g_dir_open(scratch_path(""), 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(folder));)
        cr_assert(g_str_equal(name, "cache") || g_str_equal(name, "old.html"), "%s is left", name);
}

Test(limits, a_full_disk_leaves_the_old_file_and_no_other) {
    scratch_file("old.html", "old");
    for (const char *const *output =
             WORDS("--report old.html --force", "--timeline t.json", "--otf2 archive");
         *output; output++) {
        outcome done = capped("--fsize=2000", format("run halo -p example %s", *output));
        cr_assert_eq(done.status, 1, "%s: %s", *output, done.err);
        assert_contains(done.err, "File too large");
    }
    cr_assert_str_eq(text_file("old.html"), "old");
    assert_nothing_left();
}

static void lead_group(void *unused) {
    setpgid(0, 0);
    (void)signal(SIGINT, SIG_DFL);
    (void)signal(SIGPIPE, SIG_DFL);
}

/* Every process that it forks has the two pipes, so these end only when all of them have. */
static GPid start(const char *line, int *out, int *err) {
    g_auto(GStrv) words = g_strsplit(format(FC_BIN "/flopcast %s", line), " ", -1);
    GPid process = 0;
    cr_assert(g_spawn_async_with_pipes(scratch_path(""), words, NULL, G_SPAWN_DO_NOT_REAP_CHILD, lead_group,
                                       NULL, &process, NULL, out, err, NULL));
    return process;
}

static int status_once_all_end(GPid process, int err) {
    for (char byte = 0; read(err, &byte, 1) > 0;)
        continue;
    int status = 0;
    cr_assert_eq(waitpid(process, &status, 0), process);
    return status;
}

/* Left alone, these would run for hours. The signal goes to the first process alone, which is the harder
 * case. */
Test(limits, an_interrupt_leaves_no_file_and_no_process, .timeout = 120) {
    const char *const *lines =
        WORDS("run frontier --exact --insist --timeline t.json --otf2 archive --report r.html",
              "sweep tsubame-2007-11 nb=64,96,128 --exact --insist --dir cache --report r.html");
    for (; *lines; lines++) {
        int out = 0, err = 0;
        GPid process = start(*lines, &out, &err);
        for (bool forked = false; !forked; g_usleep(10000)) {
            g_autofree char *children = NULL;
            g_file_get_contents(format("/proc/%d/task/%d/children", process, process), &children, NULL, NULL);
            forked = !children || *children;
        }
        kill(process, SIGINT);
        int status = status_once_all_end(process, err);
        cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
        assert_nothing_left();
    }
}

Test(limits, a_closed_pipe_ends_it_and_leaves_whole_files) {
    int out = 0, err = 0;
    GPid process = start("run linpack -p example n=2000 --json --report old.html", &out, &err);
    close(out);
    int status = status_once_all_end(process, err);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE);
    assert_contains(text_file("old.html"), "</html>");
    assert_nothing_left();
}
