/* Tables of collectives from OSU, IMB and nccl-tests, as validate and calibrate read them. */
#include "tests/support.h"

#define OSU(title) "# OSU MPI " title " Latency Test v7.3\n# Size       Avg Latency(us)\n"
#define IMB(name, ranks)                                                                                     \
    "# Benchmarking " name "\n# #processes = " ranks "\n"                                                    \
    "#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n"
#define NCCL_RANKS                                                                                           \
    "#  Rank  0 Group  0 Pid 10 on one device  0 [0x10] GPU\n"                                               \
    "#  Rank  1 Group  0 Pid 11 on one device  1 [0x11] GPU\n"                                               \
    "#  Rank  2 Group  0 Pid 12 on one device  2 [0x12] GPU\n"                                               \
    "#  Rank  3 Group  0 Pid 13 on one device  3 [0x13] GPU\n"
#define NCCL                                                                                                 \
    NCCL_RANKS "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n"

static void write_platform(void) {
    scratch_file("m.cfg", "format = 1; nodes = { n = { count = 16; cores = 4; memory = \"8 GiB\";"
                          "  peak = \"40 Gflop/s\"; core_bandwidth = \"10 GB/s\"; }; };"
                          "network = { bandwidth = \"1 GB/s\"; L = \"10 us\"; };");
}

/* calibrate would keep the shipped bandwidth of the fabric, which is a measured one. */
static void write_gpu_node(void) {
    scratch_file("gpu.cfg", "format = 1; base = \"h100\"; nodes = { host = { accelerator = { count = 4;"
                            "  fabric = { bandwidth = \"400 GB/s [assumed]\"; }; }; }; };");
}

static const json_t *validated(const char *arguments) {
    return part_of(json_of(flopcast(format("validate %s --json", arguments))), "runs");
}

/* The one case that a table gives. */
static const json_t *case_of(const char *table, const char *arguments) {
    write_platform();
    scratch_file("t.txt", table);
    const json_t *runs = validated(format("%s t.txt", arguments));
    cr_assert_eq(json_array_size(runs), 1);
    return json_array_get(runs, 0);
}

static void assert_case(const json_t *run, const char *op, int ranks, int bytes, double measured_s) {
    cr_assert_str_eq(text_at(run, "settings.op"), op);
    cr_assert_eq(number_at(run, "ranks"), ranks);
    cr_assert_eq(number_at(run, "settings.bytes"), bytes);
    assert_close(number_at(run, "measured_s"), measured_s, 1e-9);
}

/* Most ranks leave a reduce long before its root does. */
Test(collective_tables, osu_is_compared_with_the_mean_and_imb_with_the_slowest_rank) {
    const json_t *osu = case_of(OSU("Reduce") "1024 11.5\n", "-p m.cfg ranks=8 ranks_per_node=1");
    const json_t *imb = case_of(IMB("Reduce", "8") "0 1000 0.1 0.1 0.1\n1024 1000 1.5 33.5 11.5\n",
                                "-p m.cfg ranks_per_node=1");
    const json_t *run = simulated("collective -p m.cfg op=reduce ranks=8 layout.cpu_ranks=1 bytes=1024");
    assert_case(osu, "reduce", 8, 1024, 11.5e-6);
    assert_case(imb, "reduce", 8, 1024, 33.5e-6);
    cr_assert_lt(number_at(run, "mean_time_s"), number_at(run, "time_s") / 2);
    assert_close(number_at(osu, "predicted_s"), number_at(run, "mean_time_s"), 1e-9);
    assert_close(number_at(imb, "predicted_s"), number_at(run, "time_s"), 1e-9);
}

Test(collective_tables, the_words_before_a_file_place_its_ranks) {
    write_platform();
    scratch_file("a.txt", OSU("Allreduce") "8 20\n");
    scratch_file("b.txt", OSU("Allreduce") "8 30\n");
    const json_t *runs = validated("-p m.cfg ranks=4 ranks_per_node=4 a.txt ranks=12 ranks_per_node=2 b.txt");
    assert_case(part_of(runs, "0"), "allreduce", 4, 8, 20e-6);
    assert_case(part_of(runs, "1"), "allreduce", 12, 8, 30e-6);
    cr_assert_eq(number_at(runs, "0.nodes"), 1);
    cr_assert_eq(number_at(runs, "1.nodes"), 6);
    assert_refused("validate -p m.cfg a.txt ranks=4 b.txt ranks=12", "no file follows its last value");
    assert_refused("validate -p m.cfg ranks=8 ranks_per_node=8 a.txt", "cores");
}

Test(collective_tables, a_job_script_may_have_printed_the_ranks) {
    const json_t *run = case_of("nodes: 3\nranks: 6\n" OSU("Broadcast") "64 25\n", "-p m.cfg");
    assert_case(run, "bcast", 6, 64, 25e-6);
    cr_assert_eq(number_at(run, "nodes"), 3);
}

Test(collective_tables, the_size_of_a_whole_buffer_is_divided_among_the_ranks) {
    assert_case(case_of(OSU("Reduce_scatter") "4096 40\n", "-p m.cfg ranks=8"), "reduce_scatter", 8, 512,
                40e-6);
    assert_case(case_of(OSU("Allgather") "4096 40\n", "-p m.cfg ranks=8"), "allgather", 8, 4096, 40e-6);
}

/* With no name above it, a table's columns tell which test it is. The time is the one out of place. */
Test(collective_tables, nccl_tests_are_told_apart_and_run_on_gpus) {
    static const struct {
        const char *row, *op;
        int bytes;
    } cases[] = {
        {"1048576 262144 float sum -1 50.0 20.97 31.46 0 49.0 21.40 32.10 0", "allreduce", 1 << 20},
        {"1048576 262144 float none 0 50.0 20.97 20.97 0 49.0 21.40 21.40 0", "bcast", 1 << 20},
        {"1048576 262144 float sum 0 50.0 20.97 20.97 0 49.0 21.40 21.40 0", "reduce", 1 << 20},
        {"1048576 65536 float none -1 50.0 20.97 15.73 0 49.0 21.40 16.05 0", "allgather", 1 << 18},
        {"1048576 65536 float sum -1 50.0 20.97 15.73 0 49.0 21.40 16.05 0", "reduce_scatter", 1 << 18},
        {"1048576 65536 float none -1 50.0 20.97 15.73 0 49.0 21.40 16.05 N/A", "alltoall", 1 << 18},
    };
    write_gpu_node();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const json_t *run = case_of(format(NCCL "%s\n", cases[i].row), "-p gpu.cfg");
        cr_assert_eq(number_at(run, "accelerators"), 4);
        assert_case(run, cases[i].op, 4, cases[i].bytes, 50e-6);
        assert_contains(text_at(run, "algorithms.0"), "(nccl)");
    }
}

Test(collective_tables, a_bad_table_is_refused_with_its_place) {
    static const char *const cases[][3] = {
        {OSU("Allreduce") "8 20\n", "t.txt:1", "put ranks=N before the file"},
        {"ranks: 4\n" OSU("Allreduce") "8 20 Fail\n", "t.txt:4", "validation failed"},
        {"ranks: 4\n" OSU("Allreduce") "8 -20\n16 20\n", "t.txt:4", "time"},
        {"ranks: 4\n" OSU("Barrier"), "t.txt:2", "no time follows"},
        {OSU("Allgatherv") "8 20\n", "t.txt:1", "is not modelled"},
        {IMB("Alltoallv", "4") "8 1000 1 2 1.5\n", "t.txt:1", "with even pieces"},
        {NCCL, "t.txt:5", "no rows follow"},
        {NCCL "1024 256 float sum -1 50,0 0,02 0,03 0 49,0 0,02 0,03 0\n", "t.txt:6", "a point for decimals"},
        {NCCL "1024 64 float none 0 50.0 0.02 0.02 0 49.0 0.02 0.02 0\n", "t.txt:5", "a gather or a scatter"},
        {NCCL "1024 256 float sum -1 50.0 0.02 0.03 9 49.0 0.02 0.03 9\n# Out of bounds values : 18 FAILED\n",
         "t.txt:7", "validation failed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_file("t.txt", cases[i][0]);
        assert_refused("validate t.txt -p h100", cases[i][1]);
        assert_refused("calibrate t.txt -p h100 -o out.cfg", cases[i][2]);
    }
}

/* ---- Round trips: tables made by simulation, and a platform calibrated to them ---- */

static const json_t *sweep_of(const char *job) {
    return runs_of(flopcast(format("sweep collective %s --json", job)));
}

static void assert_same_times(const json_t *runs, const json_t *truth, double tolerance) {
    cr_assert_eq(json_array_size(runs), json_array_size(truth));
    for (size_t i = 0; i < json_array_size(runs); i++)
        assert_close(number_at(json_array_get(runs, i), "time_s"),
                     number_at(json_array_get(truth, i), "time_s"), tolerance);
}

static void calibrate(const char *arguments) {
    outcome done = flopcast(format("calibrate %s -o out.cfg", arguments));
    cr_assert_eq(done.status, 0, "%s", done.err);
}

/* No shipped library runs a ring for all these sizes. The fit must carry over to more ranks than it saw. */
Test(collective_tables, calibrate_recovers_an_unusual_algorithm) {
    const char *job = "op=allgather layout.cpu_ranks=1 bytes=8B:128KiB:x4";
    write_platform();
    const json_t *truth = sweep_of(format("-p m.cfg %s ranks=8 algorithm=ring", job));
    const char *table = IMB("Allgather", "8");
    for (size_t i = 0; i < json_array_size(truth); i++) {
        const json_t *run = json_array_get(truth, i);
        double time_us = number_at(run, "time_s") * 1e6;
        table = format("%s%.0f 1000 %.2f %.2f %.2f\n", table, number_at(run, "settings.bytes"), time_us,
                       time_us, time_us);
    }
    scratch_file("t.txt", table);
    calibrate("-p m.cfg ranks_per_node=1 t.txt");
    const json_t *fitted = sweep_of(format("-p out.cfg %s ranks=16", job));
    assert_contains(text_at(fitted, "0.algorithms.0"), "allgather: ring");
    assert_same_times(fitted, sweep_of(format("-p m.cfg %s ranks=16 algorithm=ring", job)), 0.05);
    assert_contains(flopcast("validate -p out.cfg ranks_per_node=1 t.txt").out, "fitted");
}

Test(collective_tables, calibrate_recovers_the_overhead_of_a_library) {
    const char *job = "op=allreduce ranks=8 layout.cpu_ranks=1 bytes=8B:512KiB:x4";
    write_platform();
    const json_t *truth = sweep_of(format("-p m.cfg %s platform.collectives.overhead=3us", job));
    const char *table = OSU("Allreduce");
    for (size_t i = 0; i < json_array_size(truth); i++) {
        const json_t *run = json_array_get(truth, i);
        table = format("%s%.0f %.2f\n", table, number_at(run, "settings.bytes"),
                       number_at(run, "mean_time_s") * 1e6);
    }
    scratch_file("t.txt", table);
    calibrate("-p m.cfg ranks=8 ranks_per_node=1 t.txt");
    assert_same_times(sweep_of(format("-p out.cfg %s", job)), truth, 0.05);
}

Test(collective_tables, calibrate_recovers_a_slower_fabric_from_nccl_tests) {
    const char *job = "ranks=4 calls=20 bytes=1KiB:1GiB:x16";
    write_gpu_node();
    const json_t *truth =
        sweep_of(format("-p gpu.cfg %s platform.nodes.host.accelerator.fabric.bandwidth=150GB/s", job));
    const char *table = NCCL;
    for (size_t i = 0; i < json_array_size(truth); i++) {
        const json_t *run = json_array_get(truth, i);
        double bytes = number_at(run, "settings.bytes");
        double time_s = number_at(run, "mean_time_s");
        const char *cells =
            format("%.2f %.2f %.2f 0", time_s * 1e6, bytes / time_s / 1e9, 1.5 * bytes / time_s / 1e9);
        table = format("%s%.0f %.0f float sum -1 %s %s\n", table, bytes, bytes / 4, cells, cells);
    }
    scratch_file("t.txt", table);
    calibrate("-p gpu.cfg t.txt");
    assert_same_times(sweep_of(format("-p out.cfg %s", job)), truth, 0.05);
}

/* The tables are ten times too fast for the link. */
Test(collective_tables, calibrate_points_out_tables_that_may_have_the_wrong_ranks) {
    write_platform();
    scratch_file("a.txt", OSU("All-to-All Personalized Exchange") "65536 50\n262144 200\n1048576 800\n");
    scratch_file("b.txt", OSU("All-to-All Personalized Exchange") "65536 52\n262144 208\n1048576 830\n");
    const json_t *done =
        json_of(flopcast("calibrate -p m.cfg ranks=8 ranks_per_node=1 a.txt b.txt -o out.cfg --json"));
    g_autofree char *text = json_dumps(done, 0);
    assert_contains(text, "moved network.bandwidth from 1 GB/s");
    assert_contains(text, "a.txt and b.txt are both of alltoall on 8 ranks");
    assert_contains(flopcast("validate -p out.cfg ranks=8 ranks_per_node=1 b.txt").out, "fitted");
}

Test(collective_tables, calibrate_leaves_out_a_table_that_would_take_too_long) {
    write_platform();
    scratch_file("t.txt", OSU("Allreduce") "8 50\n16 50\n32 51\n");
    assert_contains(
        flopcast("calibrate -p m.cfg platform.nodes.n.count=16384 ranks=65536 t.txt -o out.cfg").out,
        "65536 ranks or more are left out");
}
