/* Calls of which an archive like Score-P's says too little: what a wait or a probe was for, a persistent
 * send's mode, a receive's sender, and a collective's pieces. On m.cfg a short message takes 2 us. */
#include "tests/archives.h"

static void work_on(author *at, int rank, uint64_t us) {
    if (at->me == rank)
        spend(at, "solve", us);
}

static void send_to(author *at, uint32_t to, uint32_t tag) {
    CALL(at, "MPI_Send", 0, MpiSend, to, WORLD, tag, 1);
}

static void receive_from(author *at, uint32_t from, uint32_t tag) {
    CALL(at, "MPI_Recv", 0, MpiRecv, from, WORLD, tag, 1);
}

/* A loop of fruitless polls. */
static void spin(author *at, const char *call, int us) {
    for (int poll = 0; poll < us; poll++)
        spend(at, call, 1);
}

static const json_t *replay_of(void (*body)(author *at), const char *words) {
    write_planned((archive_plan){body, 2});
    return simulated(format("a -p m.cfg%s", words));
}

static double replayed_s(void (*body)(author *at), const char *words) {
    return number_at(replay_of(body, words), "time_s");
}

static int variant;

/* ---- Waits for what is not modelled ---- */

/* Rank 0 sends at once and then works for 2 ms. Rank 1 waits that long for a reduction, along with the
 * message, and then works for 2 ms. In variant 1 the archive marks the reduction's completion. */
static void mixed_waitall(author *at) {
    if (at->me == 0)
        send_to(at, 1, 0);
    else
        CALL(at, "MPI_Irecv", 0, MpiIrecvRequest, 1);
    work_on(at, 0, 2000);
    spend(at, "MPI_Iallreduce", 0);
    enter(at, "MPI_Waitall");
    at->now += at->me == 1 ? 2000 * US : 0;
    if (at->me == 1)
        OTF2_EvtWriter_MpiIrecv(at->events, NULL, at->now, 0, WORLD, 0, 1, 1);
    if (variant == 1)
        OTF2_EvtWriter_NonBlockingCollectiveComplete(at->events, NULL, at->now, OTF2_COLLECTIVE_OP_ALLREDUCE,
                                                     WORLD, 0, 8, 8, 2);
    leave(at, "MPI_Waitall", 0);
    work_on(at, 1, 2000);
}

Test(otf2_calls, a_wait_for_a_message_and_a_nonblocking_collective_lasts_for_both) {
    for (variant = 0; variant < 2; variant++)
        assert_close(replayed_s(mixed_waitall, ""), 4e-3, 1e-9);
}

/* Rank 1 waits 2 ms for a message, and only then for the barrier. */
static void separate_waits(author *at) {
    spend(at, "MPI_Ibarrier", 0);
    work_on(at, 0, 2000);
    if (at->me == 0) {
        send_to(at, 1, 0);
    } else {
        CALL(at, "MPI_Irecv", 0, MpiIrecvRequest, 1);
        CALL(at, "MPI_Waitall", 2000, MpiIrecv, 0, WORLD, 0, 1, 1);
    }
    spend(at, "MPI_Wait", 0);
}

Test(otf2_calls, a_wait_for_messages_alone_shrinks_with_the_senders_work) {
    assert_close(replayed_s(separate_waits, " speedup=10"), 0.2e-3 + 2e-6, 1e-9);
}

static void tested_barrier(author *at) {
    work_on(at, 0, 500);
    spend(at, "MPI_Ibarrier", 0);
    spin(at, "MPI_Test", at->me == 1 ? 500 : 0);
}

Test(otf2_calls, testing_a_nonblocking_collective_is_not_computing) {
    const json_t *run = replay_of(tested_barrier, "");
    assert_close(number_at(run, "breakdown_s.compute"), 0.5e-3 / 2, 1e-9);
    assert_close(number_at(run, "breakdown_s.other"), 0.5e-3 / 2, 1e-9);
}

static void watched_request(author *at) {
    work_on(at, 0, 500);
    if (at->me == 0) {
        send_to(at, 1, 0);
        return;
    }
    CALL(at, "MPI_Irecv", 0, MpiIrecvRequest, 1);
    spin(at, "MPI_Request_get_status", 500);
    CALL(at, "MPI_Wait", 0, MpiIrecv, 0, WORLD, 0, 1, 1);
}

Test(otf2_calls, watching_a_request_is_a_wait) {
    const json_t *run = replay_of(watched_request, " region=solve speedup=10");
    assert_close(number_at(run, "time_s"), 50e-6 + 2e-6, 1e-9);
}

static void between_groups(author *at) {
    CALL(at, "MPI_Irecv", 0, MpiIrecvRequest, 1);
    CALL(at, "MPI_Isend", 0, MpiIsend, 0, BETWEEN_GROUPS, 0, 1, 2);
    CALL(at, "MPI_Wait", 30, MpiIrecv, 0, BETWEEN_GROUPS, 0, 1, 1);
    CALL(at, "MPI_Wait", 20, MpiIsendComplete, 2);
    spend(at, "MPI_Sendrecv", 10);
}

Test(otf2_calls, messages_between_groups_and_to_nobody_keep_their_time) {
    assert_close(replayed_s(between_groups, " speedup=10"), 60e-6, 1e-9);
}

/* ---- Probes ---- */

/* Rank 0 works for 0.5 ms and sends. Rank 1 probes until then, works for 0.5 ms, and receives. */
static void probe_then_work(author *at) {
    work_on(at, 0, 500);
    if (at->me == 0) {
        send_to(at, 1, 0);
        return;
    }
    if (variant & 1)
        spin(at, "MPI_Iprobe", 500);
    else
        spend(at, "MPI_Probe", 500);
    work_on(at, 1, 500);
    if (variant & 2) {
        CALL(at, "MPI_Irecv", 0, MpiIrecvRequest, 1);
        CALL(at, "MPI_Wait", 0, MpiIrecv, 0, WORLD, 0, 1, 1);
    } else {
        receive_from(at, 0, 0);
    }
}

Test(otf2_calls, a_probe_waits_for_the_message_that_is_received_next) {
    for (variant = 0; variant < 4; variant++) {
        assert_close(replayed_s(probe_then_work, ""), 1e-3 + 2e-6, 1e-9);
        assert_close(simulated_time("a -p m.cfg speedup=10"), 0.1e-3 + 2e-6, 1e-9);
    }
}

/* Rank 1 has probed message 0, but first posts the receive of an answer that it has yet to ask for. */
static void probe_of_another(author *at) {
    if (at->me == 0) {
        send_to(at, 1, 0);
        receive_from(at, 1, 1);
        send_to(at, 1, 2);
        return;
    }
    spend(at, "MPI_Probe", 100);
    CALL(at, "MPI_Irecv", 0, MpiIrecvRequest, 1);
    send_to(at, 0, 1);
    receive_from(at, 0, 0);
    CALL(at, "MPI_Wait", 0, MpiIrecv, 0, WORLD, 2, 1, 1);
}

Test(otf2_calls, a_probe_that_cannot_have_been_for_it_keeps_its_time) {
    assert_close(replayed_s(probe_of_another, ""), 100e-6 + 4e-6, 1e-9);
}

/* ---- Requests ---- */

/* Rank 1 works for 1 ms before it receives, and rank 0 for 1 ms after its send. */
static void persistent_send(author *at) {
    work_on(at, 1, 1000);
    if (at->me == 1) {
        receive_from(at, 0, 0);
        return;
    }
    spend(at, variant == 0 ? "MPI_Send_init" : variant == 1 ? "MPI_Ssend_init" : "MPI_Bsend_init", 0);
    CALL(at, "MPI_Start", 0, MpiIsend, 1, WORLD, 0, variant < 2 ? 1 : 500001, 1);
    CALL(at, "MPI_Wait", 0, MpiIsendComplete, 1);
    work_on(at, 0, 1000);
}

Test(otf2_calls, a_persistent_send_keeps_its_mode) {
    const double expected_s[] = {1e-3, 2e-3, 1.5e-3};
    for (variant = 0; variant < 3; variant++)
        assert_close(replayed_s(persistent_send, " platform.network.rendezvous=1000"), expected_s[variant],
                     1e-9);
}

/* Each sends before it receives, and frees both requests. */
static void freed_requests(author *at) {
    CALL(at, "MPI_Isend", 0, MpiIsend, 1 - (uint32_t)at->me, WORLD, 3, 5000, 1);
    CALL(at, "MPI_Request_free", 0, MpiIsendComplete, 1);
    CALL(at, "MPI_Irecv", 0, MpiIrecvRequest, 1);
    spend(at, "MPI_Request_free", 0);
    spend(at, "solve", 100);
}

Test(otf2_calls, a_freed_request_is_never_waited_for) {
    const json_t *run = replay_of(freed_requests, " platform.network.rendezvous=1000");
    assert_close(number_at(run, "time_s"), 100e-6, 1e-9);
    cr_assert_eq(number_at(run, "messages"), 2);
}

/* Rank 2 sends after 1 ms and rank 0 after 3 ms. Rank 1 works for 1 ms after each, and its receives have no
 * event. */
static void matched_receives(author *at) {
    work_on(at, 2, 1000);
    work_on(at, 0, 3000);
    if (at->me != 1)
        send_to(at, 1, (uint32_t)at->me);
    for (int round = 0; round < 2 && at->me == 1; round++) {
        spend(at, "MPI_Mprobe", 1000);
        spend(at, "MPI_Mrecv", 0);
        work_on(at, 1, 1000);
    }
}

Test(otf2_calls, receives_without_events_get_the_messages_that_are_left) {
    write_archive(matched_receives);
    assert_close(simulated_time("a -p m.cfg"), 4e-3 + 2e-6, 1e-9);
    assert_close(simulated_time("a -p m.cfg speedup=2"), 2e-3 + 2e-6, 1e-9);
}

/* ---- Collectives ---- */

/* Of two ranks, one has 1 MB and the other nothing. */
static void uneven_collective(author *at) {
    const uint64_t all = 1000001;
    uint64_t own = at->me == 1 ? all : 0;
    if (variant == 0)
        CALL(at, "MPI_Allgatherv", 0, MpiCollectiveEnd, OTF2_COLLECTIVE_OP_ALLGATHERV, WORLD, UINT32_MAX,
             2 * own, all);
    else if (variant == 1) /* in place */
        CALL(at, "MPI_Allgatherv", 0, MpiCollectiveEnd, OTF2_COLLECTIVE_OP_ALLGATHERV, WORLD, UINT32_MAX, own,
             all - own);
    else if (variant == 2)
        CALL(at, "MPI_Scatterv", 0, MpiCollectiveEnd, OTF2_COLLECTIVE_OP_SCATTERV, WORLD, 0, all - own, own);
    else
        CALL(at, "MPI_Reduce_scatter", 0, MpiCollectiveEnd, OTF2_COLLECTIVE_OP_REDUCE_SCATTER, WORLD,
             UINT32_MAX, all, 2 * own);
}

Test(otf2_calls, each_rank_brings_its_own_piece) {
    for (variant = 0; variant < 3; variant++)
        assert_close(replayed_s(uneven_collective, ""), 1e-3 + 2e-6, 1e-5);
    /* In a reduce-scatter rank 1 also adds what it gets, which here takes no time. */
    assert_close(replayed_s(uneven_collective, " platform.nodes.n.peak=1Pflop/s "
                                               "platform.nodes.n.memory_bandwidth=1PB/s"),
                 1e-3 + 2e-6, 1e-3);
}

static void bad_root(author *at) {
    const uint32_t roots[] = {UINT32_MAX, 2, (uint32_t)at->me};
    CALL(at, "MPI_Bcast", 0, MpiCollectiveEnd, OTF2_COLLECTIVE_OP_BCAST, WORLD, roots[variant], 0, 8);
}

Test(otf2_calls, a_bad_root_is_refused) {
    const char *const *reasons =
        WORDS("needs a root, but names none", "a rank outside its communicator",
              "rank 0: broadcast of 8 bytes with root 0\n  rank 1: broadcast of 8 bytes with root 1");
    for (variant = 0; reasons[variant]; variant++) {
        write_planned((archive_plan){bad_root, 2});
        assert_refused("check a", reasons[variant]);
    }
}

/* The totals are even. */
static void other_tag(author *at) {
    if (at->me == 0)
        send_to(at, 1, 4);
    else
        receive_from(at, 0, 5);
}

Test(otf2_calls, a_message_that_nobody_receives_is_refused) {
    write_planned((archive_plan){other_tag, 2});
    assert_refused("check a", "rank 1 never receives 1 message with tag 4 from rank 0");
}
