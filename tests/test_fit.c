/* Calibration recovers the machine that timings were generated from. */
#include "base/config_file.h"
#include "base/random.h"
#include "model/hloggp.h"
#include "model/kernel_cost.h"
#include "tests/support.h"

#include <math.h>

static const char truth[] =
    "nodes = {\n"
    "  type1 = { count = 2; cores = 1; memory = \"1 GiB\"; os = \"0.4 us\"; or = \"0.6 us\"; g = \"0.9 "
    "us\";\n"
    "    kernels = { dgemm = { rate = \"30 Gflop/s\"; half_n = 12; half_k = 20; bandwidth = \"1 TB/s\"; }; "
    "}; };\n"
    "  type2 = { count = 2; cores = 1; memory = \"1 GiB\"; os = \"1.1 us\"; or = \"1.5 us\"; g = \"2.2 "
    "us\";\n"
    "    kernels = { dgemm = { rate = \"12 Gflop/s\"; half_n = 12; half_k = 20; bandwidth = \"1 TB/s\"; }; "
    "}; };\n"
    "};\n"
    "network = { bandwidth = \"10 GB/s\"; rendezvous = 65536;\n"
    "  L = ((0, \"2 us\"), (3000, \"5 us\"), (65536, \"30 us\")); G = ((0, \"1 GB/s\"), (3000, \"2 GB/s\"), "
    "(65536, \"8 GB/s\"));\n"
    "  pairs = ({ from = \"type1\"; to = \"type2\"; L = ((0, \"4 us\"), (10000, \"20 us\"), (65536, \"50 "
    "us\"));\n"
    "             G = ((0, \"0.5 GB/s\"), (10000, \"1 GB/s\"), (65536, \"3 GB/s\")); }); };";

static uint64_t draws;

/* 3 % of noise, and one timing in twenty several times too long. */
static double noisy(double time_s) {
    double factor = 1 + 0.03 * fc_normal(fc_hash(draws++, 0));
    return time_s * factor *
           (fc_uniform(fc_hash(draws++, 1)) < 0.05 ? 2 + 8 * fc_uniform(fc_hash(draws++, 2)) : 1);
}

static void add_timing(json_t *link, const char *curve, int64_t bytes, double time_s) {
    for (int repeat = 0; repeat < 25; repeat++)
        json_array_append_new(json_object_get(link, curve),
                              json_pack("[If]", (json_int_t)bytes, noisy(time_s)));
}

/* Types 0 and 1 have the nodes 0, 1 and 2, 3. */
static json_t *generated_link(const fc_platform *platform, int from, int to) {
    json_t *link = json_pack("{s:i, s:i, s:i, s:[], s:[], s:[], s:[]}", "from", from, "to", to,
                             "rendezvous_bytes", 65536, "one_way", "stream", "send", "receive");
    for (int64_t bytes = 1; bytes < 4 << 20;
         bytes += bytes < 1000 || bytes > 65536 ? 1 + bytes / 3 : bytes / 28) {
        fc_message_cost out = fc_hloggp(platform, 2 * from, 2 * to + 1, bytes, 0);
        fc_message_cost back = fc_hloggp(platform, 2 * to + 1, 2 * from, bytes, 0);
        add_timing(link, "one_way", bytes, (fc_one_way_s(&out) + fc_one_way_s(&back)) / 2);
        double period_s = out.gap_s + out.wire_bytes / out.bandwidth;
        add_timing(link, "stream", bytes, MAX(period_s, out.receive_s));
        if (!out.rendezvous) {
            add_timing(link, "send", bytes, out.send_s);
            add_timing(link, "receive", bytes, out.receive_s);
        }
    }
    return link;
}

static json_t *generated_type(const fc_node_type *type) {
    json_t *calls = json_array();
    for (int i = 0; i < 3000; i++) {
        int64_t shape[3];
        for (int side = 0; side < 3; side++)
            shape[side] = 16 << fc_hash(draws++, 3) % 6;
        double time_s = fc_kernel_time(&type->kernels[0], &fc_dgemm, 1, (double)shape[0], (double)shape[1],
                                       (double)shape[2]);
        json_array_append_new(calls, json_pack("[IIIf]", (json_int_t)shape[0], (json_int_t)shape[1],
                                               (json_int_t)shape[2],
                                               time_s * (1 + 0.03 * fc_normal(fc_hash(draws++, 0)))));
    }
    return json_pack("{s:s, s:i, s:i, s:i, s:I, s:{s:{s:o}}}", "name", type->name, "nodes", 2, "cores", 1,
                     "sockets", 1, "memory_bytes", (json_int_t)type->memory_bytes, "kernels", "busy", "dgemm",
                     calls);
}

static const fc_platform *calibrated(const char *arguments) {
    outcome done = flopcast(format("calibrate %s -o fitted.cfg", arguments));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return platform_of("base = \"fitted.cfg\";");
}

/* The size at which the one-way time jumps most, within 30 % of `near`. */
static double breakpoint(const fc_platform *platform, int from, int to, int64_t near) {
    int64_t best = 0;
    double most_s = 0;
    for (int64_t bytes = near * 7 / 10; bytes < near * 13 / 10; bytes++) {
        fc_message_cost below = fc_hloggp(platform, from, to, bytes - 1, 0);
        fc_message_cost at = fc_hloggp(platform, from, to, bytes, 0);
        if (fabs(fc_one_way_s(&at) - fc_one_way_s(&below)) > most_s) {
            most_s = fabs(fc_one_way_s(&at) - fc_one_way_s(&below));
            best = bytes;
        }
    }
    return (double)best;
}

static void assert_link_recovered(const fc_platform *known, const fc_platform *fitted, int from, int to) {
    int64_t first_break = from / 2 == to / 2 ? 3000 : 10000;
    assert_close(breakpoint(fitted, from, to, first_break), (double)first_break, 0.05);
    const int64_t sizes[] = {500, 20000, 500000};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        fc_message_cost expected = fc_hloggp(known, from, to, sizes[i], 0);
        fc_message_cost found = fc_hloggp(fitted, from, to, sizes[i], 0);
        assert_close(found.send_s + found.late_send_s, expected.send_s, 0.05);
        assert_close(found.receive_s, expected.receive_s, 0.05);
        assert_close(found.latency_s, expected.latency_s, 0.05);
        assert_close(found.bandwidth, expected.bandwidth, 0.05);
        cr_assert_eq(found.rendezvous, expected.rendezvous);
    }
    assert_close(fc_hloggp(fitted, from, to, 8, 0).gap_s, fc_hloggp(known, from, to, 8, 0).gap_s, 0.05);
}

Test(fit, known_matrices_and_kernels_are_recovered_within_5_percent) {
    const fc_platform *known = platform_of(truth);
    for (uint64_t seed = 1; seed <= 3; seed++) {
        draws = seed << 32U;
        g_autoptr(json_t) probe =
            json_pack("{s:i, s:{s:[oo], s:[]}}", "format", 1, "probe", "types",
                      generated_type(&known->types[0]), generated_type(&known->types[1]), "links");
        for (int pair = 0; pair < 4; pair++)
            json_array_append_new(json_object_get(json_object_get(probe, "probe"), "links"),
                                  generated_link(known, pair / 2, pair % 2));
        json_dump_file(probe, scratch_path("probe.json"), JSON_COMPACT);
        const fc_platform *fitted = calibrated("probe.json");
        for (int pair = 0; pair < 4; pair++)
            assert_link_recovered(known, fitted, pair / 2 * 2, pair % 2 * 2 + 1);
        for (int type = 0; type < 2; type++) {
            const fc_kernel_speed *speed = &fitted->types[type].kernels[0];
            assert_close(speed->rate, known->types[type].kernels[0].rate, 0.02);
            assert_close(speed->half_k, 20, 0.1);
            assert_close(speed->variation, 0.03, 0.2);
        }
    }
}

static int measured_figures(const fc_config *settings) {
    int count = settings->text && settings->origin == FC_MEASURED && !settings->derived;
    for (int i = 0; i < fc_config_count(settings); i++)
        count += measured_figures(fc_config_at(settings, i));
    return count;
}

Test(fit, of_a_probe_that_lacked_its_cores_only_the_nodes_shape_is_measured) {
    const fc_platform *known = platform_of(truth);
    json_t *type = generated_type(&known->types[0]);
    g_autoptr(json_t) probe = json_pack("{s:i, s:{s:[o], s:[o]}}", "format", 1, "probe", "types", type,
                                        "links", generated_link(known, 0, 0));
    json_dump_file(probe, scratch_path("probe.json"), JSON_COMPACT);
    cr_assert_gt(measured_figures(calibrated("probe.json")->figures), 12);
    json_object_update_new(type, json_pack("{s:f, s:b}", "core_share", 0.3, "starved", true));
    json_dump_file(probe, scratch_path("probe.json"), JSON_COMPACT);
    cr_assert_eq(measured_figures(calibrated("probe.json")->figures), 4, "%s", text_file("fitted.cfg"));
}

/* The platform reader refuses a negative figure. */
Test(fit, no_table_however_wild_gives_a_negative_parameter) {
    for (uint64_t seed = 0; seed < 25; seed++) {
        g_autoptr(GString) table =
            g_string_new("# size n PRTT(1,0,s) PRTT(n,0,s) PRTT(n,d,s) L o_s o_r g G\n");
        int rows = 1 + (int)(fc_hash(seed, 0) % 60);
        for (int row = 0; row < rows; row++) {
            g_string_append_printf(table, "%d 10", 1 + row * row * 11);
            for (int column = 0; column < 6; column++)
                g_string_append_printf(table, " %f",
                                       20 * exp(2 * fc_normal(fc_hash(seed, draws++))) - (column > 3));
            g_string_append_c(table, '\n');
        }
        scratch_file("wild.dat", table->str);
        fc_message_cost cost = fc_hloggp(calibrated("between=wild.dat"), 0, 1, 1000, 0);
        cr_assert(fc_one_way_s(&cost) > 0 && isfinite(fc_one_way_s(&cost)));
    }
}

static void split_rows(const char *path, int parity) {
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const char *halves[2] = {"", ""};
    int row = 0;
    for (GStrv line = lines; *line; line++) {
        bool is_row = g_regex_match_simple("^ *[0-9]+ +[0-9]", *line, 0, 0);
        row += is_row;
        for (int half = 0; half < 2; half++)
            if (!is_row || (row + parity) % 2 == half)
                halves[half] = format("%s%s\n", halves[half], *line);
    }
    scratch_file("kept.txt", halves[0]);
    scratch_file("left_out.txt", halves[1]);
}

Test(fit, sizes_left_out_of_a_clean_table_are_predicted) {
    const char *const *tables =
        WORDS("edr_alaska/osu_latency.txt", "edr_alaska/imb_pingpong.txt", "roce25_alaska/osu_latency.txt",
              "ddr_lcc2/osu_latency_2nodes.txt", "slingshot10_archer2/imb_pingpong_same_switch.txt");
    for (; *tables; tables++) {
        for (int parity = 0; parity < 2; parity++) {
            split_rows(corpus_path(format("network/%s", *tables)), parity);
            calibrated("kept.txt");
            const json_t *result = json_of(flopcast("validate left_out.txt -p fitted.cfg --json"));
            cr_assert_leq(number_at(result, "summary.0.error"), 0.05, "%s", *tables);
            const json_t *runs = json_object_get(result, "runs");
            cr_assert_eq(json_array_size(runs), 12);
            for (size_t i = 0; i < json_array_size(runs); i++)
                cr_assert_leq(fabs(number_at(json_array_get(runs, i), "error")), 0.2, "%s", *tables);
        }
    }
}

Test(fit, a_disturbed_size_is_left_out_and_named) {
    const char *table = corpus_path("network/ddr_lcc2/osu_latency_2nodes_noisy.txt");
    assert_contains(flopcast(format("calibrate %s -o fitted.cfg", table)).out,
                    "without the outlier at 2 MiB");
    cr_assert_lt(simulated_time("pingpong -p fitted.cfg bytes=2MiB"),
                 simulated_time("pingpong -p fitted.cfg bytes=4MiB"));
}

static const char *comment_on_nothing(const char *key) {
    return NULL;
}

Test(fit, a_written_platform_reads_back_with_its_origins) {
    const char *const *paths = WORDS(FC_SOURCE "/platforms/tsubame-1.cfg", FC_SOURCE "/platforms/example.cfg",
                                     scratch_file("truth.cfg", format("format = 1;%s", truth)));
    for (; *paths; paths++) {
        g_autoptr(fc_config) settings = fc_config_load(*paths, "platform", NULL);
        g_autoptr(GString) text = g_string_new(NULL);
        fc_config_write(text, settings, comment_on_nothing);
        scratch_file("written.cfg", text->str);
        const json_t *before =
            json_object_get(json_of(flopcast(format("check %s --json", *paths))), "platform");
        const json_t *after = json_object_get(json_of(flopcast("check written.cfg --json")), "platform");
        cr_assert(json_equal(part_of(before, "figures"), part_of(after, "figures")), "%s", text->str);
    }
}
