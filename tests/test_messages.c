/* HLogGP as the engine plays it, in sums that can be redone on paper. */
#include "tests/support.h"

#include <math.h>

/* Nodes 0-1 are fast, 2-3 slow. */
static const char two_types[] =
    "nodes = { fast = { count = 2; cores = 4; memory = \"1 GiB\"; peak = \"2 Gflop/s\"; memory_bandwidth = "
    "\"80 GB/s\";\n"
    "                   os = \"1 us\"; or = \"2 us\"; kernels = { dgemm = { rate = \"2 Gflop/s\"; half_k = "
    "0; }; };\n"
    "                   within = { L = \"0.3 us\"; G = \"0.1 ns/B\"; os = \"0.1 us\"; or = \"0.2 us\"; }; "
    "};\n"
    "          slow = { like = \"fast\"; os = \"3 us\"; or = \"4 us\"; g = \"20 us\"; }; };\n"
    "network = { bandwidth = \"10 GB/s\"; L = \"5 us\"; G = \"1 ns/B\"; rendezvous = \"1 MB\";\n"
    "  pairs = ({ from = \"fast\"; to = \"slow\"; L = \"6 us\"; G = \"2 ns/B\"; },\n"
    "           { from = \"slow\"; to = \"fast\"; L = \"7 us\"; G = \"3 ns/B\"; },\n"
    "           { from = \"slow\"; to = \"slow\"; L = ((0, \"8 us\"), (\"4 kB\", \"9 us\")); G = \"4 ns/B\"; "
    "}); };";

static struct {
    int from, to, count;
    int64_t bytes;
} traffic;

static const fc_data sized = {0};

static void burst(const fc_comm *world) {
    for (int i = 0; i < traffic.count; i++) {
        if (world->me == traffic.from)
            fc_send(world, traffic.to, 0, sized, traffic.bytes);
        if (world->me == traffic.to)
            fc_recv(world, traffic.from, 0, sized, traffic.bytes);
    }
}

static double burst_time(int from, int to, int count, int64_t bytes) {
    traffic.from = from;
    traffic.to = to;
    traffic.count = count;
    traffic.bytes = bytes;
    return time_of((scenario){two_types, NULL, 4, burst});
}

/* 2 n flop at 2 Gflop/s. */
static void compute_for(fc_rank *rank, int64_t nanoseconds) {
    fc_compute(rank, &(fc_call){&fc_dgemm, 100, nanoseconds / 10000, 100});
}

Test(messages, every_pair_of_types_follows_the_formula) {
    const double send_s[] = {1e-6, 3e-6};
    const double receive_s[] = {2e-6, 4e-6};
    const double latency_s[2][2] = {{5e-6, 6e-6}, {7e-6, 8e-6}};
    const double byte_s[2][2] = {{1e-9, 2e-9}, {3e-9, 4e-9}};
    const int64_t sizes[] = {1, 2, 1001, 3999, 4000, 999999, 1000000, 5000000000};
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++) {
            for (size_t k = 0; k < G_N_ELEMENTS(sizes); k++) {
                double latency = i == 1 && j == 1 && sizes[k] >= 4000 ? 9e-6 : latency_s[i][j];
                assert_close(burst_time(2 * i, 2 * j + 1, 1, sizes[k]),
                             send_s[i] + (double)(sizes[k] - 1) * byte_s[i][j] + latency + receive_s[j],
                             1e-9);
            }
        }
    }
}

Test(messages, an_empty_one_costs_overheads_and_latency) {
    assert_close(burst_time(0, 1, 1, 0), 8e-6, 1e-9);
}

Test(messages, a_node_has_figures_of_its_own_within) {
    traffic.to = traffic.count = 1;
    traffic.bytes = 1001;
    /* 0.1 + 0.1 + 0.3 + 0.2 us */
    assert_close(time_of((scenario){two_types, "{ cpu_ranks = 2; }", 2, burst}), 0.7e-6, 1e-9);
}

Test(messages, the_gap_spaces_a_burst) {
    /* os 3 + 9 (g 20 + 0.3 on the wire) + 0.3 + L 7 + or 2 */
    assert_close(burst_time(2, 0, 10, 101), 195e-6, 1e-9);
}

Test(messages, without_a_gap_the_slower_overhead_spaces_it) {
    /* os 1 + L 6 + 10 (or 4) */
    assert_close(burst_time(0, 2, 10, 1), 47e-6, 1e-9);
}

static void two_ranks_of_a_node_send(const fc_comm *world) {
    if (world->me < 2)
        fc_send(world, world->me + 2, 0, sized, 1);
    else
        fc_recv(world, world->me - 2, 0, sized, 1);
}

Test(messages, the_gap_belongs_to_the_node) {
    /* os 3 + g 20 + L 8 + or 4 */
    assert_close(
        time_of((scenario){two_types, "{ type = \"slow\"; cpu_ranks = 2; }", 4, two_ranks_of_a_node_send}),
        35e-6, 1e-9);
}

static void late_receiver(const fc_comm *world) {
    if (world->me == 1)
        compute_for(world->rank, 10000000);
    burst(world);
}

Test(messages, only_a_rendezvous_waits_for_its_receiver) {
    traffic.to = traffic.count = 1;
    traffic.bytes = 999999;
    assert_close(time_of((scenario){two_types, NULL, 2, late_receiver}), 10e-3 + 2e-6, 1e-9);
    traffic.bytes = 1000001;
    assert_close(time_of((scenario){two_types, NULL, 2, late_receiver}), 10e-3 + 1e-3 + 2e-6, 1e-9);
}

static void overlap(const fc_comm *world) {
    fc_request *request = (world->me == 0 ? fc_isend : fc_irecv)(world, 1 - world->me, 0, sized, 2000001);
    g_assert_false(fc_test(world->rank, request));
    compute_for(world->rank, 1000000);
    g_assert_false(fc_test(world->rank, request));
    compute_for(world->rank, 2000000);
    g_assert_true(fc_test(world->rank, request));
    fc_wait(world->rank, request);
}

Test(messages, a_transfer_overlaps_computing) {
    assert_close(time_of((scenario){two_types, NULL, 2, overlap}), 3e-3 + 2e-6, 1e-9);
}

static void probe_in_chunks(const fc_comm *world) {
    if (world->me == 0) {
        compute_for(world->rank, 2500000);
        fc_send(world, 1, 7, sized, 1);
        return;
    }
    while (!fc_probe(world, 0, 7))
        compute_for(world->rank, 1000000);
    g_assert_false(fc_probe(world, 0, 8));
    fc_recv(world, 0, 7, sized, 1);
}

Test(messages, a_probe_sees_only_what_has_come) {
    assert_close(time_of((scenario){two_types, NULL, 2, probe_in_chunks}), 3e-3 + 2e-6, 1e-9);
}

static void keep_order(const fc_comm *world) {
    static int64_t values[1000];
    if (world->me == 0) {
        for (int64_t i = 0; i < 3; i++) {
            values[0] = i;
            fc_send(world, 1, i == 2, fc_control(values), i == 0 ? sizeof values : sizeof values[0]);
        }
        return;
    }
    const int64_t expected[] = {2, 0, 1};
    for (int i = 0; i < 3; i++) {
        int64_t got[1000] = {-1};
        g_assert_cmpint(fc_recv(world, FC_ANY_SOURCE, i == 0, fc_control(got), sizeof got), ==, 0);
        g_assert_cmpint(got[0], ==, expected[i]);
    }
}

Test(messages, tags_select_and_a_short_one_does_not_overtake) {
    cr_assert_gt(time_of((scenario){two_types, NULL, 2, keep_order}), 8e-6);
}

static void all_receive_first(const fc_comm *world) {
    if (world->me < 3)
        fc_recv(world, (world->me + 1) % 3, 5, sized, 64);
}

static const char *failure_of(scenario what) {
    g_autoptr(GError) error = NULL;
    cr_assert_null(play(what, &error));
    cr_assert_eq(error->code, 1, "the exit status");
    return format("%s", error->message);
}

static void probe_for_ever(const fc_comm *world) {
    while (!fc_probe(world, FC_ANY_SOURCE, 0))
        ;
}

static void spend_for_ever(const fc_comm *world) {
    fc_spend(world->rank, INFINITY);
}

Test(messages, a_rank_that_would_never_end_is_stopped) {
    assert_contains(failure_of((scenario){two_types, NULL, 1, probe_for_ever}),
                    "rank 0 polls in a loop that takes no simulated time");
    assert_contains(failure_of((scenario){two_types, NULL, 1, spend_for_ever}),
                    "rank 0 calls fc_spend with inf s");
}

Test(messages, a_deadlock_names_who_waits_for_whom) {
    const char *message = failure_of((scenario){two_types, NULL, 4, all_receive_first});
    assert_contains(message, "deadlock: 3 of 4 ranks");
    assert_contains(message, "rank 0 (node 0, in test) waits for rank 1 to send 64 bytes with tag 5");
    assert_contains(message, "rank 2 (node 2, in test) waits for rank 0");
}

static void send_to_nobody(const fc_comm *world) {
    if (world->me == 0)
        fc_send(world, traffic.to, 0, sized, 2000000);
}

Test(messages, a_wait_for_a_finished_or_missing_rank_fails_the_run) {
    traffic.to = 1;
    assert_contains(failure_of((scenario){two_types, NULL, 2, send_to_nobody}),
                    "rank 1, which has finished, to receive");
    traffic.to = 2;
    assert_contains(failure_of((scenario){two_types, NULL, 2, send_to_nobody}),
                    "names rank 2 of a communicator of size 2");
}
