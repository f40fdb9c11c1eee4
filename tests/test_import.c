/* Calibration from the files that users already have. */
#include "tests/support.h"

#include <math.h>
#include <string.h>

/* 2 us, and 1 ns a byte. */
#define LATENCY                                                                                              \
    "# OSU MPI Latency Test v7.0\n# Size  Latency (us)\n1  2.00\n1001  3.00\n10001  12.00\n100001  "         \
    "102.00\n1000001  1002.00\n"

static const char hpl_log[] =
    "SWAP   : Binary-exchange\nT/V  N  NB  P  Q  Time  Gflops\n"
    "\033[1mWC12L2R4   8000   100   2   4   2.28   1.5000e+02\033[0m\n||Ax-b|| = 0.003 ...... PASSED\n"
    "WC12L2R4   9000   100   2   4   1.00   4.8600e+02\n||Ax-b|| = 1e9 ...... FAILED\n";

static const char hpcc_summary[] =
    "CommWorldProcs=8\nHPL_Tflops=0.1\nHPL_N=8000\nHPL_NB=100\nHPL_nprow=2\nHPL_npcol=4\nHPL_depth=1\nHPL_"
    "nbdiv=2\nHPL_nbmin=4\n"
    "HPL_cpfact=R\nHPL_crfact=C\nHPL_ctop=1\nHPL_order=R\nStarDGEMM_Gflops=15\nSingleDGEMM_Gflops="
    "18\nStarSTREAM_Triad=3\n"
    "SingleSTREAM_Triad=9\nMaxPingPongLatency_usec=2\nMinPingPongLatency_usec=0.25\nAvgPingPongLatency_usec="
    "1.25\n"
    "MinPingPongBandwidth_GBytes=1\nAvgPingPongBandwidth_GBytes=4\nMaxPingPongBandwidth_GBytes=8\n";

static const char *calibrate(const char *arguments) {
    outcome done = flopcast(format("calibrate %s -o out.cfg", arguments));
    cr_assert_eq(done.status, 0, "%s: %s", arguments, done.err);
    return done.out;
}

static const fc_platform *result(void) {
    return platform_of("base = \"out.cfg\";");
}

Test(import, every_format_of_one_network_gives_the_same_time) {
    const char *const *tables =
        WORDS(LATENCY,
              "# Benchmarking PingPong\n #bytes #repetitions t[usec] Mbytes/sec\n1 1000 2.00 0.5\n1001 1000 "
              "3.00 333\n1000001 40 1002.00 998\n"
              "# Benchmarking PingPing\n1 1000 9.00 0.1\n",
              "1 3.814697 0.00000200\n1001 2545.674642 0.00000300\n1000001 7614.173813 0.00100200\n",
              "# size n PRTT(1,0,s) PRTT(n,0,s) PRTT(n,PRTT(1,0,s),s) L o_s o_r g G\n1 10 4 13 50 2 0.5 0.5 "
              "-nan -nan\n"
              "1001 10 6 24 70 2 0.5 -0.1 1 0.001\n1000001 10 2004 11013 20000 2 0.5 0.5 1 0.001\n");
    for (; *tables; tables++) {
        scratch_file("table", *tables);
        calibrate("table");
        assert_close(simulated_time("pingpong -p out.cfg bytes=50001"), 52e-6, 0.01);
    }
}

Test(import, a_table_as_people_save_it_gives_the_same_platform) {
    scratch_file("t.txt", LATENCY);
    calibrate("t.txt");
    const char *clean = text_file("out.cfg");
    const char *const *endings = WORDS("\r\n", "\n\n", "\t\n 0: ");
    for (; *endings; endings++) {
        g_autoptr(GString) text =
            g_string_new("\xef\xbb\xbfJob 12 on caf\xe9\n2 nodes allocated\n" LATENCY "48 seconds used");
        g_string_replace(text, "\n", *endings, 0);
        scratch_file("t.txt", text->str);
        calibrate("t.txt");
        cr_assert_str_eq(text_file("out.cfg"), clean);
    }
}

Test(import, a_bad_file_is_named_by_line_and_overwrites_nothing) {
    const char *const cases[][2] = {
        {"# OSU MPI Latency Test v5\n1 2,00\n", "t.txt:2: expected 2 numbers, with a point"},
        {"# OSU MPI Latency Test v5\n1 2.0\n2 oops\n4 2.0\n", "t.txt:3: expected 2 numbers"},
        {"# OSU MPI Latency Test v5\n1 -2.0\n",
         "t.txt:2: expected a size of up to 1 TiB, and a positive time"},
        {"\n# OSU MPI Latency Test v5\nSegmentation fault\n", "t.txt:2: no rows"},
        {"# OSU MPI Allreduce Latency Test v5\n4 2.0\n",
         "t.txt:1: this table does not say how many ranks took part"},
        {"# OSU MPI_Put Latency Test v5\n4 2.0\n", "t.txt:1: no measurements are recognised"},
        {"# Benchmarking Sendrecv\n1 1000 2.0 2.0\n", "t.txt:1: of the Intel MPI Benchmarks, only PingPong"},
        {"{\"format\":1,\n\"probe\":{\"types\":[", "t.txt:2: this probe is cut short"},
        {"{\"format\":2,\"probe\":{}}", "t.txt:1: this probe's format is unknown"},
        {hpl_log, "t.txt:3: a Linpack result is used for fitting only with --anchor"},
        {"WR11C2R4 8000 100 2 4 2.28 1.5000\n", "t.txt:1: HPL's N, time and rate do not agree"},
        {"\nWR11C2R4 8000 100 2 4 2.28 150\n...... FAILED\n", "t.txt:2: this run failed its residual test"},
        {"CommWorldProcs=2\nStarDGEMM_Gflops=9\nStarSTREAM_Triad=3,8\n",
         "t.txt:3: expected a number for StarSTREAM_Triad"},
        {"", "t.txt:1: no measurements are recognised"}};
    scratch_file("out.cfg", "precious");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_file("t.txt", cases[i][0]);
        assert_refused("calibrate t.txt -o out.cfg --force", cases[i][1]);
    }
    scratch_file("t.txt", LATENCY);
    assert_refused("calibrate t.txt nods=4 -o out.cfg --force", "did you mean 'nodes'?");
    assert_refused("calibrate t.txt platform.nodes=3 -o out.cfg --force", "must be a group");
    assert_refused("calibrate t.txt -o ./t.txt", "exists already");
    cr_assert_str_eq(text_file("out.cfg"), "precious");
}

Test(import, a_latency_too_short_for_a_network_is_taken_as_within_a_node) {
    scratch_file("near.txt", "# OSU MPI Latency Test v7.0\n1 0.30\n1000001 100.30\n");
    scratch_file("far.txt", LATENCY);
    assert_contains(calibrate("near.txt far.txt"), "are assumed to have run on");
    assert_close(simulated_time("pingpong -p out.cfg bytes=1"), 2e-6, 0.01);
    assert_close(simulated_time("pingpong -p out.cfg bytes=1 layout.nodes=1"), 0.3e-6, 0.01);
    assert_refused("calibrate between=near.txt far.txt -o out.cfg", "cannot be from the same network");
}

Test(import, networks_that_differ_only_in_long_messages_are_told_apart) {
    scratch_file("a.txt", LATENCY "2000001 2002\n");
    scratch_file("b.txt",
                 "# OSU MPI Latency Test v7.0\n1 2.0\n2 2.0\n4 2.0\n8 2.0\n1048576 4000\n2000001 8000\n");
    assert_refused("calibrate a.txt b.txt -o out.cfg", "cannot be from the same network");
}

Test(import, a_table_that_is_cut_short_does_not_set_the_link) {
    scratch_file("t.txt", LATENCY "4000001 4");
    assert_contains(calibrate("t.txt"), "line 8 is cut short, and is left out");
    assert_close(result()->modules[0].bandwidth, 1e9, 0.01);
    scratch_file("t.txt", "# OSU MPI Latency Test v7.0\n1 2.0\n64 2.1\n256 2.5\n");
    assert_contains(calibrate("t.txt"), "the speed of long messages");
    assert_close(simulated_time("pingpong -p out.cfg bytes=125MB trips=1"), 0.01, 0.01);
}

Test(import, each_table_is_compared_where_it_ran_and_with_its_own_keys) {
    scratch_file("near.txt", "# OSU MPI Latency Test v7.0\n1 0.30\n1000001 100.30\n");
    scratch_file("far.txt", LATENCY);
    scratch_file("all.txt", "# OSU MPI Allreduce Latency Test v7.0\n8 2.0\n");
    calibrate("near.txt far.txt");
    cr_assert_eq(json_array_size(runs_of(flopcast(
                     "validate near.txt far.txt all.txt -p out.cfg ranks=2 layout.cpu_ranks=1 --json"))),
                 8);
    assert_refused("validate far.txt -p out.cfg bytes=5", "a different value cannot be compared");
}

Test(import, bursts_give_the_gap_and_the_link) {
    scratch_file("latency.txt", LATENCY);
    scratch_file("bw.txt",
                 "# OSU MPI Bandwidth Test v7.0\n1 2.00\n1001 1001.00\n100001 1980.22\n1000001 1998.00\n"
                 "# OSU MPI Bi-Directional Bandwidth Test v7.0\n1000001 2997.00\n");
    calibrate("latency.txt bw.txt");
    assert_close(simulated_time("pingpong -p out.cfg bytes=1001"), 3e-6, 0.01);
    assert_close(simulated_time("pingpong -p out.cfg bytes=1001 pattern=burst burst=1000 trips=1"), 1e-6,
                 0.02);
    assert_close(result()->modules[0].bandwidth, 1998e6, 1e-3);
    assert_close(result()->modules[0].both_ways, 1.5, 1e-3);
}

Test(import, an_hpcc_summary_alone_gives_nodes_and_both_links) {
    scratch_file("hpcc.txt", hpcc_summary);
    assert_contains(calibrate("hpcc.txt nodes=64"), "8 ranks are assumed to have run 4 to a node");
    const fc_node_type *type = result()->types;
    cr_assert(type->count == 64 && type->cores == 4);
    assert_close(type->kernels[0].rate, 15e9, 1e-9);
    assert_close(type->alone_rate, 1.2, 1e-9);
    assert_close(type->core_bandwidth, 4e9, 1e-9);
    assert_close(simulated_time("pingpong -p out.cfg bytes=2000000"), 2e-3, 0.01);
    assert_close(simulated_time("pingpong -p out.cfg bytes=8 layout.nodes=1"), 0.25e-6, 0.01);
}

Test(import, a_linpack_result_is_fitted_to_only_when_asked) {
    g_autoptr(GString) text = g_string_new(hpcc_summary);
    scratch_file("hpcc.txt", text->str);
    calibrate("hpcc.txt");
    const char *blind = text_file("out.cfg");
    g_string_replace(text, "HPL_Tflops=0.1", "HPL_Tflops=0.05", 1);
    scratch_file("hpcc.txt", text->str);
    calibrate("hpcc.txt");
    cr_assert_str_eq(text_file("out.cfg"), blind);

    calibrate("hpcc.txt --anchor");
    assert_contains(text_file("out.cfg"), "fitted: to the Linpack run of hpcc.txt:1");
    assert_close(number_at(simulated("linpack -p out.cfg n=8000 nb=100 grid=2x4"), "gflops"), 50, 0.002);
    assert_contains(flopcast("validate hpcc.txt -p out.cfg").out, "fitted, so not a test");
    calibrate("-p example --anchor gflops=100 accelerated=0 n=9000 nb=90 grid=2x2");
    assert_close(number_at(simulated("linpack -p out.cfg accelerated=0 n=9000 nb=90 grid=2x2"), "gflops"),
                 100, 0.002);
    assert_refused("calibrate -p example --anchor gflops=1e6 n=9000 nb=90 grid=2x2 -o out.cfg",
                   "no DGEMM rate up to the peak");
}

Test(import, no_fit_puts_dgemm_above_the_peak) {
    const char *run = "-p example --anchor accelerated=0 n=9000 nb=90 grid=2x2";
    assert_refused(format("calibrate %s gflops=170 -o out.cfg", run),
                   "no DGEMM rate up to the peak of 40 Gflop/s");
    calibrate(format("%s gflops=170 platform.nodes.plain.peak=80Gflop/s", run));
    cr_assert(result()->types[0].kernels[0].rate > 42.5e9 && result()->types[0].kernels[0].rate < 80e9);

    scratch_file(
        "gpu.cfg",
        "format = 1; nodes = { n = { count = 1; cores = 8; memory = \"64 GiB\"; peak = "
        "\"80 Gflop/s\"; accelerator = { peak = \"2 Tflop/s\"; memory = \"16 GiB\"; "
        "kernels = { dgemm = { rate = \"1 Tflop/s\"; }; }; link = { bandwidth = \"25 GB/s\"; }; }; }; };"
        "network = { bandwidth = \"10 GB/s\"; };");
    const char *on_gpu =
        "HPL.out -p gpu.cfg --anchor layout.cpu_ranks=0 layout.accelerator_ranks=1 matrix=accelerator";
    scratch_file("HPL.out", "HPL-NVIDIA 1.0.0\nWR02L2L2 40000 256 1 1 35.56 1.2e+03\n");
    assert_refused("calibrate HPL.out -p gpu.cfg --anchor accelerated=0 -o out.cfg",
                   "HPL.out:2: this run was made on GPUs");
    assert_contains(calibrate(on_gpu), "beyond a peak");
    const fc_node_type *type = result()->types;
    cr_assert(type->accelerator.kernels[0].rate > 1.2e12 && type->accelerator.kernels[0].rate < 2e12);
    assert_close(type->kernels[0].rate, 79.92e9, 1e-9);
    scratch_file("HPL.out", "HPL-NVIDIA 1.0.0\nWR02L2L2 40000 256 1 1 20.32 2.1e+03\n");
    assert_refused(format("calibrate %s -o out.cfg", on_gpu), "no DGEMM rate up to the peak of 2 Tflop/s");
}

Test(import, a_measured_rate_above_the_bases_peak_raises_it) {
    scratch_file("hpcc.txt", hpcc_summary);
    assert_contains(calibrate("hpcc.txt -p example type=plain platform.nodes.plain.peak=10Gflop/s"),
                    "The peak of plain, 10 Gflop/s, is below the 15 Gflop/s");
    assert_contains(text_file("out.cfg"), "peak = \"16.67 Gflop/s");
    for (int type = 0; type < 2; type++) {
        assert_close(result()->types[type].kernels[0].rate, 15e9, 1e-9);
        assert_close(result()->types[type].peak, 15e9 / 0.9, 1e-3);
    }
}

Test(import, an_hpl_log_is_compared_with_its_own_settings) {
    scratch_file("HPL.out", hpl_log);
    const json_t *runs = part_of(json_of(flopcast("validate HPL.out -p example --json")), "runs");
    cr_assert_eq(json_array_size(runs), 1, "the run that failed its residual is left out");
    const json_t *run = json_array_get(runs, 0);
    double measured_s = (2.0 / 3 * 512e9 + 1.5 * 64e6) / 150e9;
    double time_s = simulated_time(
        "linpack -p example n=8000 nb=100 grid=2x4 pmap=column bcast=2 rfact=0 swap=0 accelerated=0");
    assert_close(number_at(run, "measured_s"), measured_s, 1e-12);
    assert_close(number_at(run, "error"), time_s / measured_s - 1, 1e-9);
    cr_assert_lt(number_at(run, "naive_error"), number_at(run, "error"));
    cr_assert_eq(
        flopcast("validate HPL.out -p example platform.nodes.plain.kernels.dgemm.rate=1Gflop/s").status, 1);
}

Test(import, a_base_keeps_what_the_files_do_not_say) {
    scratch_file("a\"b\\[c].txt", LATENCY);
    scratch_file(
        "bus.txt",
        "bandwidthTest-H2D-Pinned, Bandwidth = 1.0 GB/s, Time = 0.00001 s, Size = 10000 bytes, NumDevsUsed = "
        "1\n"
        " Device to Host Bandwidth, 1 Device(s)\n Transfer Size (Bytes)\tBandwidth(GB/s)\n 90000\t\t5.0\n");
    assert_refused("calibrate bus.txt -p example -o out.cfg", "say which one");
    calibrate("a\"b\\[c].txt bus.txt -p example type=gpu");
    assert_contains(flopcast("check out.cfg").out, "a\"b\\[c].txt");
    const fc_accelerator *accelerator = &result()->types[1].accelerator;
    assert_close(accelerator->link_bandwidth, 10e9, 1e-3);
    assert_close(accelerator->link_latency_s, 9e-6, 1e-3);
    assert_close(accelerator->peak, 1.4e12, 1e-9);
    assert_close(simulated_time("pingpong -p out.cfg bytes=1001 accelerated=0"), 3e-6, 0.01);
}

static int try_folder(const char *path) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    int tried = 0;
    for (const char *name = NULL; (name = g_dir_read_name(folder));) {
        const char *file = format("%s/%s", path, name);
        if (g_file_test(file, G_FILE_TEST_IS_DIR)) {
            tried += try_folder(file);
            continue;
        }
        tried++;
        if (strstr(name, "osu_all")) /* see test_collective_tables.c */
            continue;
        assert_contains(calibrate(file), name);
        double bandwidth = 1e8 / simulated_time("pingpong -p out.cfg bytes=100MB trips=1");
        cr_assert(bandwidth > 1e8 && bandwidth < 5e10, "%s gives %g B/s", file, bandwidth);
    }
    return tried;
}

Test(import, every_real_file_is_used_or_refused_with_its_reason) {
    cr_assert_geq(try_folder(corpus_path("network")) + try_folder(corpus_path("linpack/hpcc")) +
                      try_folder(corpus_path("gpu/links")),
                  50);
}

Test(import, a_real_hpcc_run_is_predicted_from_its_other_tests) {
    const char *file = corpus_path("linpack/hpcc/MMM_Thomas_nodes2ppn24.txt");
    calibrate(file);
    const json_t *run = json_array_get(runs_of(flopcast(format("validate %s -p out.cfg --json", file))), 0);
    cr_assert_eq(number_at(run, "nodes"), 2);
    cr_assert_leq(fabs(number_at(run, "error")), 0.15);
}
