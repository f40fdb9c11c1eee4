/* Every collective algorithm moves the right data, and takes the time that its cost formula gives. */
#include "tests/support.h"

#include "flopcast/collectives.h"

#include <math.h>

/* ---- The data. The plug-in aborts at the first wrong value. ---- */

#define CATALOGUE FC_BUILT "/catalogue.so"

Test(catalogue, the_data_is_right_in_native_runs) {
    for (int ranks = 1; ranks <= 7; ranks++)
        cr_assert_eq(number_at(really_run(ranks, CATALOGUE " longest=1001"), "ranks"), ranks);
}

Test(catalogue, the_data_is_right_with_the_collectives_of_the_real_mpi) {
    cr_assert_eq(number_at(really_run(3, CATALOGUE " longest=1001 chosen=1 library=mpi"), "ranks"), 3);
}

static const json_t *checked(const char *arguments) {
    scratch_file(
        "m.cfg",
        "format = 1; nodes = { n = { count = 24; cores = 4; memory = \"8 GiB\"; peak = \"9 Gflop/s\";"
        "  accelerator = { count = 4; memory = \"8 GiB\"; peak = \"1 Tflop/s\";"
        "    link = { bandwidth = \"20 GB/s\"; }; fabric = { bandwidth = \"200 GB/s\"; }; }; }; };"
        "network = { bandwidth = \"10 GB/s\"; };");
    return simulated(format(CATALOGUE " -p m.cfg %s", arguments));
}

/* The last node is not full, and a long vector has several segments. */
Test(catalogue, the_data_is_right_on_shared_nodes) {
    const json_t *run = checked("ranks=10 longest=20001 accelerated=0 layout.cpu_ranks=4");
    cr_assert_eq(number_at(run, "nodes"), 3);
}

/* A long vector is spread over several channels, and the last node lacks a GPU. */
Test(catalogue, the_data_is_right_on_gpus) {
    const json_t *run = checked("ranks=11 on_gpus=1 layout.accelerator_ranks=4");
    cr_assert_eq(number_at(run, "nodes"), 3);
    cr_assert_eq(number_at(run, "accelerators"), 11);
}

/* With fewer ranks, the engine would repeat the run message by message. */
Test(catalogue, the_data_is_right_on_arrays_of_clocks) {
    const json_t *run = checked("ranks=82 longest=101 accelerated=0 layout.cpu_ranks=4");
    cr_assert(json_is_true(part_of(run, "detail.on_arrays")));
}

/* ---- The times, in the notation of sim/runtime/collectives/algorithms.h ---- */

/* Messages cost the same within a node and between two. Summing or copying a byte moves three. */
static const double a = 10e-6, b = 1e-9, c = 3 / 10e9, d = 3 / 10e9, e = 50e-9;

static void write_idle_switch(const char *node_bandwidth) {
    scratch_file("m.cfg",
                 format("format = 1; nodes = { n = { count = 64; cores = 4; memory = \"8 GiB\";"
                        "  peak = \"1 Tflop/s\"; core_bandwidth = \"10 GB/s\";"
                        "  within = { L = \"10 us\"; G = \"1 ns/B\"; bandwidth = \"%s\"; }; }; };"
                        "network = { bandwidth = \"1 GB/s\"; L = \"10 us\"; };"
                        "collectives = { pack = \"50 ns\"; barrier = \"dissemination\"; bcast = \"binomial\";"
                        "  reduce = \"binomial\"; allreduce = \"recursive_doubling\"; allgather = \"ring\";"
                        "  gather = \"binomial\"; scatter = \"binomial\"; };",
                        node_bandwidth));
}

/* p ranks, g on each node, and a whole buffer of n bytes. */
typedef struct {
    double p, g, n;
} shape;

typedef struct {
    const char *algorithm;
    double time_s;
} cost;

/* NAN if the list, which ends with a NULL name, has no such algorithm. */
static double cost_in(const cost *costs, const char *algorithm) {
    while (costs->algorithm && !g_str_equal(costs->algorithm, algorithm))
        costs++;
    return costs->algorithm ? costs->time_s : NAN;
}

static double lg(double count) {
    return ceil(log2(count));
}

static double segments(double bytes) {
    return ceil(bytes / (128 << 10));
}

/* The bytes of all pieces but one. */
static double others(shape of) {
    return of.n * (of.p - 1) / of.p;
}

static double barrier_s(const char *algorithm, shape of) {
    double leaders_s = lg(of.p / of.g) * a;
    return cost_in((const cost[]){{"dissemination", lg(of.p) * a},
                                  {"recursive_doubling", lg(of.p) * a},
                                  {"linear", 2 * a},
                                  {"tree", 2 * lg(of.p) * a},
                                  {"two_level", 2 * lg(of.g) * a + leaders_s},
                                  {"shared_memory", 2 * a + leaders_s},
                                  {0}},
                   algorithm);
}

static double bcast_s(const char *algorithm, shape of) {
    double p = of.p, n = of.n, s = segments(n), h = lg(p + 1) - 1;
    return cost_in((const cost[]){{"binomial", lg(p) * (a + n * b)},
                                  {"knomial", lg(p) / 2 * (a + 3 * n * b)},
                                  {"linear", a + (p - 1) * n * b},
                                  {"binary", h * (a + 2 * n * b)},
                                  {"pipelined_tree", (h + s - 1) * (a + 2 * n / s * b)},
                                  {"ring", (p + s - 2) * (a + n / s * b)},
                                  {"scatter_doubling", 2 * lg(p) * a + 2 * others(of) * b},
                                  {"scatter_ring", (lg(p) + p - 1) * a + 2 * others(of) * b},
                                  {"two_level", lg(p) * (a + n * b)},
                                  {"shared_memory", lg(p / of.g) * (a + n * b) + a + (of.g - 1) * n * b},
                                  {0}},
                   algorithm);
}

static double reduce_s(const char *algorithm, shape of) {
    double p = of.p, n = of.n, s = segments(n), h = lg(p + 1) - 1;
    return cost_in((const cost[]){{"binomial", lg(p) * (a + n * b + n * c)},
                                  {"linear", a + (p - 1) * n * (b + c)},
                                  {"direct", a + (p - 1) * n * (b + c)},
                                  {"binary", h * (a + 2 * n * (b + c))},
                                  {"pipelined_tree", (h + s - 1) * (a + 2 * n / s * (b + c))},
                                  {"ring", (p + s - 2) * (a + n / s * (b + c))},
                                  {"rabenseifner", 2 * lg(p) * a + others(of) * (2 * b + c)},
                                  {"two_level", lg(p) * (a + n * b + n * c)},
                                  {0}},
                   algorithm);
}

static double allreduce_s(const char *algorithm, shape of) {
    double p = of.p, n = of.n, step_s = a + n * b + n * c, bytes_s = others(of) * (2 * b + c);
    double leaders_s = lg(p / of.g) * step_s;
    return cost_in((const cost[]){{"recursive_doubling", lg(p) * step_s},
                                  {"binary_exchange", lg(p) * step_s},
                                  {"rabenseifner", 2 * lg(p) * a + bytes_s},
                                  {"ring", 2 * (p - 1) * a + bytes_s},
                                  {"direct", 2 * a + bytes_s},
                                  {"nvls", 2 * a + bytes_s},
                                  {"tree", 2 * lg(p) * a + (2 * lg(p) - 1) * n * (2 * b + c)},
                                  {"reduce_bcast", lg(p) * (step_s + a + n * b)},
                                  {"two_level", leaders_s + lg(of.g) * (step_s + a + n * b)},
                                  {"shared_memory", leaders_s + 2 * a + (of.g - 1) * n * (2 * b + c)},
                                  {0}},
                   algorithm);
}

/* A rank that relays copies its own piece while the first header is on its way. */
static double gather_s(const char *algorithm, shape of) {
    double tree_s = (lg(of.p) - 1) * a + others(of) * b + MAX(a, of.n / of.p * d);
    return cost_in(
        (const cost[]){{"linear", a + others(of) * b}, {"binomial", tree_s}, {"two_level", tree_s}, {0}},
        algorithm);
}

static double scatter_s(const char *algorithm, shape of) {
    double tree_s = lg(of.p) * a + others(of) * b + of.n / of.p * d;
    return cost_in(
        (const cost[]){{"linear", a + others(of) * b}, {"binomial", tree_s}, {"two_level", tree_s}, {0}},
        algorithm);
}

static double allgather_s(const char *algorithm, shape of) {
    double p = of.p, g = of.g, n = of.n, bytes_s = others(of) * b;
    double leaders_s = (p / g - 1) * (a + n * g / p * b);
    return cost_in(
        (const cost[]){{"ring", (p - 1) * a + bytes_s},
                       {"bruck", lg(p) * a + bytes_s + n * (p + 1) / p * d},
                       {"recursive_doubling", lg(p) * a + bytes_s},
                       {"neighbour_exchange", p / 2 * a + bytes_s},
                       {"direct", a + bytes_s},
                       {"gather_bcast", lg(p) * a + bytes_s + lg(p) * (a + n * b)},
                       {"two_level", lg(g) * a + (g - 1) * n / p * b + leaders_s + lg(g) * (a + n * b)},
                       {"shared_memory", leaders_s + 2 * a + (g - 1) * (n / p + n) * b},
                       {0}},
        algorithm);
}

static double alltoall_s(const char *algorithm, shape of) {
    double p = of.p, n = of.n, bytes_s = others(of) * b + n / p * d;
    return cost_in((const cost[]){{"pairwise", (p - 1) * a + bytes_s},
                                  {"windowed", ceil((p - 1) / 32) * a + bytes_s},
                                  {"linear", a + bytes_s},
                                  {"bruck", lg(p) * (a + n / 2 * b + n * d + p / 2 * e) + 2 * n * d},
                                  {0}},
                   algorithm);
}

static double reduce_scatter_s(const char *algorithm, shape of) {
    double p = of.p, bytes_s = others(of) * (b + c);
    return cost_in(
        (const cost[]){{"pairwise", (p - 1) * a + bytes_s},
                       {"ring", (p - 1) * a + bytes_s},
                       {"direct", a + bytes_s},
                       {"recursive_halving", lg(p) * a + bytes_s},
                       {"butterfly", lg(p) * a + bytes_s + a + of.n / p * b},
                       {"reduce_then_scatter", reduce_s("binomial", of) + lg(p) * a + others(of) * b},
                       {0}},
        algorithm);
}

static double scan_s(const char *algorithm, shape of) {
    double step_s = a + of.n * (b + c);
    return cost_in(
        (const cost[]){{"recursive_doubling", lg(of.p) * step_s}, {"linear", (of.p - 1) * step_s}, {0}},
        algorithm);
}

static double neighbours_s(const char *algorithm, shape of) {
    return cost_in((const cost[]){{"linear", a + of.n * b}, {0}}, algorithm);
}

static double formula_s(fc_collective_operation operation, const char *algorithm, shape of) {
    static double (*const formulas[FC_COLLECTIVE_OPERATIONS])(const char *algorithm, shape of) = {
        barrier_s,        bcast_s,  reduce_s,  allreduce_s, allgather_s, alltoall_s,
        reduce_scatter_s, gather_s, scatter_s, scan_s,      neighbours_s};
    double time_s = formulas[operation](algorithm, of);
    cr_assert(!isnan(time_s), "%s by %s has no formula", fc_operation_names[operation], algorithm);
    return time_s;
}

/* The formulas of shared_memory are for a node whose memory is no faster than one message. */
static double simulated_s(fc_collective_operation operation, const char *algorithm, shape of) {
    double pieces = operation == FC_COLLECTIVE_NEIGHBOURS ? 2 : fc_has_pieces(operation) ? of.p : 1;
    write_idle_switch(g_str_equal(algorithm, "shared_memory") ? "1 GB/s" : "4 GB/s");
    return simulated_time(
        format("collective -p m.cfg op=%s algorithm=%s ranks=%.0f layout.cpu_ranks=%.0f bytes=%.0f --exact",
               fc_operation_names[operation], algorithm, of.p, of.g, of.n / pieces));
}

/* A message's first byte is part of a, so each on the longest path takes one b less than in the formulas. */
static void expect_time(fc_collective_operation operation, const char *algorithm, shape of, double time_s) {
    double actual_s = simulated_s(operation, algorithm, of);
    cr_expect(fabs(actual_s - time_s) <= 2 * of.p * b,
              "%s by %s, %.0f bytes on %.0f ranks: %.3f us, not %.3f us", fc_operation_names[operation],
              algorithm, of.n, of.p, actual_s * 1e6, time_s * 1e6);
}

/* The formulas are for full trees, for two levels of four ranks each, and for a short vector in `tree`. */
static shape shape_for(const char *algorithm, double bytes) {
    bool is_binary = g_strv_contains(WORDS("binary", "pipelined_tree"), algorithm);
    bool by_node = g_strv_contains(WORDS("two_level", "shared_memory"), algorithm);
    return (shape){is_binary ? 15 : 16, by_node ? 4 : 1,
                   g_str_equal(algorithm, "tree") ? MIN(bytes, 32 << 10) : bytes};
}

static void check_formulas(double bytes) {
    for (fc_collective_operation operation = 0; operation < FC_COLLECTIVE_OPERATIONS; operation++) {
        for (int i = 0; fc_collective_algorithm(operation, false, i); i++) {
            const char *algorithm = fc_collective_algorithm(operation, false, i);
            shape of = shape_for(algorithm, bytes);
            expect_time(operation, algorithm, of, formula_s(operation, algorithm, of));
        }
    }
}

Test(catalogue, short_calls_follow_the_formulas) {
    check_formulas(1024);
}

/* Their messages wait for the receiver, and a pipeline has eight segments. */
Test(catalogue, long_calls_follow_the_formulas) {
    check_formulas(1 << 20);
}

/* Each tree has s segments, and a rank sends at most four and sums two in a round. */
Test(catalogue, a_long_vector_keeps_both_trees_busy) {
    shape of = {16, 1, 64 << 20};
    double s = segments(of.n / 2);
    double bytes_s = of.n * (2 * b + c);
    double time_s = simulated_s(FC_COLLECTIVE_ALLREDUCE, "tree", of);
    cr_assert_gt(time_s, bytes_s);
    cr_assert_lt(time_s, (s + 2 * lg(of.p) - 1) * (a + bytes_s / s));
}

Test(catalogue, a_windowed_alltoall_pays_a_latency_for_each_window) {
    shape of = {40, 1, 40 * 64};
    expect_time(FC_COLLECTIVE_ALLTOALL, "windowed", of, 2 * a + others(of) * b + 64 * d);
}

/* With 15 ranks, seven hand their data to a partner in a core of eight. */
Test(catalogue, ranks_beyond_a_power_of_two_add_rounds) {
    shape core = {8, 1, 15 << 16};
    shape all = {15, 1, core.n};
    double in_s = a + core.n * (b + c);
    double out_s = a + core.n * b;
    for (const char *const *name = WORDS("recursive_doubling", "binary_exchange", "rabenseifner"); *name;
         name++)
        expect_time(FC_COLLECTIVE_ALLREDUCE, *name, all, in_s + allreduce_s(*name, core) + out_s);
    expect_time(FC_COLLECTIVE_REDUCE, "rabenseifner", all, in_s + reduce_s("rabenseifner", core));
    expect_time(FC_COLLECTIVE_ALLGATHER, "recursive_doubling", all, allgather_s("bruck", all));
    expect_time(FC_COLLECTIVE_ALLGATHER, "neighbour_exchange", all, allgather_s("ring", all));
}
