/* The two engines against each other, on machines and jobs that are drawn from a seed. */
#include "tests/support.h"
#include "workloads/workloads.h"

#include <math.h>
#include <string.h>

/* Each <a|b|c> becomes one of its choices. */
static const char *drawn(GRand *random, const char *pattern) {
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *open = NULL; (open = strchr(pattern, '<')); pattern = strchr(open, '>') + 1) {
        g_autofree char *inside = g_strndup(open + 1, strcspn(open + 1, ">"));
        g_auto(GStrv) choices = g_strsplit(inside, "|", -1);
        g_string_append_len(out, pattern, open - pattern);
        g_string_append(out, choices[g_rand_int_range(random, 0, (int)g_strv_length(choices))]);
    }
    return format("%s%s", out->str, pattern);
}

#define NETWORK                                                                                              \
    "bandwidth = \"<1|2.3|12> GB/s\"; L = \"<0.7|2> us\"; os = \"<0|0.2> us\"; or = \"<0|0.3> us\";"         \
    "<|g = \"0.4 us\";|node_gap = \"0.25 us\";> <|rails = 2;> <|both_ways = 1.3;> spawn = \"1 ms\";"         \
    "<|rank_bandwidth = \"1.1 GB/s\";> <|G = \"0.7 GB/s\";> rendezvous = <1024|65536>;"                      \
    "<|topology = \"fat-tree\"; nodes_per_switch = 2; uplinks = 1; hop_latency = \"0.1 us\";"                \
    "|topology = \"torus\"; x = 3; y = 2;"                                                                   \
    "|topology = \"dragonfly\"; nodes_per_router = 1; routers_per_group = 2;>"

static const char machine[] =
    "format = 1;\n"
    "nodes = {\n"
    "  cluster = { count = 4; cores = 4; memory = \"8 GiB\"; peak = \"20 Gflop/s\"; <|alone_rate = 1.2;>\n"
    "    kernels = { dgemm = { half_k = 8; variation = <0|0.02>; }; }; within = { L = \"0.5 us\"; };\n"
    "    accelerator = { count = 2; peak = \"100 Gflop/s\"; memory = \"2 GiB\"; capability = "
    "\"<2.0|3.5|7.0>\";\n"
    "      sms = 2; copy_engines = <0|1|2>; time_slice = \"<0.1|2> ms\";\n"
    "      link = { bandwidth = \"4.1 GB/s\"; duplex = \"<full|half>\"; shared_by = <1|2>; }; }; };\n"
    "  booster = { count = 6; cores = 4; memory = \"8 GiB\"; peak = \"13 Gflop/s\"; };\n"
    "};\n"
    "<|exceptions = ({ node = 1; speed = 0.8; }, { node = 5; bandwidth = \"0.3 GB/s\"; });>\n"
    "modules = { cluster = { " NETWORK " }; booster = { " NETWORK " }; };\n"
    "gateways = { bridge = { from = \"cluster\"; to = \"booster\"; count = <1|2>; bandwidth = \"0.9 GB/s\";\n"
    "  routing = \"<block|cyclic|pair|least-busy>\"; }; };\n";

static const char pool[] =
    "format = 1; workload = \"mix\"; assignment = \"<static|dynamic|fixed>\";\n"
    "jobs = ({ copies = <2|5>; booster_nodes = 1; offloads = 3; cluster_time = \"2 ms\"; booster_flops = "
    "1e8;\n"
    "          bytes = <900|900000>; }, { at = \"<0|3> ms\"; cluster_nodes = 2; cluster_flops = 1e8; });\n";

static const char trace[] =
    "0 compute 1e6\n0 isend 1 0 <90|90000>\n0 isend 2 0 70000\n0 compute 1e5\n0 waitall\n"
    "1 recv 0 0 90000\n2 compute <1e4|1e7>\n2 recv 0 0 70000\n"
    "0 allreduce 800 0\n1 allreduce 800 0\n2 allreduce 800 0\n";

static const struct {
    const char *line;
    bool polls;    /* so that a tie can fall either way */
    bool anywhere; /* it runs on the cores or on the accelerators */
} jobs[] = {
    {"linpack n=<300|700> nb=<32|96> grid=<2x3|4x4|3x8> bcast=<0|1|2|4> swap=<0|1|2> depth=<0|1>", true,
     true},
    {"linpack n=900 nb=96 grid=<2x4|4x3> layout.nodes=10 layout.accelerator_ranks=<2|4> "
     "forward=<poll|thread> "
     "<split=none|split=adaptive|matrix=accelerator>",
     true},
    {"linpack n=900 nb=96 grid=<7|16>x1 layout.nodes=10 layout.accelerator_ranks=<2|4> "
     "matrix=<host|accelerator>"},
    {"linpack n=900 nb=96 grid=<2x4|4x2> layout.nodes=10 layout.accelerator_ranks=<2|4> schedule=vendor "
     "panel=<host|shared|accelerator> piece=<4KiB|1MiB>"},
    {"kernel size=<64|900> ranks=<1|7>", .anywhere = true},
    {"pingpong bytes=<0|8|40000|3000000> pattern=<bounce|burst|exchange> trips=3", .anywhere = true},
    {"collective op=<barrier|bcast|reduce|allreduce|allgather|alltoall> bytes=<8|3000|80000> "
     "ranks=<7|16|28>",
     .anywhere = true},
    {"halo n=<300|4000> grid=<2x8|4x7|5x3> steps=6 <seed=2|rebalance=2>", .anywhere = true},
    {"adi n=32 grid=<4x4|3x8> steps=2", .anywhere = true},
    {"streams streams=4 kernels=3 kernel_time=<50us|1ms> copy=<0|1MB> blocks=<1|20> threads=256 "
     "host_threads=<1|2> ranks=<1|4> layout.accelerator_ranks=<2|4> contexts=<switched|funneled|shared|mps>"},
    {"sar size=32 frames=12 host_threads=<1|3> ranks=<2|4> contexts=<switched|funneled|shared|mps>"},
    {"pic n=48 particles=4 steps=2 iterations=3 placement=<cluster|booster|split>"},
    {"task-pipeline repeat=2"},
    {"pool.cfg"},
    {"trace.txt layout.cpu_ranks=<1|2>"},
    {FC_SOURCE "/tests/fuzz/gpu/nvprof.csv recorded_on=gtx950 contexts=<switched|shared>"},
    {FC_BUILT "/tied.so ranks=<1|4> host_threads=<1|3> layout.cpu_ranks=0 layout.accelerator_ranks=4 "
              "contexts=<switched|funneled|shared|mps>"},
    {FC_PLUGIN_FILE " ranks=<5|28> steps=5", .anywhere = true},
};

/* The seeds take these in turn. */
#define FABRIC " platform.nodes.cluster.accelerator.fabric."
static const char *const places[] = {" accelerated=0", FABRIC "bandwidth=7GB/s", "",
                                     FABRIC "bandwidth=7GB/s" FABRIC "topology=mesh"};

/* The greatest difference in the time or in a part of it, as a share of the time. */
static double distance(const json_t *one, const json_t *other) {
    double apart_s = fabs(number_at(one, "time_s") - number_at(other, "time_s"));
    const char *name = NULL;
    json_t *part = NULL;
    json_object_foreach((json_t *)part_of(one, "breakdown_s"), name, part) {
        apart_s =
            fmax(apart_s, fabs(json_number_value(part) - number_at(part_of(other, "breakdown_s"), name)));
    }
    return apart_s / number_at(one, "time_s");
}

/* Contention can double a rounding error at every step. It shows when `fast` cannot repeat its own time on a
 * machine that differs only in the eleventh digit. */
static bool amplifies_rounding(const char *job, double time_s) {
    for (int digit = 1; digit < 10; digit++) {
        const char *nudge = format("platform.nodes.cluster.within.L=0.5000000000%dus", digit);
        if (fabs(simulated_time(format("%s --engine fast %s", job, nudge)) / time_s - 1) > 1e-7)
            return true;
    }
    return false;
}

typedef struct {
    json_t *workloads;
    int runs, contended, amplifying;
} census;

static void compare(const char *job, bool polls, const char *what, census *seen) {
    const json_t *fast = simulated(format("%s --engine fast", job));
    const json_t *simgrid = simulated(format("%s --engine simgrid", job));
    cr_assert_str_eq(text_at(fast, "engine"), "fast");
    cr_assert_str_eq(text_at(simgrid, "engine"), "simgrid");
    double apart = distance(fast, simgrid);
    bool amplifies = apart > 1e-6 && !polls && amplifies_rounding(job, number_at(fast, "time_s"));
    cr_expect_leq(apart, polls || amplifies ? 0.01 : 1e-6, "%.2g apart: %s", apart, what);
    json_object_set(seen->workloads, text_at(fast, "workload"), json_true());
    seen->runs++;
    seen->contended += number_at(fast, "detail.contended_flows") > 0;
    seen->amplifying += amplifies;
}

Test(engines, agree_on_every_workload_and_machine) {
    const char *asked = g_getenv("FLOPCAST_SEEDS");
    int seeds = asked ? (int)g_ascii_strtoll(asked, NULL, 10) : 12;
    g_autoptr(json_t) workloads = json_object();
    census seen = {workloads};
    for (int seed = 0; seed < seeds; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
        const char *platform = drawn(random, machine);
        scratch_file("machine.cfg", platform);
        scratch_file("pool.cfg", drawn(random, pool));
        scratch_file("trace.txt", drawn(random, trace));
        for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
            const char *job = format("%s -p machine.cfg%s", drawn(random, jobs[i].line),
                                     jobs[i].anywhere ? places[seed % 4] : "");
            compare(job, jobs[i].polls, format("%s, seed %d\n%s", job, seed, platform), &seen);
        }
    }
    for (const fc_workload *const *workload = fc_workloads; *workload; workload++)
        cr_assert(json_object_get(workloads, (*workload)->name), "%s has no job", (*workload)->name);
    cr_log_info("%d runs, %d with contention, %d that amplify rounding", seen.runs, seen.contended,
                seen.amplifying);
    cr_assert_gt(seen.contended, seen.runs / 3);
    cr_assert_lt(seen.amplifying, seen.runs / 50);
}

/* The ranks of this job stay in step only as long as their messages end at exactly the same times. Out of
 * step, it would be 10 % quicker. */
Test(engines, rounding_upsets_no_balance) {
    scratch_file("slow.cfg",
                 "format = 1; network = { bandwidth = \"100 MB/s\"; };"
                 "nodes = { n = { count = 8; cores = 4; memory = \"4 GiB\"; peak = \"10 Gflop/s\"; }; };");
    assert_close(simulated_time("halo -p slow.cfg n=200 steps=400 --engine fast"),
                 simulated_time("halo -p slow.cfg n=200 steps=400 --engine simgrid"), 1e-4);
}
