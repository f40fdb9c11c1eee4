/* Small eager messages without flows, and their guards. Each scenario is also played with --exact. */
#include "tests/support.h"

/* Nine bytes take os 1 + L 5 + 0.008 on the wire + or 2 us. */
static const char machine[] =
    "nodes = { n = { count = 600; cores = 512; memory = \"1 GiB\"; peak = \"2 Gflop/s\";\n"
    "                os = \"1 us\"; or = \"2 us\"; }; };\n"
    "network = { bandwidth = \"1 GB/s\"; L = \"5 us\"; G = \"1 ns/B\"; };";
static const char without_overheads[] =
    "nodes = { n = { count = 600; cores = 512; memory = \"1 GiB\"; peak = \"2 Gflop/s\"; os = 0; or = 0; }; "
    "};\n"
    "network = { bandwidth = \"1 GB/s\"; L = \"5 us\"; G = \"1 ns/B\"; };";

static const fc_data sized = {0};

static const json_t *played(scenario what) {
    g_autoptr(GError) error = NULL;
    const json_t *run = play(what, &error);
    cr_assert(run, "%s", error->message);
    return run;
}

static bool took_short_path(const json_t *run) {
    return json_is_true(json_object_get(part_of(run, "detail"), "short_messages"));
}

/* Returns the run that may approximate. */
static const json_t *expect_time(scenario what, double time_s, double tolerance) {
    const json_t *exact = played(what);
    what.approximate = true;
    const json_t *run = played(what);
    cr_assert(!took_short_path(exact));
    assert_close(number_at(exact, "time_s"), time_s, 1e-9);
    assert_close(number_at(run, "time_s"), time_s, tolerance);
    cr_assert_eq(number_at(run, "messages"), number_at(exact, "messages"));
    assert_close(number_at(run, "links.0.class_utilisation"), number_at(exact, "links.0.class_utilisation"),
                 tolerance);
    return run;
}

static void expect_same(int ranks, rank_body *body, double time_s) {
    cr_assert(took_short_path(expect_time((scenario){machine, NULL, ranks, body}, time_s, 1e-9)));
}

static void there_and_back(const fc_comm *world) {
    if (world->me == 1)
        fc_recv(world, 0, 0, sized, 9);
    fc_send(world, 1 - world->me, 0, sized, 9);
    if (world->me == 0)
        fc_recv(world, 1, 0, sized, 9);
}

Test(short_path, a_lone_message_keeps_its_time_and_the_result_says_so) {
    const json_t *run = expect_time((scenario){machine, NULL, 2, there_and_back}, 16.016e-6, 1e-9);
    cr_assert(took_short_path(run));
    cr_assert(json_is_false(part_of(run, "exact")));
    cr_assert_gt(number_at(run, "detail.estimated_error"), 0);
}

static void send_a_kilobyte(const fc_comm *world) {
    if (world->me == 0)
        fc_send(world, 1, 0, sized, 1001);
    else
        fc_recv(world, 0, 0, sized, 1001);
}

Test(short_path, a_message_whose_wire_time_counts_is_a_flow) {
    cr_assert(!took_short_path(expect_time((scenario){machine, NULL, 2, send_a_kilobyte}, 9e-6, 1e-9)));
}

/* The ranks that run first send last. The receiver looks when all have been sent, or before any has. */
static void send_in_reverse(const fc_comm *world, int receiver) {
    if (world->me != receiver) {
        fc_pause(world->rank, (4 - world->me) * 1e-3);
        fc_send(world, receiver, 0, sized, 9);
        return;
    }
    for (int source = 3; source >= 0; source--)
        if (source != receiver)
            g_assert_cmpint(fc_recv(world, FC_ANY_SOURCE, 0, sized, 9), ==, source);
}

static void first_receives(const fc_comm *world) {
    send_in_reverse(world, 0);
}

static void last_receives(const fc_comm *world) {
    send_in_reverse(world, 3);
}

static void last_receives_late(const fc_comm *world) {
    if (world->me == 3) {
        fc_pause(world->rank, 3.5e-3);
        g_assert_false(fc_probe(world, 3, 0));
    }
    send_in_reverse(world, 3);
}

Test(short_path, any_source_takes_messages_in_order_of_time) {
    expect_same(4, first_receives, 3e-3 + 8.008e-6);
    expect_same(4, last_receives, 4e-3 + 8.008e-6);
    expect_same(4, last_receives_late, 4e-3 + 8.008e-6);
}

/* Its header arrives at 2.506 ms. */
static void send_late(const fc_comm *world, int to) {
    fc_pause(world->rank, 2.5e-3);
    fc_send(world, to, 0, sized, 9);
}

static void test_each_millisecond(const fc_comm *world) {
    if (world->me == 0) {
        send_late(world, 1);
        return;
    }
    fc_request *request = fc_irecv(world, 0, 0, sized, 9);
    while (!fc_test(world->rank, request))
        fc_pause(world->rank, 1e-3);
    fc_wait(world->rank, request);
}

static void probe_each_millisecond(const fc_comm *world) {
    if (world->me == 0) {
        send_late(world, 1);
        return;
    }
    while (!fc_probe(world, 0, 0))
        fc_pause(world->rank, 1e-3);
    fc_recv(world, 0, 0, sized, 9);
}

Test(short_path, a_test_or_a_probe_does_not_see_ahead) {
    expect_same(2, test_each_millisecond, 3e-3 + 2e-6);
    expect_same(2, probe_each_millisecond, 3e-3 + 2e-6);
}

static void take_watched(void *world) {
    const fc_comm *comm = world;
    assert_close(fc_stopwatch(comm->rank), 2.506e-3, 1e-9);
    fc_recv(comm, 1 - comm->me % 2, 0, sized, 9);
}

/* Rank 2's message is known from the start too, but comes later than the watched one. */
static void watch_while_waiting(const fc_comm *world, int watcher) {
    if (world->me == 2) {
        fc_pause(world->rank, 5e-3);
        fc_send(world, watcher, 1, sized, 9);
    } else if (world->me != watcher) {
        send_late(world, watcher);
    } else {
        fc_watch watch = {world, 1 - watcher, 0, take_watched, (void *)world};
        fc_wait_watching(world->rank, fc_irecv(world, 2, 1, sized, 9), &watch);
        g_assert_null(watch.comm);
    }
}

static void first_watches(const fc_comm *world) {
    watch_while_waiting(world, 0);
}

static void second_watches(const fc_comm *world) {
    watch_while_waiting(world, 1);
}

Test(short_path, a_watch_ends_when_the_header_arrives) {
    expect_same(3, first_watches, 5e-3 + 8.008e-6);
    expect_same(3, second_watches, 5e-3 + 8.008e-6);
}

static void wait_for_either(const fc_comm *world) {
    if (world->me < 2) {
        fc_pause(world->rank, (2 - world->me) * 1e-3);
        fc_send(world, 2, 0, sized, 9);
        return;
    }
    fc_request *requests[] = {fc_irecv(world, 0, 0, sized, 9), fc_irecv(world, 1, 0, sized, 9)};
    g_assert_cmpint(fc_wait_any(world->rank, requests, 2), ==, 1);
    fc_wait(world->rank, requests[1]);
    fc_wait(world->rank, requests[0]);
}

Test(short_path, a_wait_for_any_ends_with_the_earliest) {
    expect_same(3, wait_for_either, 2e-3 + 8.008e-6);
}

static void node_to_node(const fc_comm *world) {
    if (world->me < 512)
        fc_send(world, world->me + 512, 0, sized, 41);
    else
        fc_recv(world, world->me - 512, 0, sized, 41);
}

static void all_to_one(const fc_comm *world) {
    if (world->me > 0)
        fc_send(world, 0, 0, sized, 41);
    for (int source = 1; world->me == 0 && source < world->size; source++)
        fc_recv(world, source, 0, sized, 41);
}

/* L 5 + 512 times 0.04 us. Alone, each message would take 5.04 us. */
Test(short_path, many_small_messages_still_fill_a_link) {
    expect_time((scenario){without_overheads, "{ cpu_ranks = 512; }", 1024, node_to_node}, 25.48e-6, 0.005);
    expect_time((scenario){without_overheads, NULL, 513, all_to_one}, 25.48e-6, 0.005);
}

/* Fair sharing keeps a node's ranks in step. If some of their messages went ahead, the run would be 6 %
 * shorter. */
Test(short_path, ranks_that_share_a_link_stay_in_step) {
    const char *job = "collective -p dahu op=allreduce bytes=256 calls=60 algorithm=recursive_doubling "
                      "overlap=1us --engine fast";
    skip_if_sanitized();
    assert_close(simulated_time(job), simulated_time(format("%s --exact", job)), 0.005);
}

static void all_to_one_often(const fc_comm *world) {
    for (int round = 0; round < 10; round++) {
        if (world->me > 0)
            fc_send(world, 0, 0, sized, 41);
        for (int source = 1; world->me == 0 && source < world->size; source++)
            fc_recv(world, source, 0, sized, 41);
        fc_bcast(world, 0, sized, 1);
    }
}

Test(short_path, a_job_that_it_puts_in_doubt_is_run_again_without) {
    scenario what = {without_overheads, NULL, 8, all_to_one_often};
    const json_t *run = expect_time(what, time_of(what), 1e-9);
    cr_assert(!took_short_path(run));
    cr_assert_eq(number_at(run, "detail.passes"), 2);
}
