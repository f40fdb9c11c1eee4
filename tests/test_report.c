/* Pages and CSV: they stand alone, and users' text stays text. */
#include "tests/support.h"

#include <math.h>
#include <string.h>

static const char *page_of(const char *line) {
    outcome done = flopcast(format("%s --report page.html", line));
    cr_assert_leq(done.status, 1, "%s", done.err);
    const char *page = text_file("page.html");
    for (const char *const *part = WORDS("<script", "<img", "<link", "src=", "url(", "href=", "nan", "inf ");
         *part; part++)
        cr_assert_null(strstr(page, *part), "%s has %s", line, *part);
    return page;
}

Test(report, every_command_draws_its_pictures) {
    const char *job = "linpack -p example accelerated=0 n=4000 nb=256 grid=4x8";
    for (const char *const *line =
             WORDS(format("run %s", job), format("explain %s", job), format("sweep %s depth=0:2", job),
                   format("tune %s --budget 4", job));
         *line; line++) {
        const char *page = page_of(*line);
        for (const char *const *part = WORDS("<svg", "flop/s", "update", "node 1 in"); *part; part++)
            assert_contains(page, *part);
    }
    scratch_file("HPL.out", flopcast(format("run %s", job)).out);
    assert_contains(page_of("validate HPL.out -p example"), "<svg");
}

Test(report, names_stay_text) {
    for (const char *const *name = WORDS("<script>.cfg", "=1+1"); *name; name++)
        scratch_file(*name, "format = 1; base = \"example\"; description = \"<img src>\";");
    scratch_file("job.cfg",
                 "format = 1; workload = \"pingpong\"; description = \"<script>alert(1)</script>\";");
    const char *sweep = "sweep job.cfg platform=<script>.cfg,=1+1 bytes=1,<script>,@A1";
    assert_contains(page_of(sweep), "&lt;script&gt;");
    assert_contains(page_of("explain job.cfg -p <script>.cfg"), "&lt;script&gt;");
    const char *table = flopcast(format("%s --csv", sweep)).out;
    assert_contains(table, "\n\"'=1+1\",1,");
    assert_contains(table, "\n\"'=1+1\",\"'@A1\",");
}

Test(report, the_profile_adds_up_to_the_run_and_changes_nothing) {
    const char *job = "linpack -p example accelerated=0 n=8000 nb=128 grid=4x4";
    const json_t *run = simulated(format("%s --report page.html", job));
    cr_assert_eq(number_at(run, "time_s"), simulated_time(job));
    double gflop = 0;
    double update_s = 0;
    for (size_t i = 0; i < json_array_size(part_of(run, "profile.gflops")); i++) {
        gflop += number_at(run, format("profile.gflops.%zu", i)) * number_at(run, "profile.bin_s");
        update_s += number_at(run, format("profile.rank_kinds.0.shares.update.%zu", i)) *
                    number_at(run, "profile.bin_s");
    }
    assert_close(gflop, 2 * pow(8000, 3) / 3e9, 0.1);
    assert_close(update_s, number_at(run, "breakdown_s.update"), 1e-6);
}

Test(report, a_page_of_tsubame_is_small) {
    skip_if_sanitized();
    cr_assert_lt(strlen(page_of("run tsubame-2006-06")), 5000000);
}
