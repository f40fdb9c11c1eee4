/* Kernels and messages on a GPU node, with the arithmetic that a reader can redo on paper. */
#include "tests/support.h"

#include <math.h>

/* Two nodes of four GPUs. `gpu` adds to the accelerator, and `network` to the network. */
static const char *machine(const char *gpu, const char *network) {
    return format("nodes = { n = { count = 2; cores = 8; memory = \"64 GiB\"; core_bandwidth = \"10 GB/s\";"
                  "  kernels = { dgemm = { rate = \"10 Gflop/s\"; }; }; within = { L = \"1 us\"; };"
                  "  accelerator = { count = 4; memory = \"16 GiB\"; sustained_bandwidth = \"1000 GB/s\";"
                  "    kernels = { dgemm = { rate = \"10 Tflop/s\"; half_k = 0; }; };"
                  "    link = { bandwidth = \"20 GB/s\"; latency = \"10 us\"; }; %s }; }; };"
                  "network = { bandwidth = \"25 GB/s\"; L = \"2 us\"; %s };",
                  gpu, network);
}

#define SWITCHED "fabric = { bandwidth = \"200 GB/s\"; L = \"3 us\"; };"
#define MESH "fabric = { topology = \"mesh\"; bandwidth = \"300 GB/s\"; L = \"3 us\"; };"
#define CHAIN                                                                                                \
    "fabric = { L = \"3 us\"; pairs = ({ from = 0; to = 1; bandwidth = \"100 GB/s\"; }, { from = 1; to = "   \
    "2; bandwidth = \"50 GB/s\"; }); };"
#define GPU "platform.nodes.n.accelerator"

static double job_s(const char *platform, const char *job) {
    scratch_file("m.cfg", format("format = 1; %s", platform));
    return simulated_time(format("%s -p m.cfg", job));
}

/* ---- Messages ---- */

enum { GB = 1000000000 };

typedef struct {
    int from, to;
} route;

static const route *routes;
static int route_count;
static fc_memory sent_from, received_in;
static int64_t message_bytes;

static void send_all(const fc_comm *world) {
    fc_request *requests[16] = {NULL};
    for (int i = 0; i < route_count; i++) {
        if (routes[i].to == world->me)
            requests[i] = fc_irecv(world, routes[i].from, 0,
                                   fc_bulk_in(world->rank, message_bytes, received_in), message_bytes);
        if (routes[i].from == world->me)
            requests[i] = fc_isend(world, routes[i].to, 0, fc_bulk_in(world->rank, message_bytes, sent_from),
                                   message_bytes);
    }
    for (int i = 0; i < route_count; i++)
        fc_wait(world->rank, requests[i]);
}

/* Each message has 1 GB on the wire. Ranks 0 to 3 are the first node's GPUs. */
static double messages_s(const char *platform, int count, const route *all) {
    routes = all;
    route_count = count;
    sent_from = sent_from ? sent_from : FC_IN_ACCELERATOR;
    received_in = received_in ? received_in : FC_IN_ACCELERATOR;
    message_bytes = message_bytes ? message_bytes : GB + 1;
    return time_of((scenario){platform, "{ accelerator_ranks = 4; }", 8, send_all});
}

static double message_s(const char *platform, int from, int to) {
    return messages_s(platform, 1, &(route){from, to});
}

Test(gpu_nodes, a_message_takes_the_fabric) {
    assert_close(message_s(machine(SWITCHED, ""), 0, 3), 3e-6 + 1.0 / 200, 1e-9);
    /* Each of three peers has a third of a mesh's 300 GB/s. */
    assert_close(message_s(machine(MESH, ""), 0, 3), 3e-6 + 1.0 / 100, 1e-9);
    assert_close(message_s(machine("fabric = { bandwidth = \"200 GB/s\"; L = \"3 us\"; os = \"1 us\"; or = "
                                   "\"2 us\"; G = \"80 GB/s\"; };",
                                   ""),
                           0, 3),
                 6e-6 + 1.0 / 80, 1e-9);
}

Test(gpu_nodes, a_switched_fabric_shares_a_gpus_port_and_a_mesh_does_not) {
    const route to_all[] = {{0, 1}, {0, 2}, {0, 3}};
    assert_close(messages_s(machine(SWITCHED, ""), 3, to_all), 3e-6 + 3.0 / 200, 1e-9);
    assert_close(messages_s(machine(MESH, ""), 3, to_all), 3e-6 + 1.0 / 100, 1e-9);
}

Test(gpu_nodes, a_partial_mesh_forwards_and_leaves_the_rest_to_the_host) {
    assert_close(message_s(machine(CHAIN, ""), 1, 0), 3e-6 + 1.0 / 100, 1e-9);
    assert_close(message_s(machine(CHAIN, ""), 0, 2), 3e-6 + 1.0 / 50, 1e-9);
    assert_close(messages_s(machine(CHAIN, ""), 2, (route[]){{0, 2}, {1, 2}}), 3e-6 + 2.0 / 50, 1e-9);
    assert_close(message_s(machine(CHAIN, ""), 0, 3), 21e-6 + 1.0 / 20, 1e-9);
}

Test(gpu_nodes, without_a_fabric_a_message_crosses_both_host_links) {
    /* within.L, and each link's latency */
    assert_close(message_s(machine("", ""), 0, 1), 21e-6 + 1.0 / 20, 1e-9);
}

Test(gpu_nodes, between_nodes_a_message_is_direct_or_staged) {
    /* L, and 1 us at each GPU; at the NIC's 25 GB/s */
    assert_close(message_s(machine(SWITCHED, ""), 0, 4), 4e-6 + 1.0 / 25, 1e-9);
    /* L, and each host link's 10 us; at their 20 GB/s */
    assert_close(message_s(machine(SWITCHED "messages = { path = \"staged\"; };", ""), 0, 4),
                 22e-6 + 1.0 / 20, 1e-9);
    assert_close(message_s(machine("", ""), 0, 4), 22e-6 + 1.0 / 20, 1e-9);
}

Test(gpu_nodes, gpu_messages_have_figures_of_their_own) {
    const char *platform =
        machine(SWITCHED "messages = { L = \"5 us\"; os = \"1 us\"; or = \"2 us\"; G = \"24 GB/s\"; };",
                "G = \"10 GB/s\";");
    assert_close(message_s(platform, 0, 4), 8e-6 + 1.0 / 24, 1e-9);
    sent_from = received_in = FC_IN_HOST;
    assert_close(message_s(platform, 0, 4), 2e-6 + 1.0 / 10, 1e-9);
}

Test(gpu_nodes, a_message_takes_the_path_between_its_two_buffers) {
    received_in = FC_IN_HOST;
    /* Only the sender's host link: within.L and 10 us. */
    assert_close(message_s(machine(SWITCHED, ""), 0, 1), 11e-6 + 1.0 / 20, 1e-9);
    /* An eager one has crossed the fabric by the time that its receiver is known, who then copies it. */
    message_bytes = 2001;
    assert_close(message_s(machine(SWITCHED, ""), 0, 1), 3e-6 + 2000 / 200e9 + 10e-6 + 2001 / 20e9, 1e-9);
}

Test(gpu_nodes, four_gpus_behind_one_nic_and_behind_four) {
    const route across[] = {{0, 4}, {1, 5}, {2, 6}, {3, 7}};
    assert_close(messages_s(machine(SWITCHED, "rails = 1;"), 4, across), 4e-6 + 4.0 / 25, 1e-9);
    assert_close(messages_s(machine(SWITCHED, "rails = 2;"), 4, across), 4e-6 + 2.0 / 25, 1e-9);
    assert_close(messages_s(machine(SWITCHED, "rails = 4;"), 4, across), 4e-6 + 1.0 / 25, 1e-9);
    assert_close(messages_s(machine(SWITCHED "nics = (0, 0, 0, 3);", "rails = 4;"), 4, across),
                 4e-6 + 3.0 / 25, 1e-9);
}

Test(gpu_nodes, a_gpu_has_only_its_own_nic) {
    assert_close(messages_s(machine(SWITCHED, "rails = 4;"), 4, (route[]){{0, 4}, {0, 5}, {0, 6}, {0, 7}}),
                 4e-6 + 4.0 / 25, 1e-9);
    assert_close(messages_s(machine(SWITCHED, "rails = 4;"), 2, (route[]){{0, 4}, {1, 4}}), 4e-6 + 2.0 / 25,
                 1e-9);
}

Test(gpu_nodes, each_rail_has_its_own_uplinks) {
    const char *tree = machine(SWITCHED, "rails = 4; topology = \"fat-tree\"; nodes_per_switch = 1; uplinks "
                                         "= 1; uplink_bandwidth = \"5 GB/s\";");
    assert_close(message_s(tree, 0, 4), 4e-6 + 1.0 / 5, 1e-9);
    assert_close(messages_s(tree, 2, (route[]){{0, 4}, {1, 5}}), 4e-6 + 1.0 / 5, 1e-9);
}

/* ---- Kernels ---- */

Test(gpu_nodes, a_stencil_runs_at_the_gpus_memory_bandwidth) {
    /* 100 sweeps, each of 10 us and 16 bytes for each of 1e8 points at 1000 GB/s */
    assert_close(job_s(machine("", ""), "halo n=10000 grid=1x1"), 100 * (10e-6 + 1.6e-3), 1e-9);
}

Test(gpu_nodes, a_staged_stencil_runs_at_the_host_links) {
    /* 0.8 GB in, the sweep, and 0.8 GB out */
    assert_close(job_s(machine("", ""), "halo n=10000 grid=1x1 accelerator_data=staged"),
                 100 * (2 * (10e-6 + 0.04) + 1.6e-3), 1e-9);
}

/* On one core a point takes 24 bytes / 10 GB/s = 2.4 ns. Staged, it takes 16 / 20 + 16 / 1000 = 0.816 ns,
 * after 20 us of latency. They are equal at 20 us / 1.584 ns = 12,626 points, a square of side 112.4. */
Test(gpu_nodes, staging_stops_paying_below_the_size_that_its_latency_sets) {
    for (int n = 112; n <= 113; n++) {
        double staged_s = job_s(machine("", ""), format("halo n=%d grid=1x1 accelerator_data=staged", n));
        cr_assert_eq(staged_s < job_s(machine("", ""), format("halo n=%d grid=1x1 accelerated=0", n)),
                     n == 113);
    }
}

static fc_call call;
static fc_memory operand;

static void compute(const fc_comm *world) {
    fc_call own = call;
    own.c = fc_bulk_in(world->rank, 8, operand);
    fc_compute(world->rank, &own);
}

static void offload(const fc_comm *world) {
    fc_call own = call;
    own.c = fc_bulk_in(world->rank, 8, FC_IN_HOST);
    fc_wait(world->rank, fc_offload(world->rank, &own));
}

static void fetch(const fc_comm *world) {
    fc_fetch_to_host(world->rank, GB);
}

static void copy_in_stream(const fc_comm *world) {
    fc_enqueue(world->rank, fc_stream_new(world->rank, (fc_stream_role){0}),
               &(fc_operation){FC_COPY_IN, .call.m = GB});
}

static void send_across(const fc_comm *world) {
    fc_data data = fc_bulk(world->rank, GB);
    fc_exchange(world, world->me ^ 2, 0, data, GB, data, GB);
}

static double on_gpus_s(const char *platform, int ranks, rank_body *body) {
    return time_of((scenario){platform, "{ accelerator_ranks = 4; }", ranks, body});
}

Test(gpu_nodes, a_kernel_runs_where_its_data_lies) {
    call = (fc_call){&fc_dgemm, 10000, 10000, 1000};
    operand = FC_IN_ACCELERATOR;
    assert_close(on_gpus_s(machine("", ""), 1, compute), 2e11 / 10e12, 1e-9);
    operand = FC_IN_HOST;
    assert_close(on_gpus_s(machine("", ""), 1, compute), 2e11 / 10e9, 0.01); /* with its default shape */
}

static void copy_from_host(const fc_comm *world) {
    fc_compute(world->rank, &(fc_call){&fc_copy, GB / 8, 1, .a = fc_bulk_in(world->rank, GB, FC_IN_HOST),
                                       .c = fc_bulk(world->rank, GB)});
}

Test(gpu_nodes, an_operand_in_the_hosts_memory_is_not_free) {
    /* 1 GB at a quarter of the host's 80 GB/s, and 1 GB at 1000 */
    assert_close(on_gpus_s(machine("", ""), 1, copy_from_host), 10e-6 + 1.0 / 20 + 1.0 / 1000, 1e-9);
}

Test(gpu_nodes, only_matrix_kernels_pass_the_vector_peak) {
    const char *platform = machine("peak = \"20 Tflop/s\"; vector_peak = \"1 Tflop/s\";", "");
    operand = FC_IN_ACCELERATOR;
    call = (fc_call){&fc_parallel_work, 7000000000};
    assert_close(on_gpus_s(platform, 1, compute), 10e-6 + 7e12 / (0.7 * 10e12), 1e-9);
    call.kernel = &fc_serial_work;
    assert_close(on_gpus_s(platform, 1, compute), 10e-6 + 7e12 / (0.7 * 1e12), 1e-9);
}

/* Each of these is bound by the link, so two GPUs that share one take twice as long. */
Test(gpu_nodes, all_that_crosses_the_host_link_shares_it) {
    g_autoptr(GString) shared = g_string_new(machine("", ""));
    g_string_replace(shared, "latency = \"10 us\";", "latency = \"10 us\"; shared_by = 2;", 1);
    const struct {
        rank_body *body;
        fc_call call;
    } uses[] = {{fetch},
                {copy_in_stream},
                {send_across},
                {offload, {&fc_stencil, 10000, 10000}},
                {offload, {&fc_dgemm, 20000, 20000, 16}}};
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        call = uses[i].call;
        double ratio = on_gpus_s(shared->str, 4, uses[i].body) / on_gpus_s(machine("", ""), 4, uses[i].body);
        cr_expect(ratio > 1.9 && ratio < 2.01, "use %zu: %g", i, ratio);
    }
    assert_close(on_gpus_s(shared->str, 1, fetch), 10e-6 + 1.0 / 20, 1e-9);
}

/* ---- Memories ---- */

Test(gpu_nodes, coherent_memory_holds_what_the_gpu_cannot) {
    /* 16 bytes a point: 25.6 GB, of which 16 GiB fit. The rest goes at the host's 80 GB/s over four GPUs. */
    double bytes = 16.0 * 40004 * 40002;
    double spill = 1 - 0x1p34 / bytes;
    assert_close(job_s(machine("host_memory = \"coherent\";", ""), "halo n=40000 grid=1x1 steps=1"),
                 10e-6 + 25.6e9 * ((1 - spill) / 1000e9 + spill / 20e9), 1e-9);
    assert_refused("run halo -p m.cfg n=80000 grid=1x1 layout.accelerator_ranks=1", "of memory on node 0");
}

Test(gpu_nodes, an_apu_has_one_pool_and_copies_nothing) {
    const char *apu = "nodes = { n = { count = 1; cores = 8; memory = \"32 GiB\"; peak = \"10 Gflop/s\";"
                      "  accelerator = { count = 4; memory = \"16 GiB\"; peak = \"10 Tflop/s\"; host_memory "
                      "= \"shared\"; }; }; };"
                      "network = { bandwidth = \"25 GB/s\"; };";
    assert_close(on_gpus_s(apu, 1, fetch), 10e-6, 1e-3);
    cr_assert_gt(job_s(apu, "halo n=44000 steps=1"), 0);
    assert_refused("run halo -p m.cfg n=48000", "of memory on node 0, which has 32 GiB");
}

Test(gpu_nodes, one_pool_does_away_with_a_devices_link) {
    const char *job = "streams -p a100 streams=1 kernels=1 copy=1GB";
    assert_close(simulated_time(job) -
                     simulated_time(format("%s platform.nodes.host.accelerator.host_memory=shared", job)),
                 2.0 / 25, 1e-6);
}

Test(gpu_nodes, mig_cuts_a_gpu_into_instances) {
    const char *job = "halo -p a100 platform.nodes.host.accelerator.mig=3g.20gb n=10000";
    cr_assert_eq(number_at(simulated(job), "accelerators"), 2);
    /* One instance has half of the memory's bandwidth. */
    assert_close(simulated_time(format("%s grid=1x1", job)),
                 2 * simulated_time("halo -p a100 n=10000") - 100 * 10e-6, 1e-9);
    /* Seven have 14 of the 108 SMs each. */
    assert_close(number_at(simulated("halo -p a100 platform.nodes.host.accelerator.mig=1g"), "peak_gflops"),
                 16 * 20 + 19500 * 98.0 / 108, 1e-9);
    assert_refused("check a100 platform.nodes.host.accelerator.mig=3g.40gb",
                   "expected one of 1g.5gb, 1g.10gb, 2g.10gb, 3g.20gb");
    assert_refused("check v100 platform.nodes.host.accelerator.mig=1g", "capability");
}

/* ---- Sockets ---- */

Test(gpu_nodes, ranks_in_a_block_crowd_one_socket) {
    const char *sockets =
        "nodes = { n = { count = 1; cores = 4; sockets = 2; memory = \"8 GiB\"; peak = \"100 Gflop/s\"; "
        "core_bandwidth = \"6 GB/s\";"
        "  alone_bandwidth = 2; within = { L = 0; G = 0; }; }; }; network = { bandwidth = \"1 GB/s\"; };";
    /* Each of two ranks sweeps 5e7 points of 24 bytes: alone on its socket, or beside the other. */
    assert_close(job_s(sockets, "halo n=10000 grid=1x2 steps=1"), 1.2e9 / 12e9, 1e-3);
    assert_close(job_s(sockets, "halo n=10000 grid=1x2 steps=1 socket_order=block"), 1.2e9 / 6e9, 1e-3);
}

/* ---- Bad input ---- */

Test(gpu_nodes, a_node_that_cannot_exist_is_refused) {
    static const char *const cases[][2] = {
        {"fabric = { L = \"1 us\"; };", "'bandwidth' is missing"},
        {"fabric = 3;", "fabric"},
        {"fabric = { bandwidth = \"10 GB/s\"; G = \"20 GB/s\"; };", "faster than the fabric's bandwidth"},
        {"fabric = { bandwidth = \"10 GB/s\"; G_loaded = \"5 GB/s\"; };", "G_loaded"},
        {"fabric = { pairs = ({ from = 1; to = 1; bandwidth = \"1 GB/s\"; }); };", "with itself"},
        {"fabric = { pairs = ({ from = 0; to = 1; bandwidth = \"1 GB/s\"; }, { from = 1; to = 0; bandwidth = "
         "\"1 GB/s\"; }); };",
         "twice"},
        {"fabric = { topology = \"switched\"; bandwidth = \"1 GB/s\"; pairs = (); };", "needs topology"},
        {"fabric = { bandwidth = \"1 GB/s\"; pairs = ({ from = 0; to = 1; bandwidth = \"2 GB/s\"; }); };",
         "faster than the fabric's bandwidth"},
        {"messages = { G = \"30 GB/s\"; };", "faster than the link's bandwidth"},
        {"nics = (0, 0);", "a rail for each of the 4"},
        {"nics = (0, 0, 0, 1);", "there is no rail 1"},
        {"messages = { path = \"rdma\"; };", "path"},
        {"peak = \"20 Tflop/s\"; vector_peak = \"30 Tflop/s\";", "vector_peak"},
        {"memory_bandwidth = \"900 GB/s\";", "sustained_bandwidth"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *message = platform_refusal(machine(cases[i][0], ""));
        assert_contains(message, "test.cfg:");
        assert_contains(message, cases[i][1]);
    }
}

Test(gpu_nodes, check_tells_of_a_gpu_that_the_fabric_leaves_out) {
    scratch_file("m.cfg", format("format = 1; %s", machine(CHAIN, "")));
    assert_contains(flopcast("check m.cfg --json").out, "no route between its accelerators 0 and 3");
}

Test(gpu_nodes, a_meshs_links_follow_its_bandwidth) {
    const char *job = "pingpong bytes=1000000001 trips=1 layout.nodes=1";
    assert_close(job_s(machine(CHAIN, ""), job), 3e-6 + 1.0 / 100, 1e-9);
    assert_close(job_s(machine(CHAIN, ""), format("%s " GPU ".fabric.bandwidth=300GB/s", job)),
                 3e-6 + 1.0 / 200, 1e-9);
}
