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
    for (const fc_kernel *const *kernel = fc_shipped_kernels()->kernels; *kernel; kernel++)
        assert_contains(page("platforms.md"), format("`%s`", (*kernel)->name));
}

Test(docs, every_key_of_a_result) {
    const char *key = NULL;
    const json_t *value = NULL;
    const json_t *run = simulated("linpack -p example n=1000 grid=2x2");
    json_object_foreach((json_t *)run, key, value) {
        assert_contains(page("output.md"), format("`%s`", key));
    }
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
