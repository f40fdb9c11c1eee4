/* Real runs with accelerators: on the host thread, and with the CUDA back end on a mock of CUDA. */
#include "tests/support.h"
#include "validate/native/gpu/shapes.h"

#include <string.h>

#define ON_ACCELERATORS "layout.cpu_ranks=0 layout.accelerator_ranks=4"
#define TWO_NODES "-p gpus.cfg"

static void write_platform(void) {
    scratch_file("gpus.cfg",
                 "format = 1; network = { bandwidth = \"5 GB/s\"; };\n"
                 "nodes = { n = { count = 2; cores = 2; memory = \"1 GiB\"; peak = \"1 Gflop/s\";\n"
                 "  accelerator = { device = \"a100\"; count = 2; memory = \"1 GiB\"; }; }; };");
}

TestSuite(native_accelerators, .init = write_platform);

static void assert_passes(const json_t *run, int accelerators) {
    cr_assert(json_is_true(json_object_get(run, "passed")), "%s", settings_of(run));
    cr_assert_eq(fc_count_or(run, "accelerators", 0), accelerators, "%s", settings_of(run));
}

/* Where a rank's calls of a kernel ran, by the timeline t.json: "accelerator", "kernel", "both" or "nowhere".
 */
static const char *place_of(const char *kernel, int rank) {
    const json_t *events = json_object_get(json_file(scratch_path("t.json")), "traceEvents");
    const char *place = NULL;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        bool is_call = g_strv_contains(WORDS("accelerator", "kernel"), fc_text_or(event, "cat", ""));
        if (is_call && fc_count_or(event, "tid", 0) == rank &&
            g_str_equal(fc_text_or(event, "name", ""), kernel))
            place =
                !place || g_str_equal(place, fc_text_in(event, "cat")) ? fc_text_in(event, "cat") : "both";
    }
    return place ? place : "nowhere";
}

static const json_t *on_host_threads(int processes, const char *job) {
    return really_run(processes, format("%s backend=host --timeline t.json --force", job));
}

Test(native_accelerators, every_workload_computes_where_its_data_lies) {
    const char *const cases[][2] = {{"halo n=13 columns=22 steps=9 grid=2x2", "stencil"},
                                    {"adi n=9 steps=2", "adi_z"},
                                    {"collective op=allreduce bytes=20000 calls=2", "combine"},
                                    {FC_PLUGIN_FILE " cells=100 steps=5", "smooth"},
                                    {"linpack n=150 nb=16 matrix=accelerator", "dtrsv"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_passes(on_host_threads(4, format("%s " ON_ACCELERATORS, cases[i][0])), 4);
        cr_assert_str_eq(place_of(cases[i][1], 0), "accelerator", "%s", cases[i][0]);
    }
    cr_assert_str_eq(place_of("pivot_search", 0), "kernel", "Linpack fetches its panel to the host");
}

#define PLASMA "pic n=24 particles=8 steps=12"

Test(native_accelerators, a_booster_may_be_made_of_accelerators) {
    assert_passes(on_host_threads(2, PLASMA " placement=booster booster_nodes=1 " TWO_NODES), 2);
    cr_assert_str_eq(place_of("push", 1), "accelerator");
    assert_passes(on_host_threads(2, PLASMA " placement=split cluster_nodes=1 booster_nodes=1 " TWO_NODES),
                  4);
    cr_assert_str_eq(place_of("push", 3), "accelerator", "on a spawned rank");
    scratch_file(
        "modules.cfg",
        "format = 1; nodes = { cluster = { count = 1; cores = 1; memory = \"1 GiB\"; peak = \"1 Gflop/s\"; "
        "};\n"
        "  booster = { like = \"cluster\"; cores = 2; accelerator = { device = \"a100\"; count = 2; }; }; "
        "};\n"
        "modules = { cluster = { bandwidth = \"5 GB/s\"; }; booster = { bandwidth = \"5 GB/s\"; }; };\n"
        "gateways = { g = { from = \"cluster\"; to = \"booster\"; bandwidth = \"1 GB/s\"; }; };");
    scratch_file("mix.cfg", "format = 1; workload = \"mix\"; platform = \"modules.cfg\";\n"
                            "jobs = ({ booster_flops = 1e7; bytes = \"1 kB\"; });");
    cr_assert_eq(fc_count_or(on_host_threads(1, "mix.cfg"), "accelerators", 0), 2);
    cr_assert_str_eq(place_of("parallel_work", 2), "accelerator");
}

Test(native_accelerators, a_task_runs_on_what_it_asks_for) {
    const char *job = "task-pipeline repeat=2 tasks.0.flops=1e7 tasks.0.runs_on=cpu tasks.1.flops=1e7 "
                      "tasks.2.flops=1e7 tasks.2.serial_flops=1e7 " TWO_NODES;
    assert_passes(on_host_threads(2, job), 4);
    cr_assert_str_eq(place_of("serial_work", 0), "kernel");
    cr_assert_str_eq(place_of("parallel_work", 0), "both");
    cr_assert_str_eq(place_of("parallel_work", 2), "accelerator");
}

Test(native_accelerators, an_accelerator_counts_if_it_computes_or_its_memory_sends) {
    cr_assert_eq(fc_count_or(on_host_threads(2, "pingpong trips=3 " TWO_NODES), "accelerators", 0), 2);
    cr_assert_eq(
        fc_count_or(on_host_threads(2, "pingpong trips=3 accelerated=0 " TWO_NODES), "accelerators", 0), 0);
}

Test(native_accelerators, staged_data_keeps_its_copies_on_the_host) {
    assert_passes(on_host_threads(2, "halo n=13 steps=5 grid=2x1 accelerator_data=staged layout.cpu_ranks=1 "
                                     "layout.accelerator_ranks=1"),
                  1);
    int accelerated = g_str_equal(place_of("stencil", 1), "accelerator");
    cr_assert_str_eq(place_of("stencil", accelerated), "accelerator");
    cr_assert_str_eq(place_of("pack_rows", accelerated), "kernel");
    cr_assert_str_eq(place_of("stencil", !accelerated), "kernel");
}

/* Each kernel stands for one rule. The offloaded sum must be done before the copy that follows it reads it.
 */
static const char places_plugin[] =
    "#include <flopcast/kernels.h>\n"
    "enum { M = 100000 };\n"
    "typedef struct { fc_rank *rank; fc_data ones, sum, there, back; } state;\n"
    "static fc_demand plan(void *settings, fc_room room) { return (fc_demand){.ranks = 1, .repetitions = 1}; "
    "}\n"
    "static double memory(const void *settings, int rank) { return 32 * M; }\n"
    "static void *prepare(fc_rank *rank, const void *settings) {\n"
    "  state *s = fc_alloc(rank, sizeof *s);\n"
    "  *s = (state){rank, fc_bulk_in(rank, 8 * M, FC_IN_HOST), fc_bulk_in(rank, 8 * M, FC_IN_HOST),\n"
    "               fc_bulk(rank, 8 * M), fc_control(fc_alloc(rank, 8 * M))};\n"
    "  for (int i = 0; i < M; i++) ((double *)fc_address(s->ones))[i] = 1;\n"
    "  return s; }\n"
    "static void run(void *given) { state *s = given;\n"
    "  fc_compute(s->rank, &(fc_call){&fc_dscal, M, .b = s->ones, .c = s->sum});\n"
    "  fc_request *sum = fc_offload(s->rank, &(fc_call){&fc_combine, M, .a = s->ones, .c = s->sum});\n"
    "  fc_compute(s->rank, &(fc_call){&fc_copy, M, 1, .a = s->sum, .c = s->there});\n"
    "  fc_wait(s->rank, sum);\n"
    "  fc_compute(s->rank, &(fc_call){&fc_transpose, 1, M, .a = s->there, .c = fc_matrix(s->back, 1)}); }\n"
    "static fc_verdict check(void *given) { double last = ((double *)((state *)given)->back.base)[M - 1];\n"
    "  return (fc_verdict){last, last == 1}; }\n"
    "static const fc_workload places = {\"places\", \"\", (const fc_setting[]){{0}}, 1,\n"
    "  .activities = (const char *const[]){\"all\", 0}, .plan = plan, .memory = memory, .prepare = prepare,\n"
    "  .run = run, .check = check, .check_name = \"last\"};\n"
    "FC_PLUGIN(places);\n";

static const char *places_job(void) {
    scratch_file("places.c", places_plugin);
    outcome built = shell("cc -shared -fPIC -I " FC_BIN "/../include places.c -o places.so");
    cr_assert_eq(built.status, 0, "%s", built.err);
    return "./places.so " ON_ACCELERATORS;
}

Test(native_accelerators, a_plugin_places_its_data_and_offloads_any_kernel) {
    assert_passes(on_host_threads(1, places_job()), 1);
    cr_assert_str_eq(place_of("dscal", 0), "kernel");
    for (const char *const *kernel = WORDS("combine", "copy", "transpose"); *kernel; kernel++)
        cr_assert_str_eq(place_of(*kernel, 0), "accelerator", "%s", *kernel);
}

/* ---- flopcast-gpu ---- */

Test(native_accelerators, dgemm_by_shape_gives_back_the_figures_of_the_model) {
    fc_shape_times times = {4096};
    const double halves[3] = {40, 0, 90};
    double flop_s = (1 + (40.0 + 90.0) / 4096) / 5e13;
    times.cube_s = 2 * 0x1p36 * flop_s;
    for (int dimension = 0; dimension < 3; dimension++) {
        for (int shape = 0; shape < FC_THIN_SHAPES; shape++) {
            double thin = 512 >> shape;
            times.thin_s[dimension][shape] =
                2 * 0x1p24 * thin * (flop_s + halves[dimension] * (1 / thin - 1.0 / 4096) / 5e13);
        }
    }
    times.thin_s[1][0] *= 0.999; /* a thin call that seems the faster gives no negative figure */
    fc_kernel_speed speed = fc_speed_by_shape(&times);
    assert_close(speed.rate, 5e13, 1e-9);
    assert_close(speed.half_m, 40, 1e-9);
    cr_assert_eq(speed.half_n, 0);
    assert_close(speed.half_k, 90, 1e-9);
}

static const fc_accelerator *measured_by(const char *name, const char *workloads) {
    outcome done = program(format(FC_BUILT "/%s", name),
                           format("-o gpu --force --rounds 1 --quick --workloads %s", workloads));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return &platform_of(strchr(text_file("gpu/device.cfg"), '\n'))->types[0].accelerator;
}

Test(native_accelerators, the_measured_stencil_and_linpack_are_predicted_on_the_accelerator) {
    measured_by("gpu-rehearsal", "halo,linpack");
    for (const char *const *key = WORDS("sustained_bandwidth", "half_k", "core_bandwidth"); *key; key++)
        assert_contains(text_file("gpu/device.cfg"), *key);
    outcome done = flopcast("validate gpu/runs.json -p gpu/device.cfg --json");
    const json_t *compared = json_of(done);
    cr_assert_eq(json_array_size(part_of(compared, "runs")), 4);
    assert_contains(text_at(compared, "runs.0.case"), "halo");
    assert_contains(text_at(compared, "runs.3.case"), "linpack");
    for (int run = 0; run < 4; run++)
        assert_contains(text_at(compared, format("runs.%d.placement", run)), "1 core + accelerator");

    done = program(FC_BUILT "/gpu-rehearsal", "-o other --workloads halo,adi");
    cr_assert_eq(done.status, 2);
    assert_contains(done.err, "--workloads: expected some of streams,sar,halo,linpack");
    scratch_file("runs.json",
                 "{\"gpu\": \"\", \"runs\": [{\"job\": \"halo workload=x\", \"times_s\": [1]}]}");
    assert_refused("validate runs.json -p gpu/device.cfg", "not as flopcast-gpu writes them");
}

/* ---- The CUDA back end. The mock has two GPUs. ---- */

#ifdef FC_WITH_CUDA
static outcome mocked(int processes, const char *job) {
    (void)remove(scratch_path("cuda.log"));
    g_setenv("MOCK_CUDA_LOG", scratch_path("cuda.log"), TRUE);
    const char *const variables[][2] = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                        {"OMPI_MCA_mpi_yield_when_idle", "1"},
                                        {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                                        {"OMPI_MCA_pml", "ob1"},
                                        {"OMPI_MCA_btl", "self,vader,tcp"},
                                        {"OMPI_MCA_btl_tcp_if_include", "lo"},
                                        {"OMPI_MCA_oob_tcp_if_include", "lo"},
                                        {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},
                                        {"OMPI_MCA_plm_rsh_agent", "false"},
                                        {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
                                        {"PRTE_MCA_plm_ssh_agent", "false"},
                                        {"ASAN_OPTIONS", "detect_leaks=0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        g_setenv(variables[i][0], variables[i][1], TRUE);
    return program(FC_MPIEXEC, format("-n %d " FC_BUILT
                                      "/mock-native run %s backend=cuda --timeline t.json --force --json",
                                      processes, job));
}

static const json_t *on_mock(int processes, const char *job) {
    return json_array_get(runs_of(mocked(processes, job)), 0);
}

static bool has_logged(const char *line) {
    return strstr(text_file("cuda.log"), line) != NULL;
}

/* The kernels that the run's note says were left to the host. */
static const char *declined_in(const json_t *run) {
    const json_t *notes = json_object_get(run, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const char *list = strstr(json_string_value(json_array_get(notes, i)), "no body for calls of ");
        list = list ? list + strlen("no body for calls of ") : NULL;
        if (list)
            return format("%.*s", (int)(strstr(list, ", so ") - list), list);
    }
    return "";
}

Test(native_accelerators, a_resident_field_stays_on_the_gpu) {
    const json_t *run = on_mock(4, "halo n=150 columns=77 steps=4 grid=2x2 " ON_ACCELERATORS);
    assert_passes(run, 2);
    cr_assert_str_eq(declined_in(run), "");
    cr_assert(has_logged("device 1") && has_logged("prefetch") && has_logged("kernel on managed"));
    cr_assert(has_logged("copy from managed to pageable"), "MPI gets a copy on the host");
    cr_assert(has_logged("cublasCreate"),
              "cuBLAS starts before the timed part, which may or may not call it");
}

Test(native_accelerators, the_gpus_mover_agrees_with_the_cpus) {
    const json_t *cpu = really_run(1, PLASMA " placement=cluster");
    const json_t *gpu = on_mock(2, PLASMA " placement=split cluster_nodes=1 booster_nodes=1 " TWO_NODES);
    assert_passes(gpu, 4);
    cr_assert_str_eq(place_of("deposit", 3), "accelerator");
    cr_assert_str_eq(declined_in(gpu), "load_particles, helmholtz, cg_update");
    assert_close(number_at(gpu, "kinetic_energy"), number_at(cpu, "kinetic_energy"), 1e-9);
    assert_close(number_at(gpu, "field_energy"), number_at(cpu, "field_energy"), 1e-9);
}

Test(native_accelerators, linpack_solves_through_cublas_from_either_memory) {
    for (const char *const *grid = WORDS("1x2", "2x1 swap=0 trsm=split", "2x1 swap=1"); *grid; grid++) {
        const json_t *run =
            on_mock(2, format("linpack n=150 nb=16 matrix=accelerator grid=%s " ON_ACCELERATORS, *grid));
        assert_passes(run, 2);
        cr_assert_str_eq(declined_in(run), "");
        cr_assert(has_logged("cublasDgemm on managed") && has_logged("cublasDtrsm on managed"));
    }
    assert_passes(on_mock(2, "linpack n=150 nb=16 grid=2x1 panel=accelerator " ON_ACCELERATORS), 2);
    assert_passes(on_mock(2, "linpack n=150 nb=16 grid=2x1 matrix=host " ON_ACCELERATORS), 2);
    cr_assert_str_eq(place_of("dgemm", 0), "both");
    cr_assert(has_logged("cublasXtDgemm on pinned") && !has_logged("cublasXtDgemm on pageable"));
}

Test(native_accelerators, a_plugin_runs_its_gpu_body_or_says_that_it_has_none) {
    const char *job = "cells=3000 steps=5 " ON_ACCELERATORS;
    assert_passes(on_mock(2, format(FC_BUILT "/mock-heat.so %s", job)), 2);
    cr_assert_str_eq(place_of("smooth", 0), "accelerator");
    assert_passes(on_mock(1, format(FC_BUILT "/mock-heat.so accelerator_data=staged %s", job)), 1);
    cr_assert(has_logged("kernel on pinned") && !has_logged("kernel on managed"));
    const json_t *run = on_mock(1, format(FC_PLUGIN_FILE " %s", job));
    assert_passes(run, 0);
    cr_assert_str_eq(declined_in(run), "smooth");

    run = on_mock(1, places_job());
    assert_passes(run, 1);
    cr_assert_str_eq(declined_in(run), "transpose", "which writes to pageable memory");
}

Test(native_accelerators, a_gpu_that_fails_stops_the_run_with_its_reason) {
    const char *const cases[][3] = {
        {"MOCK_CUDA_FAIL", "cudaMallocManaged", "allocating managed memory: out of memory"},
        {"MOCK_CUDA_FAIL", "cublasCreate", "cuBLAS does not start"},
        {"MOCK_CUDA_DEVICE", "5 2", "cannot migrate managed memory"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_setenv(cases[i][0], cases[i][1], TRUE);
        outcome done = program(FC_BUILT "/mock-gpu", "-o gpu --rounds 1 --quick");
        g_unsetenv(cases[i][0]);
        cr_assert_eq(done.status, 1);
        assert_contains(done.err, cases[i][2]);
    }
    g_setenv(cases[0][0], cases[0][1], TRUE);
    outcome done = mocked(1, "linpack n=50 matrix=accelerator " ON_ACCELERATORS);
    cr_assert_eq(done.status, 1);
    assert_contains(done.err, format("the accelerator of rank 0 failed: %s", cases[0][2]));
}

Test(native_accelerators, the_radar_kernels_focus_an_image_in_several_contexts) {
    assert_passes(on_mock(1, "sar size=64 frames=4 host_threads=2 contexts=switched"), 1);
    cr_assert(has_logged("kernel on device") && !has_logged("cublasCreate"));
}

/* The mock takes the device away for 2 ms after each 1 ms. */
Test(native_accelerators, a_timed_block_does_not_count_the_time_that_it_is_preempted) {
    on_mock(1, "streams streams=1 kernels=1 kernel_time=30ms blocks=1 threads=32");
    cr_assert(has_logged("spun for 30 ms"), "%s", text_file("cuda.log"));
}

Test(native_accelerators, the_peaks_follow_from_the_sms_and_the_clock) {
    /* SMs x lanes x 2 flop x clock; a half of that or a 64th in double precision; doubled by tensor cores */
    const struct {
        const char *device;
        double single, vector, matrix;
    } cases[] = {{"9 0 132 1980000 2", 66.9e12, 33.45e12, 66.9e12},
                 {"8 0 108 1410000 2", 19.49e12, 9.746e12, 19.49e12},
                 {"8 6 84 1740000 64", 37.42e12, 584.6e9, 584.6e9}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_setenv("MOCK_CUDA_DEVICE", cases[i].device, TRUE);
        const fc_accelerator *described = measured_by("mock-gpu", "linpack");
        assert_close(described->single_peak, cases[i].single, 1e-3);
        assert_close(described->vector_peak, cases[i].vector, 1e-3);
        assert_close(described->peak, cases[i].matrix, 1e-3);
    }
}

/* The compiler leaves its command line with each GPU's code. */
Test(native_accelerators, there_is_code_for_a100_and_h100) {
    cr_assert_eq(shell("grep -q -a -e '-arch sm_80' " FC_BIN "/flopcast-gpu").status, 0);
    cr_assert_eq(shell("grep -q -a -e '-arch sm_90' " FC_BIN "/flopcast-gpu").status, 0);
}
#endif
