/* Platform files as people write them, and libconfig's traps. */
#include "base/random.h"
#include "base/units.h"
#include "tests/support.h"

#include <string.h>

/* The settings go on line 3. */
static const char *with(const char *settings) {
    return format(
        "nodes = { n = { count = 2; peak = \"1 Gflop/s\";\n%s\n}; };\nnetwork = { bandwidth = \"1 GB/s\"; };",
        settings);
}

static void assert_refusal(const char *text, const char *place, const char *cause) {
    const char *message = platform_refusal(text);
    assert_contains(message, place);
    assert_contains(message, cause);
}

static double quantity(const char *text, fc_type type) {
    double value = 0;
    cr_assert(fc_quantity_parse(text, type, &value, NULL), "%s", text);
    return value;
}

Test(files, units_keep_their_meaning) {
    assert_close(quantity("2 GB", FC_BYTES), 2e9, 0);
    assert_close(quantity("2GiB", FC_BYTES), 0x1p31, 0);
    assert_close(quantity("100 Gb/s", FC_BANDWIDTH), 12.5e9, 0);
    assert_close(quantity("1.5 \xc2\xb5s", FC_SECONDS), 1.5e-6, 1e-15);
    assert_close(quantity("4 GB/s", FC_BYTE_TIME), 0.25e-9, 1e-15);
    double value = 0;
    cr_assert_not(fc_quantity_parse("5", FC_SECONDS, &value, NULL));
    cr_assert_not(fc_quantity_parse("2 Gb", FC_BYTES, &value, NULL));
    cr_assert_not(fc_quantity_parse("1,5 us", FC_SECONDS, &value, NULL));
}

Test(files, a_printed_quantity_reads_back) {
    const fc_type types[] = {FC_SECONDS, FC_FLOP_RATE, FC_BANDWIDTH, FC_BYTE_TIME, FC_NUMBER};
    for (uint64_t seed = 0; seed < 2000; seed++) {
        double value = (1 + fc_uniform(fc_hash(seed, 0))) * (double)(UINT64_C(1) << seed % 61) * 1e-9;
        fc_type type = types[seed % G_N_ELEMENTS(types)];
        assert_close(quantity(fc_quantity(value, type).text, type), value, 1e-3);
    }
}

Test(files, large_integers_do_not_wrap) {
    cr_assert_eq(platform_of(with("cores = 1; memory = 17179869184;"))->types[0].memory_bytes, INT64_C(1)
                                                                                                   << 34);
    cr_assert_eq(platform_of(with("cores = 1; memory = 10000000000L;"))->types[0].memory_bytes, 10000000000);
    assert_refusal(with("cores = 4294967297; memory = \"1 GiB\";"), "test.cfg:3", "out of range");
}

Test(files, whole_numbers_and_reals_are_alike_but_a_fraction_is_no_count) {
    const fc_platform *platform =
        platform_of(with("cores = 10.0; memory = \"1 GiB\"; kernels = { dgemm = { half_k = 10; }; };"));
    cr_assert_eq(platform->types[0].cores, 10);
    assert_close(platform->types[0].kernels[0].half_k, 10, 0);
    assert_refusal(with("cores = 2.9; memory = \"1 GiB\";"), "test.cfg:3", "whole number");
}

Test(files, what_libconfig_would_drop_or_misread_is_refused) {
    assert_refusal(with("cores = 1; /* memory = \"1 GiB\";"), "test.cfg:3", "never closed");
    assert_refusal(with("cores = 1; memory = \"1 GiB\"; \""), "test.cfg:3", "quote");
    assert_refusal(with("cores = 1; memory = 1e999;"), "test.cfg:3", "1e999");
    assert_refusal(with("cores = 1; memory = .;"), "test.cfg:3", "not a number");
    assert_refusal(with("cores = 1; memory = \"1 GiB\"; os = ((0, \"1 us\"),);"), "test.cfg:3",
                   "trailing comma");
    assert_refusal(with("cores = 1; memory = 32 GiB;"), "test.cfg:3", "in quotes");
    assert_refusal(with("cores = 1,024; memory = \"1 GiB\";"), "test.cfg:3", "without commas");
    assert_refusal(with("cores = 1; cores = 2;"), "test.cfg:3", "duplicate");
    assert_refusal("@include \"/\"\n", "test.cfg:2", "base");
}

Test(files, a_misspelt_key_suggests_the_nearest) {
    assert_refusal(with("coers = 1; memory = \"1 GiB\";"), "test.cfg:3", "did you mean 'cores'?");
    assert_refusal(with("cores = 1;"), "test.cfg:2", "'memory' is missing");
}

Test(files, the_way_a_file_was_saved_changes_nothing) {
    const char *clean = format("format = 1;\n%s\n", with("cores = 1; memory = \"1 GiB\";"));
    g_auto(GStrv) lines = g_strsplit(clean, "\n", -1);
    g_autofree char *windows = g_strjoinv("\t\r\n\r\n", lines);
    scratch_file("p.cfg", clean);
    const char *expected = flopcast("check p.cfg").out;
    assert_contains(expected, "2 Gflop/s");
    scratch_file("p.cfg", format("\xef\xbb\xbf# caf\xe9\r\n%s# the end", windows));
    cr_assert_str_eq(flopcast("check p.cfg").out, expected);
}

Test(files, a_base_is_found_from_its_file_and_merged) {
    scratch_file("site/common.cfg",
                 format("format = 1;\n%s", with("cores = \"4 [measured: lscpu]\"; memory = \"1 GiB\";")));
    scratch_file("site/big.cfg", "format = 1; base = \"common.cfg\"; nodes = { n = { count = 50; }; };");
    const char *out = flopcast("check site/big.cfg").out;
    assert_contains(out, "50, with 200 cores");
    assert_contains(out, "Measured figures\n  nodes.n.cores  4  lscpu\n");
    scratch_file("loop.cfg", "format = 1;\nbase = \"loop.cfg\";");
    assert_refused("check loop.cfg", "loop.cfg:2: the chain of 'base' files is circular");
    scratch_file("future.cfg", "format = 2;");
    assert_refused("check future.cfg", "future.cfg:1: format 2 is unknown");
}

/* One character of a good file is replaced, dropped or doubled. */
Test(files, a_damaged_platform_runs_or_is_refused_with_its_line) {
    g_autofree char *good = NULL;
    size_t length = 0;
    cr_assert(g_file_get_contents(FC_SOURCE "/platforms/example.cfg", &good, &length, NULL));
    static const char symbols[] = "0019.-e\"{}();,=# x";
    int refused = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        g_autoptr(GString) text = g_string_new(good);
        size_t at = fc_hash(seed, 0) % length;
        if (seed % 3 != 0)
            g_string_erase(text, (gssize)at, 1);
        if (seed % 3 != 1)
            g_string_insert_c(text, (gssize)at, symbols[fc_hash(seed, 1) % strlen(symbols)]);
        scratch_file("p.cfg", text->str);
        outcome done = flopcast("run collective -p p.cfg op=alltoall ranks=20 bytes=100kB");
        refused += done.status != 0;
        cr_assert(done.status == 0 ||
                      (done.status == 2 && g_regex_match_simple("p.cfg:[0-9]+: |ranks=20: ", done.err, 0, 0)),
                  "seed %d: status %d: %s", (int)seed, done.status, done.err);
    }
    cr_assert(refused > 50 && refused < 200);
}
