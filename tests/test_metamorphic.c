/* Changes to a job or a machine whose effect is known without knowing the answer, on every workload. */
#include "base/random.h"
#include "tests/support.h"
#include "workloads/workloads.h"

#include <math.h>

/* Each $ is followed by a figure, which is a rate or a time to be scaled. */
static const char machine[] =
    "format = 1;\n"
    "nodes = {\n"
    "  FIRST = { count = 3; cores = 4; sockets = 2; memory = \"8 GiB\"; peak = \"$20 Gflop/s\"; module = "
    "\"cluster\";\n"
    "    core_bandwidth = \"$4 GB/s\"; alone_rate = 1.2; alone_bandwidth = 1.5; kernels = { dgemm = { half_k "
    "= 8; overhead = \"$2 us\"; variation = 0.02; }; };\n"
    "    within = { L = \"$0.5 us\"; G = \"$0.5 ns/B\"; bandwidth = \"$3 GB/s\"; rendezvous = 4096; };\n"
    "    accelerator = { peak = \"$100 Gflop/s\"; memory = \"2 GiB\"; capability = \"3.5\"; sms = 2; queues "
    "= 1; launch "
    "= \"$4 us\"; lock = \"$2 us\";\n"
    "      dispatch = \"$2 us\"; context_switch = \"$20 us\"; time_slice = \"$2 ms\"; link = { bandwidth = "
    "\"$4 GB/s\"; "
    "latency = \"$10 us\"; }; }; };\n"
    "  SECOND = { count = 4; cores = 8; memory = \"8 GiB\"; peak = \"$10 Gflop/s\"; module = \"booster\";\n"
    "    alone_bandwidth = 3; within = { L = \"$1 us\"; G = \"$1 GB/s\"; }; };\n"
    "};\n"
    "modules = {\n"
    "  cluster = { bandwidth = \"$1 GB/s\"; L = \"$2 us\"; os = \"$0.2 us\"; or = \"$0.4 us\"; g = \"$1 "
    "us\"; rendezvous = 16384;  };\n"
    "  booster = { bandwidth = \"$2 GB/s\"; L = \"$1 us\"; topology = \"torus\"; x = 2; y = 2; hop_latency = "
    "\"$0.1 us\"; spawn = \"$4 ms\"; };\n"
    "};\n"
    "gateways = { bridge = { from = \"cluster\"; to = \"booster\"; count = 1; bandwidth = \"$0.5 GB/s\"; "
    "latency = \"$1 us\"; }; };\n";

static const char pool[] = "format = 1; workload = \"mix\"; bus = \"$2 GB/s\";\n"
                           "jobs = ({ copies = 3; booster_nodes = 2; offloads = 2; cluster_time = \"$2 ms\"; "
                           "booster_flops = 1e8; bytes = 90000; });\n";

/* Jobs of one workload differ where a key of it matters only in some. */
static const char *const jobs[] = {
    "linpack n=700 nb=96 grid=4x3 layout.accelerator_ranks=1 forward=thread split=fixed",
    "linpack n=500 nb=32 grid=4x4 swap=1 nbmin=4 ndiv=3 layout.accelerator_ranks=1",
    "linpack n=400 nb=64 grid=2x1 matrix=accelerator layout.accelerator_ranks=1",
    "linpack n=600 nb=64 grid=2x3 schedule=vendor piece=8KiB layout.accelerator_ranks=2",
    "kernel size=200 calls=3",
    "pingpong bytes=40000 pattern=burst trips=3",
    "collective op=allreduce bytes=80000 ranks=18 calls=2",
    "collective op=allgather bytes=800 ranks=6",
    "halo n=600 grid=2x8 steps=6",
    "halo n=600 steps=3",
    "halo n=600 steps=3 accelerator_data=staged",
    "adi n=24 grid=4x4 steps=2",
    ("streams streams=3 kernels=2 kernel_time=$1ms copy=1MB blocks=20 threads=256 host_threads=2 "
     "contexts=switched"),
    "streams streams=3 kernels=1 kernel_time=$0.25ms copy=1MB",
    "sar size=32 frames=6 host_threads=2 ranks=2",
    "pic n=48 particles=4 steps=2 iterations=3",
    "task-pipeline repeat=2",
    "pool.cfg",
    "pool.cfg assignment=fixed",
    "mpi.txt",
    "gpu.csv recorded_on=gtx950 contexts=switched",
    NULL};

/* At a power of two the arithmetic is exact, so that no tie falls another way. */
static const char *at_speed(const char *text, double speed) {
    g_autoptr(GString) out = g_string_new(NULL);
    for (char *end = NULL; *text; text++) {
        if (*text == '$') {
            double figure = g_ascii_strtod(text + 1, &end);
            g_string_append_printf(out, "%g", end[strspn(end, " ")] == 'G' ? figure * speed : figure / speed);
            text = end;
        }
        g_string_append_c(out, *text);
    }
    return format("%s", out->str);
}

static void write_inputs(double speed, const char *first, const char *second) {
    g_autoptr(GString) text = g_string_new(at_speed(machine, speed));
    g_string_replace(text, "FIRST", first, 0);
    g_string_replace(text, "SECOND", second, 0);
    scratch_file(format("%g.cfg", speed), text->str);
    scratch_file("pool.cfg", at_speed(pool, speed));
    scratch_file("mpi.txt", "0 compute 1e6\n0 send 1 0 90000\n0 compute 1e5\n0 allreduce 8 0\n1 recv 0 0 "
                            "90000\n1 allreduce 8 0\n");
    g_autofree char *gpu = NULL;
    cr_assert(g_file_get_contents(FC_SOURCE "/tests/fuzz/gpu/nvprof.csv", &gpu, NULL, NULL));
    scratch_file("gpu.csv", gpu);
}

static const char *line_of(const char *job, double speed, const char *more) {
    return format("%s -p %g.cfg%s", at_speed(job, speed), speed, more);
}

Test(metamorphic, every_workload_is_here) {
    write_inputs(1, "a", "b");
    g_autoptr(json_t) seen = json_object();
    for (const char *const *job = jobs; *job; job++)
        json_object_set(seen, text_at(simulated(line_of(*job, 1, "")), "workload"), json_true());
    for (const fc_workload *const *workload = fc_workloads; *workload; workload++)
        cr_assert(json_object_get(seen, (*workload)->name), "%s has no job", (*workload)->name);
}

/* A derived figure is kept as it is computed, so only the stated ones need scaling. */
Test(metamorphic, a_machine_twice_as_fast_in_everything_takes_half_the_time) {
    for (const char *const *job = jobs; *job; job++) {
        write_inputs(1, "a", "b");
        double time_s = simulated_time(line_of(*job, 1, ""));
        write_inputs(2, "a", "b");
        double ratio = simulated_time(line_of(*job, 2, "")) / time_s;
        cr_expect_leq(fabs(ratio - 0.5), 1e-6, "%s: %.9f", *job, ratio);
    }
}

/* All of a result that no name or setting shows in. */
static json_t *figures_of(const json_t *run) {
    json_t *figures = json_pack("{s:f}", "time_s", number_at(run, "time_s"));
    for (const char *const *key =
             WORDS("breakdown_s", "kernels_s", "messages", "ranks", "nodes", "sm_occupancy");
         *key; key++)
        json_object_set(figures, *key, json_object_get(run, *key));
    return figures;
}

Test(metamorphic, neither_names_nor_observers_change_anything) {
    for (int i = 0; jobs[i]; i++) {
        write_inputs(1, "a", "b");
        g_autoptr(json_t) plain = figures_of(simulated(line_of(jobs[i], 1, "")));
        g_autoptr(json_t) observed = figures_of(
            simulated(line_of(jobs[i], 1, format(" --timeline t.json --report r.html --otf2 %d", i))));
        write_inputs(1, "zebra", "aardvark");
        g_autoptr(json_t) renamed = figures_of(simulated(line_of(jobs[i], 1, "")));
        cr_expect(json_equal(plain, observed), "%s", jobs[i]);
        cr_expect(json_equal(plain, renamed), "%s", jobs[i]);
    }
}

Test(metamorphic, every_byte_that_is_sent_is_received) {
    write_inputs(1, "a", "b");
    double all_bytes = 0;
    for (const char *const *job = jobs; *job; job++) {
        simulated(line_of(*job, 1, " --timeline t.json --timeline-ranks all"));
        const json_t *events = part_of(json_file(scratch_path("t.json")), "traceEvents");
        g_autoptr(json_t) under_way = json_object(); /* by sender and receiver */
        for (size_t i = 0; i < json_array_size(events); i++) {
            const json_t *event = json_array_get(events, i);
            bool sends = g_strcmp0(fc_text_or(event, "cat", NULL), "send") == 0;
            if (!sends && g_strcmp0(fc_text_or(event, "cat", NULL), "receive") != 0)
                continue;
            const char *ends[] = {"args.peer", "tid"};
            const char *pair = format("%g>%g", number_at(event, ends[sends]), number_at(event, ends[!sends]));
            json_object_set_new(under_way, pair,
                                json_real(fc_number_or(under_way, pair, 0) +
                                          (sends ? 1 : -1) * number_at(event, "args.bytes")));
            all_bytes += number_at(event, "args.bytes");
        }
        for (void *at = json_object_iter(under_way); at; at = json_object_iter_next(under_way, at))
            cr_expect_eq(json_real_value(json_object_iter_value(at)), 0, "%s: %s", *job,
                         json_object_iter_key(at));
    }
    cr_assert_gt(all_bytes, 1e7);
}

static bool moves(const char *job, const json_t *plain, const char *key, const char *value) {
    outcome done = flopcast(format("run %s --json", line_of(job, 1, format(" %s=%s", key, value))));
    g_autoptr(json_t) changed = done.status == 0 ? figures_of(json_array_get(runs_of(done), 0)) : NULL;
    return changed && !json_equal(changed, plain);
}

static const char *const *values_for(const fc_setting *setting) {
    static const char *const counts[] = {"2", "3", "1", "0", "64", "0.25", "1000", NULL};
    static const char *const others[] = {"2x2", "3ms", "7GB/s", NULL};
    return setting->type == FC_CHOICE                                ? setting->choices
           : setting->type <= FC_BYTES || setting->type == FC_NUMBER ? counts
                                                                     : others;
}

/* Lists and texts have tests of their own, and the residual's threshold is for a real run. */
Test(metamorphic, every_key_of_a_workload_moves_some_result) {
    skip_if_sanitized();
    write_inputs(1, "a", "b");
    g_autoptr(json_t) moved = json_object();
    for (const char *const *job = jobs; *job; job++) {
        const json_t *run = simulated(line_of(*job, 1, ""));
        g_autoptr(json_t) plain = figures_of(run);
        for (const fc_setting *setting = fc_workload_named(text_at(run, "workload"))->settings; setting->key;
             setting++) {
            const char *name = format("%s %s", text_at(run, "workload"), setting->key);
            bool done = setting->type >= FC_TEXT || g_str_equal(name, "linpack threshold") ||
                        json_is_true(json_object_get(moved, name));
            for (const char *const *value = values_for(setting); *value && !done; value++)
                done = moves(*job, plain, setting->key, *value);
            json_object_set_new(moved, name, json_boolean(done));
        }
    }
    for (void *at = json_object_iter(moved); at; at = json_object_iter_next(moved, at))
        cr_expect(json_is_true(json_object_iter_value(at)), "%s moves nothing", json_object_iter_key(at));
}

Test(metamorphic, every_rate_and_time_of_the_machine_moves_some_result) {
    skip_if_sanitized();
    write_inputs(1, "a", "b");
    g_autoptr(GArray) times_s = g_array_new(FALSE, FALSE, sizeof(double));
    for (const char *const *job = jobs; *job; job++)
        g_array_append_vals(times_s, &(double){simulated_time(line_of(*job, 1, ""))}, 1);
    for (const char *mark = strchr(machine, '$'); mark; mark = strchr(mark + 1, '$')) {
        g_autoptr(GString) text = g_string_insert_c(g_string_new(machine), mark + 1 - machine, '7');
        scratch_file("1.cfg", at_speed(text->str, 1));
        bool moved = false;
        for (guint i = 0; jobs[i] && !moved; i++)
            moved = simulated_time(line_of(jobs[i], 1, "")) != g_array_index(times_s, double, i);
        cr_expect(moved, "...%.40s moves nothing", mark - 24);
    }
}

/* ---- A time never falls as a message or a problem grows, but where docs/models.md says that it can ---- */

typedef struct {
    const char *job, *key;
    GArray *sizes;      /* of int64_t */
    int64_t changes[3]; /* the first size of each further protocol or algorithm */
} growth;

static int by_size(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* Sizes up to 8 MiB, from every range alike, and those on both sides of each change. */
static void draw_sizes(growth *of) {
    enum { DRAWS = 10 };
    of->sizes = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (uint64_t draw = 0; draw < DRAWS; draw++) {
        double octave = 23 * ((double)draw + fc_uniform(fc_hash(g_str_hash(of->job), draw))) / DRAWS;
        g_array_append_vals(of->sizes, (int64_t[]){(int64_t)exp2(octave), (int64_t)exp2(octave) + 1}, 2);
    }
    for (const int64_t *change = of->changes; *change; change++)
        g_array_append_vals(of->sizes, (int64_t[]){*change - 1, *change}, 2);
    g_array_sort(of->sizes, by_size);
    for (guint i = of->sizes->len - 1; i > 0; i--)
        if (g_array_index(of->sizes, int64_t, i) == g_array_index(of->sizes, int64_t, i - 1))
            g_array_remove_index(of->sizes, i);
}

/* Uneven shares stagger the ranks, so that their messages meet differently on a shared link: hence 1 %. */
static void expect_no_fall(growth of) {
    if (!of.sizes)
        draw_sizes(&of);
    g_autoptr(GArray) sizes = of.sizes;
    const char *line = format("sweep %s --exact --json %s=", of.job, of.key);
    for (guint i = 0; i < sizes->len; i++)
        line = format("%s%s%" G_GINT64_FORMAT, line, i > 0 ? "," : "", g_array_index(sizes, int64_t, i));
    const json_t *runs = runs_of(flopcast(line));
    double longest_s = 0;
    for (guint i = 0; i < sizes->len; i++) {
        int64_t size = g_array_index(sizes, int64_t, i);
        double time_s = number_at(runs, format("%u.time_s", i));
        if (size == of.changes[0] || size == of.changes[1])
            longest_s = 0;
        cr_expect_geq(time_s, 0.99 * longest_s, "%s: %g s falls to %g at %s=%" G_GINT64_FORMAT, of.job,
                      longest_s, time_s, of.key, size);
        longest_s = MAX(longest_s, time_s);
    }
    cr_expect_gt(longest_s, number_at(runs, "0.time_s"), "%s", of.job);
}

/* Each sends all its messages by one protocol. */
static const char *const *one_protocol_platforms(void) {
    static const char *const kinds[][2] = {
        {"1 TiB", "bandwidth = \"1 Gb/s\"; L = \"20 us\";"},
        {"0 B",
         "bandwidth = \"100 Gb/s\"; L = \"1 us\"; os = \"0.2 us\"; topology = \"torus\"; x = 4; y = 2;"}};
    static const char *const names[] = {"eager.cfg", "rendezvous.cfg", NULL};
    for (int i = 0; names[i]; i++)
        scratch_file(names[i],
                     format("format = 1; nodes = { n = { count = 8; cores = 4; memory = \"64 GiB\"; peak = "
                            "\"20 Gflop/s\"; within = { rendezvous = \"%s\"; }; }; };"
                            "network = { rendezvous = \"%s\"; %s };",
                            kinds[i][0], kinds[i][0], kinds[i][1]));
    return names;
}

static growth collective(const char *op, const char *platform, int64_t ranks) {
    growth of = {format("collective library=textbook op=%s -p %s ranks=%d", op, platform, (int)ranks),
                 "bytes"};
    bool power_of_two = (ranks & (ranks - 1)) == 0;
    if (g_str_equal(op, "bcast") && ranks >= 8) {
        of.changes[0] = (12 << 10) + 1;
        of.changes[1] = power_of_two ? 512 << 10 : 0;
    }
    if (g_str_equal(op, "allreduce"))
        of.changes[0] = (2 << 10) + 1;
    if (g_str_equal(op, "alltoall")) {
        of.changes[0] = (32 << 10) + 1;
        of.changes[1] = ranks >= 8 ? 257 : 0;
    }
    if (g_str_equal(op, "allgather"))
        of.changes[0] = ((power_of_two ? 512 << 10 : 80 << 10) + ranks - 1) / ranks;
    return of;
}

Test(metamorphic, a_collective_gets_faster_with_size_only_where_its_algorithm_changes) {
    for (const char *const *platform = one_protocol_platforms(); *platform; platform++)
        for (const char *const *op = WORDS("bcast", "reduce", "allreduce", "allgather", "alltoall"); *op;
             op++)
            for (const int64_t *ranks = (const int64_t[]){5, 12, 16, 0}; *ranks; ranks++)
                expect_no_fall(collective(*op, *platform, *ranks));
}

Test(metamorphic, a_broadcast_changes_algorithm_by_its_whole_size_and_not_by_a_ranks_share) {
    const char *job =
        "collective -p example accelerated=0 library=textbook socket_order=block op=bcast ranks=256 bytes=";
    double below_s = simulated_time(format("%s%d", job, 256 * (12 << 10) - 1));
    for (int more = 0; more <= 256; more += 256)
        assert_close(simulated_time(format("%s%d", job, 256 * (12 << 10) + more)), below_s, 1e-3);
    cr_assert_lt(below_s, 1.5e-3, "a binomial tree takes 3 ms");
}

Test(metamorphic, a_message_gets_faster_with_size_only_where_its_protocol_changes) {
    one_protocol_platforms();
    for (const char *const *pattern = WORDS("bounce", "burst", "exchange"); *pattern; pattern++) {
        const char *job = format("pingpong trips=2 pattern=%s -p", *pattern);
        for (const char *const *platform = WORDS("eager.cfg", "rendezvous.cfg"); *platform; platform++)
            expect_no_fall((growth){format("%s %s", job, *platform), "bytes"});
        expect_no_fall((growth){format("%s example", job), "bytes", NULL, {64 << 10}});
        expect_no_fall((growth){format("%s example accelerated=0", job), "bytes", NULL, {64 << 10}});
        expect_no_fall((growth){format("%s example layout.nodes=1", job), "bytes", NULL, {4 << 10}});
    }
}

/* Linpack's pivots, and so the rows that it swaps, are drawn anew for each n. So it grows by whole blocks. */
Test(metamorphic, a_larger_problem_never_takes_less_time) {
    const struct {
        const char *job, *key;
        int64_t first, step;
    } problems[] = {{"linpack nb=16 grid=2x3", "n", 250, 16},
                    {"linpack nb=16 grid=3x4 bcast=4 swap=1", "n", 256, 16},
                    {"halo grid=2x3 steps=4", "n", 510, 1},
                    {"adi grid=2x2 steps=2", "n", 20, 1},
                    {"pic particles=4 steps=2 iterations=3", "n", 128, 16},
                    {FC_PLUGIN_FILE " ranks=6 steps=5", "cells", 6000, 1}};
    for (const char *const *platform = one_protocol_platforms(); *platform; platform++) {
        for (size_t i = 0; i < G_N_ELEMENTS(problems); i++) {
            growth of = {format("%s -p %s", problems[i].job, *platform), problems[i].key,
                         g_array_new(FALSE, FALSE, sizeof(int64_t))};
            for (int64_t step = 0; step < 8; step++)
                g_array_append_vals(of.sizes, &(int64_t){problems[i].first + step * problems[i].step}, 1);
            expect_no_fall(of);
        }
    }
    expect_no_fall((growth){"streams -p k20 streams=3 kernels=2", "copy"});
    expect_no_fall((growth){"sar -p k20 frames=4", "size",
                            g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(int64_t)),
                                                (int64_t[]){32, 64, 128, 256, 512, 1024}, 6)});
}
