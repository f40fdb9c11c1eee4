/* Comparing two runs that were set up differently. */
#include "tests/support.h"

#include <string.h>

/* As NAME.json, and as the archive NAME. */
static const json_t *saved(const char *name, const char *job) {
    outcome done = flopcast(format("run %s --json --otf2 %s", job, name));
    scratch_file(format("%s.json", name), done.out);
    return json_array_get(runs_of(done), 0);
}

static const json_t *compared(const char *sides) {
    return part_of(json_of(flopcast(format("compare %s --json", sides))), "comparison");
}

/* With single spaces between its words. */
static const char *said(const char *sides) {
    g_autoptr(GRegex) spaces = g_regex_new("\\s+", 0, 0, NULL);
    g_autofree char *text =
        g_regex_replace(spaces, flopcast(format("compare %s", sides)).out, -1, 0, " ", 0, NULL);
    return format("%s", text);
}

Test(compare, a_larger_problem_is_judged_by_its_rate) {
    const json_t *a = saved("a", "linpack -p example n=1000 grid=1x2");
    const json_t *b = saved("b", "linpack -p example n=1500 grid=1x2");
    double gain = number_at(b, "gflops") / number_at(a, "gflops") - 1;
    cr_assert(gain > 0 && number_at(b, "time_s") > number_at(a, "time_s"));
    for (const char *const *sides =
             WORDS("a.json b.json", "a b", "a.json b", "a linpack n=1500 grid=1x2 -p example");
         *sides; sides++) {
        const json_t *both = compared(*sides);
        assert_close(number_at(both, "a.gflops"), number_at(a, "gflops"), 1e-5);
        assert_close(number_at(both, "b.gflops"), number_at(b, "gflops"), 1e-5);
        cr_assert(json_is_false(part_of(both, "same_work")));
        cr_assert_eq(json_array_size(part_of(both, "differences")), 1);
        const char *text = said(*sides);
        assert_contains(text, format("B's rate is %.1f %% higher", 100 * gain));
        assert_contains(text, "They differ in A B n 1000 1500 ");
        cr_assert(!strstr(text, "error") && !strstr(text, "drift"), "%s", text);
    }
    cr_assert_eq(flopcast("compare a b --report page.html").status, 0);
    assert_contains(text_file("page.html"), "<td>n</td><td>1000</td><td>1500</td>");
}

Test(compare, the_same_problem_keeps_its_times_and_names_what_was_changed) {
    const json_t *a = saved("a", "halo -p example accelerated=0 n=400 grid=1x2 steps=5");
    const json_t *b = saved("b", "halo -p example accelerated=0 n=400 grid=1x2 steps=5 layout.cpu_ranks=1 "
                                 "platform.exceptions.0.node=0 platform.exceptions.0.speed=0.5");
    for (const char *const *sides = WORDS("a.json b.json", "a b"); *sides; sides++) {
        cr_assert(json_is_true(part_of(compared(*sides), "same_work")));
        const char *text = said(*sides);
        assert_contains(text, format("a difference of %+.1f %%",
                                     100 * (number_at(b, "time_s") / number_at(a, "time_s") - 1)));
        assert_contains(text, "platform.exceptions.0.speed - 0.5 ");
        assert_contains(text, "layout.nodes 1 2 ");
    }
    cr_assert_eq(json_array_size(part_of(compared("a a.json"), "differences")), 0);
}

Test(compare, messages_have_a_rate_and_other_work_is_not_guessed_at) {
    saved("small", "pingpong -p example trips=2 bytes=1000");
    const json_t *large = saved("large", "pingpong -p example trips=2 bytes=1000000");
    const json_t *both = compared("small.json large");
    assert_close(number_at(both, "b.bytes_per_s"), 1e6 / number_at(large, "time_s"), 1e-4);
    cr_assert(json_is_false(part_of(both, "same_work")));
    saved("burst", "pingpong -p example trips=2 bytes=1000 pattern=burst");
    cr_assert(json_is_null(part_of(compared("small.json burst.json"), "same_work")));
    saved("seeded", "pingpong -p example trips=2 bytes=1000 seed=2");
    cr_assert(json_is_true(part_of(compared("small.json seeded.json"), "same_work")));
    saved("halo", "halo -p example n=400 grid=1x2 steps=5");
    assert_contains(said("small halo"),
                    "but they do different work. They differ in A B workload pingpong halo ");
}

Test(compare, only_a_prediction_of_what_was_measured_has_an_error) {
    assert_contains(said(FC_SOURCE "/tests/released/recording -p example"), "an error of");
    scratch_file("r.json", "{\"runs\": [{\"workload\": \"pingpong\", \"time_s\": 1e-6}]}");
    assert_contains(said("r.json r.json"), "a difference of +0.0 %");
}

Test(compare, an_edited_result_is_compared_or_refused) {
    const json_t *run = saved("whole", "pingpong -p example bytes=100 platform.network.L=2us");
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)run, key, value) {
        g_autoptr(json_t) edited = json_pack("{s:[o]}", "runs", json_deep_copy(run));
        json_t *own = json_array_get(json_object_get(edited, "runs"), 0);
        json_object_del(own, key);
        json_dump_file(edited, scratch_path("lacks.json"), 0);
        json_object_set_new(own, key, json_pack("[b]", true));
        json_dump_file(edited, scratch_path("wrong.json"), 0);
        bool is_needed = g_strv_contains(WORDS("workload", "time_s"), key);
        cr_assert_eq(flopcast("compare lacks.json whole --report lacks.html").status, is_needed ? 2 : 0, "%s",
                     key);
        if (is_needed ||
            g_strv_contains(WORDS("settings", "overrides", "platform", "ranks", "layout", "breakdown_s"),
                            key))
            assert_refused("compare whole.json wrong.json", "wrong.json:1: ");
        else
            cr_assert_eq(flopcast("compare whole.json wrong.json").status, 0, "%s", key);
    }
}
