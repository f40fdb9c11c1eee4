/* The forms that benchmarks' options, versions, vendors and launchers give their output. */
#include "tests/support.h"

#include <string.h>

/* Each row is what `row` makes of a size, up to 4 MiB. */
static const char *table(const char *heading, const char *(*row)(double bytes)) {
    for (int bytes = 1; bytes <= 4 << 20; bytes *= 4)
        heading = format("%s%s\n", heading, row(bytes));
    return heading;
}

static const fc_platform *calibrated_from(const char *text) {
    scratch_file("t.txt", text);
    outcome done = flopcast("calibrate t.txt -o out.cfg");
    cr_assert_eq(done.status, 0, "%s\n%s", done.err, text);
    return platform_of("base = \"out.cfg\";");
}

static void assert_file_refused(const char *text, const char *part) {
    scratch_file("t.txt", text);
    assert_refused("calibrate t.txt -o out.cfg", part);
}

static double one_way_us(double bytes) {
    return 1.5 + bytes / 12e3;
}

static void assert_gives_that_link(const char *text) {
    calibrated_from(text);
    assert_close(simulated_time("pingpong -p out.cfg bytes=1"), 1.5e-6, 0.01);
    assert_close(simulated_time("pingpong -p out.cfg bytes=1.2GB trips=1"), 0.1, 0.01);
}

Test(dialects, bandwidth_tests_sum_over_devices_is_shared_out) {
    const char *const *forms =
        WORDS(" Host to Device Bandwidth, 4 Device(s)\n PINNED Memory Transfers\n Transfer Size (Bytes)\t"
              "Bandwidth(GB/s)\n 32000000\t100.0\n\n Device to Device Bandwidth, 4 Device(s)\n PINNED Memory "
              "Transfers\n Transfer Size (Bytes)\tBandwidth(GB/s)\n 32000000\t4800.0\n",
              "bandwidthTest-D2H-Pinned, Bandwidth = 50.0 GB/s, Time = 0.00064 s, Size = 32000000 bytes, "
              "NumDevsUsed = 2\n"
              "bandwidthTest-H2D-Paged, Bandwidth = 9.0 GB/s, Time = 0.00356 s, Size = 32000000 bytes, "
              "NumDevsUsed = 2\n"
              "bandwidthTest-D2D, Bandwidth = 2400.0 GB/s, Time = 0.00001 s, Size = 32000000 bytes, "
              "NumDevsUsed = 2\n");
    for (; *forms; forms++) {
        const fc_accelerator *accelerator = &calibrated_from(*forms)->types[0].accelerator;
        assert_close(accelerator->link_bandwidth, 25e9, 1e-3);
        assert_close(accelerator->sustained_bandwidth, 1200e9, 1e-3);
    }
    assert_file_refused(" Host to Device Bandwidth, 1 Device(s)\n PAGEABLE Memory Transfers\n Transfer Size "
                        "(Bytes)\tBandwidth(GB/s)\n 32000000\t9.0\n",
                        "t.txt:2: copies from pageable memory");
}

/* A message every 0.35 us, and 12 GB/s. A window takes 3 us more. */
static double messages_a_second(double bytes, int window) {
    return window / (3e-6 + window * (0.3e-6 + bytes / 12e9));
}

static const char *usual_window(double bytes) {
    return format("%.0f %.2f %.2f", bytes, bytes * messages_a_second(bytes, 64) / 1e6,
                  messages_a_second(bytes, 64));
}

static const char *every_window(double bytes, double unit) {
    const char *row = format("%.0f", bytes);
    for (int window = 1; window <= 128; window *= 2)
        row = format("%s %.2f", row, unit * messages_a_second(bytes, window));
    return row;
}

static const char *bandwidths(double bytes) {
    return every_window(bytes, bytes / 1e6);
}

static const char *message_rates(double bytes) {
    return every_window(bytes, 1);
}

Test(dialects, of_varied_windows_the_usual_one_counts) {
    const char *title =
        "# OSU MPI Multiple Bandwidth / Message Rate Test v7.4\n# [ pairs: 4 ] [ window size:";
    const char *windows = "#  1  2  4  8  16  32  64  128\n";
    const char *varied =
        table(format("%s varied ]\n\n# Uni-directional Bandwidth (MB/sec)\n%s", title, windows), bandwidths);
    const char *const *forms =
        WORDS(table(format("%s 64 ]\n# Size MB/s Messages/s\n", title), usual_window), varied,
              table(format("%s\n# Message Rate Profile\n%s", varied, windows), message_rates));
    for (; *forms; forms++) {
        const fc_platform *platform = calibrated_from(*forms);
        assert_close(platform->modules[0].bandwidth, 12e9, 0.01);
        assert_close(platform->types[0].port.node_gap_s.pieces[0].value, 0.35e-6, 0.02);
    }
    assert_file_refused(table(format("%s 1 ]\n", title), usual_window),
                        "t.txt:2: expected a window size of 16");
}

static const char *strided_latency(double bytes) {
    return format("%.0f %.2f Pass %.0f", 4 * bytes, one_way_us(bytes), bytes);
}

static const char *strided_bandwidth(double bytes) {
    return format("%.0f %.2f %.0f", 4 * bytes, bytes / (0.5 + bytes / 12e3), bytes);
}

Test(dialects, with_a_derived_datatype_the_bytes_sent_count) {
    const char *heading = "# OSU MPI Latency Test v7.4\n# Size Latency (us) Validation Transmit Size\n";
    assert_gives_that_link(table(heading, strided_latency));
    const fc_platform *platform = calibrated_from(
        table("# OSU MPI Bandwidth Test v7.4\n# Size Bandwidth (MB/s) Transmit Size\n", strided_bandwidth));
    assert_close(platform->modules[0].bandwidth, 12e9, 0.01);
    assert_close(platform->types[0].port.gap_s.pieces[0].value, 0.5e-6, 0.02);
    assert_file_refused(format("%s4 1.50 Pass 1\n16 1.50\n", heading), "t.txt:4: expected the Transmit Size");
}

static const char *netpipe_5_row(double bytes) {
    double gbps = 8e-3 * bytes / one_way_us(bytes);
    return format("%9.0f %9.3f %9.3f %9.3f %7.2f", bytes, gbps, 0.9 * gbps, 1.1 * gbps, one_way_us(bytes));
}

Test(dialects, netpipe_5_is_read) {
    assert_gives_that_link(table("", netpipe_5_row));
    assert_file_refused(format("%s8388608 95.0 95.0 95.0 7.00\n", table("", netpipe_5_row)),
                        "t.txt:13: NetPIPE's size");
}

static const char *latency_row(double bytes) {
    return format("%-10.0f %.2f", bytes, one_way_us(bytes));
}

Test(dialects, a_launchers_labels_and_times_are_passed_over) {
    const char *const *labels =
        WORDS("[1,0]<stdout>:", "[1,0][host:1]<stdout>: ", "[prterun-n1-77@1,0]<stdout>: ",
              "Mon Jan  5 10:00:01 2026[1,0]<stdout>:", "[Mon Jan  5 10:00:01 2026][1,0]<stdout>: ", "[0] ",
              " 0: ", "x1000c0s0b0n0 0: ", "Jan 05 10:00:01 ",
              "2026-01-05T10:00:01.25Z 0: ", "[2026-01-05 10:00:01] ");
    for (; *labels; labels++) {
        g_autoptr(GString) text = g_string_new(table("\n# OSU MPI Latency Test v7.4\n", latency_row));
        g_string_replace(text, "\n", format("\n%s", *labels), 0);
        assert_gives_that_link(text->str);
    }
}

Test(dialects, a_table_that_ends_at_64_kib_still_gives_the_links_speed) {
    const char *text = "# OSU MPI Latency Test v7.4\n";
    for (int bytes = 1; bytes <= 64 << 10; bytes *= 2)
        text = format("%s%d %.2f\n", text, bytes, 1.8 + bytes / 10e3);
    assert_close(calibrated_from(text)->modules[0].bandwidth, 10e9, 0.01);
    assert_close(simulated_time("pingpong -p out.cfg bytes=1"), 1.8e-6, 0.01);
}

static const json_t *validation_of(const char *log) {
    scratch_file("HPL.out", log);
    return json_of(flopcast("validate HPL.out -p example --json"));
}

Test(dialects, vendors_result_lines_are_read) {
    const struct {
        const char *line, *pmap;
        int bcast, nbmin;
    } builds[] = {{"WC0   8000  200   2   1   2.00   1.707e+02 ( 8.535e+01)", "column", 1, 4},
                  {"WR0XR8C32   8000  200   2   1   2.00   1.7071e+02", "row", 1, 32},
                  {"WRC03R3C48c 211   8000  200   2   1   2.00   1.7071e+02", "row", 3, 48},
                  {"WC107L2L16   8000  200   2   1   2.00   1.7071e+02", "column", 1, 16}};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        const json_t *run = part_of(validation_of(builds[i].line), "runs.0");
        assert_close(number_at(run, "measured_s"), 2, 1e-3);
        cr_assert(number_at(run, "settings.n") == 8000 && number_at(run, "settings.nb") == 200);
        cr_assert_str_eq(text_at(run, "settings.grid"), "2x1");
        cr_assert_str_eq(text_at(run, "settings.pmap"), builds[i].pmap);
        cr_assert_eq(number_at(run, "settings.bcast"), builds[i].bcast);
        cr_assert_eq(number_at(run, "settings.nbmin"), builds[i].nbmin);
    }
    cr_assert_eq(number_at(validation_of(builds[0].line), "runs.0.accelerators"), 2);
    assert_contains(flopcast("validate HPL.out -p dahu").out, "made on GPUs");
    scratch_file("HPL.out", "\nWRC03R3C48c 211   8000  200   2   1   2.00");
    assert_refused("validate HPL.out -p example", "HPL.out:2: ");
}

Test(dialects, a_run_that_does_not_fit_leaves_the_others_to_be_compared) {
    const char *too_large = "WR00C2R8 200000 256 4 1 1000.00 5.333e+03\n";
    const json_t *result = validation_of(format("%sWR00C2R8 8000 256 4 1 2.70 1.265e+02\n", too_large));
    cr_assert_eq(json_array_size(part_of(result, "runs")), 1);
    assert_close(number_at(result, "runs.0.measured_s"), 2.7, 1e-3);
    cr_assert_eq(number_at(result, "summary.0.fail"), 0);
    assert_contains(text_at(result, "refused.0.case"), "n=200000");
    assert_contains(text_at(result, "refused.0.reason"), "memory");
    outcome done = flopcast("validate HPL.out -p example --report page.html");
    cr_assert_eq(done.status, 1);
    assert_contains(done.out, "Not simulated\n  linpack n=200000");
    assert_contains(text_file("page.html"), "n=200000");
    scratch_file("HPL.out", too_large);
    assert_refused("validate HPL.out -p example", "memory");
}

Test(dialects, a_table_of_chains_may_stand_under_a_title) {
    const char *rows = "chain;seconds\nA;1\nB;2\nC;3\nA+B;2,7\nB+C;5,5\nC+A;4\n";
    scratch_file("loop.csv", rows);
    const char *plain = flopcast("couple loop.csv").out;
    assert_contains(plain, "A+B");
    for (const char *const *title = WORDS("Report,,,,\n,,,,\n", "Chain timings, seconds\nRun on 5 May\n\n");
         *title; title++) {
        scratch_file("loop.csv", format("%s%s", *title, rows));
        cr_assert_str_eq(flopcast("couple loop.csv").out, plain);
    }
    scratch_file("loop.csv", "Report\nchain,secnds\nA,1\n");
    assert_refused("couple loop.csv", "loop.csv:2: the heading 'secnds' is unknown");
}
