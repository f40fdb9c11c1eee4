/* What tables of one link give together, and what a damaged row does not spoil. The link has a latency of
 * 1.5 us, and carries 12 GB/s for one pair of ranks. */
#include "tests/support.h"

#include <string.h>

static double latency_us(double bytes) {
    return 1.5 + bytes / 12e3;
}

static double rate(double bytes, double megabytes_a_second) {
    return bytes / (0.2 + bytes / megabytes_a_second);
}

/* OSU's table of rates up to `top` MB/s, or of latencies if that is 0. */
static const char *osu(const char *title, double top) {
    const char *text = format("# OSU MPI %s Test v5.9\n", title);
    for (int bytes = 1; bytes <= 4 << 20; bytes *= 2)
        text = format("%s%-10d%18.2f\n", text, bytes, top > 0 ? rate(bytes, top) : latency_us(bytes));
    return text;
}

static void write_tables(void) {
    scratch_file("lat.txt", osu("Latency", 0));
    scratch_file("bw.txt", osu("Bandwidth", 12e3));
    scratch_file("pairs.txt", osu("Multiple Bandwidth / Message Rate", 24e3));
}

TestSuite(link_tables, .init = write_tables);

static const json_t *calibration(const char *arguments) {
    outcome done = flopcast(format("calibrate %s -o out.cfg --json", arguments));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return part_of(json_of(done), "calibration");
}

static const fc_network *network(void) {
    return platform_of("base = \"out.cfg\";")->modules;
}

static double long_message_s(const char *keys) {
    return simulated_time(format("pingpong -p out.cfg bytes=4MiB trips=2 %s", keys));
}

static bool says(const json_t *texts, const char *part) {
    g_autofree char *all = json_dumps(texts, 0);
    return strstr(all, part) != NULL;
}

Test(link_tables, one_pairs_exchange_is_held_against_one_pairs_rate) {
    static const double cases[][2] = {{24e3, 2}, {18e3, 1.5}, {12e3, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_file("bibw.txt", osu("Bi-Directional Bandwidth", cases[i][0]));
        const json_t *alone = calibration("lat.txt bw.txt bibw.txt");
        assert_close(network()->both_ways, cases[i][1], 2e-3);
        assert_close(long_message_s("pattern=exchange"), 2 * 0x1p22 / (cases[i][0] * 1e6), 0.01);
        cr_assert_str_eq(text_at(alone, "fits.2.what"), "long exchanges between nodes");
        cr_assert_lt(number_at(alone, "fits.2.median_error"), 0.01);
        cr_assert_not(says(part_of(alone, "undetermined"), "both ways"));
        const json_t *crowded = calibration("lat.txt bw.txt bibw.txt pairs.txt");
        assert_close(network()->bandwidth, 24e9, 2e-3);
        assert_close(network()->both_ways, cases[i][1], 2e-3);
        assert_close(long_message_s("pattern=exchange"), 2 * 0x1p22 / (cases[i][0] * 1e6), 0.01);
        assert_close(long_message_s("pattern=burst"), 0x1p22 / 12e9, 0.02);
        cr_assert_lt(number_at(crowded, "fits.2.median_error"), 0.01);
        cr_assert(says(part_of(crowded, "undetermined"), "both ways"));
    }
}

Test(link_tables, a_last_row_that_is_cut_anywhere_is_left_out) {
    for (const char *const *name = WORDS("lat.txt", "bw.txt"); *name; name++) {
        const char *whole = text_file(*name);
        for (int lost = 1; lost <= 5; lost++) {
            for (const char *const *end = WORDS("", "\n"); *end; end++) {
                scratch_file("cut.txt", format("%.*s%s", (int)strlen(whole) - 1 - lost, whole, *end));
                cr_assert(says(part_of(calibration("cut.txt"), "notes"), "line 24 is cut short"));
                assert_close(network()->bandwidth, 12e9, 0.01);
            }
        }
        scratch_file("whole.txt", format("%.*s", (int)strlen(whole) - 1, whole));
        cr_assert_not(says(calibration("whole.txt"), "cut short"));
    }
}

Test(link_tables, so_is_that_of_other_programs) {
    scratch_file("imb.txt", "# Benchmarking PingPong\n1 1000 1.50 0.67\n1048576 40 88.88 11797.66\n"
                            "2097152 20 176.26 11898.06\n4194304 10 35");
    cr_assert(says(part_of(calibration("imb.txt"), "notes"), "line 5 is cut short"));
    assert_close(network()->bandwidth, 12e9, 0.01);
    scratch_file("hpcc.txt", "CommWorldProcs=2\nStarDGEMM_Gflops=30.1\nStarSTREAM_Triad=1");
    cr_assert(says(part_of(calibration("hpcc.txt"), "notes"), "line 3 is cut short"));
    for (const char *const *end = WORDS("", "\n"); *end; end++) {
        scratch_file("bus.txt", format(" Host to Device Bandwidth, 1 Device(s)\n Transfer Size (Bytes)\t"
                                       "Bandwidth(GB/s)\n 32000000\t2%s",
                                       *end));
        assert_refused("calibrate bus.txt -o out.cfg", "cut short");
    }
}

Test(link_tables, a_wrong_row_is_the_outlier_and_not_its_neighbour) {
    static const struct {
        const char *name, *right, *wrong;
        double bytes;
    } cases[] = {{"lat.txt", "351.03", " 35.10", 0x1p22},
                 {"lat.txt", "176.26", " 17.63", 0x1p21},
                 {"lat.txt", " 351.03", "3510.30", 0x1p22},
                 {"bw.txt", "11993.14", "  119.93", 0x1p22},
                 {"bw.txt", " 11993.14", "119931.40", 0x1p22}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_new(text_file(cases[i].name));
        cr_assert_eq(g_string_replace(text, cases[i].right, cases[i].wrong, 0), 1);
        scratch_file("wrong.txt", text->str);
        const json_t *outliers = part_of(calibration("wrong.txt"), "fits.0.outlier_bytes");
        cr_assert_eq(json_array_size(outliers), 1);
        cr_assert_eq(number_at(outliers, "0"), cases[i].bytes);
        assert_close(network()->bandwidth, 12e9, 0.01);
    }
}

Test(link_tables, bursts_follow_the_speed_of_one_message) {
    calibration("lat.txt bw.txt");
    const char *burst = "pattern=burst platform.network.rails=2";
    assert_close(long_message_s(burst), 0x1p22 / 12e9, 0.02);
    assert_close(long_message_s(format("%s platform.network.G=24GB/s", burst)), 0x1p22 / 24e9, 0.02);
    scratch_file("own.cfg", "format = 1; base = \"out.cfg\";\n"
                            "nodes = { node = { g = ((0, \"0.2 us\", \"12 GB/s\")); }; };");
    assert_close(
        simulated_time(format("pingpong -p own.cfg bytes=4MiB trips=2 %s platform.network.G=24GB/s", burst)),
        0x1p22 / 24e9, 0.02);
}

Test(link_tables, a_pair_uses_as_few_of_a_bases_rails_as_can_carry_its_rate) {
    static const struct {
        const char *rail, *used;
        double bandwidth;
    } cases[] = {{"25 GB/s", "1 of the base platform's 4", 12e9},
                 {"6.25 GB/s", "2 of the base platform's 4", 6e9},
                 {"1 GB/s", "4 of the base platform's 4", 3e9}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_file(
            "base.cfg",
            format("format = 1; base = \"tsubame-4.0\"; network = { bandwidth = \"%s\"; };", cases[i].rail));
        cr_assert(says(part_of(calibration("lat.txt bw.txt -p base.cfg"), "undetermined"), cases[i].used));
        assert_close(network()->bandwidth, cases[i].bandwidth, 2e-3);
        assert_contains(text_file("out.cfg"), "assumed: the measured 12 GB/s");
        assert_close(long_message_s("accelerated=0"), latency_us(0x1p22) * 1e-6, 0.01);
    }
}
