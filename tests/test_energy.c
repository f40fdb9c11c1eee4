/* Joules from idle and busy power, worked out on paper. */
#include "flopcast/kernels.h"
#include "tests/support.h"

static const char *const machine =
    "nodes = { it = { count = 4; cores = 2; memory = \"8 GiB\"; kernels = { dgemm = { rate = \"1 Gflop/s\"; "
    "half_k = 0; "
    "}; };\n"
    "  power = { idle = \"100 W\"; busy = \"300 W\"; };\n"
    "  accelerator = { kernels = { dgemm = { rate = \"4 Gflop/s\"; }; }; memory = \"8 GiB\";\n"
    "    link = { bandwidth = \"1e6 GB/s\"; latency = \"0 s\"; }; power = { idle = \"10 W\"; busy = \"50 "
    "W\"; }; }; }; };\n"
    "network = { bandwidth = \"1 GB/s\"; L = \"0 s\"; power = { idle = \"40 W\"; busy = \"80 W\"; }; };";

static const char *const on_cores = "{ cpu_ranks = 1; }";

/* 2 Gflop: two seconds on a core, and half a second on the accelerator. */
static void multiply(const fc_comm *world) {
    fc_wait(world->rank, fc_offload(world->rank, &(fc_call){&fc_dgemm, 1000, 1000, 1000}));
}

static void send_a_gigabyte(const fc_comm *world) {
    fc_data data = fc_bulk(world->rank, 1000000000);
    if (world->me == 0)
        fc_send(world, 1, 0, data, 1000000000);
    else
        fc_recv(world, 0, 0, data, 1000000000);
}

Test(energy, one_busy_core_of_two) {
    const json_t *run = play((scenario){machine, on_cores, 1, multiply}, NULL);
    assert_close(number_at(run, "energy_parts_j.nodes"), 2 * (100 + 200 / 2.0), 1e-9);
    assert_close(number_at(run, "energy_parts_j.accelerators"), 2 * 10, 1e-9);
    assert_close(number_at(run, "energy_parts_j.switches"), 2 * 40 / 4.0, 1e-9);
    assert_close(number_at(run, "power_w"), 220, 1e-9);
}

Test(energy, a_busy_accelerator_leaves_its_host_idle) {
    const json_t *run =
        play((scenario){machine, "{ cpu_ranks = 0; accelerator_ranks = 1; }", 1, multiply}, NULL);
    assert_close(number_at(run, "energy_j"), 0.5 * (100 + 50 + 10), 1e-6);
}

/* Two of the switch's four nodes are used, and one sends at its full rate for a second. */
Test(energy, a_switch_is_shared_by_its_nodes) {
    const json_t *run = play((scenario){machine, on_cores, 2, send_a_gigabyte}, NULL);
    assert_close(number_at(run, "energy_parts_j.switches"), 2 * 40 / 4.0 + 40 / 4.0, 1e-6);
}

Test(energy, the_rate_a_watt_follows_and_needs_a_platform_with_power) {
    const json_t *run = simulated("linpack -p example n=5000");
    assert_close(number_at(run, "gflops_per_watt"), number_at(run, "gflops") / number_at(run, "power_w"),
                 1e-9);
    cr_assert_null(json_object_get(simulated("linpack -p dahu n=2000 grid=2x2"), "energy_j"));
    assert_refused("run linpack -p example platform.nodes.plain.power.idle=1kW", "at most the busy power");
}
