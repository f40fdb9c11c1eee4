/* A value gets the one meaning that it can have, or a message on the ambiguity. */
#include "base/units.h"
#include "tests/support.h"

Test(values, other_spellings_have_the_value_meant) {
    static const struct {
        const char *text;
        fc_type type;
        double value;
    } cases[] = {{"40,000", FC_COUNT, 40000},
                 {"1,048,576", FC_BYTES, 1048576},
                 {"1.000.000", FC_COUNT, 1e6},
                 {"128_256", FC_COUNT, 128256},
                 {"1'500", FC_COUNT, 1500},
                 {"1\u202f000", FC_COUNT, 1000},
                 {"1 200 MB/s", FC_BANDWIDTH, 1.2e9},
                 {"64Ki", FC_COUNT, 65536},
                 {"64Gi", FC_BYTES, 0x1p36},
                 {"64gib", FC_BYTES, 0x1p36},
                 {"64gb", FC_BYTES, 64e9},
                 {"4 MBytes", FC_BYTES, 4e6},
                 {"100gbps", FC_BANDWIDTH, 12.5e9},
                 {"100Gbit", FC_BANDWIDTH, 12.5e9},
                 {"100 Gb/sec", FC_BANDWIDTH, 12.5e9},
                 {"800mbit/s", FC_BANDWIDTH, 1e8},
                 {"12 GByte/s", FC_BANDWIDTH, 12e9},
                 {"12GB/S", FC_BANDWIDTH, 12e9},
                 {"8gbps", FC_BYTE_TIME, 1e-9},
                 {"9.7TF", FC_FLOP_RATE, 9.7e12},
                 {"9.7 tflops", FC_FLOP_RATE, 9.7e12},
                 {"500mflop/s", FC_FLOP_RATE, 5e8},
                 {"1.5usec", FC_SECONDS, 1.5e-6},
                 {"2 MS", FC_SECONDS, 2e-3},
                 {"1.2kw", FC_WATTS, 1200},
                 {"1.000GiB", FC_BYTES, 0x1p30}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value = 0;
        cr_assert(fc_quantity_parse(cases[i].text, cases[i].type, &value, NULL), "%s", cases[i].text);
        assert_close(value, cases[i].value, 1e-15);
    }
}

Test(values, an_ambiguous_one_gets_both_readings) {
    static const struct {
        const char *text;
        fc_type type;
        const char *advice;
    } cases[] = {{"64G", FC_BYTES, "64GiB or 64GB"},
                 {"4k", FC_BYTES, "4KiB or 4KB"},
                 {"64k", FC_COUNT, "64000 or 65536"},
                 {"100G", FC_BANDWIDTH, "100Gb/s or 100GB/s"},
                 {"100gb/s", FC_BANDWIDTH, "100Gb/s or 100GB/s"},
                 {"100GBPS", FC_BANDWIDTH, "100Gb/s or 100GB/s"},
                 {"1,500us", FC_SECONDS, "1500us or 1.500us"},
                 {"1,024MiB", FC_BYTES, "1024MiB or 1.024MiB"},
                 {"128,256", FC_COUNT, "128256 or use 'flopcast sweep' if you mean a list"},
                 {"64 128", FC_COUNT, "64128 or use 'flopcast sweep' if you mean a list"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_not(fc_quantity_parse(cases[i].text, cases[i].type, &(double){0}, &error), "%s",
                      cases[i].text);
        assert_contains(error->message, format("is ambiguous; write %s", cases[i].advice));
    }
    cr_assert_not(fc_quantity_parse("5mW", FC_WATTS, &(double){0}, NULL));
    cr_assert_not(fc_quantity_parse("9.7f", FC_FLOP_RATE, &(double){0}, NULL));
    cr_assert_not(fc_quantity_parse("1,00,000", FC_COUNT, &(double){0}, NULL));
}

Test(values, a_point_before_three_digits_is_doubted_in_a_word_but_not_in_a_file) {
    assert_refused("run linpack -p example n=1.000", "'1.000' is ambiguous; write 1000 or 1");
    assert_refused("run linpack -p example n=1.500", "without a point");
    assert_refused("run pingpong -p example platform.nodes.plain.count=2.000", "2000 or 2");
    assert_refused("sweep pingpong -p example bytes=1.000:4.000:1.000", "1000 or 1");
    cr_assert_eq(number_at(simulated("pingpong -p example bytes=8.0"), "settings.bytes"), 8);
    scratch_file("job.cfg", "format = 1; workload = \"pingpong\"; platform = \"example\"; bytes = 8.000;");
    cr_assert_eq(number_at(simulated("job.cfg"), "settings.bytes"), 8);
    const json_t *runs = runs_of(flopcast("sweep pingpong -p example platform.exceptions.0.node=0 "
                                          "platform.exceptions.0.speed=0.500:1.000:0.250 --json"));
    cr_assert_eq(json_array_size(runs), 3);
}

Test(values, commas_that_can_only_mark_thousands_make_no_list) {
    const json_t *runs = runs_of(flopcast("sweep pingpong -p example bytes=1,000,000 --json"));
    cr_assert_eq(json_array_size(runs), 1);
    cr_assert_eq(number_at(runs, "0.settings.bytes"), 1e6);
    cr_assert_eq(json_array_size(runs_of(flopcast("sweep pingpong -p example bytes=0,1,100,200 --json"))), 4);
    for (const char *const *list = WORDS("50,000,100,000", "1,000,2,000", "1,048,576", "1,000:4,000:x2");
         *list; list++)
        assert_refused(format("sweep pingpong -p example bytes=%s", *list), "which commas mark thousands");
}

Test(values, a_bare_number_beside_a_size_is_bytes_where_nothing_else_can_be_meant) {
    const json_t *runs = runs_of(flopcast("sweep pingpong -p example trips=1 bytes=8:4MiB:x2 --json"));
    cr_assert_eq(json_array_size(runs), 20);
    cr_assert_eq(number_at(runs, "0.settings.bytes"), 8);
    cr_assert_eq(number_at(runs, "19.settings.bytes"), 4 << 20);
    assert_refused("sweep pingpong -p example bytes=8:16MiB:x2", "ambiguous; write 8B or 8MiB");
    assert_refused("sweep pingpong -p example bytes=1K:4K:x2", "1KiB or 1KB");
    cr_assert_eq(
        number_at(runs_of(flopcast("sweep pingpong -p example bytes=1:2MiB --json")), "0.settings.bytes"),
        1 << 20);
}

Test(values, a_shipped_name_is_found_in_any_case) {
    cr_assert_eq(simulated_time("streams -p A100"), simulated_time("streams -p a100"));
    cr_assert_eq(simulated_time("pingpong -p TSUBAME_1"), simulated_time("pingpong -p tsubame-1"));
    scratch_file("DAHU", "format = 1; base = \"example\";");
    cr_assert_eq(simulated_time("pingpong -p DAHU"), simulated_time("pingpong -p example"));
}

Test(values, a_list_shares_a_unit_where_nothing_else_can_be_meant) {
    for (const char *const *list = WORDS("100,200,400Gb/s", "100Gb/s,200,400", "12.5GB/s,200,400Gb/s"); *list;
         list++) {
        const json_t *runs = runs_of(flopcast(format("sweep pingpong -p example accelerated=0 bytes=1.2GB "
                                                     "trips=1 platform.network.bandwidth=%s --json",
                                                     *list)));
        cr_assert_eq(json_array_size(runs), 3);
        for (int i = 0; i < 3; i++)
            assert_close(number_at(runs, format("%d.time_s", i)), 0.1 / (1 << i), 1e-3);
    }
    for (const char *const *list = WORDS("8,1MiB", "8,1024,1MiB", "8,64KiB", "1MiB,8", "8,16B"); *list;
         list++)
        assert_contains(flopcast(format("sweep pingpong -p example trips=1 bytes=%s --json", *list)).out,
                        "\"bytes\": 8,");
    for (const char *const *list =
             WORDS("bytes=1,2,4MiB", "bytes=64,128KiB", "bytes=1,8,64KiB", "accelerated=0,50,100%");
         *list; list++)
        assert_refused(format("sweep pingpong -p example %s", *list), "it is ambiguous whether");
}

Test(values, oversubscription_is_read_as_it_is_printed) {
    static const char *const cases[][2] = {{"2:1", "2:1"}, {"3:2", "1.5:1"}, {"5:1", "5:1"}, {"7", "7:1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cr_assert_eq(
            flopcast(format("new topology=fat-tree oversubscription=%s -o p.cfg", cases[i][0])).status, 0);
        assert_contains(flopcast("check p.cfg --json").out, format("oversubscribed %s", cases[i][1]));
    }
    assert_refused("new topology=fat-tree oversubscription=2:0", "oversubscription");
    assert_refused("new topology=fat-tree oversubscription=1:2", "oversubscription");
}
