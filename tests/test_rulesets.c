/* Rule sets choose a collective's algorithm, and users can replace, force and tune their choices. */
#include "tests/support.h"

/* Nodes of four cores, as m.cfg. `collectives` is the content of that group. */
static void write_platform(const char *collectives) {
    scratch_file("m.cfg", format("format = 1;\n"
                                 "nodes = { n = { count = 64; cores = 4; memory = \"8 GiB\"; "
                                 "peak = \"40 Gflop/s\"; }; };\n"
                                 "network = { bandwidth = \"10 GB/s\"; L = \"2 us\"; "
                                 "os = \"1 us\"; or = \"1 us\"; };\n"
                                 "collectives = { %s };\n",
                                 collectives));
}

static const char *choice_on(const char *platform, const char *arguments) {
    const json_t *names =
        part_of(simulated(format("collective -p %s %s", platform, arguments)), "algorithms");
    cr_assert_eq(json_array_size(names), 1);
    return text_at(names, "0");
}

typedef struct {
    const char *op;
    int ranks, ranks_per_node;
    const char *bytes, *algorithm;
} choice;

/* The list ends with a NULL operation. */
static void check_choices(const char *library, const choice *choices) {
    write_platform("");
    for (const choice *each = choices; each->op; each++) {
        const char *job = format("library=%s op=%s ranks=%d layout.cpu_ranks=%d bytes=%s", library, each->op,
                                 each->ranks, each->ranks_per_node, each->bytes);
        const char *chosen = choice_on("m.cfg", job);
        cr_expect_str_eq(chosen, format("%s: %s (%s)", each->op, each->algorithm, library), "%s ran %s", job,
                         chosen);
    }
}

Test(rulesets, the_textbook_changes_at_its_sizes) {
    check_choices("textbook", (const choice[]){{"allreduce", 8, 4, "2048", "recursive_doubling"},
                                               {"allreduce", 8, 4, "2056", "rabenseifner"},
                                               {"bcast", 7, 1, "1MiB", "binomial"},
                                               {"bcast", 8, 1, "12288", "binomial"},
                                               {"bcast", 8, 1, "12289", "scatter_doubling"},
                                               {"bcast", 9, 1, "12289", "scatter_ring"},
                                               {"allgather", 8, 1, "65535", "recursive_doubling"},
                                               {"allgather", 8, 1, "65536", "ring"},
                                               {"allgather", 9, 1, "8", "bruck"},
                                               {0}});
}

Test(rulesets, mpich_works_in_two_levels_on_shared_nodes) {
    check_choices("mpich", (const choice[]){{"allreduce", 8, 4, "8", "two_level"},
                                            {"allreduce", 4, 4, "8", "recursive_doubling"},
                                            {"allreduce", 8, 1, "1KiB", "rabenseifner"},
                                            {"bcast", 16, 4, "256KiB", "two_level"},
                                            {"bcast", 16, 4, "512KiB", "scatter_ring"},
                                            {"alltoall", 8, 1, "257", "windowed"},
                                            {"scan", 8, 1, "8", "recursive_doubling"},
                                            {0}});
}

Test(rulesets, open_mpi_4_looks_only_at_ranks_and_sizes) {
    check_choices("openmpi", (const choice[]){{"allreduce", 8, 4, "4KiB", "recursive_doubling"},
                                              {"allreduce", 8, 4, "8KiB", "rabenseifner"},
                                              {"allreduce", 3, 1, "16KiB", "ring"},
                                              {"barrier", 7, 1, "0", "linear"},
                                              {"barrier", 8, 1, "0", "recursive_doubling"},
                                              {"alltoall", 16, 1, "511", "bruck"},
                                              {"alltoall", 16, 1, "512", "windowed"},
                                              {0}});
}

Test(rulesets, open_mpi_5_adds_two_levels) {
    check_choices("openmpi-5", (const choice[]){{"allreduce", 8, 4, "8KiB", "two_level"},
                                                {"allreduce", 8, 1, "8KiB", "rabenseifner"},
                                                {"alltoall", 16, 4, "511", "bruck"},
                                                {0}});
}

/* Open MPI's rule says ring, but four ranks cannot share one double. */
Test(rulesets, a_short_vector_is_not_cut) {
    check_choices("openmpi", (const choice[]){{"allreduce", 4, 1, "8", "recursive_doubling"}, {0}});
}

Test(rulesets, data_on_gpus_goes_by_nccl) {
    scratch_file("gpu.cfg", "format = 1; base = \"h100\";"
                            "nodes = { host = { count = 2; accelerator = { count = 8; }; }; };");
    cr_assert_str_eq(choice_on("gpu.cfg", "ranks=8"), "allreduce: nvls (nccl)");
    cr_assert_str_eq(choice_on("gpu.cfg", "ranks=4"), "allreduce: ring (nccl)");
    cr_assert_str_eq(choice_on("gpu.cfg", "ranks=8 op=alltoall"), "alltoall: linear (nccl)");
    cr_assert_str_eq(choice_on("gpu.cfg", "ranks=16 bytes=8MiB"), "allreduce: tree (nccl)");
    cr_assert_str_eq(choice_on("gpu.cfg", "ranks=16 bytes=32MiB"), "allreduce: ring (nccl)");
    cr_assert_str_eq(choice_on("gpu.cfg", "ranks=8 accelerated=0"),
                     "allreduce: recursive_doubling (openmpi)");
}

Test(rulesets, a_file_takes_from_its_base_what_it_leaves_out) {
    scratch_file("own.cfg", "format = 1; base = \"textbook\"; allreduce = ("
                            "  { nodes_below = 3; use = \"direct\"; },"
                            "  { by = \"share\"; use = ((\"0 B\", \"next\"), (\"1 KiB\", \"ring\")); },"
                            "  { use = \"reduce_bcast\"; });");
    check_choices("own.cfg", (const choice[]){{"allreduce", 8, 4, "8KiB", "direct"},
                                              {"allreduce", 8, 1, "8KiB", "ring"},
                                              {"allreduce", 8, 1, "8184", "reduce_bcast"},
                                              {"bcast", 8, 1, "64KiB", "scatter_doubling"},
                                              {0}});
}

Test(rulesets, a_files_rules_come_before_those_of_its_base) {
    scratch_file("own.cfg", "format = 1; base = \"openmpi-5\"; bcast = \"ring\";"
                            "allreduce = ({ ranks_below = 5; use = \"direct\"; });");
    check_choices("own.cfg", (const choice[]){{"bcast", 8, 4, "8KiB", "ring"},
                                              {"allreduce", 4, 2, "8KiB", "direct"},
                                              {"allreduce", 8, 4, "8KiB", "two_level"},
                                              {"allreduce", 8, 1, "8KiB", "rabenseifner"},
                                              {0}});
}

static double bus_rate_on_gpus(const char *arguments) {
    cr_assert_eq(
        flopcast("new nodes=3 accelerators=8 device=h100 rails=8 link=400Gb/s -o g.cfg --force").status, 0);
    return number_at(simulated(format("collective -p g.cfg %s", arguments)), "bus_bytes_per_s");
}

Test(rulesets, a_long_broadcast_on_gpus_pays_the_latency_once_for_each_hop) {
    double of_one_message = bus_rate_on_gpus("op=bcast bytes=64MiB ranks=2 algorithm=linear");
    assert_close(bus_rate_on_gpus("op=bcast bytes=64MiB ranks=2"), of_one_message, 0.02);
    assert_close(bus_rate_on_gpus("op=reduce bytes=64MiB ranks=8"), of_one_message, 0.15);
}

Test(rulesets, a_node_that_lacks_a_gpu_costs_one_rail) {
    assert_close(bus_rate_on_gpus("bytes=1GiB ranks=23"), 7 * 50e9, 0.1);
    assert_close(bus_rate_on_gpus("bytes=1GiB ranks=23 algorithm=tree"),
                 bus_rate_on_gpus("bytes=1GiB ranks=24 algorithm=tree"), 0.2);
}

/* Each of 24 GPUs has 16 peers on other nodes. */
Test(rulesets, a_gpu_posts_one_message_a_microsecond) {
    double rate = bus_rate_on_gpus("op=alltoall bytes=8");
    cr_assert_gt(23 * 8 / rate, 15e-6 + 8 / bus_rate_on_gpus("op=bcast bytes=8 ranks=2"));
}

Test(rulesets, computing_hides_a_collective_on_gpus) {
    double alone = bus_rate_on_gpus("bytes=1GiB");
    assert_close(bus_rate_on_gpus("bytes=1GiB overlap=5ms"), alone, 0.05);
}

Test(rulesets, a_platforms_rules_come_before_its_librarys) {
    write_platform("library = \"textbook\"; allreduce = ((\"0 B\", \"next\"), (\"1 MiB\", \"ring\"));");
    cr_assert_str_eq(choice_on("m.cfg", "ranks=8 bytes=1MiB"), "allreduce: ring (textbook)");
    cr_assert_str_eq(choice_on("m.cfg", "ranks=8 bytes=4KiB"), "allreduce: rabenseifner (textbook)");
}

Test(rulesets, a_job_overrides_the_platform) {
    write_platform("library = \"textbook\"; allreduce = \"ring\";");
    cr_assert_str_eq(choice_on("m.cfg", "ranks=8 bytes=4KiB library=mpich"), "allreduce: two_level (mpich)");
    assert_contains(choice_on("m.cfg", "ranks=8 bytes=4KiB algorithm=direct"), "allreduce: direct");
    assert_refused("run collective -p m.cfg algorithm=bruck", "allreduce has no 'bruck'");
    assert_refused("run collective -p m.cfg op=alltoall pieces=uneven algorithm=bruck",
                   "uneven alltoall has no");
    assert_refused("run collective -p m.cfg library=nowhere", "nowhere");
}

Test(rulesets, a_bad_rule_is_refused_with_its_place) {
    static const char *const cases[][2] = {
        {"allreduce = \"rign\";", "rign"},
        {"allredcue = \"ring\";", "did you mean 'allreduce'?"},
        {"bcast = ();", "expected 1 to 32 sizes"},
        {"bcast = ((\"1 KiB\", \"ring\"));", "start at 0 and increase"},
        {"bcast = ((\"0 B\", \"ring\"), (\"0 B\", \"linear\"));", "start at 0 and increase"},
        {"bcast = ((\"0 B\", \"ring\", \"linear\"));", "expected each choice as"},
        {"bcast = ({ ranks_below = 4; });", "use"},
        {"bcast = ({ ranks_below = 1; use = \"ring\"; });", "ranks_below"},
        {"bcast = ({ by = \"weight\"; use = \"ring\"; });", "weight"},
        {"base = \"openmpi\"; alltoall = \"two_level\";", "two_level"},
        {"bcast = ;", "syntax error"},
    };
    write_platform("");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_file("bad.cfg", format("format = 1;\n\n%s\n", cases[i][0]));
        assert_refused("run collective -p m.cfg library=bad.cfg", "bad.cfg:3");
        assert_refused("run collective -p m.cfg library=bad.cfg", cases[i][1]);
    }
    write_platform(cases[0][0]);
    assert_refused("run collective -p m.cfg", "m.cfg:4");
}

Test(rulesets, a_tuned_rule_reproduces_the_tuned_times) {
    const char *sizes = "collective -p m.cfg ranks=16 layout.cpu_ranks=1 bytes=8B:1MiB:x32 --json";
    write_platform("");
    const json_t *tuning = json_of(flopcast(format("tune %s", sizes)));
    write_platform(text_at(tuning, "rule"));
    const json_t *swept = runs_of(flopcast(format("sweep %s", sizes)));
    cr_assert_eq(json_array_size(swept), 4);
    double best_gain = 0;
    for (size_t i = 0; i < json_array_size(swept); i++) {
        const json_t *tuned = part_of(tuning, format("runs.%zu", i));
        assert_close(number_at(json_array_get(swept, i), "time_s"), number_at(tuned, "time_s"), 1e-9);
        cr_assert_leq(number_at(tuned, "time_s"), number_at(tuned, "given_time_s"));
        best_gain = MAX(best_gain, number_at(tuned, "given_time_s") / number_at(tuned, "time_s"));
    }
    cr_assert_gt(best_gain, 1.01, "the rule changes nothing");
}

/* As in nccl-tests, on 8 ranks. `bytes` is one piece of an allgather or an alltoall. */
Test(rulesets, a_sweep_has_the_bus_bandwidth) {
    static const struct {
        const char *op;
        double factor;
    } cases[] = {{"allreduce", 2 * 7 / 8.0}, {"bcast", 1}, {"reduce", 1}, {"allgather", 7}, {"alltoall", 7}};
    write_platform("");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const json_t *runs = runs_of(
            flopcast(format("sweep collective -p m.cfg ranks=8 op=%s bytes=1KiB,1MiB --json", cases[i].op)));
        cr_assert_eq(json_array_size(runs), 2);
        for (size_t size = 0; size < json_array_size(runs); size++) {
            const json_t *run = json_array_get(runs, size);
            assert_close(number_at(run, "bus_bytes_per_s"),
                         cases[i].factor * number_at(run, "settings.bytes") / number_at(run, "time_s"), 1e-9);
        }
    }
}
