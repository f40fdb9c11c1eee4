/* The reference pages name every key that the programs take. */
#include "job/layout.h"
#include "tests/support.h"
#include "workloads/workloads.h"

#include <string.h>

static const char *page(const char *name) {
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents(format(FC_SOURCE "/docs/%s", name), &text, NULL, NULL));
    return format("%s", text);
}

static void assert_table_documented(const char *text, const fc_setting *table) {
    for (; table->key; table++) {
        assert_contains(text, format("`%s`", table->key));
        if (table->fields)
            assert_table_documented(text, table->fields);
    }
}

Test(docs, every_key_of_a_job) {
    const char *text = page("jobs.md");
    for (const fc_workload *const *workload = fc_workloads; *workload; workload++)
        assert_table_documented(text, (*workload)->settings);
    assert_table_documented(text, fc_job_settings);
    assert_table_documented(text, fc_layout_settings);
}

Test(docs, every_kernel) {
    for (const fc_kernel *const *kernel = test_context()->sources.kernels->kernels; *kernel; kernel++)
        assert_contains(page("platforms.md"), format("`%s`", (*kernel)->name));
}

/* A nested key must be named in a row of the table that names its owner first. */
static void assert_keys_documented(const char *text, const fc_key *keys, const char *owner) {
    for (const fc_key *key = keys; key->name; key++) {
        if (!*key->name || key->form == FC_SPREAD) /* JSON does not show these by their names */
            continue;
        const char *row = owner ? format("^\\| [^|]*`%s`[^|]*\\|.*`%s`", owner, key->name)
                                : format("^\\| [^|]*`%s`", key->name);
        cr_expect(g_regex_match_simple(row, text, G_REGEX_MULTILINE, 0), "output.md lacks %s of %s",
                  key->name, owner ? owner : "a run");
        if (key->members)
            assert_keys_documented(text, key->members, owner ? owner : key->name);
    }
}

Test(docs, every_key_of_a_result) {
    assert_keys_documented(page("output.md"), fc_result_keys, NULL);
}

/* Runs a page's commands on its own job file, with more arguments that make them small. Returns how many. */
static int follow_study(const char *name, const char *job, const char *smaller) {
    g_auto(GStrv) blocks = g_strsplit(page(name), "```", -1);
    scratch_file(job, blocks[1]);
    g_auto(GStrv) lines = g_strsplit(page(name), "\n", -1);
    int commands = 0;
    for (GStrv line = lines; *line; line++) {
        const char *prompt = "    flopcast ";
        if (!g_str_has_prefix(*line, prompt))
            continue;
        g_autoptr(GString) command = g_string_new(*line + strlen(prompt));
        g_string_replace(command, "324", "6", 0);
        outcome done = flopcast(format("%s %s", command->str, strstr(*line, job) ? smaller : "seed=1"));
        cr_assert_eq(done.status, 0, "%s: %s", *line, done.err);
        commands++;
    }
    return commands;
}

Test(docs, the_tsubame_study_runs_at_a_smaller_size) {
    cr_assert_eq(follow_study("tsubame-study.md", "half.cfg",
                              "platform.nodes.x4600.count=12 platform.nodes.x4600.memory=1GiB"),
                 4);
    assert_contains(text_file("best/HPL.dat"), "Written by flopcast tune");
}

Test(docs, the_four_steps_run_as_written) {
    skip_if_sanitized();
    cr_assert_eq(follow_study("four-steps.md", "slice.cfg", "seed=1"), 5);
    assert_contains(text_file("board.html"), "51.14");
}

Test(docs, the_booster_study_runs_at_a_smaller_size) {
    cr_assert_eq(
        follow_study(
            "cluster-booster.md", "plasma.cfg",
            "platform.nodes.cluster.count=4 platform.nodes.booster.count=24 particles=1 iterations=2"),
        5);
    assert_contains(text_file("why.html"), "Gateways with");
}

/* Every example file begins with its format line. */
Test(docs, the_example_files_pass_check) {
    int tried = 0;
    for (const char *const *name = WORDS("platforms.md", "jobs.md", "coupling.md"); *name; name++) {
        g_auto(GStrv) blocks = g_strsplit(page(*name), "```", -1);
        for (GStrv block = blocks; *block; block++) {
            if (!g_str_has_prefix(*block, "\nformat = "))
                continue;
            outcome done = flopcast(format("check %s", scratch_file("example.cfg", *block)));
            cr_assert_eq(done.status, 0, "%s%s", *block, done.err);
            tried++;
        }
    }
    cr_assert_geq(tried, 4);
}
