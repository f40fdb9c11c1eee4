/* HPL.dat, as HPL reads it. */
#include "tests/support.h"

#include <string.h>

static const char lists[] = "title\nauthor\nout.txt\n6\n"
                            "2 sizes\n300 200 999 Ns\n1\n32 64\n1 PMAP\n2\n2 1\n2 3\n16.0\n"
                            "1\n0\n1\n8\n1\n3\n1\n2\n2 broadcasts\n5 0\n1\n2\n1 SWAP\n96\n0\n0\n0\n8\n";

static const json_t *jobs_in(const char *path, const char *more) {
    outcome done = flopcast(
        format("check linpack -p example platform.nodes.plain.memory=16TiB --dat %s --json%s", path, more));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return part_of(json_file(scratch_file("jobs.json", done.out)), "jobs");
}

static const char *summary(const json_t *job) {
    const json_t *settings = part_of(job, "settings");
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %s", text_at(settings, "grid"), text_at(settings, "pmap"));
    const char *const *keys = WORDS("n", "nb", "depth", "bcast", "rfact", "pfact", "nbmin", "ndiv", "swap",
                                    "swap_threshold", "equil");
    for (; *keys; keys++)
        g_string_append_printf(text, " %d", (int)number_at(settings, *keys));
    return format("%s", text->str);
}

Test(hpl_dat, combinations_come_in_hpls_order) {
    const json_t *jobs = jobs_in(scratch_file("HPL.dat", lists), "");
    cr_assert_eq(json_array_size(jobs), 8);
    cr_assert_str_eq(summary(json_array_get(jobs, 0)), "2x2 column 300 32 2 5 2 0 8 3 1 96 0");
    cr_assert_str_eq(summary(json_array_get(jobs, 1)), "2x2 column 300 32 2 0 2 0 8 3 1 96 0");
    cr_assert_str_eq(summary(json_array_get(jobs, 2)), "2x2 column 200 32 2 5 2 0 8 3 1 96 0");
    cr_assert_str_eq(summary(json_array_get(jobs, 7)), "1x3 column 200 32 2 0 2 0 8 3 1 96 0");
}

Test(hpl_dat, a_key_replaces_the_files_list) {
    const json_t *jobs = jobs_in(scratch_file("HPL.dat", lists), " n=77 swap=0");
    cr_assert_eq(json_array_size(jobs), 4);
    cr_assert_str_eq(summary(json_array_get(jobs, 3)), "1x3 column 77 32 2 0 2 0 8 3 0 96 0");
}

static const char *lists_with(const char *part, const char *instead) {
    g_autoptr(GString) text = g_string_new(lists);
    cr_assert_eq(g_string_replace(text, part, instead, 1), 1);
    return scratch_file("HPL.dat", text->str);
}

Test(hpl_dat, a_key_replaces_a_faulty_list_too) {
    const char *const faults[][3] = {{"1\n8\n1\n3", "1\n40000 Ns\n1\n3", " nbmin=8"},
                                     {"2 broadcasts\n5 0", "1\n6", " bcast=5"},
                                     {"2 sizes\n300 200 999", "32 sizes\n@N@", " n=300"},
                                     {"2\n2 1\n2 3", "3\n2 1\n0 3", " grid=2x2"}};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const char *path = lists_with(faults[i][0], faults[i][1]);
        assert_refused("check linpack -p example --dat HPL.dat", "HPL.dat:");
        cr_assert_str_eq(summary(part_of(jobs_in(path, faults[i][2]), "0")),
                         "2x2 column 300 32 2 5 2 0 8 3 1 96 0");
    }
    lists_with(faults[0][0], faults[0][1]);
    cr_assert_eq(
        json_array_size(runs_of(flopcast("sweep linpack -p example --dat HPL.dat nbmin=2,4 --json"))), 16);
}

Test(hpl_dat, a_broadcast_of_a_fork_is_named) {
    lists_with("5 0\n", "6 0 BCASTs (0=1rg,1=1rM,2=2rg,3=2rM,4=Lng,5=LnM,6=Ibcast)\n");
    assert_refused("run linpack -p example --dat HPL.dat",
                   "HPL.dat:23: BCAST 6 is not in Netlib's HPL, which has 0 to 5; this dialect is rocHPL's");
    lists_with("5 0\n", "0 7\n");
    assert_refused("run linpack -p example --dat HPL.dat", "BCAST 7 is not in Netlib's HPL");
}

Test(hpl_dat, each_run_gets_hpls_line_and_unmodelled_fields_are_named) {
    scratch_file("HPL.dat", lists);
    const char *out = flopcast("run linpack -p example --dat HPL.dat").out;
    assert_contains(out, "T/V                N    NB     P     Q               Time                 Gflops\n"
                         "WC25R3L8         300    32     2     2               0.00             ");
    assert_contains(out, "\nWC20R3L8         200    32     1     3 ");
    assert_contains(out, "These settings in HPL.dat are not modelled");
}

Test(hpl_dat, blank_lines_and_windows_line_ends_change_nothing) {
    g_auto(GStrv) lines = g_strsplit(lists, "\n", -1);
    g_autofree char *spaced = g_strjoinv("\r\n \r\n", lines);
    const json_t *clean = jobs_in(scratch_file("HPL.dat", lists), "");
    cr_assert(json_equal(clean, jobs_in(scratch_file("HPL.dat", format("\xef\xbb\xbf\r\n%s", spaced)), "")));
    cr_assert(
        json_equal(clean, jobs_in(scratch_file("HPL.dat", format("\n\n%s", strstr(lists, "out.txt"))), "")));
}

Test(hpl_dat, a_short_file_is_refused) {
    scratch_file("HPL.dat", format("%.*s", (int)(strstr(lists, "16.0") - lists), lists));
    assert_refused("run linpack -p example --dat HPL.dat",
                   "HPL.dat:12: the file ends here; expected a line with threshold");
}

Test(hpl_dat, real_files_are_read) {
    const struct {
        const char *name;
        size_t runs;
        const char *first;
    } files[] = {
        {"01_netlib_stock", 864, "2x2 row 29 1 0 0 0 0 2 2 2 64 1"},
        {"02_crlf", 1, "8x12 row 70717 256 1 1 1 2 4 2 2 64 1"},
        {"03_tabs_no_final_newline", 6, "1x1 row 1000 100 1 1 1 2 4 2 2 64 1"},
        {"04_intel_surplus_values", 1, "7x8 column 970752 384 0 0 1 2 2 2 0 1 0"},
        {"05_ptrans_tail", 1, "4x4 row 419328 192 1 1 1 2 4 2 2 64 1"},
        {"06_hpccinf_stock", 1, "2x2 row 1000 80 1 1 1 2 4 2 2 64 1"},
        {"07_nvidia_surplus_values", 1, "2x2 row 10240 256 1 0 0 0 2 2 1 192 0"},
        {"08_nvidia_dgx_16node", 1, "16x8 row 800000 384 1 3 0 0 2 2 1 192 0"},
        {"09_rochpl", 1, "1x1 column 45312 384 1 0 2 2 32 2 1 64 0"},
        {"11_intel_phi_tabs", 12, "1x1 row 45600 1024 0 5 2 2 4 2 2 80 1"},
        {"12_nvidia_ndiv20", 1, "1x2 row 155000 896 1 1 1 2 4 20 2 64 1"},
        {"16_hpccinf_extra_blank_lines", 1, "2x2 row 10000 1536 1 0 0 0 2 2 1 192 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const json_t *jobs = jobs_in(corpus_path(format("linpack/hpl_dat/%s.dat", files[i].name)), "");
        cr_assert_eq(json_array_size(jobs), files[i].runs, "%s", files[i].name);
        cr_assert_str_eq(summary(json_array_get(jobs, 0)), files[i].first, "%s", files[i].name);
    }
}

Test(hpl_dat, real_mistakes_are_refused_at_their_line) {
    const char *const files[][2] = {
        {"10_hplgpu_dialect",
         "23: BCAST 6 is not in Netlib's HPL, which has 0 to 5; this dialect is HPL-GPU's"},
        {"13_user_error_count_too_big", "6: expected 4 values of N"},
        {"14_user_error_missing_ndiv", "19: HPL reads NDIV here, but the comment says RFACT"},
        {"15_user_error_32_sizes", "5: the number of N is 32"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *path = corpus_path(format("linpack/hpl_dat/%s.dat", files[i][0]));
        assert_refused(format("run linpack -p example --dat %s", path), format("%s:%s", path, files[i][1]));
    }
}
