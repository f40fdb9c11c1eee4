/* The lists of the workload API's calls, in the manual and in backend.h, against the code. */
#include "tests/support.h"

#define HEADERS "sim/include/flopcast/"

/* The distinct words that a shell command prints in the source tree, in order, each on a line. */
static const char *words_of(const char *command) {
    outcome done = shell(format("cd '%s'; { %s; } | LC_ALL=C sort -u", FC_SOURCE, command));
    cr_assert(*done.out && !*done.err, "%s: %s", command, done.err);
    return done.out;
}

/* Those that the files declare or define, from the start of a line. */
static const char *functions_in(const char *files) {
    return words_of(format("grep -rhE '^[A-Za-z].*fc_[a-z_]+\\(' %s | grep -v '^typedef' | "
                           "sed -E 's/\\(.*//; s/.*[ *]//' | grep '^fc_'",
                           files));
}

static const char *api(void) {
    return functions_in(HEADERS "rank.h " HEADERS "data.h " HEADERS "calls.h " HEADERS "messages.h " HEADERS
                                "collectives.h " HEADERS "loop.h " HEADERS "streams.h " HEADERS
                                "modules.h " HEADERS "symmetry.h " HEADERS
                                "graph.h kernels/include/flopcast/kernel.h");
}

static bool lists(const char *list, const char *name) {
    return strstr(format("\n%s", list), format("\n%s\n", name)) != NULL;
}

static void assert_all_in(const char *names, const char *list, const char *otherwise) {
    g_auto(GStrv) each = g_strsplit(names, "\n", -1);
    for (char **name = each; **name; name++)
        cr_expect(lists(list, *name), "%s %s", *name, otherwise);
}

Test(workload_api, the_page_has_a_row_for_every_call_and_for_no_other) {
    const char *rows = words_of("sed -nE 's/^[|] `(fc_[a-z_]+)[(].*/\\1/p' docs/workload-api.md");
    assert_all_in(api(), rows, "has no row in docs/workload-api.md");
    assert_all_in(rows, format("%s%s", api(), functions_in(HEADERS "workload.h")), "is in no header");
}

Test(workload_api, the_examples_compile) {
    outcome done = shell("sed -n '/^```c$/,/^```$/p' '" FC_SOURCE "/docs/workload-api.md' | grep -v '^```' | "
                         "cc -std=c11 -Wall -Werror -fsyntax-only -I'" FC_BIN "/../include' -xc -");
    cr_assert_eq(done.status, 0, "%s", done.err);
}

Test(workload_api, backend_h_lists_just_what_each_runtime_supplies) {
    const char *listed =
        words_of("sed -n '/What a runtime must supply ----/,$p' sim/runtime/backend.h | "
                 "grep -oE 'fc_backend_[a-z_]+|^ [*] +[a-z]+[.]h +fc_.*' | grep -oE 'fc_[a-z_]+'");
    assert_all_in(listed, functions_in("--include='*.c' sim/engine"), "is not in the simulator");
    assert_all_in(listed, functions_in("--include='*.c' --exclude-dir=gpu validate/native"),
                  "is not in the real runtime");
    const char *common =
        format("%s%s", functions_in("--include='*.c' sim/runtime"),
               words_of("grep -rh '^static inline' sim/include kernels/include | grep -oE 'fc_[a-z_]+'"));
    const char *hooks = words_of("grep -rhoE 'fc_backend_[a-z_]+' sim/runtime");
    assert_all_in(format("%s%s", api(), hooks), format("%s%s", listed, common),
                  "is neither listed nor in sim/runtime");
}
