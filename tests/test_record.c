/* The recorder, runs written as OTF2, and comparing two of them. */
#include "tests/support.h"

#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

static void assert_readable(const char *folder) {
    outcome printed = program(FC_OTF2_PRINT, format("--silent -Werror %s/traces.otf2", folder));
    cr_assert_eq(printed.status, 0, "%s", printed.err);
    cr_assert_str_empty(printed.err);
}

static const json_t *recorded(int ranks, const char *parts, const char *said) {
    outcome done = launched(ranks, format("record -o a -- " FC_MPI_PROGRAM " %s", parts));
    cr_assert_eq(done.status, 0, "%s", done.err);
    assert_contains(done.err, said);
    assert_readable("a");
    return part_of(json_of(flopcast("check a --json")), "trace");
}

Test(record, every_kind_of_message) {
    /* 3 times 18,400 bytes */
    assert_contains(text_at(recorded(3, "messages", "Not modelled: nothing"), "contents.0"),
                    "21 messages of 53.91 KiB");
    cr_assert_eq(number_at(simulated("a -p example platform.nodes.plain.within.rendezvous=1"), "messages"),
                 21);
}

Test(record, collectives_on_split_communicators) {
    /* 14 on the world and on each of four halves; one split, and two dups */
    assert_contains(text_at(recorded(5, "collectives communicators", "5 ranks"), "contents.0"),
                    "73 collectives");
    cr_assert_gt(number_at(simulated("a -p example"), "breakdown_s.collective"), 0);
    outcome printed = program(FC_OTF2_PRINT, "-G a/traces.otf2");
    assert_contains(printed.out, "3 Members: 4 (\"Master thread\" <4>), 2 (\"Master thread\" <2>), 0");
}

Test(record, polls_are_folded_and_unmodelled_calls_counted) {
    const json_t *trace = recorded(2, "polling unmodelled", "Not modelled: 6 MPI_Ibarrier");
    assert_contains(text_at(trace, "notes.0"), "6 MPI_Ibarrier");
    outcome printed = program(FC_OTF2_PRINT, "-L 1 a/traces.otf2");
    g_auto(GStrv) around = g_regex_split_simple("ENTER.*MPI_(?:Test|Iprobe)", printed.out, 0, 0);
    cr_assert_eq(g_strv_length(around), 3);
}

/* ---- The cases of programs/mpi_cases.c, in which work and long waits take 1,000 s each ---- */

static void record_case(int ranks, const char *name) {
    outcome done = launched(ranks, format("record -o %s -- " FC_BUILT "/mpi_cases %s", name, name));
    cr_assert_eq(done.status, 0, "%s", done.err);
    assert_readable(name);
}

static const json_t *replayed_case(int ranks, const char *name) {
    record_case(ranks, name);
    return simulated(format("%s -p example", name));
}

/* In units of that time, to the nearest tenth. */
static double jumps(const json_t *run, const char *key) {
    return round(number_at(run, key) / 100) / 10;
}

static double jumps_at_ten_times_the_speed(const char *name) {
    return jumps(simulated(format("%s -p example speedup=10", name)), "time_s");
}

Test(record, a_wait_lasts_for_its_requests_that_are_not_modelled) {
    cr_assert_eq(jumps(replayed_case(2, "mixed-waitall"), "time_s"), 2);
    record_case(2, "null-waitall");
    cr_assert_eq(jumps_at_ten_times_the_speed("null-waitall"), 0.1);
}

Test(record, a_probe_blocks) {
    cr_assert_eq(jumps(replayed_case(2, "probes"), "time_s"), 8);
    cr_assert_eq(jumps(replayed_case(2, "two-probes"), "breakdown_s.compute"), 0.5);
    cr_assert_eq(jumps_at_ten_times_the_speed("two-probes"), 0.1);
    cr_assert_eq(jumps(replayed_case(2, "matched-probes"), "time_s"), 2);
}

Test(record, waiting_is_not_computing) {
    cr_assert_eq(jumps(replayed_case(2, "get-status"), "time_s"), 2);
    const json_t *tested = replayed_case(2, "test-ibarrier");
    cr_assert_eq(jumps(tested, "breakdown_s.compute"), 0);
    cr_assert_eq(jumps(tested, "time_s"), 1);
    const json_t *written = replayed_case(2, "split-io");
    cr_assert_eq(jumps(written, "breakdown_s.compute"), 0);
    cr_assert_eq(jumps(written, "time_s"), 3);
}

Test(record, a_persistent_send_keeps_its_mode) {
    cr_assert_eq(jumps(replayed_case(2, "persistent-modes"), "time_s"), 2 + 1);
}

Test(record, freed_requests_and_exchanges_without_a_modelled_peer_are_replayed) {
    cr_assert_eq(number_at(replayed_case(2, "freed"), "messages"), 2 + 2 * 100);
    cr_assert_eq(jumps(replayed_case(2, "no-peers"), "time_s"), 1);
    record_case(2, "unreceived");
    assert_refused("check unreceived", "rank 1 never receives 1 message with tag 7 from rank 0");
}

Test(record, communicators_are_numbered_as_they_are_made) {
    record_case(3, "graph");
    assert_contains(flopcast("check graph").out,
                    "2 messages of 8 B in all, and 3 collectives, on 3 communicators");
    cr_assert_gt(number_at(simulated("graph -p example"), "messages"), 2);
    /* two on each of two pairs, and two for each of the merges */
    cr_assert_eq(number_at(replayed_case(2, "late-use"), "messages"), 2 * 2 + 2 * 2);
}

Test(record, a_hundred_thousand_communicators) {
    outcome done = launched(2, "record -o a -- " FC_BUILT "/mpi_cases many-comms");
    cr_assert_eq(done.status, 0, "%s", done.err);
    /* The last one is a copy of the world, with a barrier on it. */
    cr_assert_eq(number_at(simulated("a -p example"), "messages"), 2 + 2);
}

/* At 1 kB/s a piece of 1 MiB takes 1,049 s. */
Test(record, a_collective_has_its_own_pieces) {
    scratch_file("m.cfg", "format = 1; network = { bandwidth = \"1 kB/s\"; L = \"2 us\"; };\n"
                          "nodes = { n = { count = 2; cores = 1; memory = \"1 GiB\"; peak = \"1 Gflop/s\";\n"
                          "  within = { L = \"1 us\"; G = \"10 GB/s\"; bandwidth = \"10 GB/s\"; }; }; };\n");
    for (const char *const *name = WORDS("lopsided-allgatherv", "pieces-after-others"); *name; name++) {
        record_case(2, *name);
        cr_assert_eq(jumps(simulated(format("%s -p m.cfg", *name)), "time_s"), 1, "%s", *name);
    }
}

Test(record, hosts_of_one_name_may_have_clocks_of_their_own) {
    const json_t *run = replayed_case(2, "other-clock");
    cr_assert_eq(jumps(run, "time_s"), 1);
    cr_assert_eq(jumps(run, "measured_s"), 1);
    cr_assert_eq(number_at(run, "nodes"), 2);
    cr_assert_eq(number_at(replayed_case(2, "null-waitall"), "nodes"), 1);
}

Test(record, a_recording_that_is_cut_short_is_refused) {
    record_case(2, "freed");
    cr_assert_eq(g_rename(scratch_path("freed/traces/0.def"), scratch_path("aside")), 0);
    assert_refused("check freed", "0.def: this file is missing");
    cr_assert_eq(g_rename(scratch_path("aside"), scratch_path("freed/traces/0.def")), 0);
    for (const char *const *file = WORDS("traces/1.def", "traces/0.evt", "traces.def", "traces.otf2"); *file;
         file++) {
        GStatBuf status;
        const char *path = scratch_path(format("freed/%s", *file));
        cr_assert_eq(g_stat(path, &status), 0);
        cr_assert_eq(truncate(path, status.st_size / 2), 0);
        assert_refused("check freed", format("%s: the file is cut short", *file));
    }
}

Test(record, hpcc_replays_to_its_end) {
    skip_if_sanitized();
    scratch_file("hpccinf.txt", "\n\nHPL.out\n8\n1\n256\n1\n32\n0\n1\n1\n2\n16."
                                "0\n1\n2\n1\n4\n1\n2\n1\n1\n1\n1\n1\n1\n2\n64\n0\n0\n1\n8\n\n0\n0\n0\n0\n");
    cr_assert_eq(launched(2, "record -o a -- hpcc").status, 0);
    assert_contains(text_file("hpccoutf.txt"), "Success=1");
    assert_readable("a");
    cr_assert_gt(number_at(simulated("a -p example"), "messages"), 1000);
}

Test(record, nothing_is_overwritten_and_a_failure_is_passed_on) {
    assert_refused("record -o a", "expected -o DIR -- PROGRAM");
    assert_refused("record -o a -- ./nowhere", "nowhere");
    scratch_file("kept", "text");
    assert_refused("record -o . -- true", "exists already");
    assert_refused("run pingpong -p example --otf2 kept", "exists already");
    skip_if_sanitized(); /* whose library cannot be preloaded into a plain program */
    outcome plain = flopcast("record -o a -- true");
    cr_assert_eq(plain.status, 1);
    assert_contains(plain.err, "left no archive");
    cr_assert_eq(flopcast("record -o a -- timeout 0.01 sleep 5").status, 124);
}

Test(record, a_simulation_is_unchanged_by_its_archive_and_replays_to_the_same_time) {
    const char *const *jobs = WORDS("linpack -p example accelerated=0 n=1500 grid=3x4 forward=thread",
                                    "halo -p example accelerated=0 n=30000 grid=4x8 steps=5",
                                    "collective -p example accelerated=0 op=alltoall ranks=20 bytes=100kB");
    for (int i = 0; jobs[i]; i++) {
        double time_s = simulated_time(jobs[i]);
        cr_assert_eq(simulated_time(format("%s --otf2 %d", jobs[i], i)), time_s);
        assert_readable(format("%d", i));
        const json_t *replay = simulated(format("%d -p example", i));
        assert_close(number_at(replay, "measured_s"), time_s, 1e-5);
        assert_close(number_at(replay, "time_s"), time_s, 0.02);
    }
}

Test(record, every_kind_of_run_has_an_archive) {
    const char *const *jobs =
        WORDS("sar -p c2050 frames=8", "task-pipeline -p deep", "linpack -p example n=90000 nb=64 grid=4x4");
    for (int i = 0; jobs[i]; i++) {
        simulated(format("%s --otf2 %d", jobs[i], i));
        assert_readable(format("%d", i));
    }
    assert_contains(program(FC_OTF2_PRINT, "-G 0/traces.otf2").out, "ACCELERATOR_STREAM");
    assert_refused("replay 2 -p example", "write it again with --exact");
}

static const json_t *compared(const char *arguments) {
    return part_of(json_of(flopcast(format("compare %s --json", arguments))), "comparison");
}

/* Ten steps of 1 ms. In the second run rank 1 needs 2 ms for each from the sixth on. */
Test(record, compare_finds_where_two_runs_part) {
    for (int run = 0; run < 2; run++) {
        g_autoptr(GString) lines = g_string_new(NULL);
        for (int step = 0; step < 10; step++)
            g_string_append_printf(lines, "0 compute 36e6\n0 barrier\n1 compute %s\n1 barrier\n",
                                   run && step >= 5 ? "72e6" : "36e6");
        scratch_file("t.txt", lines->str);
        scratch_file(format("%d.json", run),
                     flopcast(format("replay t.txt -p example --otf2 %d --json", run)).out);
    }
    const json_t *both = compared("0 1");
    assert_close(number_at(both, "error"), 0.5, 0.01);
    assert_close(number_at(both, "ranks.1.b_compute_s"), 15e-3, 1e-3);
    assert_close(number_at(both, "ranks.0.b_compute_s"), 10e-3, 1e-3);
    cr_assert_str_eq(text_at(both, "activities.0.name"), "compute");
    assert_close(number_at(both, "activities.0.error"), 0.25, 1e-3);
    cr_assert_eq(number_at(both, "drift.milestone"), 6);
    assert_close(number_at(both, "drift.b_s"), 7e-3, 0.01);
    cr_assert(json_is_null(json_object_get(compared("0 0"), "drift")));
    assert_close(number_at(compared("0.json 1"), "activities.0.error"), 0.25, 1e-3);
    assert_close(number_at(compared("0.json 1.json"), "error"), number_at(both, "error"), 1e-4);
    cr_assert_eq(flopcast("compare 0 1 --report page.html").status, 0);
    assert_contains(text_file("page.html"), "B is 1: replay, simulated on example");
    assert_refused("compare 0 t.txt", "holds no times");
    assert_refused("compare 0 page.html", "page.html:1: expected an OTF2 archive");
}

Test(record, compare_takes_a_real_run_a_trace_and_a_simulation) {
    const json_t *real = really_run(2, "halo n=300 grid=1x2 steps=20 --otf2 real");
    assert_readable("real");
    const json_t *with_job = compared("real halo n=300 grid=1x2 steps=20 -p example");
    cr_assert_leq(number_at(with_job, "a.time_s"), number_at(real, "time_s") + 1e-9);
    assert_close(number_at(with_job, "b.time_s"), simulated_time("halo n=300 grid=1x2 steps=20 -p example"),
                 1e-4);
    cr_assert_str_eq(text_at(with_job, "activities.0.name"), "exchange");
    cr_assert_eq(json_array_size(part_of(with_job, "notes")), 0);
    recorded(2, "messages collectives", "2 ranks");
    const json_t *with_replay = compared("a -p example");
    cr_assert_geq(number_at(with_replay, "ranks.1.b_compute_s"),
                  0.99 * number_at(with_replay, "ranks.1.a_compute_s"));
    cr_assert_eq(json_array_size(part_of(with_replay, "notes")), 0, "the milestones must pair up");
}
