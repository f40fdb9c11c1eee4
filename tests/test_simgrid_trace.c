/* Replaying SimGrid's time-independent traces. */
#include "tests/support.h"

#include <glib/gstdio.h>

/* A core does 1 Gflop/s. A message of k bytes takes 2 us + (k - 1) ns. */
static const char *machine(void) {
    return scratch_file("m.cfg", "format = 1; network = { bandwidth = \"1 GB/s\"; L = \"2 us\"; };\n"
                                 "nodes = { n = { count = 512; cores = 1; memory = \"1 GiB\";\n"
                                 "  kernels = { dgemm = { rate = \"1 Gflop/s\"; }; }; }; };\n");
}

static const json_t *replayed(const char *lines, const char *more) {
    return json_array_get(
        runs_of(flopcast(format("replay %s -p %s %s--json", scratch_file("t.txt", lines), machine(), more))),
        0);
}

static double replayed_s(const char *lines) {
    return number_at(replayed(lines, ""), "time_s");
}

static void assert_trace_refused(const char *lines, const char *part) {
    assert_refused(format("replay %s -p %s", scratch_file("t.txt", lines), machine()), part);
    assert_refused("check t.txt", part);
}

Test(simgrid_trace, counts_are_in_units_of_a_datatype) {
    /* 1 ms of work, and 1,000 bytes, doubles, ints, or doubles by default */
    assert_close(replayed_s("0 init\n0 compute 1e6\n0 send 1 0 1000\n1 recv 0 0 1000\n"),
                 1e-3 + 2e-6 + 999e-9, 1e-9);
    assert_close(replayed_s("0 init\n0 send 1 0 1000 0\n1 recv 0 0 1000 0\n"), 2e-6 + 7999e-9, 1e-9);
    assert_close(replayed_s("0 init\n0 send 1 0 1000 1\n1 recv 0 0 1000 1\n"), 2e-6 + 3999e-9, 1e-9);
    assert_close(replayed_s("0 init 1\n0 send 1 0 1000\n1 recv 0 0 1000\n"), 2e-6 + 7999e-9, 1e-9);
}

Test(simgrid_trace, a_root_need_not_be_rank_0) {
    /* Rank 2 works for 1 ms before it broadcasts, and rank 1 for 1 ms after. From rank 0 the two would
     * overlap. */
    const char *lines = "0 bcast 1 2\n1 bcast 1 2\n1 compute 1e6\n2 compute 1e6\n2 bcast 1 2\n";
    assert_close(replayed_s(lines), 2e-3 + 2e-6, 1e-9);
}

Test(simgrid_trace, requests_may_be_alike_null_or_wild) {
    const char *lines =
        "0 isend 1 7 1\n0 compute 1e6\n0 isend 1 7 1\n0 isend 1 32000 1\n0 send -333 0 5\n0 waitall 3\n"
        "1 irecv 0 7 1\n1 irecv -333 -444 1\n1 wait 1 0 9\n1 wait 0 1 7\n1 compute 5e5\n"
        "1 wait 0 1 7\n1 wait 0 1 7\n1 recv -555 32000 1\n1 compute 1e6\n";
    /* The first wait ends at once, so its 0.5 ms overlap. The second ends at 1 ms + L. */
    assert_close(replayed_s(lines), 2e-3 + 2e-6, 1e-9);
}

Test(simgrid_trace, uneven_pieces_are_kept) {
    const char *lines =
        "0 alltoallv 9 0 1000001 0 9 0 0 0\n1 alltoallv 9 0 0 0 9 0 0 0\n2 alltoallv 9 0 0 0 9 0 0 0\n";
    /* 1 ms for the one long piece, in the second of three rounds */
    assert_close(replayed_s(lines), 1e-3, 0.01);
}

Test(simgrid_trace, a_region_and_a_node_can_be_made_faster) {
    const char *lines = "0 compute 4e6\n0 barrier\n0 compute 2e6\n0 bcast 1\n";
    assert_close(number_at(replayed(lines, "speedup=2 "), "time_s"), 3e-3, 1e-9);
    assert_close(number_at(replayed(lines, "platform.nodes.n.kernels.dgemm.rate=3Gflop/s "), "time_s"), 2e-3,
                 1e-9);
    scratch_file(
        "job.cfg",
        "format = 1; trace = \"t.txt\"; platform = \"m.cfg\"; region = \"before barrier\"; speedup = 4;");
    assert_close(simulated_time("job.cfg"), 3e-3, 1e-9);
    const json_t *sweep = runs_of(flopcast("sweep job.cfg speedup=1,2 --json"));
    assert_close(number_at(sweep, "1.time_s"), 4e-3, 1e-9);
    scratch_file("t.txt", "0 compute 8e6\n0 barrier\n");
    assert_close(number_at(runs_of(flopcast("sweep job.cfg speedup=1,2 --json")), "0.time_s"), 8e-3, 1e-9);
    const char *advice = flopcast("explain job.cfg").out;
    assert_contains(advice, "1. CPUs that are 10 % faster");
    assert_contains(advice, "10.0 % faster.");
    assert_refused("run job.cfg region=barier", "has no computation in 'barier'");
    assert_refused("run job.cfg recorded_on=example", "holds flops");
}

Test(simgrid_trace, an_index_a_folder_and_one_file_are_the_same) {
    double whole_s = replayed_s("0 compute 1e6\n1 recv 0 0 8\n0 send 1 0 8\n");
    g_mkdir(scratch_path("files"), 0700);
    scratch_file("files/a.txt", "\xef\xbb\xbf# made by hand\r\n\r\n0\tcompute  1e6 \r\n0 send 1 0 8");
    scratch_file("files/b.txt", "1 recv 0 0 8\n");
    scratch_file("index", "/moved/from/files/a.txt\r\nfiles/b.txt");
    cr_assert_eq(simulated_time("index -p m.cfg"), whole_s);
    cr_assert_eq(simulated_time("files -p m.cfg"), whole_s);
    scratch_file("index", "files/a.txt\nfiles/c.txt\n");
    assert_refused("replay index -p m.cfg", "index:2: the file 'files/c.txt' is missing");
}

Test(simgrid_trace, what_cannot_be_replayed_is_refused) {
    assert_trace_refused("0 init\n0 waitAny 2\n", "t.txt:2: the action 'waitAny' cannot be replayed");
    assert_trace_refused("0 init\n\n0 send 0 1e6\n", "t.txt:3: 'send' has too few numbers");
    assert_trace_refused("0 send 4 0 1\n", "t.txt:1: there is no rank 4");
    assert_trace_refused("0 compute -1\n", "t.txt:1: -1 is out of range");
    assert_trace_refused("0 compute 1,5\n", "expected a number, not '1,5'");
    assert_trace_refused("0 send 0 0 1 99\n", "none of SimGrid's datatypes");
    assert_trace_refused("0 init\n2 init\n", "the lines of rank 1 are missing");
    assert_trace_refused("0 init\n0 finalize\n1 init\n", "the trace is cut short: rank 1");
    assert_trace_refused("0 barrier\n0 barrier\n1 barrier\n", "collectives are missing");
    assert_trace_refused("999999 init\n", "more than the limit");
}

Test(simgrid_trace, a_trace_that_is_cut_short_is_refused) {
    assert_trace_refused(
        "0 init\n1 init\n0 compute 1500000.5\n0 send 1 0 100000\n1 recv 0 0 100000\n1 compute 2000000\n",
        "t.txt: the trace is cut short: rank 0 has no 'finalize'");
    assert_trace_refused("0 init\n0 comm_size 4\n0 finalize\n",
                         "t.txt:2: the trace is cut short: it has lines for only 1 of its 4 ranks");
    scratch_file("run_rank-1.txt", "0 init\n0 finalize\n");
    scratch_file("run_rank-2.txt", "1 init\n1 finalize\n");
    assert_trace_refused("run_rank-1.txt\n", "t.txt: the index is cut short, and does not list");
}

Test(simgrid_trace, a_bad_root_is_refused) {
    assert_trace_refused("0 bcast 1000 -1\n1 bcast 1000 -1\n",
                         "t.txt:1: the root -1 is none of the trace's ranks");
    assert_trace_refused("0 barrier\n1 reduce 8 0 2\n", "t.txt:2: the root 2 is none");
    assert_trace_refused("0 bcast 8 0\n\n1 bcast 8 1\n",
                         "t.txt:3: ranks 0 and 1 disagree on the root of collective 1");
    assert_trace_refused("0 gatherv 1 1 1 0\n1 gatherv 1 1 1 1\n", "rank 1: uneven gather with root 1");
    assert_trace_refused("0 bcast 8 0\n1 bcast 9 0\n", "disagree on the size");
    assert_trace_refused("0 bcast 8 0\n1 barrier\n", "disagree on the kind");
}

Test(simgrid_trace, messages_that_do_not_pair_up_are_refused) {
    assert_trace_refused("0 send 1 3 8\n0 send 1 4 8\n1 recv 0 3 8\n",
                         "t.txt:2: rank 1 never receives 1 message with tag 4 from rank 0");
    assert_trace_refused("0 send 1 4 8\n1 recv -333 5 8\n", "rank 1 never receives 1 message with tag 4");
    assert_trace_refused(
        "0 recv 1 3 8\n1 recv 0 4 8\n",
        "t.txt:1: rank 0 waits for rank 1 to send a message with tag 3, but 1 such message is never sent");
    /* The shift of a grid's row, whose ends smpirun does not write. */
    assert_trace_refused(
        "0 barrier\n1 sendRecv 8 2 8 0 0 0\n1 barrier\n2 sendRecv 8 3 8 1 0 0\n2 barrier\n3 barrier\n",
        "MPI_Sendrecv with MPI_PROC_NULL");
}

Test(simgrid_trace, a_deadlock_names_who_waits) {
    assert_trace_refused("0 recv 1 3 8\n0 send 1 4 8\n1 recv 0 4 8\n1 send 0 3 8\n",
                         "t.txt:3: rank 1 waits for rank 0 to send a message with tag 4");
    assert_trace_refused("0 barrier\n0 send 1 0 8\n1 recv 0 0 8\n1 barrier\n",
                         "t.txt:1: rank 0 waits for the other ranks to reach its barrier");
}

Test(simgrid_trace, a_derived_datatype_has_no_size) {
    assert_trace_refused("0 send 1 0 1 -1\n1 recv 0 0 1 -1\n",
                         "t.txt:1: 'send' counts elements of a derived datatype");
    assert_trace_refused("0 alltoallv 2 1 1 2 1 1 -1 -1\n1 barrier\n",
                         "t.txt:1: 'alltoallv' counts elements");
    /* The size is known from the sender, and from the other side of a collective. */
    assert_close(replayed_s("0 send 1 0 1000 0\n1 recv 0 0 1 -1\n"), 2e-6 + 7999e-9, 1e-9);
    assert_close(replayed_s("0 allgather 1 1000 -1 0\n1 allgather 1 1000 -1 0\n"), 2e-6 + 7999e-9, 1e-9);
}

Test(simgrid_trace, a_sendrecv_pairs_with_any_tag) {
    /* 64 bytes there, and 64 back */
    assert_close(replayed_s("0 sendRecv 8 1 8 1 0 0\n1 recv 0 5 8 0\n1 send 0 5 8 0\n"), 2 * (2e-6 + 63e-9),
                 1e-9);
    assert_close(replayed_s("0 sendRecv 1 1 1 -333\n1 recv -333 5 1\n1 send 0 6 1\n"), 2 * 2e-6, 1e-9);
    /* The counts of each tag are even, but not in their order. */
    assert_close(replayed_s("0 sendRecv 1 1 1 1\n0 recv 1 5 1\n0 send 1 5 1\n1 recv 0 5 1\n1 send 0 5 1\n1 "
                            "sendRecv 1 0 1 0\n"),
                 3 * 2e-6, 1e-9);
    /* The same, and then a message whose receive is from any source. */
    assert_close(replayed_s("0 sendRecv 1 1 1 1\n0 recv 1 5 1\n0 send 1 5 1\n0 send 1 9 1\n"
                            "1 recv 0 5 1\n1 send 0 5 1\n1 sendRecv 1 0 1 0\n1 recv -333 9 1\n"),
                 3 * 2e-6, 1e-3);
    /* It does not take the message with tag 0 that was sent 1 ms before. */
    assert_close(replayed_s("0 send 1 0 1\n0 compute 1e6\n0 sendRecv 1 1 1 1\n1 sendRecv 1 0 1 0\n1 compute "
                            "1e6\n1 recv 0 0 1\n"),
                 2e-3 + 2e-6, 1e-9);
}

Test(simgrid_trace, a_receive_from_nobody_takes_no_message) {
    assert_close(
        replayed_s(
            "0 irecv -333 1 1\n0 send 1 1 1\n0 waitall 1\n1 irecv 0 1 1\n1 irecv -333 2 1\n1 waitall 2\n"),
        2e-6, 1e-9);
}

Test(simgrid_trace, the_last_test_of_a_request_completes_it) {
    const char *round = "0 compute 1e6\n0 send 1 0 1\n0 recv 1 1 1\n1 irecv 0 0 1\n1 test 0 1 0\n1 test 0 1 "
                        "0\n1 compute 1e6\n1 send 0 1 1\n";
    assert_close(replayed_s(format("%s%s", round, round)), 2 * (2e-3 + 4e-6), 1e-9);
    /* Unless a wait follows. */
    assert_close(
        replayed_s("0 compute 1e6\n0 send 1 0 1\n1 irecv 0 0 1\n1 test 0 1 0\n1 compute 1e6\n1 wait 0 1 0\n"),
        1e-3 + 2e-6, 1e-9);
}

Test(simgrid_trace, a_waitall_leaves_out_a_request_that_is_named_later) {
    /* The message with tag 9 is an answer to one that comes after both. */
    const char *round = "0 irecv 1 1 1\n0 waitall 1\n0 compute 1e6\n1 send 0 1 1\n";
    assert_close(
        replayed_s(format("0 irecv 1 9 1\n%s%s0 send 1 2 1\n0 wait 1 0 9\n1 recv 0 2 1\n1 send 0 9 1\n",
                          round, round)),
        2e-3 + 3 * 2e-6, 1e-9);
}

/* The same lines for each of four ranks. */
static const char *on_all(const char *action) {
    return format("0 %s\n1 %s\n2 %s\n3 %s\n", action, action, action, action);
}

Test(simgrid_trace, smpiruns_own_forms_are_read) {
    cr_assert_eq(
        replayed_s(
            "0 gather 1000 1 0 0\n1 gather 1000 1000 1 0 0\n2 gather 1000 1 0 0\n3 gather 1000 1 0 0\n"),
        replayed_s(on_all("gather 1000 1000 1 0 0")));
    cr_assert_eq(replayed_s("0 gather 2 2 0 0\n1 gather 2 2 0 0\n2 gather 2 2 2 0 0\n3 gather 2 2 0 0\n"),
                 replayed_s(on_all("gather 2 2 2 0 0")));
    cr_assert_eq(replayed_s(on_all("gather 2 2 1 0")), replayed_s(on_all("gather 2 2 1 0 0")));
    g_autoptr(GString) block = g_string_new("reducescatter");
    for (int element = 0; element < 1000; element++)
        g_string_append(block, " 0");
    cr_assert_eq(replayed_s(on_all(format("%s 1", block->str))),
                 replayed_s(on_all("reducescatter 1000 1000 1000 1000 0 1")));
}

Test(simgrid_trace, an_uneven_allgather_moves_each_piece) {
    /* Rank 1's 1 MB goes to rank 2, and then from both to the other two. */
    assert_close(replayed_s("0 allgatherv 0 0 1000001 0 0\n1 allgatherv 1000001 0 1000001 0 0\n"
                            "2 allgatherv 0 0 1000001 0 0\n3 allgatherv 0 0 1000001 0 0\n"),
                 2 * (1e-3 + 2e-6), 0.003);
}

Test(simgrid_trace, collectives_among_fewer_ranks_are_refused_where_they_show) {
    const char *cause = "do not say which ranks take part in a collective";
    assert_trace_refused(on_all("alltoallv 3 1 2 2 1 1 1 1"), cause);
    assert_trace_refused(on_all("gatherv 5 0 0 1 1 1"), cause);
    assert_trace_refused("0 bcast 7 1\n1 bcast 7 1\n2 bcast 7 3\n3 bcast 7 3\n", cause);
    assert_trace_refused("0 barrier\n1 barrier\n2 compute 1\n", cause);
    assert_trace_refused(format("0 comm_size 2\n%s", on_all("barrier")), cause);
    assert_trace_refused(format("0 comm_split\n%s", on_all("barrier")), cause);
    /* smpirun writes an allreduce along each row just as it does one among all. */
    assert_contains(text_at(replayed(on_all("allreduce 131072 0 0"), ""), "notes.1"),
                    "each collective is among all ranks");
}

/* Writes a file for each rank, and their index. All send to rank 0 at once, and to both neighbours. */
static void write_crowd(int ranks, int steps, int bytes) {
    g_autoptr(GString) index = g_string_new(NULL);
    for (int rank = 0; rank < ranks; rank++) {
        g_autoptr(GString) lines = g_string_new(format("%d init\n", rank));
        for (int step = 0; step < steps; step++) {
            g_string_append_printf(lines, "%d compute %d\n", rank, 100000 * (1 + (rank * 7 + step) % 5));
            for (int peer = 1; rank == 0 && peer < ranks; peer++)
                g_string_append_printf(lines, "0 irecv %d 1 %d\n", peer, bytes * peer);
            if (rank > 0)
                g_string_append_printf(lines, "%d isend 0 1 %d\n", rank, bytes * rank);
            for (int side = 1; side < ranks; side += ranks - 2)
                g_string_append_printf(lines, "%d irecv %d 0 %d\n%d isend %d 0 %d\n", rank,
                                       (rank + side) % ranks, 3 * bytes, rank, (rank + side) % ranks,
                                       3 * bytes);
            g_string_append_printf(lines, "%d waitall\n%d allreduce 8 1000\n", rank, rank);
        }
        g_string_append_printf(lines, "%d finalize\n", rank);
        g_string_append_printf(index, "%s\n", scratch_file(format("%d.txt", rank), lines->str));
    }
    scratch_file("index.txt", index->str);
}

/* CM02 without cross traffic is plain max-min sharing, and a route there has two links of 1 us. */
Test(simgrid_trace, agrees_with_smpirun_under_contention) {
    write_crowd(8, 5, 200000);
    scratch_file("hosts", "n0\nn1\nn2\nn3\nn4\nn5\nn6\nn7\n");
    scratch_file(
        "m.xml",
        "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
        "<platform version=\"4.1\"><cluster id=\"c\" prefix=\"n\" suffix=\"\" radical=\"0-7\" speed=\"1Gf\" "
        "bw=\"1GBps\" lat=\"1us\"/></platform>\n");
    outcome theirs = program(
        FC_SMPIRUN, "-np 8 -platform m.xml -hostfile hosts -replay index.txt --cfg=network/model:CM02 "
                    "--cfg=network/crosstraffic:0 --cfg=smpi/allreduce:rdb");
    assert_contains(theirs.err, "Simulation time ");
    double their_s =
        g_ascii_strtod(strstr(theirs.err, "Simulation time ") + strlen("Simulation time "), NULL);
    const json_t *ours = simulated(format("index.txt -p %s", machine()));
    assert_close(number_at(ours, "time_s"), their_s, 0.01);
    cr_assert_gt(number_at(ours, "detail.contended_flows"), 50);
}

/* The actions of the long one would take 45 MB. */
Test(simgrid_trace, neither_memory_nor_open_files_grow_with_a_trace) {
    skip_if_sanitized();

    for (int ranks = 4; ranks <= 256; ranks *= 64) {
        write_crowd(ranks, ranks == 4 ? 20000 : 1, 0);
        outcome done =
            program("/usr/bin/prlimit", format("%s " FC_BIN "/flopcast replay index.txt -p %s",
                                               ranks == 4 ? "--data=24000000" : "--nofile=32", machine()));
        cr_assert_eq(done.status, 0, "%s", done.err);
    }
}

Test(simgrid_trace, the_sample_of_32_ranks) {
    const json_t *run = simulated(format("%s -p %s", corpus_path("traces/simgrid_ti_32ranks"), machine()));
    cr_assert_eq(number_at(run, "ranks"), 32);
    assert_close(number_at(run, "breakdown_s.compute"), 71.08, 1e-3);
    cr_assert_null(json_object_get(run, "measured_s"));
}
