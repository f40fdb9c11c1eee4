/* Which part of a run a timeline holds. */
#include "tests/support.h"

#include <math.h>
#include <string.h>

#define RUN "pingpong -p example accelerated=0 trips=100 --timeline t.json"

typedef struct {
    double count, first_end_us, last_start_us;
} extent;

/* It is read by the line, since a large one would be slow as JSON. */
static extent slices(void) {
    extent found = {0, INFINITY, 0};
    g_autoptr(FILE) file = fopen(scratch_path("t.json"), "r");
    for (char line[400]; fgets(line, sizeof line, file);) {
        if (!strstr(line, "\"dur\":") || strstr(line, "\"cat\":\"activity\""))
            continue;
        double start_us = g_ascii_strtod(strstr(line, "\"ts\":") + strlen("\"ts\":"), NULL);
        double end_us = start_us + g_ascii_strtod(strstr(line, "\"dur\":") + strlen("\"dur\":"), NULL);
        found =
            (extent){found.count + 1, fmin(found.first_end_us, end_us), fmax(found.last_start_us, start_us)};
    }
    return found;
}

/* 200 messages take 1.6 us each. */
Test(timeline, a_window_holds_what_overlaps_it_and_says_so) {
    cr_assert_eq(json_array_size(part_of(simulated(RUN), "notes")), 0);
    extent whole = slices();
    const json_t *run = simulated(RUN " --timeline-window 80us:0.16ms");
    extent part = slices();
    assert_close(part.count, whole.count / 4, 0.05);
    cr_assert(part.first_end_us >= 80 && part.first_end_us < 82, "%g", part.first_end_us);
    cr_assert(part.last_start_us <= 160 && part.last_start_us > 158, "%g", part.last_start_us);
    assert_contains(text_at(run, "notes.0"),
                    format("shows 80 us to 160 us of 320.4 us, and leaves out %.0f of %.0f",
                           whole.count - part.count, whole.count));
    cr_assert_str_eq(text_at(json_file(scratch_path("t.json")), "otherData.notes.0"),
                     text_at(run, "notes.0"));
    simulated(RUN " --timeline-window 160us:");
    assert_close(slices().count, whole.count / 2, 0.05);
    assert_contains(text_at(simulated(RUN " --timeline-window 1s:2s"), "notes.0"), "is empty");
}

Test(timeline, a_long_run_is_cut_unless_all_is_asked_for) {
    skip_if_sanitized();
    const char *job = "pingpong -p example accelerated=0 trips=55000 --exact --timeline t.json";
    const char *note = text_at(simulated(job), "notes.0");
    extent bounded = slices();
    assert_close(bounded.count, 200000, 1e-4);
    cr_assert_eq(json_array_size(part_of(simulated(format("%s --timeline-window all", job)), "notes")), 0);
    extent whole = slices();
    assert_close(bounded.last_start_us / whole.last_start_us, bounded.count / whole.count, 1e-3);
    assert_contains(note, "The timeline shows 0 s to ");
}

Test(timeline, a_bad_window_is_refused) {
    for (const char *const *window = WORDS("2s", "2s:1s", "1s:0", "-1s:1s", "1s:2s:3s", "1GB:", "nan:");
         *window; window++)
        assert_refused(format("run " RUN " --timeline-window %s", *window), "--timeline-window");
    assert_refused("run pingpong -p example --timeline-window all", "needs --timeline");
}
