/* Replaying OTF2 archives, on small ones that are written here as other tools would. */
#include "tests/archives.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* Rank 1 is the root of two, works for 3 ms, and sends 1 MB to rank 2, which then works for 1 ms. */
static void broadcast(author *at) {
    const uint64_t bytes = 1000001;
    if (at->me == 0)
        return;
    spend(at, "solve", at->me == 1 ? 3000 : 0);
    enter(at, "MPI_Bcast");
    OTF2_EvtWriter_MpiCollectiveEnd(at->events, NULL, at->now, OTF2_COLLECTIVE_OP_BCAST, REVERSED, 1,
                                    at->me == 1 ? 2 * bytes : 0, bytes);
    leave(at, "MPI_Bcast", at->me == 1 ? 500 : 3500);
    at->now += at->me == 2 ? 1000 * US : 0;
    spend(at, "MPI_Wait", 0);
}

Test(otf2, a_broadcast_from_another_root_on_a_split_communicator) {
    write_archive(broadcast);
    const json_t *run = simulated("a -p m.cfg");
    assert_close(number_at(run, "time_s"), 3e-3 + 2e-6 + 1e-3 + 1e-3, 1e-9);
    assert_close(number_at(run, "measured_s"), 4.5e-3, 1e-9);
    cr_assert_eq(number_at(run, "nodes"), 3);
    cr_assert_eq(simulated_time("a/traces.otf2 -p m.cfg"), number_at(run, "time_s"));
}

Test(otf2, the_placement_the_network_and_the_speeds_can_change) {
    write_archive(broadcast);
    assert_close(simulated_time("a -p m.cfg layout.cpu_ranks=4"), 4e-3 + 1e-6 + 1e-4, 1e-9);
    assert_close(simulated_time("a -p m.cfg platform.network.bandwidth=2GB/s"), 4e-3 + 2e-6 + 0.5e-3, 1e-9);
    assert_close(simulated_time("a -p m.cfg region=solve speedup=3"), 3e-3 + 2e-6, 1e-9);
    assert_close(simulated_time("a -p m.cfg platform.nodes.n.peak=20Gflop/s"), 3e-3 + 2e-6, 1e-9);
    scratch_file("slow.cfg", "format = 1; base = \"m.cfg\"; nodes = { n = { peak = \"2.5 Gflop/s\"; }; };");
    const json_t *run = simulated("a -p m.cfg recorded_on=slow.cfg");
    assert_close(number_at(run, "time_s"), 2e-3 + 2e-6, 1e-9);
    assert_contains(text_at(run, "notes.0"), "scaled from those of slow.cfg");
}

/* Twice, with one request id: rank 0 works for 1 ms and sends, while rank 1 tests every microsecond and then
 * works for 0.2 ms. */
static void spinning(author *at) {
    for (int round = 0; round < 2 && at->me == 0; round++) {
        spend(at, "solve", 1000);
        enter(at, "MPI_Send");
        OTF2_EvtWriter_MpiSend(at->events, NULL, at->now, 1, WORLD, 5, 1);
        leave(at, "MPI_Send", 0);
    }
    for (int round = 0; round < 2 && at->me == 1; round++) {
        enter(at, "MPI_Irecv");
        OTF2_EvtWriter_MpiIrecvRequest(at->events, NULL, at->now, 1);
        leave(at, "MPI_Irecv", 0);
        for (int poll = 0; poll < 700; poll++, at->now += US)
            spend(at, "MPI_Test", 0);
        enter(at, "MPI_Test");
        OTF2_EvtWriter_MpiIrecv(at->events, NULL, at->now, 0, WORLD, 5, 1, 1);
        leave(at, "MPI_Test", 0);
        spend(at, "solve", 200);
    }
}

Test(otf2, a_loop_that_polls_is_a_wait) {
    write_archive(spinning);
    assert_close(simulated_time("a -p m.cfg"), 2e-3 + 2e-6 + 0.2e-3, 1e-9);
    /* At ten times the speed no 70 us of polling are left. */
    assert_close(simulated_time("a -p m.cfg region=solve speedup=10"), 0.2e-3 + 2e-6 + 0.02e-3, 1e-9);
}

static void one_sided(author *at) {
    enter(at, "MPI_Put");
    OTF2_EvtWriter_RmaPut(at->events, NULL, at->now, 0, 0, 8, 0);
    leave(at, "MPI_Put", 40);
}

Test(otf2, what_is_not_modelled_is_said_and_keeps_its_time) {
    write_archive(one_sided);
    const json_t *trace = part_of(json_of(flopcast("check a --json")), "trace");
    assert_contains(text_at(trace, "notes.0"), "Not modelled: 3 MPI_Put");
    assert_contains(text_at(trace, "notes.1"), "3 events of other kinds");
    assert_close(simulated_time("a -p m.cfg speedup=2"), 40e-6, 1e-9);
}

static void as_eztrace(author *at) {
    enter(at, "MPI_Irecv");
    OTF2_EvtWriter_MpiIrecvRequest(at->events, NULL, at->now, 1);
    leave(at, "MPI_Irecv", 1);
    enter(at, "MPI_Isend");
    OTF2_EvtWriter_MpiIsend(at->events, NULL, at->now, (uint32_t)(at->me + 1) % 3, WORLD, 0, 8, 2);
    leave(at, "MPI_Isend", 1);
    spend(at, "MPI_Wait", 1);
    spend(at, "MPI_Sendrecv", 1);
}

Test(otf2, an_archive_without_completions_is_refused) {
    write_archive(as_eztrace);
    assert_refused("replay a -p m.cfg", "the source and the completion of 3 MPI_Irecv");
    assert_refused("check a", "the messages of MPI_Sendrecv");
}

Test(otf2, an_archive_that_is_cut_short_is_refused) {
    write_archive(spinning);
    GStatBuf status;
    cr_assert_eq(g_stat(scratch_path("a/traces/1007.evt"), &status), 0);
    for (off_t length = status.st_size - 1; length > 0; length /= 3) {
        cr_assert_eq(truncate(scratch_path("a/traces/1007.evt"), length), 0);
        assert_refused("replay a -p m.cfg",
                       "1007.evt: the file is cut short, so the last of rank 1's events are missing");
    }
    g_remove(scratch_path("a/traces/7.evt"));
    assert_refused("replay a -p m.cfg", "7.evt: this file is missing; it should hold rank 0's events");
    cr_assert_eq(truncate(scratch_path("a/traces.def"), 100), 0);
    assert_refused("replay a -p m.cfg", "definitions are missing");
    g_remove(scratch_path("a/traces.otf2"));
    assert_refused("replay a -p m.cfg", "may not have reached MPI_Finalize");
}

static int variant;

/* Rank 1 stops before MPI_Finalize, or all stop inside a call, and every file is closed in good order. */
static void stopped(author *at) {
    spend(at, "solve", 10);
    if (variant == 1)
        enter(at, "MPI_Barrier");
    else if (at->me != 1)
        spend(at, "MPI_Finalize", 1);
}

Test(otf2, the_archive_of_a_program_that_was_stopped_is_refused) {
    const char *const *reasons = WORDS("1007.evt: the file is cut short: rank 1 ends before MPI_Finalize",
                                       "7.evt: the file is cut short: rank 0 ends inside MPI_Barrier");
    for (variant = 0; reasons[variant]; variant++) {
        write_archive(stopped);
        assert_refused("check a", reasons[variant]);
    }
}

static const char *function;

/* 1 ms of work round a barrier, in a function that in variant 1 calls MPI_Init too. */
static void inside_function(author *at) {
    if (variant == 0)
        spend(at, "MPI_Init", 5);
    enter(at, function);
    if (variant == 1)
        spend(at, "MPI_Init", 5);
    at->now += 1000 * (uint64_t)US;
    CALL(at, "MPI_Barrier", 0, MpiCollectiveEnd, OTF2_COLLECTIVE_OP_BARRIER, WORLD, UINT32_MAX, 0, 0);
    leave(at, function, 0);
}

Test(otf2, a_function_is_mpis_by_its_paradigm_and_not_by_its_name) {
    const char *const *names = WORDS("mpi_utils.step_", "pause", "mpi_step", "mpi_init_", "mpi_send");
    for (int name = 0; (function = names[name]); name++) {
        for (variant = 0; variant < 2; variant++) {
            write_planned(
                (archive_plan){inside_function, 2, .unmarked = name < 3 && variant == 0, .own_init = true});
            assert_close(simulated_time(format("a -p m.cfg region=%s speedup=2", function)), 0.5e-3 + 2e-6,
                         1e-9);
        }
    }
}

static void unwound(author *at) {
    const char *const *regions = WORDS("MPI_Init", "solve", "MPI_Put");
    for (int i = 0; regions[i]; i++) {
        OTF2_CallingContextRef context = 100 + region_named(at, regions[i]);
        OTF2_EvtWriter_CallingContextEnter(at->events, NULL, at->now, context, 2);
        OTF2_EvtWriter_CallingContextLeave(at->events, NULL, at->now += 100 * (uint64_t)US, context);
    }
}

Test(otf2, calling_contexts_are_regions) {
    write_planned((archive_plan){unwound, .own_init = true});
    assert_close(simulated_time("a -p m.cfg region=solve speedup=2"), 50e-6 + 100e-6, 1e-9);
}

/* Of 1 ms of computing the tool takes 0.9, of a call's 0.5 ms it takes 0.3, and it is off for 0.4 ms. The
 * event that causes a flush keeps its own time. */
static void flushing(author *at) {
    OTF2_EvtWriter_BufferFlush(at->events, NULL, at->now, at->now + 900 * (uint64_t)US);
    spend(at, "solve", 1000);
    enter(at, "MPI_Put");
    OTF2_EvtWriter_BufferFlush(at->events, NULL, at->now + 100 * (uint64_t)US, at->now + 400 * (uint64_t)US);
    leave(at, "MPI_Put", 500);
    OTF2_EvtWriter_MeasurementOnOff(at->events, NULL, at->now, OTF2_MEASUREMENT_OFF);
    OTF2_EvtWriter_MeasurementOnOff(at->events, NULL, at->now + 400 * (uint64_t)US, OTF2_MEASUREMENT_ON);
}

Test(otf2, the_tools_own_time_is_not_computing) {
    write_archive(flushing);
    const json_t *run = simulated("a -p m.cfg");
    assert_close(number_at(run, "breakdown_s.compute"), 100e-6, 1e-9);
    assert_close(number_at(run, "time_s"), 100e-6 + 200e-6 + 400e-6, 1e-9);
}

static void own_clocks(author *at) {
    at->now = (uint64_t)at->me * 500 * US;
    spend(at, "MPI_Init", 5);
    spend(at, "solve", 2000);
}

Test(otf2, ranks_whose_clocks_differ_start_together) {
    write_planned((archive_plan){own_clocks, .own_init = true});
    assert_close(simulated_time("a -p m.cfg"), 2e-3, 1e-9);
}

static void from_0_to_2(author *at) {
    if (at->me == 0)
        CALL(at, "MPI_Send", 0, MpiSend, 2, WORLD, 0, 1000001);
    if (at->me == 2)
        CALL(at, "MPI_Recv", 0, MpiRecv, 0, WORLD, 0, 1000001);
}

Test(otf2, ranks_share_nodes_as_they_did) {
    const struct {
        const char *nodes;
        int count;
    } placements[] = {{"abab", 2}, {"aabb", 2}, {"baab", 2}, {"abbbc", 3}, {"cbcac", 3}, {"abaa", 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(placements); i++) {
        const char *nodes = placements[i].nodes;
        write_planned((archive_plan){from_0_to_2, .nodes = nodes});
        const json_t *run = simulated("a -p m.cfg");
        cr_assert_eq(number_at(run, "nodes"), placements[i].count, "%s", nodes);
        assert_close(number_at(run, "time_s"), nodes[0] == nodes[2] ? 1e-6 + 1e-4 : 2e-6 + 1e-3, 1e-9);
    }
    assert_close(simulated_time("a -p m.cfg layout.cpu_ranks=2"), 2e-6 + 1e-3, 1e-9);
}

Test(otf2, the_archives_of_score_p) {
    const json_t *pingpong = simulated(format("%s -p example", corpus_path("traces/otf2_pingpong_2ranks")));
    cr_assert_eq(number_at(pingpong, "messages"), 16);
    /* from the first end of MPI_Init to the last start of MPI_Finalize, in ticks */
    assert_close(number_at(pingpong, "measured_s"), (395031844 - 382698364) / 2095197216.0, 1e-6);
    const json_t *mixed = simulated(format("%s -p example", corpus_path("traces/otf2_mixed_10ranks")));
    cr_assert_eq(number_at(mixed, "nodes"), 10);
    cr_assert_gt(number_at(mixed, "messages"), 1440);
    assert_contains(text_at(mixed, "notes.1"), "360 MPI_Iallreduce");
    /* Its measurement is switched off before MPI_Finalize. */
    cr_assert_eq(
        number_at(simulated(format("%s -p example", corpus_path("traces/otf2_stencil4d_32ranks"))), "ranks"),
        32);
}
