/* What kernel calls cost, on cores and on accelerators. */
#include "model/kernel_cost.h"
#include "model/staging.h"
#include "tests/support.h"
#include "workloads/workloads.h"

static fc_call call;

static const char *machine(const char *accelerator) {
    return format("nodes = { n = { count = 2; cores = 8; memory = \"1 GiB\"; core_bandwidth = \"1 GB/s\";\n"
                  "  kernels = { dgemm = { rate = \"1 Gflop/s\"; half_m = 0; half_n = 0; half_k = 100; "
                  "overhead = \"1 ms\"; }; };\n"
                  "  accelerator = { kernels = { dgemm = { rate = \"100 Gflop/s\"; }; }; %s }; }; };\n"
                  "exceptions = ({ node = 1; speed = 0.5; }); network = { bandwidth = \"1 GB/s\"; };",
                  accelerator);
}

Test(kernels, every_shipped_descriptor_is_complete) {
    const fc_kernel_table *table = test_context()->sources.kernels;
    cr_assert_eq(fc_kernel_named(table, "push"), &fc_push, "the workloads' own kernels are in the table too");
    for (int slot = 0; slot < table->count; slot++) {
        const fc_kernel *kernel = table->kernels[slot];
        cr_assert_eq(fc_kernel_named(table, kernel->name), kernel, "two kernels are named %s", kernel->name);
        cr_assert_eq(fc_kernel_slot(table, kernel), slot);
        cr_assert(kernel->bytes, "%s has no `bytes`", kernel->name);
        cr_assert_eq(!kernel->body, kernel == &fc_timed, "%s", kernel->name);
    }
}

Test(kernels, the_simulator_loads_no_library_of_their_bodies) {
    g_setenv("LD_TRACE_LOADED_OBJECTS", "1", TRUE); /* the loader lists them and exits */
    const char *simulator = program(FC_BIN "/flopcast", "--version").out;
    const char *real = program(FC_BIN "/flopcast-native", "--version").out;
    const char *const libraries[] = {"libopenblas", "libkissfft"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        assert_contains(real, libraries[i]);
        cr_assert_null(strstr(simulator, libraries[i]), "%s", simulator);
    }
}

static const char fast_bus[] = "memory = \"64 GiB\"; link = { bandwidth = \"1e6 TB/s\"; latency = 0; };";

static const fc_data on_host = {.memory = FC_IN_HOST};
static const char one_core[] = "{ cpu_ranks = 1; }";

static void compute(const fc_comm *world) {
    fc_compute(world->rank, &call);
}

static void offload(const fc_comm *world) {
    fc_wait(world->rank, fc_offload(world->rank, &call));
}

Test(kernels, the_rate_depends_on_the_shape) {
    /* 0.2 Gflop at half the rate, then 2 Gflop at 1 / 1.1 of it, each after 1 ms */
    call = (fc_call){&fc_dgemm, 1000, 1000, 100};
    assert_close(time_of((scenario){machine(fast_bus), one_core, 1, compute}), 0.401, 1e-9);
    call.k = 1000;
    assert_close(time_of((scenario){machine(fast_bus), one_core, 1, compute}), 2.201, 1e-9);
}

Test(kernels, threads_speed_up_blas_but_not_copies) {
    call = (fc_call){&fc_dgemm, 1000, 1000, 100};
    assert_close(time_of((scenario){machine(fast_bus), "{ threads = 4; }", 1, compute}), 0.101, 1e-9);
    call = (fc_call){&fc_copy, 1000, 1000}; /* 24 MB of traffic at 1 GB/s */
    assert_close(time_of((scenario){machine(fast_bus), "{ threads = 4; }", 1, compute}), 0.024, 1e-9);
}

Test(kernels, threads_share_the_stencil_and_adi) {
    call = (fc_call){&fc_stencil, 1000, 1000}; /* 24 MB of traffic, at 1 GB/s for each of 4 threads */
    assert_close(time_of((scenario){machine(fast_bus), "{ threads = 4; }", 1, compute}), 0.006, 1e-9);
    const fc_kernel *const adi[] = {&fc_adi_rhs, &fc_adi_x, &fc_adi_y, &fc_adi_z, &fc_adi_add};
    for (size_t i = 0; i < G_N_ELEMENTS(adi); i++) {
        call = (fc_call){adi[i], 100, 100, 100};
        assert_close(time_of((scenario){machine(fast_bus), "{ threads = 4; }", 1, compute}),
                     time_of((scenario){machine(fast_bus), "{ threads = 1; }", 1, compute}) / 4, 1e-9);
    }
}

Test(kernels, each_node_runs_at_its_own_speed) {
    call = (fc_call){&fc_dgemm, 1000, 1000, 100};
    assert_close(time_of((scenario){machine(fast_bus), one_core, 2, compute}), 0.802, 1e-9);
}

Test(kernels, ranks_share_an_accelerator) {
    /* 200 Gflop each at 100 Gflop/s */
    call = (fc_call){&fc_dgemm, 10000, 10000, 1000, .c = on_host};
    const char *layout = "{ cpu_ranks = 0; accelerator_ranks = 4; }";
    assert_close(time_of((scenario){machine(fast_bus), layout, 1, offload}), 2, 1e-6);
    assert_close(time_of((scenario){machine(fast_bus), layout, 3, offload}), 6, 1e-6);
    assert_close(time_of((scenario){machine(format("count = 2; %s", fast_bus)), layout, 4, offload}), 4,
                 1e-6);
}

static void offload_twice_and_compute(const fc_comm *world) {
    fc_request *first = fc_offload(world->rank, &call);
    fc_request *second = fc_offload(world->rank, &call);
    fc_compute(world->rank, &(fc_call){&fc_dgemm, 1000, 1000, 1000, .c = on_host});
    g_assert_true(fc_test(world->rank, first));
    g_assert_false(fc_test(world->rank, second));
    fc_wait(world->rank, second);
    fc_wait(world->rank, first);
}

Test(kernels, offloads_run_in_order_beside_the_host) {
    call = (fc_call){&fc_dgemm, 10000, 10000, 1000, .c = on_host};
    assert_close(time_of((scenario){machine(fast_bus), "{ cpu_ranks = 0; accelerator_ranks = 1; }", 1,
                                    offload_twice_and_compute}),
                 4, 1e-6);
}

static void pass_along(void *context) {
    const fc_comm *world = context;
    fc_recv(world, 0, 0, fc_control(NULL), 0);
    g_assert_cmpfloat_with_epsilon(fc_now(world->rank), 0.401 + 2e-6, 1e-9);
}

/* Rank 0 sends after 0.401 s, while rank 1 is in a far longer call. */
static void watch_while_computing(const fc_comm *world) {
    fc_watch watch = {world, 0, 0, pass_along, (void *)world};
    if (world->me == 0) {
        fc_compute(world->rank, &(fc_call){&fc_dgemm, 1000, 1000, 100, .c = on_host});
        fc_send(world, 1, 0, fc_control(NULL), 0);
    } else {
        fc_offload_watching(world->rank, &call, &watch);
        g_assert_null(watch.comm);
    }
}

Test(kernels, a_second_thread_takes_a_message_in_the_middle_of_a_call) {
    call = (fc_call){&fc_dgemm, 1000, 1000, 1000};
    assert_close(time_of((scenario){machine(fast_bus), one_core, 2, watch_while_computing}), 2 * 2.201, 1e-9);
    call = (fc_call){&fc_dgemm, 10000, 10000, 1000, .c = on_host};
    assert_close(time_of((scenario){machine(fast_bus), "{ cpu_ranks = 0; accelerator_ranks = 1; }", 2,
                                    watch_while_computing}),
                 2, 1e-6);
}

static double offload_s(const char *duplex, double memory_bytes) {
    const fc_platform *platform = platform_of(machine(format(
        "memory = \"1 GiB\"; link = { bandwidth = \"100 MB/s\"; latency = 0; duplex = \"%s\"; };", duplex)));
    fc_staging_cost cost = fc_staging_cost_of(&platform->types[0].accelerator, memory_bytes,
                                              &(fc_call){&fc_dgemm, 10000, 10000, 1000});
    return cost.lead_s + cost.hold_s;
}

Test(kernels, every_operand_crosses_the_bus) {
    /* a and b (80 MB each) go in, and c (800 MB) goes in and comes back, at 100 MB/s */
    cr_assert_geq(offload_s("half", 1e12), 17.6);
    cr_assert_leq(offload_s("half", 1e12), 17.6 + 2);
    cr_assert_geq(offload_s("full", 1e12), 9.6);
    cr_assert_lt(offload_s("full", 1e12), 17.6);
}

Test(kernels, a_small_memory_means_sending_a_again) {
    /* 48 MB holds two sets of tiles of 1000, so a goes in once for each of 10 strips: 7.2 s more, and one
     * tile's work */
    assert_close(offload_s("half", 48e6), 17.6 + 7.2 + 0.02, 1e-9);
}

Test(kernels, driving_an_accelerator_costs_cores) {
    g_autoptr(GError) error = NULL;
    const char *driven = machine(format("driver_cores = 2; %s", fast_bus));
    cr_assert_null(play((scenario){driven, "{ cpu_ranks = 4; accelerator_ranks = 3; }", 1, compute}, &error));
    assert_contains(error->message,
                    "needs 9 cores on a node (4 for CPU ranks, 3 for accelerator ranks, 2 to drive");
}
