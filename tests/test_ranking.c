/* A study names no best among ties or different problems, and loses no note. */
#include "tests/support.h"

#include <string.h>

#define JITTER FC_BUILT "/jitter.so -p example"

typedef struct {
    const char *text, *page;
    const json_t *json;
} forms;

/* The text is on one line, with single spaces. */
static forms shown(const char *line) {
    outcome done = flopcast(format("%s --report page.html", line));
    cr_assert_eq(done.status, 0, "%s", done.err);
    g_auto(GStrv) words = g_regex_split_simple("\\s+", done.out, 0, 0);
    g_autofree char *text = g_strjoinv(" ", words);
    return (forms){format("%s", text), text_file("page.html"), json_of(flopcast(format("%s --json", line)))};
}

static void assert_says(forms study, const char *part) {
    assert_contains(study.text, part);
    assert_contains(study.page, part);
}

static void assert_no_best(forms study) {
    for (const char *const *word = WORDS("best", "fastest"); *word; word++)
        cr_assert(!strstr(study.text, *word) && !strstr(study.page, *word), "%s", study.text);
    cr_assert(!json_object_get(study.json, "ranking") || json_is_null(part_of(study.json, "ranking.best")));
}

static const char *trace(void) {
    return scratch_file("t.txt", "0 init\n0 send 1 0 8 0\n0 finalize\n1 init\n1 recv 0 0 8 0\n1 finalize\n");
}

Test(ranking, a_clear_lead_is_the_best) {
    forms sweep = shown("sweep pingpong -p example platform.network.L=2us,1us,3us");
    assert_says(sweep, "The best of 3 points");
    assert_says(sweep, "with platform.network.L=1us");
    cr_assert_eq(number_at(sweep.json, "ranking.best"), 1);
    cr_assert_eq(json_array_size(part_of(sweep.json, "no_effect")), 0);
    assert_says(shown("sweep pic -p deep n=64 steps=2 iterations=2 cluster_nodes=2 booster_nodes=2,8"),
                "The best of 2");
}

Test(ranking, a_key_that_moves_nothing_is_said_to_and_its_points_tie) {
    const char *line = format("sweep %s -p example platform.network.bandwidth=10Mb/s,1Gb/s,100Gb/s", trace());
    forms sweep = shown(line);
    assert_no_best(sweep);
    assert_says(sweep, "All 3 points tie");
    assert_says(sweep, "platform.network.bandwidth has no effect");
    cr_assert_str_eq(text_at(sweep.json, "no_effect.0"), "platform.network.bandwidth");
    assert_contains(flopcast(format("%s --csv", line)).out, "platform.network.bandwidth has no effect");
    const json_t *idle = part_of(shown(format("%s seed=1,2 layout.cpu_ranks=2,1", line)).json, "no_effect");
    cr_assert_eq(json_array_size(idle), 1);
    cr_assert_str_eq(text_at(idle, "0"), "seed");
}

Test(ranking, points_that_differ_by_their_noise_tie) {
    forms sweep = shown("sweep " JITTER " work=1,1.001,2 own=0.02");
    assert_no_best(sweep);
    assert_says(sweep, "Of 3 points, 2 tie for the lead");
    cr_assert_eq(json_array_size(part_of(sweep.json, "ranking.leaders")), 2);
    assert_says(shown("sweep " JITTER " own=0.02 seed=1:30"), "All 30 points tie");
    sweep = shown("sweep " JITTER " work=1,2 failing_seed=2");
    assert_no_best(sweep);
    assert_says(sweep, "with seed=2");
}

/* The second point is 0.2 % faster. */
Test(ranking, so_do_those_that_differ_by_less_than_their_approximations) {
    const char *line = "sweep halo -p example n=20000 grid=8x16 platform.exceptions.0.node=0 "
                       "platform.exceptions.0.speed=0.5,0.501 --json steps=";
    const json_t *sampled = json_of(flopcast(format("%s3000", line)));
    cr_assert_gt(number_at(sampled, "runs.0.detail.estimated_error"), 0.002);
    cr_assert_eq(json_array_size(part_of(sampled, "ranking.leaders")), 2);
    cr_assert_eq(number_at(json_of(flopcast(format("%s10", line))), "ranking.best"), 1);
}

Test(ranking, different_problems_are_not_ranked_by_their_times) {
    static const char *const cases[][2] = {
        {"pingpong -p example bytes=8,1MiB", "bytes"},
        {"collective -p example ranks=2,8", "ranks"},
        {"collective -p example ranks=8 op=barrier,alltoall", "op"},
        {"collective -p example platform.nodes.plain.count=1,2", "ranks"},
        {"streams -p a100 kernels=1,2 order=depth-first,breadth-first", "kernels"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        forms sweep = shown(format("sweep %s", cases[i][0]));
        assert_no_best(sweep);
        assert_says(sweep, format("they differ in %s. They take", cases[i][1]));
        cr_assert_eq(json_array_size(part_of(sweep.json, "ranking.leaders")), 0);
        assert_refused(format("tune %s", cases[i][0]),
                       format("differ in %s, so they solve different", cases[i][1]));
    }
}

Test(ranking, different_problems_with_a_rate_have_a_highest_rate) {
    forms sweep = shown("sweep linpack -p example grid=2x2 n=500,2000");
    assert_no_best(sweep);
    assert_says(sweep, "they differ in n. The highest rate of 2 points");
    cr_assert_eq(number_at(sweep.json, "ranking.leaders.0"), 1);
}

/* One process has no panel to broadcast. */
Test(ranking, the_runs_of_an_hpl_dat_may_tie) {
    scratch_file("HPL.dat",
                 "t\na\no\n6\n2\n200 900\n1\n32\n0\n1\n1\n1\n16.0\n1\n0\n1\n8\n1\n3\n1\n2\n2\n0 2\n1\n1\n1\n"
                 "96\n0\n0\n0\n8\n");
    forms batch = shown("run linpack -p example --dat HPL.dat");
    assert_no_best(batch);
    assert_says(batch, "Of 4 runs, 2 tie for the lead");
    cr_assert_null(strstr(batch.text, "highest"));
    assert_says(shown("run linpack -p example --dat HPL.dat bcast=0"), "The highest rate of 2 runs");
}

Test(ranking, a_tuning_tells_of_ties_and_of_values_that_it_could_not_try) {
    forms tuning = shown("tune pingpong -p example platform.nodes.plain.memory=8GiB,16GiB");
    assert_no_best(tuning);
    assert_says(tuning, "2 finalists tie");
    tuning = shown("tune " JITTER " work=1.001,1,20 own=0.02");
    assert_no_best(tuning);
    assert_says(tuning, "work=20 was not tried");
    tuning = shown("tune pingpong -p example platform.network.L=2us,1us");
    assert_says(tuning, "The fastest of 2 set-ups");
    cr_assert_str_eq(fc_text_in(part_of(tuning.json, "runs.0.point"), "platform.network.L"), "1us");
}

Test(ranking, notes_stay_with_their_points) {
    const char *line = "sweep linpack n=1000 grid=2x2 platform=h100,dahu accelerated=1,100000";
    forms sweep = shown(line);
    const json_t *runs = part_of(sweep.json, "runs");
    g_auto(GStrv) rows = g_strsplit(flopcast(format("%s --csv", line)).out, "\n", -1);
    cr_assert(g_str_has_suffix(rows[0], ",notes,error"));
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *notes = part_of(runs, format("%zu.notes", i));
        for (size_t j = 0; j < json_array_size(notes); j++) {
            assert_contains(sweep.text, json_string_value(json_array_get(notes, j)));
            assert_contains(rows[i + 1], json_string_value(json_array_get(notes, j)));
        }
    }
    assert_says(sweep, "With platform=dahu: There is an accelerator in only 0");
    assert_says(sweep, "[1] There is an accelerator in only 1");
    cr_assert(g_regex_match_simple("h100 100000 [^[]*\\[1\\] dahu", sweep.text, 0, 0), "%s", sweep.text);
    cr_assert_null(strstr(rows[1], "Only"));
}

Test(ranking, so_do_those_of_a_recording) {
    cr_assert_eq(flopcast("run halo -p example grid=1x2 steps=2 --otf2 made").status, 0);
    forms sweep = shown("sweep made platform=example,dahu");
    assert_says(sweep, "With platform=example: The trace is assumed");
    assert_says(sweep, "With platform=dahu: The trace is assumed");
}

Test(ranking, every_swept_key_of_the_problem_is_named_and_none_of_the_set_up) {
    assert_says(shown("sweep sar -p a100 frames=4,8 size=64,128"), "they differ in frames and size.");
    assert_says(shown("sweep halo -p example n=500,1000 steps=3,12 grid=1x2,2x2"),
                "they differ in n and steps.");
    assert_says(shown("sweep linpack -p example grid=2x2 n=500,1000 nbmin=4,8"), "they differ in n. ");
}

Test(ranking, the_nodes_used_are_shown_where_they_differ) {
    const char *line = "sweep halo -p example accelerated=0 n=1000 steps=2 platform.nodes.plain.count=";
    const char *out = flopcast(format("%s2,4", line)).out;
    cr_assert(g_regex_match_simple("nodes used.*\n *2 +\\S+ +4 .*\n *4 +\\S+ +8 ", out, 0, 0), "%s", out);
    cr_assert_null(g_strrstr(flopcast(format("%s2 seed=1,2", line)).out, "nodes used"));
}
