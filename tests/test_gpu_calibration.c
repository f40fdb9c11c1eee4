/* Calibration from STREAM and from the benchmarks of GPU nodes, and where measured runs are simulated. */
#include "tests/support.h"

#include <math.h>
#include <string.h>

static const char gpu_nodes[] =
    "format = 1; nodes = { n = { count = 2; cores = 16; sockets = 2; memory = \"256 GiB\"; peak = \"40 "
    "Gflop/s\"; memory_bandwidth = \"100 GB/s\"; accelerator = { count = 4; peak = \"8 Tflop/s\"; memory = "
    "\"32 "
    "GiB\"; memory_bandwidth = \"1 TB/s\"; link = { bandwidth = \"16 GB/s\"; }; fabric = { bandwidth = \"100 "
    "GB/s\"; }; }; }; }; network = { bandwidth = \"12 GB/s\"; rails = 4; L = \"1 us\"; os = \"0.3 us\"; or = "
    "\"0.2 us\"; g = \"0.1 us\"; };";

static void write_base(void) {
    scratch_file("base.cfg", gpu_nodes);
}

TestSuite(gpu_calibration, .init = write_base);

static const char *seed(const char *name) {
    return format("%s/tests/fuzz/measurements/%s", FC_SOURCE, name);
}

static char *seed_text(const char *name) {
    return fc_text_read(seed(name), 1, NULL);
}

static const char *replaced(const char *text, const char *old, const char *new) {
    g_autoptr(GString) changed = g_string_new(text);
    cr_assert_gt(g_string_replace(changed, old, new, 0), 0, "no '%s'", old);
    return format("%s", changed->str);
}

/* Words with one space between them, though some of the parts that made them were empty. */
static const char *tidy(const char *words) {
    g_auto(GStrv) split = g_regex_split_simple(" +", words, 0, 0);
    g_autofree char *joined = g_strjoinv(" ", split);
    return format("%s", g_strstrip(joined));
}

/* The latest calibration's notes and open points. */
static const char *report;

static const fc_node_type *calibrated(const char *arguments) {
    outcome done = flopcast(format("calibrate %s -o out.cfg --json", tidy(arguments)));
    cr_assert_eq(done.status, 0, "%s: %s", arguments, done.err);
    report = done.out;
    return platform_of("base = \"out.cfg\";")->types;
}

static const fc_accelerator *gpu_from(const char *text, const char *arguments) {
    scratch_file("t.txt", text);
    return &calibrated(format("t.txt %s", arguments))->accelerator;
}

static void assert_file_refused(const char *text, const char *part) {
    scratch_file("t.txt", text);
    assert_refused("calibrate t.txt -o out.cfg", part);
}

/* ---- STREAM ---- */

static const char *stream(int threads, double gigabytes) {
    const char *name = format("stream%d.txt", threads);
    scratch_file(name,
                 format("STREAM version $Revision: 5.10 $\nNumber of Threads counted = %d\nFunction    Best "
                        "Rate MB/s  Avg time  Min time  Max time\nTriad: %.1f 0.1 0.1 0.1\n",
                        threads, gigabytes * 1e3));
    return name;
}

static double lone_core(const fc_node_type *type) {
    return type->core_bandwidth * type->alone_bandwidth;
}

Test(gpu_calibration, stream_gives_the_socket_and_the_lone_core_with_write_allocate) {
    /* 4/3 of 120 GB/s over 2 sockets and 16 cores; 4/3 of 18 GB/s alone. The runs between do not count. */
    const fc_node_type *type =
        calibrated(format("%s %s %s -p base.cfg", stream(1, 18), stream(16, 120), stream(4, 60)));
    assert_close(type->memory_bandwidth, 80e9, 1e-3);
    assert_close(type->core_bandwidth, 10e9, 1e-3);
    assert_close(lone_core(type), 24e9, 1e-3);
    cr_assert_eq(calibrated(stream(64, 300))->cores, 64);
    cr_assert_eq(calibrated(stream(64, 300))->accelerator.count, 0);
}

Test(gpu_calibration, stream_on_some_cores_is_of_a_socket_or_of_the_node_or_of_neither) {
    assert_close(calibrated(format("%s -p base.cfg", stream(8, 60)))->memory_bandwidth, 80e9, 1e-3);
    assert_contains(report, "on one socket");
    assert_close(calibrated(format("%s -p base.cfg", stream(8, 120)))->memory_bandwidth, 80e9, 1e-3);
    assert_contains(report, "filled the node's memory");
    assert_close(calibrated(format("%s -p base.cfg", stream(2, 30)))->memory_bandwidth, 100e9, 1e-9);
    assert_contains(report, "is left out");
}

Test(gpu_calibration, the_bandwidth_that_was_not_measured_keeps_its_value) {
    const fc_node_type *base = platform_of("base = \"base.cfg\";")->types;
    const fc_node_type *type = calibrated(format("%s -p base.cfg", stream(1, 18)));
    assert_close(type->core_bandwidth, base->core_bandwidth, 1e-3);
    assert_close(lone_core(type), 24e9, 1e-3);
    assert_close(lone_core(calibrated(format("%s -p base.cfg", stream(1, 3)))), 4e9, 1e-3);
    type = calibrated(stream(64, 300));
    assert_close(type->core_bandwidth, 6.25e9, 1e-3);
    cr_assert(lone_core(type) >= 10e9 && lone_core(type) <= 30e9);

    const char *own = "-p base.cfg platform.nodes.n.core_bandwidth=5GB/s";
    scratch_file("own.cfg", "format = 1; base = \"base.cfg\"; nodes = { n = { core_bandwidth = \"5 GB/s\"; "
                            "alone_bandwidth = 4; }; };");
    assert_close(calibrated(format("%s %s", stream(1, 15), own))->alone_bandwidth, 4, 1e-3);
    assert_close(lone_core(calibrated(format("%s -p own.cfg", stream(16, 120)))), 20e9, 1e-3);
    const char *hpcc = "CommWorldProcs=16\nStarDGEMM_Gflops=30\n";
    scratch_file("hpcc.txt", hpcc);
    assert_close(lone_core(calibrated("hpcc.txt -p own.cfg")), 20e9, 1e-3);
    scratch_file("hpcc.txt", format("%sStarSTREAM_Triad=3\n", hpcc));
    assert_close(lone_core(calibrated("hpcc.txt -p base.cfg")), lone_core(base), 1e-3);
    scratch_file("hpcc.txt", format("%sStarSTREAM_Triad=3\nSingleSTREAM_Triad=3\n", hpcc));
    assert_close(lone_core(calibrated("hpcc.txt -p base.cfg")), 4e9, 1e-3);
    assert_close(lone_core(calibrated(format("hpcc.txt %s -p base.cfg", stream(1, 18)))), 24e9, 1e-3);
}

Test(gpu_calibration, a_gpus_triad_is_taken_as_it_is_and_leaves_the_cores_alone) {
    const char *const *forms = WORDS(
        replaced(seed_text("babelstream.txt"), "1200000.000", "900000.000"),
        "BabelStream\nImplementation: CUDA\nFunction GB/s Min (sec) Max Average\nTriad 900.000 0.00089 0.001 "
        "0.001\n",
        "Using CUDA device A "
        "GPU\nfunction,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime,max_runtime,"
        "avg_runtime\nTriad,100,33554432,8,9e+05,0.000894,0.0009,0.0009\n",
        " STREAM Benchmark implementation in CUDA\nFunction      Rate (GiB/s)  Avg time(s)  Min time(s)  Max "
        "time(s)\n---\nTriad:         838.1903      0.00179   0.00178   0.00180\n");
    for (; *forms; forms++) {
        scratch_file("t.txt", *forms);
        const fc_node_type *type = calibrated("t.txt -p base.cfg");
        assert_close(type->accelerator.sustained_bandwidth, 900e9, 1e-3);
        assert_close(type->accelerator.memory_bandwidth, 1e12, 1e-9);
        assert_close(type->memory_bandwidth, 100e9, 1e-9);
    }
    assert_close(gpu_from(seed_text("stream-cuda.txt"), "")->memory_bandwidth, 2e12, 1e-9);
    cr_assert_gt(gpu_from(seed_text("babelstream.txt"), "-p base.cfg")->memory_bandwidth, 1.2e12);
    assert_contains(report, "is below the 1.2 TB/s");
    scratch_file("both.txt", format("%s%s", seed_text("stream-cuda.txt"), seed_text("stream.txt")));
    const fc_node_type *type = calibrated("both.txt");
    assert_close(type->accelerator.sustained_bandwidth, 1.8e12, 1e-9);
    assert_close(type->memory_bandwidth, 120e9, 1e-9);
}

Test(gpu_calibration, a_stream_that_cannot_be_placed_or_trusted_is_refused) {
    const char *text = seed_text("stream.txt");
    assert_file_refused(replaced(text, "Triad:", "Killed"), "t.txt:4: expected a row for STREAM's Triad");
    assert_file_refused(replaced(text, "90000.0", "90000,0"), "t.txt:7: expected a rate and three times");
    assert_file_refused(replaced(text, "0.026800", "0.000027"), "t.txt:8: these arrays are too small");
    assert_file_refused(replaced(text, "Solution Validates", "Failed Validation"),
                        "t.txt:9: the benchmark's own");
    assert_file_refused(replaced(replaced(text, "Number of", ""), "90000.0", "400000.0"),
                        "'Number of Threads'");
    assert_file_refused(format("Data is distributed across 8 MPI ranks\n%s", text),
                        "t.txt:1: STREAM with MPI");
    assert_file_refused(
        replaced(replaced(seed_text("babelstream.txt"), "HIP", "OpenCL"), "A GPU", "Intel Xeon"),
        "t.txt:8: this BabelStream names no GPU");
}

/* ---- nvbandwidth ---- */

static double message_s(const char *keys) {
    return simulated_time(tidy(format("pingpong -p out.cfg trips=2 %s", keys)));
}

Test(gpu_calibration, nvbandwidth_gives_the_host_link_each_pair_and_the_memory) {
    for (const char *const *base = WORDS("", "-p base.cfg"); *base; base++) {
        const fc_accelerator *gpu = gpu_from(seed_text("nvbandwidth.txt"), *base);
        assert_close(gpu->link_bandwidth, 25e9, 1e-9);
        cr_assert(gpu->count == 4 && gpu->link_duplex && gpu->link_sharers == 2);
        assert_close(gpu->sustained_bandwidth, 800e9, 1e-9);
        assert_close(fc_fabric_bandwidth(gpu, 2, 3), 96e9, 1e-9);
        assert_close(fc_fabric_bandwidth(gpu, 3, 1), 48e9, 1e-9);
        cr_assert_eq(gpu->fabric.pairs[3], 0);
        assert_close(message_s("bytes=9.6GB layout.nodes=1"), 0.1, 1e-3);
    }
    cr_assert_not(gpu_from(replaced(seed_text("nvbandwidth.txt"), "22.00", "13.00"), "")->link_duplex);
    const fc_accelerator *gpu = gpu_from(seed_text("nvbandwidth.json"), "");
    assert_close(gpu->link_bandwidth, 55e9, 1e-9);
    assert_close(fc_fabric_bandwidth(gpu, 0, 1), 390e9, 1e-9);
    gpu = gpu_from(format("%s%s", seed_text("nvbandwidth.txt"), seed_text("babelstream.txt")), "");
    assert_close(gpu->sustained_bandwidth, 1.2e12, 1e-9);
}

Test(gpu_calibration, gpus_that_cannot_reach_each_other_have_no_fabric) {
    const char *text =
        "Running host_to_device_memcpy_ce.\nmemcpy CE bandwidth (GB/s)\n  0 1\n0 24.00 24.00\n"
        "Running device_to_device_memcpy_read_ce.\nmemcpy CE bandwidth (GB/s)\n  0 1\n0 N/A N/A\n1 N/A N/A\n";
    cr_assert_eq(gpu_from(text, "-p base.cfg")->fabric.topology, FC_NO_FABRIC);
}

Test(gpu_calibration, a_base_that_names_a_device_gives_a_platform_that_opens) {
    cr_assert_eq(flopcast("new nodes=2 accelerators=4 device=h100 -o new.cfg").status, 0);
    for (const char *const *name = WORDS("osu-gpu.txt", "nvbandwidth.txt", "babelstream.txt"); *name; name++)
        cr_assert_eq(gpu_from(seed_text(*name), "-p new.cfg")->scheduler.sms, 132);
}

Test(gpu_calibration, equal_pairs_are_a_switch_or_a_mesh_by_what_one_gpu_sends_to_all) {
    const char *pairs = "Running device_to_device_memcpy_read_ce.\nmemcpy CE bandwidth (GB/s)\n  0 1 2 3\n"
                        "0 0.00 90.00 90.00 90.00\n1 90.00 0.00 90.00 90.00\n2 90.00 90.00 0.00 90.00\n"
                        "3 90.00 90.00 90.00 0.00\n";
    const char *to_all =
        format("%sRunning one_to_all_write_ce.\nmemcpy CE bandwidth (GB/s)\n  0 1 2 3\n", pairs);
    gpu_from(seed_text("nvbandwidth.txt"), "");
    scratch_file("uneven.cfg", text_file("out.cfg"));
    for (const char *const *base = WORDS("", "-p base.cfg", "-p uneven.cfg"); *base; base++) {
        const fc_accelerator *gpu = gpu_from(format("%s0 265.00 265.00 265.00 265.00\n", to_all), *base);
        cr_assert_eq(gpu->fabric.topology, FC_MESH);
        assert_close(gpu->fabric.bandwidth, 270e9, 1e-9);
        assert_close(fc_fabric_bandwidth(gpu, 0, 3), 90e9, 1e-9);
        gpu = gpu_from(format("%s0 92.00 92.00 92.00 92.00\n", to_all), *base);
        cr_assert_eq(gpu->fabric.topology, FC_SWITCHED_FABRIC);
        assert_close(gpu->fabric.bandwidth, 90e9, 1e-9);
    }
    cr_assert_eq(gpu_from(pairs, "-p uneven.cfg")->fabric.topology, FC_MESH);
    assert_contains(report, "a mesh is assumed");
    /* Only the first two GPUs were visible. */
    const fc_accelerator *gpu = gpu_from(seed_text("nvbandwidth.json"), "-p uneven.cfg");
    assert_close(fc_fabric_bandwidth(gpu, 0, 1), 390e9, 1e-9);
    assert_close(fc_fabric_bandwidth(gpu, 2, 3), 96e9, 1e-9);
}

Test(gpu_calibration, a_spoilt_matrix_is_refused_and_a_cut_one_is_left_out) {
    const char *text = seed_text("nvbandwidth.txt");
    assert_file_refused(replaced(text, "26.00", "26,00"), "t.txt:13: expected nvbandwidth's whole matrix");
    assert_file_refused(replaced(text, " 2     48.00       N/A       N/A     96.00\n", ""),
                        "t.txt:36: expected");
    assert_file_refused("nvbandwidth Version: v0.8\nWaived:\n", "t.txt:1: none of nvbandwidth's tests");
    assert_file_refused(replaced(seed_text("nvbandwidth.json"), "\"N/A\", \"390\"", "\"N/A\""),
                        "bandwidth_matrix");
    const char *cut = format("%.*s", (int)(strstr(text, "96.00       N/A\n") - text + 1), text);
    cr_assert_eq(gpu_from(cut, "")->fabric.topology, FC_NO_FABRIC);
    assert_contains(report, "the matrix of line 32 is cut short");
}

/* ---- NVIDIA's HPL ---- */

Test(gpu_calibration, hpls_self_tests_give_the_gpu_and_use_nothing_of_its_result) {
    const char *log = seed_text("nvidia_hpl_self_tests.out");
    const fc_accelerator *gpu = gpu_from(log, "");
    const fc_kernel_speed *dgemm = &gpu->kernels[FC_DGEMM_SLOT];
    assert_close(dgemm->rate / (1 + dgemm->half_k / 512), 6e12, 1e-3);
    assert_close(gpu->sustained_bandwidth, 800e9, 1e-9);
    assert_close(gpu->link_bandwidth, 12e9, 1e-9);
    cr_assert(gpu->count == 2 && !gpu->link_duplex);
    const char *blind = text_file("out.cfg");
    gpu_from(replaced(log, "2.84              1.500e+04", "5.69              7.500e+03"), "");
    cr_assert_str_eq(text_file("out.cfg"), blind);
    assert_close(gpu_from(log, seed("nvbandwidth.txt"))->link_bandwidth, 25e9, 1e-9);
    assert_close(gpu_from(log, "-p base.cfg platform.nodes.n.accelerator.link.shared_by=2")->link_bandwidth,
                 16e9, 1e-9);
    assert_file_refused(replaced(log, "\t5800 ", "\t58"),
                        "t.txt:23: expected a self-test's MIN, MAX and AVG");

    log = seed_text("nvidia_hpl_components.out");
    gpu = gpu_from(log, "-p base.cfg");
    assert_close(gpu->kernels[FC_DGEMM_SLOT].rate, 48e12, 1e-9);
    assert_close((double)gpu->memory_bytes, 79.5 * 0x1p30, 1e-9);
    cr_assert_gt(gpu->peak, 48e12);
    /* At k = 1024, a half_k of 128 takes a ninth off the rate. */
    gpu = gpu_from(log, "-p h100 platform.nodes.host.accelerator.kernels.dgemm.half_k=128");
    assert_close(gpu->kernels[FC_DGEMM_SLOT].rate, 54e12, 1e-9);
    assert_refused("calibrate t.txt -p h100 platform.nodes.host.accelerator.mig=3g -o out.cfg",
                   "a whole GPU");
}

/* ---- Messages ---- */

/* OSU's tables of a link with that latency and bandwidth, and a gap of 0.8 us. */
static const char *osu(const char *interface, double latency_us, double gigabytes) {
    const char *latencies = format("# OSU MPI%s Latency Test v7.5\n", interface);
    const char *rates = format("# OSU MPI%s Bandwidth Test v7.5\n", interface);
    for (int bytes = 1; bytes <= 16 << 20; bytes *= 2) {
        latencies = format("%s%-10d%18.2f\n", latencies, bytes, latency_us + bytes / gigabytes / 1e3);
        rates = format("%s%-10d%18.2f\n", rates, bytes, bytes / (0.8 + bytes / gigabytes / 1e3));
    }
    return format("%s%s", latencies, rates);
}

/* Only eager messages overlap in pingpong's burst, whose sends block. */
static void assert_link(const char *keys, double latency_us, double gigabytes) {
    for (int bytes = 8; bytes <= 64 << 20; bytes *= 48) {
        double transfer_s = bytes / gigabytes / 1e9;
        assert_close(message_s(format("bytes=%d %s", bytes, keys)), latency_us * 1e-6 + transfer_s, 0.01);
        if (bytes < 4096)
            assert_close(message_s(format("bytes=%d pattern=burst burst=1000 %s", bytes, keys)),
                         0.8e-6 + transfer_s, 0.03);
    }
}

Test(gpu_calibration, tables_on_gpus_are_reproduced_and_leave_the_hosts_messages_alone) {
    /* Slower than the base's rail and fabric, and faster. */
    const double gigabytes[][2] = {{9, 70}, {24, 250}};
    const char *const *hosts = WORDS("bytes=8", "bytes=4MiB", "bytes=4MiB layout.nodes=1");
    for (const char *const *base = WORDS("-p base.cfg", "-p staged.cfg"); *base; base++) {
        scratch_file("staged.cfg", replaced(gpu_nodes, "fabric = { bandwidth = \"100 GB/s\"; };", ""));
        for (size_t i = 0; i < G_N_ELEMENTS(gigabytes); i++) {
            scratch_file("far.txt", osu("-CUDA", 6, gigabytes[i][0]));
            scratch_file("near.txt", osu("-ROCM", 3.5, gigabytes[i][1]));
            calibrated(format("far.txt %s", *base));
            assert_link("", 6, gigabytes[i][0]);
            calibrated(format("far.txt near.txt %s", *base));
            assert_link("", 6, gigabytes[i][0]);
            assert_link("layout.nodes=1", 3.5, gigabytes[i][1]);
            for (const char *const *keys = hosts; *keys; keys++)
                assert_close(message_s(format("accelerated=0 %s", *keys)),
                             simulated_time(format("pingpong %s trips=2 accelerated=0 %s", *base, *keys)),
                             1e-9);
        }
    }
}

Test(gpu_calibration, four_tables_give_four_links_and_each_is_validated_on_its_own) {
    scratch_file("far.txt", osu("-CUDA", 6, 9));
    scratch_file("near.txt", osu("-CUDA", 3.5, 40));
    scratch_file("hosts.txt", osu("", 1.5, 24));
    scratch_file("cores.txt", osu("", 0.4, 10));
    const char *files = "far.txt within=near.txt hosts.txt cores.txt";
    calibrated(files);
    assert_link("", 6, 9);
    assert_link("layout.nodes=1", 3.5, 40);
    assert_link("accelerated=0", 1.5, 24);
    const json_t *runs = runs_of(flopcast(format("validate %s -p out.cfg --json", files)));
    cr_assert_eq(json_array_size(runs), 100);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        bool on_gpus = strstr("far.txt near.txt", text_at(run, "group")) != NULL;
        cr_assert_eq(fc_number_or(run, "accelerators", 0), on_gpus ? 2 : 0);
        cr_assert_lt(fabs(number_at(run, "error")), 0.02, "%s", text_at(run, "case"));
        cr_assert_lt(fabs(number_at(run, "naive_error")), 0.02, "%s", text_at(run, "case"));
    }
    assert_refused("calibrate far.txt near.txt -o out.cfg", "within=FILE");
}

Test(gpu_calibration, a_platforms_own_times_give_back_its_figures) {
    scratch_file("known.cfg",
                 "format = 1; base = \"base.cfg\"; nodes = { n = { accelerator = { messages = {\n"
                 "L = ((0, \"4 us\"), (\"16 KiB\", \"11 us\")); G = ((0, \"3 GB/s\"), (\"16 KiB\", "
                 "\"10 GB/s\")); }; }; }; };");
    const char *table = "# IMB-MPI1-GPU PingPong\n# Benchmarking PingPong\n";
    for (int bytes = 1; bytes <= 4 << 20; bytes *= 2)
        table = format("%s%d 1000 %.2f 1.00\n", table, bytes,
                       1e6 * simulated_time(format("pingpong -p known.cfg trips=2 bytes=%d", bytes)));
    gpu_from(table, "-p base.cfg");
    for (const char *const *size = WORDS("3", "3000", "50000", "3000000", "100MB"); *size; size++)
        assert_close(message_s(format("bytes=%s", *size)),
                     simulated_time(format("pingpong -p known.cfg trips=2 bytes=%s", *size)), 0.01);
}

Test(gpu_calibration, a_table_says_where_its_buffers_lay_in_several_ways) {
    const char *rows = "1 8.00\n1048576 124.51\n";
    const char *imb = "# Benchmarking PingPong\n1 1000 8.00 0.12\n1048576 40 124.51 8421.73\n";
    const char *title = "# OSU MPI-CUDA Latency Test v7.5\n";
    const char *buffers = "# Send Buffer on DEVICE (D) and Receive Buffer on DEVICE (D)\n";
    const char *const *on_gpus = WORDS(format("%s%s", title, rows), format("%s%s%s", title, buffers, rows),
                                       format("# IMB-MPI1-GPU\n%s%s", imb, imb),
                                       format("# IMB-MPI1 PingPong -mem_alloc_type\n# device\n%s", imb));
    for (; *on_gpus; on_gpus++) {
        cr_assert_eq(gpu_from(*on_gpus, "")->messages.wire.latency_s.count, 1, "%s", *on_gpus);
        cr_assert_gt(message_s("bytes=1"), 2 * message_s("bytes=1 accelerated=0"));
    }
    const char *const *on_hosts =
        WORDS(format("osu_latency -d cuda H H\n%s%s", title, rows),
              format("%s%s%s", title, replaced(buffers, "DEVICE (D)", "HOST (H)"), rows),
              format("# IMB-MPI1-GPU PingPong\n#  -mem_alloc_type cpu\n%s", imb));
    for (; *on_hosts; on_hosts++)
        cr_assert_eq(gpu_from(*on_hosts, "")->count, 0, "%s", *on_hosts);
    const char *reason = "these messages use managed memory, or go between";
    assert_file_refused(format("osu_latency -d cuda H D\n%s%s", title, rows), format("t.txt:2: %s", reason));
    assert_file_refused(format("%s%s%s", title, replaced(buffers, "DEVICE (D)", "MANAGED (MD)"), rows),
                        reason);
    assert_file_refused(format("# IMB-MPI1-GPU -mem_alloc_type shared\n%s", imb),
                        format("t.txt:1: %s", reason));
}

/* ---- Cores or GPUs ---- */

static const json_t *validated(const char *text, const char *keys) {
    scratch_file("t.txt", text);
    return part_of(json_of(flopcast(tidy(format("validate t.txt -p base.cfg %s --json", keys)))), "runs.0");
}

Test(gpu_calibration, a_run_is_simulated_where_it_was_made) {
    const char *netlib = "WR11C2R4 8000 200 2 2 3.41 1.0000e+02\n";
    const char *allreduce = "# OSU MPI Allreduce Latency Test v7.5\n1024 9.00\n";
    const struct {
        const char *text, *keys;
        int accelerators, nodes;
    } cases[] = {{netlib, "", 0, 1},
                 {netlib, "layout.cpu_ranks=2", 0, 2},
                 {format("Column=000200 Fraction=0.025\n%s", netlib), "", 0, 2},
                 {format("%sCommWorldProcs=4\nStarDGEMM_Gflops=30\n", netlib), "", 0, 1},
                 {netlib, "accelerated=100%", 4, 1},
                 {netlib, "layout.cpu_ranks=0 layout.accelerator_ranks=2", 4, 2},
                 {format("HPL-NVIDIA 1.0.0\n%s", netlib), "", 4, 1},
                 {seed_text("nvidia_hpl_self_tests.out"), "", 4, 2},
                 {allreduce, "ranks=8", 0, 1},
                 {replaced(allreduce, "MPI", "MPI-CUDA"), "ranks=8", 8, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const json_t *run = validated(cases[i].text, cases[i].keys);
        cr_assert_eq(fc_number_or(run, "accelerators", 0), cases[i].accelerators, "case %zu", i);
        cr_assert_eq(number_at(run, "nodes"), cases[i].nodes, "case %zu", i);
    }
}

Test(gpu_calibration, an_anchor_fits_the_processors_that_made_the_run) {
    const fc_node_type *base = platform_of("base = \"base.cfg\";")->types;
    scratch_file("t.txt", "WR11C2R4 8000 200 2 2 3.41 1.0000e+02\n");
    const fc_node_type *type = calibrated("t.txt -p base.cfg --anchor");
    cr_assert_eq(type->accelerator.kernels[FC_DGEMM_SLOT].rate,
                 base->accelerator.kernels[FC_DGEMM_SLOT].rate);
    assert_close(number_at(simulated("linpack -p out.cfg n=8000 nb=200 grid=2x2 accelerated=0"), "gflops"),
                 100, 0.005);
    scratch_file("t.txt", "HPL-NVIDIA 1.0.0\nWR11C2R4 100000 512 2 2 83.34 8.000e+03\n");
    type = calibrated("t.txt -p base.cfg --anchor");
    cr_assert_lt(type->accelerator.kernels[FC_DGEMM_SLOT].rate,
                 base->accelerator.kernels[FC_DGEMM_SLOT].rate);
    assert_close(number_at(json_of(flopcast("validate t.txt -p out.cfg --json")), "runs.0.gflops"), 8000,
                 0.005);
}

/* ---- Real files, and damaged ones ---- */

Test(gpu_calibration, real_files_give_the_figures_that_they_print) {
    assert_close(calibrated(corpus_path("machines/stream/zen.txt"))->memory_bandwidth, 363.2087e9 * 4 / 3,
                 1e-3);
    assert_close(calibrated(corpus_path("machines/stream/neoverse.txt"))->core_bandwidth, 105.256e9 / 3,
                 1e-3);
    const fc_accelerator *gpu =
        &calibrated(format("%s %s -p h100", corpus_path("machines/stream/kempner_h100_gpu.txt"),
                           corpus_path("linpack/logs/kempner_h100_1gpu.out")))
             ->accelerator;
    assert_close(gpu->sustained_bandwidth, 3127e9, 1e-3);
    /* The rate is that of a k without end, which is a little above the self-tests'. */
    assert_close(calibrated(corpus_path("linpack/logs/gh200_2nodes.out"))->accelerator.kernels[0].rate,
                 1.025 * 59.55e12, 0.025);
    gpu = &calibrated(corpus_path("linpack/logs/asc22_a100_gpu-765.out"))->accelerator;
    assert_close(gpu->kernels[FC_DGEMM_SLOT].rate, 1.025 * 10138e9, 0.025);
    assert_close(gpu->link_bandwidth, 18.2e9, 1e-3);
    assert_close(calibrated(corpus_path("machines/nvbandwidth/superbench.txt"))->accelerator.link_bandwidth,
                 310e9, 0.01);
    calibrated(corpus_path("network/slingshot11_alps/osu_bw_cuda.txt"));
    assert_close(message_s("bytes=256MiB"), 0x1p28 / 23989.54e6, 0.02);
    assert_close(message_s("bytes=1024 pattern=burst burst=500"), 1024 / 926.30e6, 0.05);
}

/* A text either calibrates, or is refused as bad input. */
static bool calibrates(const char *text) {
    scratch_file("t.txt", text);
    outcome done = flopcast("calibrate t.txt -o out.cfg");
    cr_assert(done.status == 0 || (done.status == 2 && strstr(done.err, "t.txt")), "%s\n%s", done.err, text);
    return done.status == 0;
}

Test(gpu_calibration, a_damaged_file_calibrates_or_is_refused_by_its_name) {
    const char *const figures[] = {"0",   "-1",  "1e300", "1e-300",      "nan",
                                   "inf", "N/A", "",      "99999999999", "0.01"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (const char *const *name =
             WORDS("stream.txt", "stream-cuda.txt", "babelstream.txt", "nvbandwidth.txt", "nvbandwidth.json",
                   "nvidia_hpl_self_tests.out", "nvidia_hpl_components.out", "osu-gpu.txt", "imb-gpu.txt");
         *name; name++) {
        g_autofree char *whole = seed_text(*name);
        cr_assert(calibrates(whole), "%s", *name);
        for (int trial = 0; trial < 24; trial++) {
            g_autoptr(GString) text = g_string_new(whole);
            gssize at = g_rand_int_range(random, 0, (int)text->len);
            if (trial % 3 == 0) {
                g_string_truncate(text, (gsize)at);
            } else {
                at += (gssize)strcspn(whole + at, "0123456789");
                g_string_erase(text, at, (gssize)strspn(whole + at, "0123456789."));
                g_string_insert(text, at, figures[g_rand_int_range(random, 0, G_N_ELEMENTS(figures))]);
            }
            calibrates(text->str);
        }
    }
}
