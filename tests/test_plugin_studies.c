/* A plug-in tunes itself, reads an input file and emits files. plugins/tiles.c says what its best set-up is.
 */
#include "tests/support.h"

#define TILES FC_BUILT "/tiles.so -p example"

static const json_t *tuned(const char *more) {
    outcome done = flopcast(format("tune " TILES " --json%s", more));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return json_of(done);
}

static bool exists(const char *name) {
    return g_file_test(scratch_path(name), G_FILE_TEST_EXISTS);
}

/* ---- Its `tuning` ---- */

Test(plugin_studies, the_best_value_is_found_whatever_the_keys_name) {
    for (const char *const *key = WORDS("tile", "split", "matrix", "nb", "n", "grid"); *key; key++) {
        g_setenv("COUNT", *key, TRUE);
        g_setenv("TUNING", format("%s=1,3,24,100", *key), TRUE);
        cr_assert_eq(number_at(tuned(""), format("runs.0.settings.%s", *key)), 24, "%s", *key);
    }
}

Test(plugin_studies, its_own_grids_are_tried_and_any_works_under_any_name) {
    for (const char *const *key = WORDS("grid", "shape"); *key; key++) {
        g_setenv("SHAPE", *key, TRUE);
        g_setenv("TUNING", format("%s=1x1,3x5,9x9", *key), TRUE);
        cr_assert_str_eq(text_at(tuned(""), format("runs.0.settings.%s", *key)), "3x5");
        g_setenv("TUNING", format("%s=any", *key), TRUE);
        cr_assert_str_eq(text_at(tuned(""), format("runs.0.settings.%s", *key)), "4x4");
    }
}

Test(plugin_studies, a_size_is_rounded_only_as_the_workload_says) {
    /* Half of 9,990 MB, at 1 MB a cell */
    const char *half = " accelerated=0 cells=50% platform.nodes.plain.memory=9990MB --budget 2";
    cr_assert_eq(number_at(tuned(half), "runs.0.settings.cells"), 4900);
    g_setenv("COUNT", "nb", TRUE);
    g_setenv("TUNING", "cells=10%,20%", TRUE);
    const json_t *answer = tuned(format("%s nb=7", half));
    cr_assert_eq(number_at(answer, "runs.0.settings.cells"), 4995);
    cr_assert_eq(json_array_size(part_of(answer, "notes")), 0);
    assert_contains(text_at(tuned(""), "notes.0"), "cells was not tuned");
}

/* ---- Its `search` ---- */

Test(plugin_studies, its_neighbours_lead_to_the_best_and_the_stock_program_has_its_own) {
    const json_t *runs = part_of(tuned(""), "runs");
    assert_contains(settings_of(part_of(runs, "0")), "tile=24 shape=4x4 fused=yes");
    g_autoptr(json_t) patches = json_pack("[{s:s, s:s, s:s}]", "key", "fused", "value", "yes", "stock", "no");
    cr_assert(json_equal(part_of(runs, "0.patches"), patches));
    size_t stock = 1;
    while (json_array_size(part_of(runs, format("%zu.patches", stock))) > 0)
        stock++;
    assert_contains(settings_of(json_array_get(runs, stock)), "tile=24 shape=4x4 fused=no");
    assert_contains(flopcast("tune " TILES).out, "vendor Tiler");
}

Test(plugin_studies, its_opening_comes_first_and_sees_the_users_keys) {
    assert_contains(settings_of(part_of(tuned(" --budget 3"), "runs.0")), "tile=12 shape=2x8 fused=yes");
    assert_contains(settings_of(part_of(tuned(" fused=no --budget 3"), "runs.0")), "fused=no");
}

Test(plugin_studies, a_proposal_does_not_override_the_users_key) {
    cr_assert_eq(number_at(tuned(" tile=5"), "runs.0.settings.tile"), 5);
    cr_assert_eq(number_at(tuned(" tile=5,6"), "runs.0.settings.tile"), 6);
}

Test(plugin_studies, an_accelerators_key_is_tried_only_with_accelerators) {
    g_setenv("FAULT", "needs-accelerators", TRUE);
    cr_assert_str_eq(text_at(tuned(" tile=3 shape=1x1"), "runs.0.settings.fused"), "yes");
    cr_assert_str_eq(text_at(tuned(" tile=3 shape=1x1 accelerated=0"), "runs.0.settings.fused"), "no");
}

/* ---- Its files ---- */

Test(plugin_studies, its_emitted_files_hold_the_best_set_ups) {
    cr_assert_str_eq(text_at(tuned(" shape=4x4 --emit best"), "written.3"), "best/stock/hosts");
    assert_contains(text_file("best/hosts"), "node8\n# flopcast wrote this as a file for Tiler");
    assert_contains(settings_of(simulated(TILES " --dat best/tiles.in")), "tile=24 shape=2x8 fused=yes");
    assert_contains(settings_of(simulated(TILES " --dat best/stock/tiles.in")), "tile=24 shape=2x8 fused=no");
}

Test(plugin_studies, its_files_replace_only_their_unedited_forerunners) {
    tuned(" shape=4x4 --emit best");
    scratch_file("best/mine", "mine");
    tuned(" shape=4x4 tile=5 fused=no --emit best");
    assert_contains(text_file("best/tiles.in"), "tile 5\n");
    cr_assert(exists("best/mine") && !exists("best/stock"));
    assert_refused("tune " TILES " --dat best/tiles.in --emit best", "one of the run's inputs");
    scratch_file("best/hosts", format("node7\n%s", text_file("best/hosts")));
    assert_refused("tune " TILES " --emit best", "best/hosts: exists already, and was edited");
    scratch_file("best/hosts", "node7\n");
    assert_refused("tune " TILES " --emit best", "is not marked as a file for Tiler");
    assert_contains(text_file("best/tiles.in"), "tile 5\n");
    tuned(" shape=4x4 --emit best --force");
    assert_contains(text_file("best/hosts"), "node8\n");
}

Test(plugin_studies, a_files_name_cannot_leave_the_folder) {
    for (const char *const *name = WORDS("../outside", scratch_path("outside"), "a/../../outside", "..",
                                         ".hidden", "", "a\n", "stock");
         *name; name++) {
        g_setenv("FILE", *name, TRUE);
        assert_refused("tune " TILES " --emit best --force", "its `search->files` has the name");
    }
    cr_assert_not(exists("outside") || exists("best"));
}

/* ---- Its input file ---- */

Test(plugin_studies, its_input_files_lists_make_runs_and_axes) {
    scratch_file("tiles.in", "# sizes\r\n\r\ntile 6 24\r\nfused no yes");
    const json_t *runs = runs_of(flopcast("run " TILES " accelerated=0 --dat tiles.in --json"));
    cr_assert_eq(json_array_size(runs), 4);
    assert_contains(settings_of(part_of(runs, "1")), "tile=24 shape=2x8 fused=no");
    assert_contains(settings_of(part_of(runs, "2")), "tile=6 shape=2x8 fused=yes");
    cr_assert_str_eq(text_at(runs, "3.notes.1"), "The comments of tiles.in have no effect.");
    const json_t *sweep = json_of(flopcast("sweep " TILES " --dat tiles.in shape=1x1,4x4 --json"));
    cr_assert_str_eq(text_at(sweep, "axes.1.key"), "fused");
    cr_assert_eq(number_at(sweep, "ranking.best"), 7);
}

Test(plugin_studies, its_input_file_is_refused_at_the_first_bad_line_unless_a_key_replaces_it) {
    const char *const cases[][2] = {{"fused no\ntile 0\nshape x\n", "tiles.in:2: tile: 0 is out of range"},
                                    {"\n\ntile\n", "tiles.in:3: expected a value after tile"},
                                    {"seed 2\n", "tiles.in:1: 'seed' cannot be set here"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_file("tiles.in", cases[i][0]);
        assert_refused("run " TILES " --dat tiles.in", cases[i][1]);
    }
    scratch_file("tiles.in", "tile 0 lots\n");
    cr_assert_eq(number_at(simulated(TILES " --dat tiles.in tile=9"), "settings.tile"), 9);
}

/* ---- Mistakes ---- */

Test(plugin_studies, a_faulty_tuning_is_refused_at_loading) {
    const char *const cases[][2] = {{"tiel=1,2", "its `tuning` has 'tiel', which is not one of its settings"},
                                    {"tile.x=1", "its `tuning` has 'tile.x'"},
                                    {"tile", "its `tuning`: expected KEY=VALUE"},
                                    {"tile=", "expected a value"},
                                    {"tile=1,2000", "its `tuning`: tile: 2000 is out of range"},
                                    {"tile=50%", "its `tuning`: tile"},
                                    {"tile=8:1", "not a range"},
                                    {"contexts=mps,lots", "'lots' is unknown"},
                                    {"layout.thread=1,2", "its `tuning` has 'layout.thread'"},
                                    {"layout.threads=a,b", "its `tuning`: threads"},
                                    {"tile=any", "needs a key of type FC_GRID"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_setenv("TUNING", cases[i][0], TRUE);
        assert_refused("check " TILES, cases[i][1]);
    }
    g_setenv("FAULT", "twice", TRUE);
    assert_refused("check " TILES, "has a key twice");
}

Test(plugin_studies, a_tuned_figure_of_the_platform_is_shown_and_a_wrong_one_is_named) {
    g_setenv("TUNING", "platform.network.L=1us,2us", TRUE);
    assert_contains(flopcast("tune " TILES).out, "platform.network.L");
    g_setenv("TUNING", "platform.network.latencee=1us,2us", TRUE);
    assert_contains(text_at(tuned(""), "notes.0"), "platform.network.latencee was not varied");
}

Test(plugin_studies, a_key_that_every_job_has_is_refused_but_for_the_seed) {
    for (const char *const *key = WORDS("balance", "layout", "platform", "leave_out", "trace"); *key; key++) {
        g_setenv("COUNT", *key, TRUE);
        assert_refused("check " TILES, "has the name of a key that every job has");
    }
    g_setenv("COUNT", "tile", TRUE);
    g_setenv("TUNING", "tile=1,24", TRUE);
    double time_s = simulated_time(TILES);
    g_setenv("COUNT", "seed", TRUE);
    g_setenv("TUNING", "seed=1,24", TRUE);
    cr_assert_eq(simulated_time(TILES), time_s);
}

Test(plugin_studies, a_faulty_table_is_refused) {
    const char *const cases[][3] = {
        {"idle-neighbours", "check", "its `tuning` lacks tile=any"},
        {"no-writer", "check", "no function for 'tile'"},
        {"no-program", "check", "lacks `search->program`"},
        {"setup-key", "check", "`search->setup_keys` has 'size'"},
        {"stock-key", "check", "`search->stock_keys` has 'size'"},
        {"accelerator-key", "check", "`search->accelerator_keys` has 'size'"},
        {"order", "check", "`input->order` has 'size'"},
        {"no-reader", "check", "lacks `input->read`"},
        {"prints-no-key", "tune", "printed 'tiel', which is not one of its settings"},
        {"prints-no-word", "tune", "printed 'tile 3'; expected words KEY=VALUE"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_setenv("FAULT", cases[i][0], TRUE);
        assert_refused(format("%s " TILES, cases[i][1]), cases[i][2]);
    }
    g_unsetenv("FAULT");
    g_setenv("FILE", "hosts", TRUE);
    assert_refused("check " TILES, "has 'hosts' twice");
}

Test(plugin_studies, the_shipped_workloads_pass_the_same_checks) {
    for (const fc_workload *const *workload = fc_workloads; *workload; workload++) {
        g_autoptr(fc_context) context = fc_context_new((const fc_workload *const[]){NULL});
        g_autoptr(GError) error = NULL;
        cr_expect(fc_context_add_workload(context, *workload, &error), "%s: %s", (*workload)->name,
                  error ? error->message : "");
    }
}
