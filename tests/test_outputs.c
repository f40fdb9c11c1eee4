/* No command loses a file, and a script can be run again. */
#include "tests/support.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RUN "run pingpong -p example trips=1"
#define TUNE "tune linpack -p two.cfg n=600 --budget 2"
#define RECORD "record -o a -- " FC_MPI_PROGRAM " messages"
#define REHEARSAL FC_BUILT "/gpu-rehearsal"

static const char osu[] = "# OSU MPI Latency Test\n# Size Latency (us)\n1 1.0\n1024 2.0\n65536 20.0\n";

static void write_inputs(void) {
    scratch_file("osu.txt", osu);
    scratch_file("mine", "mine\n");
    scratch_file("loop.csv", "chain,seconds\nA,1\nB,2\nC,3\nA+B,2.7\nB+C,5.5\nC+A,4\n");
    scratch_file("two.cfg", "format = 1; network = { bandwidth = \"5 GB/s\"; }; nodes = { n = { count = 2; "
                            "cores = 1; memory = \"64 MiB\"; peak = \"1 Gflop/s\"; }; };");
}

TestSuite(outputs, .init = write_inputs);

static void succeeds(outcome done) {
    cr_assert_eq(done.status, 0, "%s", done.err);
}

static void refuses(outcome done, const char *part) {
    cr_assert_eq(done.status, 2, "status %d: %s", done.status, done.err);
    assert_contains(done.err, part);
}

static bool exists(const char *name) {
    struct stat status;
    return lstat(scratch_path(name), &status) == 0;
}

static unsigned mode_of(const char *name) {
    struct stat status;
    cr_assert_eq(stat(scratch_path(name), &status), 0);
    return status.st_mode & 0777U;
}

static void assert_tidy(void) {
    cr_assert_str_empty(shell("find . -name '.flopcast-*'").out);
}

/* Each takes its output's name last. */
static const char *const writers[] = {RUN " --report",
                                      RUN " --timeline",
                                      RUN " --otf2",
                                      TUNE " --emit",
                                      "new -o",
                                      "calibrate osu.txt -o",
                                      "couple loop.csv --report",
                                      "sweep pingpong -p example bytes=1,2 --report",
                                      "explain pingpong -p example trips=1 --report",
                                      "compare " FC_SOURCE "/tests/released/archive -p example --report"};

Test(outputs, every_writer_spares_a_users_file_and_replaces_its_own) {
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
        const char *name = format("%zu", i);
        const char *line = format("%s %s", writers[i], name);
        scratch_file(name, "mine\n");
        assert_refused(line, "--force");
        cr_assert_str_eq(text_file(name), "mine\n");
        succeeds(flopcast(format("%s --force", line)));
        succeeds(flopcast(line));
    }
    assert_tidy();
}

Test(outputs, the_other_programs_and_long_commands_refuse_before_their_work) {
    assert_refused("validate -o mine", "exists already");
    assert_refused("validate --published --report mine", "exists already");
    assert_refused("record -o mine -- touch ran", "exists already");
    refuses(native(2, "probe -o mine seconds=600"), "exists already");
    refuses(native(2, "run pingpong --timeline mine"), "exists already");
    scratch_file("gpu/device.cfg", "mine\n");
    refuses(program(REHEARSAL, "-o gpu --rounds 1000"), "gpu/device.cfg: exists already");
    cr_assert(!exists("ran") && !exists("gpu/runs.json"));
    cr_assert_str_eq(text_file("mine"), "mine\n");
}

Test(outputs, a_pattern_after_o_does_not_cost_its_first_measurement) {
    scratch_file("osu_a.txt", osu);
    scratch_file("osu_b.txt", osu);
    refuses(shell("flopcast calibrate -o osu_*.txt"), "osu_a.txt: exists already");
    cr_assert_str_eq(text_file("osu_a.txt"), osu);
}

Test(outputs, no_kind_replaces_another) {
    enum { KINDS = 5 };
    for (int i = 0; i < KINDS; i++)
        succeeds(flopcast(format("%s %d", writers[i], i)));
    succeeds(shell("cp " FC_SOURCE "/tests/released/probe.json 5; cp -r " FC_SOURCE
                   "/tests/released/recording 6"));
    const char *before = shell("find [0-6] -type f | sort | xargs cksum").out;
    for (int i = 0; i < KINDS; i++)
        for (int other = 0; other < KINDS + 2; other++) /* HPL's files may join those of any folder */
            if (other != i && !(strstr(writers[i], "--emit") && (other == 2 || other == 6)))
                assert_refused(format("%s %d", writers[i], other), format("flopcast: %d", other));
    assert_refused("record -o 2 -- true", "not marked as a recording");
    cr_assert_str_eq(shell("find [0-6] -type f | sort | xargs cksum").out, before);
}

Test(outputs, files_of_other_tools_that_look_alike_are_not_ours) {
    scratch_file("page.html", "<!DOCTYPE html>\n<html lang=\"en\"><body><h1>flopcast: my notes</h1>");
    scratch_file("trace.json", "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{\"ph\":\"X\"}]}");
    assert_refused(RUN " --report page.html", "not marked as a report");
    assert_refused(RUN " --timeline trace.json", "not marked as a timeline");
}

Test(outputs, any_edit_keeps_a_platform) {
    for (const char *const *edit = WORDS("sed -i s/cores\\ =\\ 4/cores\\ =\\ 5/ p.cfg",
                                         "echo '# ours' >>p.cfg", "sed -i 1d p.cfg", "sed -i '$d' p.cfg");
         *edit; edit++) {
        succeeds(flopcast("new cores=4 -o p.cfg --force"));
        succeeds(shell(*edit));
        const char *edited = text_file("p.cfg");
        assert_refused("new -o p.cfg", "edited");
        assert_refused("calibrate osu.txt -o p.cfg", "edited");
        cr_assert_str_eq(text_file("p.cfg"), edited);
    }
}

Test(outputs, an_input_stays_though_flopcast_wrote_it) {
    succeeds(flopcast("new nodes=7 -o p.cfg"));
    assert_refused("calibrate osu.txt -p p.cfg -o ./p.cfg", "one of the run's inputs");
    succeeds(flopcast("calibrate osu.txt -p p.cfg -o p.cfg --force"));
    assert_contains(flopcast("check p.cfg").out, "7 nodes");
    succeeds(flopcast(RUN " --otf2 a"));
    assert_refused("replay a -p example --otf2 a", "one of the run's inputs");
    succeeds(flopcast(TUNE " --emit best"));
    assert_refused("tune linpack -p two.cfg --dat best/HPL.dat --emit best", "one of the run's inputs");
}

Test(outputs, modes_are_kept_and_read_only_means_it_for_root_too) {
    succeeds(shell("umask 027; : >empty; flopcast " RUN " --report r.html --timeline empty --otf2 a"));
    cr_assert_eq(mode_of("r.html"), 0640);
    cr_assert_eq(mode_of("a"), 0750);
    succeeds(shell("chmod 604 r.html a/traces.def; flopcast " RUN " --report r.html --otf2 a"));
    cr_assert(mode_of("r.html") == 0604 && mode_of("a/traces.def") == 0604 && mode_of("a") == 0750);
    succeeds(shell("chmod 444 r.html a/traces/1.evt"));
    assert_refused(RUN " --report r.html", "read-only");
    assert_refused(RUN " --otf2 a", "a/traces/1.evt: exists already, and is read-only");
    succeeds(flopcast(RUN " bytes=12345 --report r.html --force"));
    assert_contains(text_file("r.html"), "12345");
    cr_assert_eq(mode_of("r.html"), 0444);
    succeeds(shell("mkdir -m 555 locked"));
    assert_refused(TUNE " --emit locked", geteuid() == 0 ? "read-only" : "cannot write there");
}

Test(outputs, links_are_followed_and_stay) {
    succeeds(shell("mkdir -p far/in; ln -s far/in near; ln -s ../r.html near/page; ln -s near/page first\n"
                   "ln -s far/archive a; ln -s mine to_mine; ln -s circle circle; ln -s none/r.html astray"));
    for (int bytes = 1001; bytes <= 1002; bytes++) {
        succeeds(flopcast(format(RUN " bytes=%d --report first --otf2 a/", bytes)));
        assert_contains(text_file("far/r.html"), format("bytes=%d", bytes));
    }
    succeeds(shell("test -L first -a -L near/page -a -L a -a -f far/archive/traces.otf2"));
    assert_refused(RUN " --report to_mine", "exists already");
    assert_refused(RUN " --report circle", "cannot write there");
    assert_refused(RUN " --otf2 circle", "cannot write there");
    assert_refused(RUN " --report astray", "cannot write there");
    succeeds(shell("flopcast " RUN " --report to_mine --force && test -L to_mine"));
    assert_contains(text_file("mine"), "<!DOCTYPE html>");
}

Test(outputs, stdout_pipes_and_devices_are_written_and_not_replaced) {
    outcome page = flopcast(RUN " --report /dev/stdout");
    cr_assert(g_str_has_prefix(page.out, "<!DOCTYPE") && g_str_has_suffix(page.out, "</html>\n"));
    assert_contains(page.err, "pingpong, simulated on example");
    cr_assert_str_eq(flopcast(RUN " --report -").out, page.out);
    succeeds(shell("flopcast " RUN " --report /dev/stdout >>mine; flopcast " RUN " --report same >same\n"
                   "mkfifo pipe; cat pipe >piped & flopcast " RUN " --report pipe; wait; test -p pipe\n"
                   "flopcast " RUN " --timeline /dev/fd/3 3>t.json\n"
                   "flopcast " RUN " --json --report /dev/null --timeline /dev/null >/dev/null"));
    cr_assert_str_eq(text_file("mine"), format("mine\n%s", page.out));
    cr_assert_str_eq(text_file("same"), page.out);
    cr_assert_str_eq(text_file("piped"), page.out);
    cr_assert_str_eq(text_at(json_file(scratch_path("t.json")), "traceEvents.0.args.name"), "node 8");
    assert_refused(RUN " --report pipe", "nothing reads this pipe");
    assert_refused(RUN " --report /dev/stdout --json", "stdout too");
    assert_refused(RUN " --otf2 pipe --force", "not a folder");
    refuses(shell("flopcast " RUN " --report /dev/stdin <mine"), "not open for writing");
    cr_assert_eq(flopcast(RUN " --report /dev/full").status, 1);
}

Test(outputs, two_outputs_never_share_a_name) {
    succeeds(shell("ln -s x link; mkdir a"));
    for (const char *const *both =
             WORDS("--report x --timeline ./x --force", "--report x --timeline link", "--otf2 x/ --report x",
                   "--otf2 a --timeline a/traces.def", "--report - --timeline /dev/stdout");
         *both; both++)
        assert_refused(format(RUN " %s", *both), "cannot be written to the same path");
    cr_assert(!exists("x"));
    for (int round = 0; round < 2; round++)
        succeeds(flopcast(RUN " --otf2 a --timeline a/t.json --report a/r.html"));
}

Test(outputs, an_option_or_a_key_is_not_taken_for_a_value) {
    for (const char *const *line =
             WORDS(RUN " --report --json", RUN " --timeline --exact", RUN " --otf2 -h",
                   RUN " --report bytes=1MiB", TUNE " --emit --json", "new -o --force", "record -o -- true",
                   "sweep pingpong -p example bytes=1,2 --dir --csv", "run pingpong -p --json");
         *line; line++)
        assert_refused(*line, "after it, and found");
    refuses(program(REHEARSAL, "-o --quick"), "after it, and found");
    cr_assert_str_eq(shell("LC_ALL=C ls -I script.sh").out, "loop.csv\nmine\nosu.txt\ntwo.cfg\n");
    succeeds(flopcast(RUN " --report ./--json --timeline bytes=8.json"));
}

/* The run waits at its platform, which comes through a pipe, until the other file is there. */
Test(outputs, a_file_that_appears_during_the_work_stays_and_so_does_the_result) {
    outcome done = shell("mkfifo late.cfg; flopcast run pingpong -p late.cfg --report r.html &\n"
                         "{ echo mine >r.html; cat two.cfg; } >late.cfg; wait $!");
    cr_assert_eq(done.status, 1, "%s", done.err);
    assert_contains(done.err, "r.html.1");
    cr_assert_str_eq(text_file("r.html"), "mine\n");
    assert_contains(text_file("r.html.1"), "</html>");
    assert_tidy();
}

Test(outputs, an_archive_is_replaced_round_a_users_files) {
    succeeds(flopcast("run collective -p example ranks=4 --otf2 a"));
    scratch_file("a/notes.txt", "mine\n");
    scratch_file("a/traces/mine.def", "mine\n");
    succeeds(flopcast(RUN " --otf2 a"));
    cr_assert_str_eq(shell("cd a; LC_ALL=C ls -A . traces | xargs").out,
                     ".: notes.txt traces traces.def traces.otf2 traces: 0.def 0.evt 1.def 1.evt mine.def\n");
    assert_contains(flopcast("check a").out, "2 ranks");
    scratch_file("b/notes.txt", "mine\n");
    assert_refused(RUN " --otf2 b", "neither empty nor");
    succeeds(flopcast(RUN " --otf2 b --force"));
    cr_assert_str_eq(text_file("b/notes.txt"), "mine\n");
    assert_refused(RUN " --report b --force", "not a regular file");
}

Test(outputs, a_recording_is_replaced_only_by_a_whole_one) {
    succeeds(launched(3, RECORD));
    scratch_file("a/notes.txt", "mine\n");
    outcome again = launched(2, RECORD);
    succeeds(again);
    cr_assert_null(strstr(again.err, ".flopcast-"), "%s", again.err);
    cr_assert(exists("a/notes.txt") && !exists("a/traces/2.evt"));
    assert_contains(flopcast("check a").out, "2 ranks");
    skip_if_sanitized(); /* whose library cannot be preloaded into a plain program */
    cr_assert_eq(flopcast("record -o a -- false").status, 1);
    assert_contains(flopcast("record -o a -- true").err, "left no archive");
    assert_contains(flopcast("record -o a -- " FC_BIN "/flopcast record -o a -- true").err,
                    "another flopcast");
    cr_assert_eq(shell("flopcast record -o a -- sh -c 'kill $PPID; exec sleep 60'").status, 128 + SIGTERM);
    assert_contains(flopcast("check a").out, "2 ranks");
    assert_tidy();
}

Test(outputs, emitted_files_are_replaced_only_while_none_is_edited) {
    succeeds(flopcast(TUNE " --emit deep/best"));
    succeeds(
        shell("cd deep/best; mkdir -p stock; cp HPL.dat stock; echo mine >HPL.out; chmod 750 launch.sh"));
    succeeds(flopcast(TUNE " balance=none forward=poll split=none trsm=whole --emit deep/best"));
    cr_assert(exists("deep/best/HPL.out") && !exists("deep/best/stock"));
    cr_assert_eq(mode_of("deep/best/launch.sh"), 0750);
    const char *dat = text_file("deep/best/HPL.dat");
    succeeds(shell("sed -i '2i module load mpi' deep/best/launch.sh"));
    assert_refused("tune linpack -p two.cfg n=700 --emit deep/best",
                   "launch.sh: exists already, and was edited");
    cr_assert_str_eq(text_file("deep/best/HPL.dat"), dat);
}

Test(outputs, an_interrupted_tuning_leaves_no_folder) {
    cr_assert_eq(shell("timeout -s INT 0.5 flopcast tune linpack -p example --exact --emit deep/best").status,
                 124);
    cr_assert(!exists("deep"));
    assert_tidy();
}

/* The mpirun here says its version, or else prints its arguments and its rank file. */
static const char *launch(const char *version, const char *arguments) {
    scratch_file("best/mpirun", format("#!/bin/sh\nif [ $1 = --version ]; then echo 'mpirun (Open MPI) %s'\n"
                                       "else echo \"$@\"; [ ! -f \"$4\" ] || grep ^rank \"$4\"; fi\n",
                                       version));
    return shell(format("cd best; chmod +x mpirun; PATH=.:$PATH sh launch.sh %s", arguments)).out;
}

Test(outputs, the_launch_script_suits_open_mpi_4_and_5) {
    succeeds(flopcast(TUNE " grid=1x2 --emit best"));
    cr_assert_str_eq(launch("5.0.11", ""), "-np 2 --map-by rankfile:file=rankfile ./xhpl\n");
    cr_assert_str_eq(launch("4.1.4", ""),
                     "-np 2 --rankfile rankfile ./xhpl\nrank 0=+n0 slot=0\nrank 1=+n1 slot=0\n");
    scratch_file("best/hosts", "# ours\nfirst slots=1\nfirst\n\nsecond slots=1\n");
    assert_contains(launch("4.1.4", "--hostfile hosts hpcc"),
                    " --hostfile hosts hpcc\nrank 0=first slot=0\nrank 1=second slot=0\n");
}
