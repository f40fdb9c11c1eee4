/* What a busy node, and a real MPI, do to messages and kernels. */
#include "base/random.h"
#include "model/kernel_cost.h"
#include "tests/support.h"

#include <math.h>

static const char *machine(const char *node, const char *network) {
    return format("nodes = { n = { count = 2; cores = 5; memory = \"1 GiB\"; core_bandwidth = \"1 GB/s\"; "
                  "peak = \"1 Gflop/s\"; %s }; };\n"
                  "network = { bandwidth = \"1 GB/s\"; %s };",
                  node, network);
}

static double pingpong_s(const char *network, const char *settings) {
    scratch_file("m.cfg", format("format = 1; %s", machine("", network)));
    return simulated_time(format("pingpong -p m.cfg %s", settings));
}

Test(load, a_piece_may_grow_with_size) {
    /* L = 1 us + 1000 x 2 ns, and 1000 bytes at 1 ns */
    assert_close(pingpong_s("L = ((0, \"1 us\", \"2 ns/B\"));", "bytes=1001"), 4e-6, 1e-9);
}

Test(load, a_late_overhead_delays_an_exchange_but_not_one_message) {
    const char *network = "L = 0; os = \"3 us\"; os_late = \"2 us\"; or = \"3 us\";";
    assert_close(pingpong_s(network, "bytes=1"), 6e-6, 1e-9);
    assert_close(pingpong_s(network, "bytes=1 pattern=exchange"), 8e-6, 1e-9);
}

Test(load, a_link_may_carry_less_both_ways) {
    /* 2 MB at 1.25 GB/s together */
    assert_close(pingpong_s("L = 0; both_ways = 1.25;", "bytes=1000001 pattern=exchange"), 1.6e-3, 1e-6);
    assert_close(pingpong_s("L = 0; both_ways = 1.25;", "bytes=1000001"), 1e-3, 1e-9);
}

static void all_send_across(const fc_comm *world) {
    if (world->me < 5)
        fc_send(world, world->me + 5, 0, fc_control(NULL), 0);
    else
        fc_recv(world, world->me - 5, 0, fc_control(NULL), 0);
}

Test(load, the_ranks_of_a_node_have_a_gap_of_their_own) {
    assert_close(time_of((scenario){machine("", "L = 0; g = \"7 us\";"), "{}", 10, all_send_across}), 28e-6,
                 1e-9);
    assert_close(time_of((scenario){machine("", "L = 0; g = \"7 us\"; node_gap = \"1 us\";"), "{}", 10,
                                    all_send_across}),
                 4e-6, 1e-9);
}

Test(load, messages_slow_down_with_the_cores_that_compute) {
    /* One exchange of 8 MB. With 3 of 5 cores busy, a byte takes 1 + (3 - 1) / (5 - 1) x (5 - 1) ns. */
    scratch_file("m.cfg", format("format = 1; %s", machine("", "L = 0; G_loaded = \"5 ns/B\";")));
    const char *job = "halo -p m.cfg n=1000000 columns=6 grid=1x6 steps=1 layout.cpu_ranks=3 "
                      "platform.nodes.n.within.G=1PB/s platform.nodes.n.within.bandwidth=1PB/s";
    double sweep_s = 24e6 / 1e9;
    assert_close(simulated_time(job), 8e6 * 3e-9 + sweep_s, 1e-4);
    assert_close(simulated_time("pingpong -p m.cfg bytes=8000001"), 8e-3, 1e-9);
}

static fc_call call;

static void compute(const fc_comm *world) {
    fc_compute(world->rank, &call);
}

Test(load, a_core_is_faster_the_fewer_are_busy) {
    const char *platform = machine("alone_bandwidth = 4;", "");
    call = (fc_call){&fc_copy, 1000, 1000}; /* 24 ms on a full node */
    assert_close(time_of((scenario){platform, "{}", 5, compute}), 0.024, 1e-9);
    assert_close(time_of((scenario){platform, "{}", 3, compute}), 0.015, 1e-9);
    assert_close(time_of((scenario){platform, "{ threads = 5; }", 1, compute}), 0.006, 1e-9);
}

Test(load, a_call_that_fits_the_cache_is_faster) {
    const char *platform = machine("kernels = { copy = { cache = \"24 MB\"; cache_gain = 3; }; };", "");
    call = (fc_call){&fc_copy, 1000, 1000};
    assert_close(time_of((scenario){platform, NULL, 1, compute}), 0.008, 1e-9);
    call.n = 1001;
    assert_close(time_of((scenario){platform, NULL, 1, compute}), 0.024024, 1e-9);
}

Test(load, variation_keeps_the_mean_and_follows_the_seed) {
    enum { DRAWS = 100000 };
    double sum = 0;
    double squares = 0;
    for (uint64_t key = 0; key < DRAWS; key++) {
        double factor = fc_variation_factor(0.2, fc_hash(key, 0));
        sum += factor;
        squares += (factor - 1) * (factor - 1);
    }
    assert_close(sum / DRAWS, 1, 0.003);
    assert_close(sqrt(squares / DRAWS), 0.2, 0.02);
    const char *job = "halo -p example accelerated=0 n=400 grid=4x4";
    const char *varied = format("%s platform.nodes.plain.kernels.stencil.variation=0.2", job);
    cr_assert_gt(simulated_time(varied), 1.1 * simulated_time(job), "ranks wait for their slowest neighbour");
    cr_assert_eq(simulated_time(varied), simulated_time(varied));
    cr_assert_neq(simulated_time(varied), simulated_time(format("%s seed=2", varied)));
}

Test(load, ranks_take_the_sockets_in_turn) {
    const char *platform =
        format("%s exceptions = ({ node = 0; speed = [1, 0.5]; });", machine("sockets = 2;", ""));
    call = (fc_call){&fc_copy, 1000, 1000};
    assert_close(time_of((scenario){platform, "{}", 1, compute}), 0.024, 1e-9);
    assert_close(time_of((scenario){platform, "{}", 2, compute}), 0.048, 1e-9);
    assert_contains(
        platform_refusal(format("%s exceptions = ({ node = 0; speed = [1, 2]; });", machine("", ""))),
        "one for each of the 1 sockets");
}

Test(load, samples_give_an_interval_that_follows_the_drift) {
    /* One rank takes its node's time, whose middle 90 % is 1.645 standard deviations each way. */
    const char *job = "halo -p example grid=1x1 steps=1 platform.nodes.plain.drift=0.05";
    const json_t *run = simulated(format("%s --samples 200", job));
    const json_t *samples = json_object_get(run, "samples");
    assert_close(number_at(run, "time_s"), simulated_time(job), 0);
    assert_close((number_at(samples, "high_s") - number_at(samples, "low_s")) / number_at(run, "time_s"),
                 2 * 1.645 * 0.05, 0.2);
    cr_assert(json_equal(simulated(format("%s --samples 5", job)), simulated(format("%s --samples 5", job))));
    assert_contains(flopcast("run halo -p example --samples 2").out, "states no variation");
    assert_refused("run halo -p example --samples 1", "--samples");
}

Test(load, a_resident_matrix_spares_the_bus_and_must_fit_the_accelerator) {
    const char *job =
        "linpack -p example nb=256 layout.type=gpu layout.cpu_ranks=0 layout.accelerator_ranks=1";
    cr_assert_lt(simulated_time(format("%s n=40000 matrix=accelerator", job)),
                 0.6 * simulated_time(format("%s n=40000 matrix=host", job)));
    assert_refused(format("run %s n=200000 matrix=accelerator schedule=stock", job),
                   "on an accelerator of node 8, which has 12 GiB");
    assert_refused("run linpack -p example accelerated=0 matrix=accelerator", "no rank has an accelerator");
}

static void poll_between_calls(const fc_comm *world) {
    if (world->me == 0)
        fc_send(world, 1, 0, fc_control(NULL), 0);
    while (world->me == 1 && !fc_probe(world, 0, 0))
        fc_compute(world->rank, &call);
    if (world->me == 1)
        fc_recv(world, 0, 0, fc_control(NULL), 0);
}

Test(load, it_may_take_two_probes_to_see_a_message) {
    call = (fc_call){&fc_copy, 1000, 1000};
    assert_close(time_of((scenario){machine("", ""), NULL, 2, poll_between_calls}), 0.024, 1e-9);
    assert_close(time_of((scenario){machine("", "probes = 2;"), NULL, 2, poll_between_calls}), 0.048, 1e-9);
}
