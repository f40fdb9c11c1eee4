/* Linpack's mechanisms, and the general features that they rest on. */
#include "model/kernel_cost.h"
#include "tests/support.h"

#include <math.h>

#define CORE(kernels)                                                                                        \
    "nodes = { n = { count = 8; cores = 1; memory = \"64 GiB\"; core_bandwidth = \"8 GB/s\";\n"              \
    "kernels = { " kernels " }; }; };\n"                                                                     \
    "network = { bandwidth = \"1 GB/s\"; L = \"1 us\"; };"
#define FLAT "dgemm = { rate = \"1 Gflop/s\"; half_k = 0; }; first_touch = { bandwidth = \"2 GB/s\"; };"

static double dgemm_s(const char *platform, double m, double n, double k) {
    return fc_kernel_time(platform_of(platform)->types->kernels, &fc_dgemm, 1, m, n, k);
}

/* ---- A kernel's speed ---- */

Test(linpack, a_rate_by_k_is_linear_between_its_entries) {
    const char *platform = CORE("dgemm = { rate = \"2 Gflop/s\"; half_n = 10;\n"
                                "by_k = ({ k = 100; }, { k = 200; speed = 0.5; half_n = 30; }); };");
    assert_close(dgemm_s(platform, 1000, 100, 50), 5e-3 * 1.1, 1e-12);
    assert_close(dgemm_s(platform, 1000, 100, 150), 15e-3 / 0.75 * 1.2, 1e-12);
    assert_close(dgemm_s(platform, 1000, 100, 400), 40e-3 / 0.5 * 1.3, 1e-12);
    assert_contains(
        platform_refusal(CORE("dgemm = { rate = \"2 Gflop/s\"; by_k = ({ k = 9; }, { k = 9; }); };")),
        "test.cfg:3: by_k: each k must be greater");
}

Test(linpack, a_core_that_states_no_shape_pays_for_packing) {
    /* It does 20 flops in the time of 8 bytes. So half_n is 20, half_m 40 and half_k 15. */
    assert_close(dgemm_s(CORE("dgemm = { rate = \"20 Gflop/s\"; };"), 4000, 200, 150), 12e-3 * 1.21, 1e-12);
    assert_close(dgemm_s(CORE("dgemm = { rate = \"20 Gflop/s\"; half_k = 0; };"), 4000, 200, 150), 12e-3,
                 1e-12);
}

Test(linpack, the_kernel_workload_gives_a_calls_rate_on_each_kind_of_processor) {
    scratch_file("p.cfg", "format = 1;" CORE("dgemm = { rate = \"2 Gflop/s\"; half_k = 100; };"));
    assert_close(number_at(simulated("kernel -p p.cfg size=300 k=100"), "gflops"), 1, 1e-9);
    assert_close(number_at(simulated("kernel -p p.cfg name=copy size=300"), "bus_bytes_per_s"), 8e9, 1e-9);
    cr_assert_gt(number_at(simulated("kernel -p tsubame-1 size=4096"), "gflops"), 40);
    cr_assert_lt(number_at(simulated("kernel -p tsubame-1 size=4096 on=cores"), "gflops"), 4.001);
    assert_refused("run kernel -p p.cfg name=dgemn", "no such kernel");
    assert_refused("run kernel -p p.cfg name=dscal k=5", "does not use");
    assert_refused("run kernel -p p.cfg on=offloaded", "no rank has an accelerator");
}

/* ---- Fresh buffers ---- */

static void send_into_fresh_buffer(const fc_comm *world) {
    fc_data data = fc_bulk(world->rank, 100000001);
    data.fresh = true;
    if (world->me == 0)
        fc_send(world, 1, 0, data, 100000001);
    else
        fc_recv(world, 0, 0, data, 100000001);
}

Test(linpack, a_message_into_a_fresh_buffer_pays_for_its_faults) {
    /* 10^8 bytes at 1 ns, and at 0.5 ns more */
    assert_close(time_of((scenario){CORE(FLAT), NULL, 2, send_into_fresh_buffer}), 0.15 + 1e-6, 1e-9);
}

Test(linpack, only_a_buffer_over_32_mib_is_fresh) {
    scratch_file("p.cfg", "format = 1;" CORE(FLAT));
    cr_assert_null(json_object_get(
        part_of(simulated("linpack -p p.cfg grid=1x2 nb=1000 n=4000"), "kernels_s"), "first_touch"));
    /* Only the first panel has 32 MiB. Its owner copies 4,000 x 1,000 doubles, and the mean is over two
     * ranks. */
    assert_close(number_at(simulated("linpack -p p.cfg grid=1x2 nb=1000 n=5000"), "kernels_s.first_touch"),
                 32e6 / 2e9 / 2, 1e-9);
}

/* ---- The queue and the relay ---- */

static void receive_behind_queue(const fc_comm *world) {
    fc_queue(world->rank, &(fc_call){&fc_dgemm, 500, 500, 200});
    int64_t first = fc_queue_point(world->rank);
    fc_queue(world->rank, &(fc_call){&fc_dgemm, 500, 500, 400});
    fc_exchange(world, 1 - world->me, 0, fc_bulk(world->rank, 1), 50000001, fc_bulk(world->rank, 1),
                50000001);
    g_assert_cmpfloat_with_epsilon(fc_now(world->rank), 0.05 + 1e-6, 1e-9);
    fc_queue_wait(world->rank, first);
    g_assert_cmpfloat_with_epsilon(fc_now(world->rank), 0.1, 1e-9);
}

Test(linpack, queued_calls_run_in_order_and_hide_a_message) {
    const json_t *run = play((scenario){CORE(FLAT), NULL, 2, receive_behind_queue}, NULL);
    assert_close(number_at(run, "time_s"), 0.3, 1e-9);
    assert_close(number_at(run, "kernels_s.dgemm"), 0.3, 1e-9);
    cr_assert_lt(number_at(run, "messaging_s"), 1e-9);
}

static void relay_ten_pieces(const fc_comm *world) {
    fc_relay(&(fc_chain){world, world->me - 1, world->me + 1 < world->size ? world->me + 1 : -1, 0,
                         fc_bulk(world->rank, 1), 10000000, 1000000});
}

Test(linpack, a_relay_takes_a_piece_more_for_each_further_rank) {
    /* Two pieces flow together, so each of the 4 hops after the first adds one or two. Unpipelined it is 50
     * ms. */
    double time_s = time_of((scenario){CORE(FLAT), NULL, 6, relay_ten_pieces});
    cr_assert(time_s >= 14e-3 && time_s < 18.1e-3, "%g", time_s);
}

/* ---- HPL's messages ---- */

Test(linpack, the_binary_exchanges_send_what_hpls_do) {
    scratch_file("p.cfg", "format = 1;" CORE(FLAT));
    /* P = 6: two partners beyond a cube of 4. Each column's pivot takes 3 messages before, 1 in the tree, 8
     * in the cube and 2 after. So do the rows of b, but for those that are empty. The solution's broadcast
     * has 5. */
    const json_t *run = simulated("linpack -p p.cfg grid=6x1 n=1 nb=1 swap=0 --exact");
    cr_assert_eq(number_at(run, "messages"), 14 + (1 + 1 + 3 + 2) + 5);
    cr_assert_null(json_object_get(part_of(simulated("linpack -p p.cfg grid=4x2 n=500 swap=0"), "kernels_s"),
                                   "permute"));
}

/* ---- Fat nodes ---- */

Test(linpack, pivots_queue_behind_a_full_nodes_messages_and_a_quiet_jobs_do_not) {
    skip_if_sanitized();
    scratch_file("fat.cfg", flopcast("new nodes=2 cores=128 sockets=2").out);
    const char *idle = "platform.network.L_loaded=default";
    const char *job = "linpack -p fat.cfg n=4000 nb=64 grid=16x16";
    cr_assert_gt(simulated_time(job), 1.5 * simulated_time(format("%s %s", job, idle)));
    job = "halo -p fat.cfg n=40000 steps=10";
    assert_close(simulated_time(job), simulated_time(format("%s %s", job, idle)), 0.02);
}

/* ---- The vendors' schedule ---- */

static const char *gpus(void) {
    scratch_file("gpus.cfg", flopcast("new nodes=4 accelerators=4 device=h100 rails=4 link=200Gb/s").out);
    return "linpack -p gpus.cfg";
}

Test(linpack, gpu_nodes_get_the_vendors_schedule_and_it_hides_the_messages) {
    skip_if_sanitized();
    const json_t *run = simulated(gpus());
    cr_assert_str_eq(text_at(run, "settings.schedule"), "vendor");
    cr_assert_str_eq(text_at(run, "settings.tile"), "2x2");
    double gflops = number_at(run, "gflops");
    cr_assert_gt(gflops, 0.75 * number_at(run, "dgemm_gflops"));
    cr_assert_eq(number_at(simulated(format("%s -p gpus.cfg", settings_of(run))), "gflops"), gflops);
    for (const char *const *worse = WORDS("schedule=stock", "right_share=1", "panel=host nb=1024"); *worse;
         worse++)
        cr_assert_lt(number_at(simulated(format("%s %s", gpus(), *worse)), "gflops"), 0.995 * gflops, "%s",
                     *worse);
    const char *ring = format("%s n=100000 grid=1x16", gpus());
    cr_assert_gt(simulated_time(format("%s piece=1TiB", ring)), 1.1 * simulated_time(ring));
}

Test(linpack, a_default_grid_is_no_taller_than_wide_and_leaves_none_of_a_few_gpus_idle) {
    scratch_file("seven.cfg", flopcast("new nodes=7 accelerators=1 device=h100").out);
    cr_assert_str_eq(text_at(simulated("linpack -p seven.cfg n=4000"), "settings.grid"), "1x7");
    cr_assert_str_eq(text_at(simulated(format("%s n=4000 layout.nodes=2 tile=1x1", gpus())), "settings.grid"),
                     "2x4");
}

Test(linpack, its_approximations_keep_to_the_exact_time) {
    skip_if_sanitized();
    const char *job = format("%s n=60000 nb=128", gpus());
    assert_close(simulated_time(job), simulated_time(format("%s --exact", job)), 0.02);
}

Test(linpack, columns_that_do_not_fit_spill_to_the_host) {
    const char *job = format("%s n=520000", gpus());
    const json_t *run = simulated(job);
    cr_assert_str_eq(text_at(run, "settings.matrix"), "accelerator");
    assert_contains(text_at(run, "notes.0"), "does not fit");
    cr_assert_lt(number_at(simulated(format("%s nb=512", job)), "gflops"), 0.6 * number_at(run, "gflops"));
    assert_refused(format("run %s n=2000000", gpus()), "memory");
}

Test(linpack, a_key_of_the_other_schedule_chooses_it_or_is_refused) {
    cr_assert_str_eq(text_at(simulated(format("%s n=9000 forward=thread", gpus())), "settings.schedule"),
                     "stock");
    const char *const refused[][2] = {
        {"schedule=vendor depth=2", "one panel ahead"},
        {"schedule=vendor forward=poll", "leave out forward"},
        {"schedule=vendor matrix=host layout.accelerator_ranks=4", "keeps the matrix on accelerators"},
        {"schedule=stock right_share=0.5", "needs schedule=vendor"},
        {"matrix=host panel=accelerator", "needs matrix=accelerator"},
        {"bcast=4 piece=1MiB", "for the rings"},
        {"grid=4x4 tile=3x1", "must divide"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_refused(format("run %s %s", gpus(), refused[i][0]), refused[i][1]);
}

Test(linpack, the_emitted_script_starts_each_vendors_code) {
    outcome done =
        flopcast(format("tune %s n=30000 nb=512 grid=4x4 tile=2x2 --budget 2 --emit best", gpus()));
    cr_assert_eq(done.status, 0, "%s", done.err);
    /* The first node's third rank begins the second process row. */
    assert_contains(text_file("best/rankfile"), "rank 4=+n0 ");
    done =
        shell("printf '#!/bin/sh\\necho \"$HPL_OOC_MODE $*\"\\n' >mpirun; chmod +x mpirun; PATH=$PWD:$PATH\n"
              "sh best/launch.sh /opt/rochpl; sh best/launch.sh ./hpl.sh");
    assert_contains(done.out,
                    "ppr:4:node --bind-to none /opt/rochpl -i HPL.dat -f 0.4 -P 4 -Q 4 -p 2 -q 2\n");
    assert_contains(done.out, "0 -np 16 --rankfile rankfile ./hpl.sh --dat HPL.dat\n");
}

/* ---- Their logs ---- */

static const json_t *validated(const char *log, const char *keys) {
    const char *path = corpus_path(format("linpack/logs/%s.out", log));
    outcome done = flopcast(format("calibrate %s%s -o it.cfg --force", path, keys));
    cr_assert_eq(done.status, 0, "%s", done.err);
    const json_t *found = json_of(flopcast(format("validate %s -p it.cfg --json", path)));
    cr_assert_eq(json_array_size(part_of(found, "refused")), 0);
    cr_assert_str_eq(text_at(found, "runs.0.settings.schedule"), "vendor");
    return part_of(found, "runs.0");
}

Test(linpack, nvidias_logs_are_predicted_from_their_self_tests) {
    skip_if_sanitized();
    const char *const logs[][2] = {{"kempner_h100_1gpu", "accelerator"},
                                   {"gh200_2nodes", "accelerator"},
                                   {"asc22_a100_gpu-810", "host"},
                                   {"asc22_a100_R_NB", "host"}};
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        const json_t *run = validated(logs[i][0], "");
        cr_assert_str_eq(text_at(run, "settings.panel"), logs[i][1]);
        cr_assert_lt(fabs(number_at(run, "error")), 0.08, "%s", logs[i][0]);
    }
}

Test(linpack, a_build_is_known_by_its_code_or_its_lines_or_by_the_users_word) {
    scratch_file("cpus.cfg", flopcast("new nodes=4 cores=16 sockets=2").out);
    gpus();
    const struct {
        const char *head, *keys;
        double ranks_on_a_node;
    } logs[] = {{"WR07R8C48o", "-p cpus.cfg", 2},
                {"WC06C2C4", "-p cpus.cfg", 1},
                {"WR01C2R4", "-p cpus.cfg schedule=vendor layout.threads=8", 2},
                {"Local matrix size = 0.1 GBs\nWC11R2R32", "-p gpus.cfg", 4}};
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        scratch_file("HPL.out", format("%s 8000 200 2 2 3.41 1.0000e+02\n", logs[i].head));
        const json_t *run =
            part_of(json_of(flopcast(format("validate HPL.out %s --json", logs[i].keys))), "runs.0");
        cr_expect_str_eq(text_at(run, "settings.schedule"), "vendor", "%s", logs[i].head);
        cr_expect_eq(4 / number_at(run, "nodes"), logs[i].ranks_on_a_node, "%s", logs[i].head);
    }
}

Test(linpack, amds_build_has_a_rank_on_each_socket_and_intels_on_each_node) {
    skip_if_sanitized();
    cr_assert_eq(number_at(validated("amd_hpl_1node", " --anchor nodes=4 cores=192 sockets=2 memory=1536GiB"),
                           "nodes"),
                 1);
    cr_assert_eq(
        number_at(validated("alaska_intelhpl_16node", " --anchor nodes=16 cores=32 sockets=2"), "nodes"), 16);
}
