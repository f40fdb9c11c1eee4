/* Kernel coupling, its classes, and the workload adi. */
#include "base/random.h"
#include "tests/support.h"

#include <math.h>

static const char example[] = "chain,seconds\nA,1\nB,2\nC,3\nA+B,2.7\nB+C,5.5\nC+A,4.0\n";

static const json_t *coupled(const char *table, const char *more) {
    return json_of(flopcast(format("couple %s %s--json", scratch_file("t.csv", table), more)));
}

static void assert_table_refused(const char *table, const char *part) {
    assert_refused(format("couple %s", scratch_file("t.csv", table)), part);
}

Test(coupling, three_kernels_on_paper) {
    /* C = 0.9, 1.1 and 1, so A's coefficient is (0.9 2.7 + 1 4) / (2.7 + 4) */
    const json_t *run = part_of(coupled(example, ""), "runs.0");
    assert_close(number_at(run, "kernels.0.coefficient"), 0.95970, 1e-5);
    assert_close(number_at(run, "kernels.1.coefficient"), 1.03415, 1e-5);
    assert_close(number_at(run, "kernels.2.coefficient"), 1.05789, 1e-5);
    assert_close(number_at(run, "time_s"), 6.2017, 1e-5);
    cr_assert_eq(number_at(run, "sum_s"), 6);
}

Test(coupling, the_whole_loop_is_never_an_input) {
    const json_t *run = part_of(coupled(format("%sB+C+A,9\n", example), ""), "runs.0");
    assert_close(number_at(run, "time_s"), 6.2017, 1e-5);
    cr_assert_eq(number_at(run, "measured_s"), 9);
    assert_close(number_at(coupled("chain,seconds\nA,1\nB,2\nB+A,2.4\n", ""), "runs.0.time_s"), 2.4, 1e-12);
}

Test(coupling, the_longest_chains_count_unless_one_is_chosen) {
    const char *table =
        "chain,seconds\nA,1\nB,1\nC,1\nD,1\nA+B,1\nB+C,1\nC+D,1\nD+A,1\nA+B+C,6\nB+C+D,6\nC+D+A,6\nD+A+B,6\n";
    assert_close(number_at(coupled(table, ""), "runs.0.time_s"), 8, 1e-12);
    assert_close(number_at(coupled(table, "chain=2 "), "runs.0.time_s"), 2, 1e-12);
}

Test(coupling, rounds_cancel_the_drift_and_repeats_give_a_spread) {
    g_autoptr(GString) table = g_string_new("chain,seconds\n");
    for (int round = 1; round <= 5; round++)
        g_string_append_printf(table, "A,%d\nB,%d\nC,%d\nA+B,%g\nB+C,%g\nC+A,%d\n", round, 2 * round,
                               3 * round, (2.4 + 0.1 * round) * round, 5.5 * round, 4 * round);
    const json_t *run = part_of(coupled(table->str, ""), "runs.0");
    assert_close(number_at(run, "time_s"), 3 * 6.2017, 1e-5);
    assert_close(number_at(run, "chains.0.spread"), 0.2 / 3, 1e-9);
    cr_assert_lt(number_at(run, "chains.1.spread"), 1e-12);
}

Test(coupling, a_table_as_spreadsheets_save_it) {
    const json_t *clean = coupled(example, "");
    const char *const *tables = WORDS(
        "\xef\xbb\xbf"
        "Chain;SECONDS;\r\n;;\r\nA;1;\r\nB;2,0;\r\n\r\nC;3;\r\nA + "
        "B;2,7;\r\nB+C;5,5E+00;\r\n\"C+A\";4;\r\n;;",
        "sep=,\n\"Seconds\",\"Chain\",Note\n1,A\n2,B,\"warm, twice\"\n3,C\n\"2,7\",A+B\n5.5,B+C\n4,C+A\n,,\n",
        "chain\tseconds\rA\t1\rB\t2\rC\t3\rA+B\t2,7\rB+C\t5,5\rC+A\t4");
    for (; *tables; tables++)
        cr_assert(json_equal(coupled(*tables, ""), clean), "%s", *tables);
}

Test(coupling, a_transition_in_size_is_not_counted_again_for_other_ranks) {
    g_autoptr(GString) table = g_string_new("ranks,size,chain,seconds\n");
    for (const char *const *point = WORDS("4,1000", "4,64000", "16,4000"); *point; point++)
        for (const char *const *chain = WORDS("A", "B", "C", "A+B", "B+C", "C+A"); *chain; chain++)
            g_string_append_printf(table, "%s,%s,%d\n", *point, *chain,
                                   !(*chain)[1]           ? 1
                                   : strstr(*point, "64") ? 3
                                                          : 2);
    const json_t *transitions = part_of(coupled(table->str, ""), "loops.0.transitions");
    cr_assert_eq(json_array_size(transitions), 1);
    cr_assert_str_eq(text_at(transitions, "0.along"), "size");
}

Test(coupling, what_is_missing_or_wrong_is_named) {
    assert_table_refused("chain,seconds\nA,\"1,000\"\nB,900\n", "decimals or thousands");
    assert_table_refused("chain,seconds\nA,1\nB,2\nC,3\nA+B,2.7\nC+A,4\n", "the chain 'B+C' is missing");
    assert_table_refused("chain,seconds\nA,1\nB,2\nC,3\n", "the chain 'A+B' is missing");
    assert_table_refused("chain,seconds\nA,1\nB,2\nB+C,2\n", "t.csv:4: the time of 'C' alone is missing");
    assert_table_refused(format("%sB+C,0\n", example), "t.csv:8: the time of 'B+C' is '0'");
    assert_table_refused(format("%sA,-1\n", example), "the time of 'A' is '-1'");
    assert_table_refused(format("%sA+C,1\n", example),
                         "'A+C' is not a chain of consecutive kernels in the loop A+B+C");
    assert_table_refused(format("%sA,1,5\n", example), "a decimal comma needs semicolons");
    assert_table_refused("chain,seconds,rank\n", "did you mean 'ranks'");
    assert_table_refused("chain;seconds;size\nA;1;1.000\n", "no thousands separator");
    assert_table_refused("", "t.csv:1: the file has no timings");
}

/* Every chain has the same value, which steps at 100 and 3,000 units on a rank, from 16 ranks on, and on the
 * third machine. */
static double planted(int machine, int ranks, double data) {
    return (data < 100 ? 0.8 : data < 3000 ? 1.2 : 1) + (ranks >= 16 ? 0.7 : 0) + (machine == 2 ? 2 : 0);
}

static void add_point(GString *table, int machine, int ranks, int data, bool with_chains, uint64_t seed) {
    const char *const chains[] = {"A", "B", "C", "A+B", "B+C", "C+A"};
    for (int row = 0; row < 5 * (with_chains ? 6 : 3); row++) {
        int chain = row / 5;
        double noise = 1 + 0.004 * fc_normal(fc_hash(seed, table->len));
        g_string_append_printf(table, "%s,%.9g,m%d,%d,%d\n", chains[chain],
                               noise * data * (chain < 3 ? 1 : 2 * planted(machine, ranks, data)), machine,
                               ranks, data * ranks);
    }
}

static GString *planted_table(uint64_t seed) {
    GString *table = g_string_new("chain,seconds,machine,ranks,size\n");
    for (int machine = 0; machine < 3; machine++)
        for (int ranks = 1; ranks <= 64; ranks *= 4)
            for (int data = 16; data <= 16384; data *= 2)
                add_point(table, machine, ranks, data, true, seed);
    return table;
}

Test(coupling, planted_transitions_are_recovered) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
        g_autoptr(GString) table = planted_table(seed);
        const json_t *loop = part_of(coupled(table->str, ""), "loops.0");
        /* three sizes, two ranges of ranks, and two kinds of machine */
        cr_assert_eq(json_array_size(part_of(loop, "classes")), 12);
        int along_size = 0;
        for (size_t i = 0; i < json_array_size(part_of(loop, "transitions")); i++) {
            const json_t *found = json_array_get(part_of(loop, "transitions"), i);
            double data = number_at(found, "from.size") / number_at(found, "from.ranks");
            if (g_str_equal(text_at(found, "along"), "size"))
                cr_assert(++along_size && (data == 64 || data == 2048));
            else if (g_str_equal(text_at(found, "along"), "ranks"))
                cr_assert(number_at(found, "from.ranks") == 4 && number_at(found, "to.ranks") == 16);
            else
                cr_assert_str_eq(text_at(found, "to.machine"), "m2");
        }
        cr_assert_eq(along_size, 2 * 12);
        cr_assert_eq(json_array_size(part_of(loop, "transitions")), 2 * 12 + 3 * 3 + 2 * 4 * 3);
    }
}

static const json_t *run_at(const json_t *document, double size) {
    for (size_t i = 0;; i++)
        if (number_at(document, format("runs.%zu.settings.size", i)) == size)
            return json_array_get(part_of(document, "runs"), i);
}

Test(coupling, points_without_chains_reuse_their_class) {
    g_autoptr(GString) table = planted_table(1);
    add_point(table, 0, 2, 700, false, 1);
    const json_t *within = coupled(table->str, "");
    assert_close(number_at(run_at(within, 1400), "time_s"), 1.2 * 3 * 700, 0.01);
    cr_assert(json_is_false(part_of(run_at(within, 1400), "reused.beyond_range")));
    assert_contains(text_at(within, "loops.0.measure_next.reason"), "bisects the transition");
    add_point(table, 1, 100, 50000, false, 1);
    const json_t *beyond = coupled(table->str, "--report page.html ");
    assert_close(number_at(run_at(beyond, 5e6), "time_s"), 1.7 * 3 * 50000, 0.01);
    cr_assert_eq(number_at(run_at(beyond, 5e6), "reused.nearest.ranks"), 64);
    cr_assert_eq(number_at(beyond, "loops.0.measure_next.point.size"), 5e6);
    assert_contains(text_file("page.html"), "beyond the measured range");
}

Test(coupling, calibrate_stores_the_values_and_a_simulation_applies_them) {
    const char *const stages[] = {"faces", "rhs", "x_solve", "y_solve", "z_solve", "add"};
    g_autoptr(GString) table = g_string_new("chain,seconds,size\n");
    for (int i = 0; i < 12; i++)
        g_string_append_printf(table, "%s,1,%d\n%s+%s,%d,%d\n", stages[i % 6], i < 6 ? 10 : 100,
                               stages[i % 6], stages[(i + 1) % 6], i < 6 ? 1 : 3, i < 6 ? 10 : 100);
    cr_assert_eq(
        flopcast(format("calibrate %s -p example type=plain -o p.cfg", scratch_file("t.csv", table->str)))
            .status,
        0);
    assert_close(simulated_time("adi -p p.cfg grid=1x1 n=12 accelerated=0"),
                 0.5 * simulated_time("adi -p example grid=1x1 n=12 accelerated=0"), 1e-9);
    const json_t *large = simulated("adi -p p.cfg grid=1x1 n=200 accelerated=0");
    assert_close(number_at(large, "time_s"),
                 1.5 * simulated_time("adi -p p.cfg grid=1x1 n=200 accelerated=0 coupling=off"), 1e-9);
    assert_contains(text_at(large, "notes.0"),
                    "beyond the measured range; to measure its coupling, run: probe workload=adi sizes=200");
    assert_refused("run adi -p p.cfg platform.nodes.plain.coupling.adi.0.coefficients.rsh=1 n=16",
                   "did you mean 'rhs'");
    assert_refused(format("calibrate %s -o q.cfg", scratch_file("t.csv", example)),
                   "t.csv:2: 'A' is not a stage");
}

Test(coupling, adi_meets_its_manufactured_solution_on_any_grid) {
    for (const char *const *grid = WORDS("1x1", "3x1", "2x2"); *grid; grid++) {
        const json_t *run = really_run(4, format("adi n=11 steps=7 grid=%s", *grid));
        cr_assert_lt(number_at(run, "deviation"), 1e-14);
        cr_assert_eq(number_at(run, "messages"),
                     number_at(simulated(format("adi -p example n=11 steps=7 grid=%s", *grid)), "messages"));
    }
}

Test(coupling, the_probe_times_the_chains_of_adi_and_pic) {
    cr_assert_eq(native(2, "probe seconds=0.01 chain=2 -o probe.json").status, 0);
    const json_t *document = json_of(flopcast("couple probe.json --json"));
    cr_assert_str_eq(text_at(document, "runs.0.chains.5.chain"), "add+faces");
    cr_assert_eq(number_at(document, "runs.1.settings.ranks"), 2);
    cr_assert_str_eq(text_at(document, "runs.2.chains.2.chain"), "push+deposit");
    cr_assert_gt(number_at(document, "runs.3.measured_s"), 0);
    cr_assert_eq(flopcast("calibrate probe.json -o p.cfg").status, 0);
    assert_contains(text_at(simulated("pic -p p.cfg placement=cluster steps=2"), "notes.0"),
                    "reuses the coupling of 1 rank");
}
