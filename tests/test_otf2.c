/* Replaying OTF2 archives, on small ones that are written here as other tools would. */
#include "tests/support.h"
#include "trace/otf2_file.h"

#include <glib/gstdio.h>
#include <unistd.h>

enum { RANKS = 3, US = 1000 };
enum { SOLVE, INIT, SEND, RECV, ISEND, IRECV, WAIT, TEST, SENDRECV, BCAST, PUT, REGIONS };
enum { WORLD, REVERSED };

/* Ranks are a thousand locations apart. */
typedef struct {
    OTF2_EvtWriter *events;
    int me;
    uint64_t now;
} author;

static void enter(author *at, int region) {
    OTF2_EvtWriter_Enter(at->events, NULL, at->now, (OTF2_RegionRef)region);
}

static void leave(author *at, int region, uint64_t after_us) {
    OTF2_EvtWriter_Leave(at->events, NULL, at->now += after_us * US, (OTF2_RegionRef)region);
}

static void spend(author *at, int region, uint64_t us) {
    enter(at, region);
    leave(at, region, us);
}

static void define(OTF2_Archive *archive, const uint64_t *events) {
    static const char *const names[REGIONS] = {"solve",        "MPI_Init",  "MPI_Send", "MPI_Recv",
                                               "MPI_Isend",    "MPI_Irecv", "MPI_Wait", "MPI_Test",
                                               "MPI_Sendrecv", "MPI_Bcast", "MPI_Put"};
    fc_otf2_definer definer = fc_otf2_define(archive, 0);
    for (uint32_t region = 0; region < REGIONS; region++)
        fc_otf2_region(&definer, region, names[region], OTF2_REGION_ROLE_FUNCTION);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        OTF2_GlobalDefWriter_WriteLocationGroup(definer.writer, rank, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                rank, OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(definer.writer, 1000 * (uint64_t)rank + 7, 0,
                                           OTF2_LOCATION_TYPE_CPU_THREAD, events[rank], rank);
    }
    OTF2_GlobalDefWriter_WriteGroup(definer.writer, definer.groups++, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, 0, RANKS, (const uint64_t[]){7, 1007, 2007});
    fc_otf2_comm(&definer, WORLD, RANKS, (const uint64_t[]){0, 1, 2});
    fc_otf2_comm(&definer, REVERSED, 2, (const uint64_t[]){2, 1});
}

static void write_archive(void (*body)(author *at)) {
    OTF2_Archive *archive = fc_otf2_create(scratch_path("a"), RANKS);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    uint64_t events[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        author at = {OTF2_Archive_GetEvtWriter(archive, 1000 * (uint64_t)rank + 7), rank};
        spend(&at, INIT, 99999);
        body(&at);
        OTF2_EvtWriter_GetNumberOfEvents(at.events, &events[rank]);
        OTF2_Archive_CloseEvtWriter(archive, at.events);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    define(archive, events);
    OTF2_Archive_Close(archive);
    /* Between nodes a message of k bytes takes 2 us + (k - 1) ns, and within one 1 us + (k - 1) / 10 ns. */
    scratch_file("m.cfg", "format = 1; network = { bandwidth = \"1 GB/s\"; L = \"2 us\"; };\n"
                          "nodes = { n = { count = 4; cores = 4; memory = \"1 GiB\"; peak = \"10 Gflop/s\";\n"
                          "  within = { L = \"1 us\"; G = \"10 GB/s\"; bandwidth = \"10 GB/s\"; }; }; };\n");
}

/* Rank 1 is the root of two, works for 3 ms, and sends 1 MB to rank 2, which then works for 1 ms. */
static void broadcast(author *at) {
    const uint64_t bytes = 1000001;
    if (at->me == 0)
        return;
    spend(at, SOLVE, at->me == 1 ? 3000 : 0);
    enter(at, BCAST);
    OTF2_EvtWriter_MpiCollectiveEnd(at->events, NULL, at->now, OTF2_COLLECTIVE_OP_BCAST, REVERSED, 1,
                                    at->me == 1 ? 2 * bytes : 0, bytes);
    leave(at, BCAST, at->me == 1 ? 500 : 3500);
    at->now += at->me == 2 ? 1000 * US : 0;
    spend(at, WAIT, 0);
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
        spend(at, SOLVE, 1000);
        enter(at, SEND);
        OTF2_EvtWriter_MpiSend(at->events, NULL, at->now, 1, WORLD, 5, 1);
        leave(at, SEND, 0);
    }
    for (int round = 0; round < 2 && at->me == 1; round++) {
        enter(at, IRECV);
        OTF2_EvtWriter_MpiIrecvRequest(at->events, NULL, at->now, 1);
        leave(at, IRECV, 0);
        for (int poll = 0; poll < 700; poll++, at->now += US)
            spend(at, TEST, 0);
        enter(at, TEST);
        OTF2_EvtWriter_MpiIrecv(at->events, NULL, at->now, 0, WORLD, 5, 1, 1);
        leave(at, TEST, 0);
        spend(at, SOLVE, 200);
    }
}

Test(otf2, a_loop_that_polls_is_a_wait) {
    write_archive(spinning);
    assert_close(simulated_time("a -p m.cfg"), 2e-3 + 2e-6 + 0.2e-3, 1e-9);
    /* At ten times the speed no 70 us of polling are left. */
    assert_close(simulated_time("a -p m.cfg region=solve speedup=10"), 0.2e-3 + 2e-6 + 0.02e-3, 1e-9);
}

static void one_sided(author *at) {
    enter(at, PUT);
    OTF2_EvtWriter_RmaPut(at->events, NULL, at->now, 0, 0, 8, 0);
    leave(at, PUT, 40);
}

Test(otf2, what_is_not_modelled_is_said_and_keeps_its_time) {
    write_archive(one_sided);
    const json_t *trace = part_of(json_of(flopcast("check a --json")), "trace");
    assert_contains(text_at(trace, "notes.0"), "Not modelled: 3 MPI_Put");
    assert_contains(text_at(trace, "notes.1"), "3 events of other kinds");
    assert_close(simulated_time("a -p m.cfg speedup=2"), 40e-6, 1e-9);
}

static void as_eztrace(author *at) {
    enter(at, IRECV);
    OTF2_EvtWriter_MpiIrecvRequest(at->events, NULL, at->now, 1);
    leave(at, IRECV, 1);
    enter(at, ISEND);
    OTF2_EvtWriter_MpiIsend(at->events, NULL, at->now, (uint32_t)(at->me + 1) % RANKS, WORLD, 0, 8, 2);
    leave(at, ISEND, 1);
    spend(at, WAIT, 1);
    spend(at, SENDRECV, 1);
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
                       "1007.evt: it is cut short, so the last of rank 1's events are missing");
    }
    g_remove(scratch_path("a/traces/7.evt"));
    assert_refused("replay a -p m.cfg", "7.evt: it is missing, and with it rank 0's events");
    cr_assert_eq(truncate(scratch_path("a/traces.def"), 100), 0);
    assert_refused("replay a -p m.cfg", "definitions are missing");
    g_remove(scratch_path("a/traces.otf2"));
    assert_refused("replay a -p m.cfg", "has not reached MPI_Finalize");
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
}
