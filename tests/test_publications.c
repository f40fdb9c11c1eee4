/* A published run is added by a file, with no C. */
#include "tests/support.h"

/* Runs a copy of the program, beside which this is the only publication. */
static outcome validated(const char *group) {
    cr_assert_eq(shell("mkdir -p bin share/flopcast/publications; cp '" FC_BIN "/flopcast' bin\n"
                       "cp -r '" FC_BIN "/../share/flopcast/'platforms '" FC_BIN
                       "/../share/flopcast/'rulesets share/flopcast")
                     .status,
                 0);
    scratch_file("share/flopcast/publications/ours.cfg",
                 format("format = 1; source = \"Our report\";\n"
                        "groups = ({ name = \"Ours\"; status = \"blind\"; job = \"linpack platform=example "
                        "nb=64\";\n%s });\n",
                        group));
    return program(scratch_path("bin/flopcast"), "validate --published --json");
}

Test(publications, a_new_file_is_compared) {
    const json_t *found = json_of(validated("fitted = [\"n=600\"];\n"
                                            "runs = ({ case = \"n=500\"; gflops = 50; deviation = 1; "
                                            "smpi_gflops = 55; }, { case = \"n=600\"; gflops = 60; });"));
    double error = number_at(simulated("linpack -p example nb=64 n=500"), "gflops") / 50 - 1;
    assert_close(number_at(found, "runs.0.rate_error"), error, 1e-12);
    assert_close(number_at(found, "runs.0.deviation"), 0.02, 1e-12);
    assert_close(number_at(found, "runs.0.smpi_rate_error"), 0.1, 1e-12);
    cr_assert_str_eq(text_at(found, "runs.1.status"), "fitted");
    cr_assert_str_eq(text_at(found, "summary.0.source"), "Our report");
    assert_close(number_at(found, "summary.0.rate_error"), ABS(error), 1e-12); /* of the other run alone */
}

Test(publications, a_mistake_is_named_by_its_line) {
    const char *const mistakes[][2] = {
        {"runs = ({ case = \"n=500\"; gflop = 50; });", "ours.cfg:3"},
        {"runs_of = \"Theirs\";", "ours.cfg:2"},
        {"fitted = [\"n=5\"]; runs = ({ case = \"n=500\"; gflops = 50; });", "ours.cfg:2"}};
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        outcome done = validated(mistakes[i][0]);
        cr_assert_eq(done.status, 2, "%s", done.err);
        assert_contains(done.err, mistakes[i][1]);
    }
}
