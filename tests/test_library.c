/* libflopcast through its public interface, held against the command line. */
#include "flopcast/simulator.h"
#include "tests/support.h"

#include <math.h>
#include <unistd.h>

static fc_job_request *request_for(const char *name, const char *const *words) {
    fc_job_request *request = fc_job_request_new(test_context(), name, NULL);
    cr_assert_not_null(request);
    for (; *words; words++)
        cr_assert(fc_job_request_set_word(request, *words, NULL));
    return request;
}

static fc_result *result_of(fc_job_request *request, const fc_run_options *options) {
    g_autoptr(GError) error = NULL;
    fc_plan *plan = fc_plan_new(request, 0, &error);
    fc_result *result = plan ? fc_simulate(plan, options, &error) : NULL;
    cr_assert_not_null(result, "%s", error ? fc_error_message(error) : "");
    fc_plan_free(plan);
    return result;
}

static double time_for(fc_job_request *request) {
    fc_result *result = result_of(request, NULL);
    double time_s = result->time_s;
    fc_result_free(result);
    return time_s;
}

Test(library, a_result_is_what_the_command_line_prints) {
    for (const char *const *line =
             WORDS("linpack platform=example n=2000 grid=2x3 platform.network.L=3us", "simple-hyperq",
                   "pic platform=deep n=1024 particles=1 steps=1 iterations=2");
         *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        fc_job_request *request = request_for(words[0], (const char *const *)words + 1);
        fc_result *result = result_of(request, NULL);
        g_autofree char *text = fc_result_to_json(result);
        g_autoptr(json_t) run = json_loads(text, 0, NULL);
        cr_assert(json_equal(run, simulated(*line)), "%s", *line);
        fc_result_free(result);
        fc_job_request_free(request);
    }
}

Test(library, a_changed_copy_of_a_platform_is_an_override_and_leaves_the_first_alone) {
    fc_platform *first = fc_platform_load(test_context(), "example", NULL);
    fc_platform *copy = fc_platform_copy(first);
    cr_assert(fc_platform_set(copy, "network.bandwidth", "1 GB/s", NULL));
    fc_job_request *request = request_for("pingpong", WORDS("bytes=1MB"));
    fc_job_request_set_platform(request, copy);
    cr_assert(fc_platform_set(copy, "network.bandwidth", "2 GB/s", NULL));
    assert_close(time_for(request),
                 simulated_time("pingpong -p example bytes=1MB platform.network.bandwidth=1GB/s"), 1e-13);
    fc_job_request_set_platform(request, first);
    fc_platform_free(first);
    assert_close(time_for(request), simulated_time("pingpong -p example bytes=1MB"), 1e-13);
    fc_platform_free(copy);
    fc_job_request_free(request);
}

Test(library, a_refused_change_leaves_the_platform_as_it_was) {
    fc_platform *platform = fc_platform_load(test_context(), "example", NULL);
    g_autofree char *before = fc_platform_figure(platform, "network.bandwidth", NULL);
    fc_error *error = NULL;
    cr_assert_not(fc_platform_set(platform, "network.bandwidth", "3 W", &error));
    cr_assert_eq(fc_error_status(error), 2);
    assert_contains(fc_error_message(error), "network.bandwidth=3 W");
    g_autofree char *after = fc_platform_figure(platform, "network.bandwidth", NULL);
    cr_assert_str_eq(after, before);
    cr_assert(fc_platform_set(platform, "network.L", "2 us", NULL));
    cr_assert_null(fc_platform_figure(platform, "network.colour", NULL));
    fc_error_free(error);
    fc_platform_free(platform);
}

Test(library, a_plan_outlasts_its_request_and_a_result_its_context) {
    fc_context *context = fc_context_new(fc_workloads);
    fc_job_request *request = fc_job_request_new(context, "halo", NULL);
    fc_job_request_name_platform(request, "example");
    fc_job_request_set(request, "grid", "2x2");
    fc_job_request_set(request, "n", "100");
    fc_plan *plan = fc_plan_new(request, 0, NULL);
    fc_job_request_set(request, "n", "200");
    fc_job_request_free(request);
    cr_assert_eq(fc_plan_ranks(plan), 4);
    fc_result *result = fc_simulate(plan, NULL, NULL);
    fc_plan_free(plan);
    fc_context_free(context);
    cr_assert_eq(fc_result_setting(result, "n")->number, 100);
    cr_assert_str_eq(fc_result_setting(result, "grid")->text, "2x2");
    cr_assert_str_eq(result->platform, "example");
    fc_result_free(result);
}

Test(library, what_a_result_lacks_is_never_zero) {
    fc_job_request *request = request_for("pingpong", WORDS("platform=example"));
    fc_result *result = result_of(request, NULL);
    cr_assert(isnan(result->gflops) && isnan(result->measured_s));
    cr_assert(result->launch_count == FC_MISSING && !result->profile && !result->parts.items);
    double number = -1;
    for (const char *const *key =
             WORDS("gflops", "time", "workload", "breakdown_s.none", "links.9.utilisation", "");
         *key; key++)
        cr_assert_not(fc_result_number(result, *key, &number, NULL), "%s", *key);
    cr_assert_eq(number, -1);
    cr_assert(fc_result_number(result, "links.0.utilisation", &number, NULL));
    cr_assert_eq(number, result->links.items[0].utilisation);
    fc_result_free(result);
    fc_job_request_free(request);
}

Test(library, a_key_can_be_given_back_its_default) {
    const char *job = scratch_file(
        "job.cfg", "format = 1; workload = \"pingpong\"; platform = \"example\"; bytes = 1000000;");
    fc_job_request *request = request_for(job, WORDS("bytes=5"));
    fc_job_request_set(request, "bytes", NULL);
    assert_close(time_for(request), simulated_time("pingpong -p example"), 1e-13);
    fc_job_request_free(request);
}

Test(library, a_folder_of_platforms_is_searched_by_name) {
    scratch_file("ours.cfg", "format = 1; base = \"example\"; network = { L = \"7 us\"; };");
    cr_assert_null(fc_platform_load(test_context(), "ours", NULL));
    fc_context_add_folder(test_context(), scratch_path(""));
    fc_job_request *request = request_for("pingpong", WORDS("platform=ours"));
    assert_close(time_for(request), simulated_time("pingpong -p ours.cfg"), 1e-13);
    fc_job_request_free(request);
}

Test(library, a_name_is_another_file_in_another_working_folder) {
    cr_assert_eq(g_mkdir_with_parents(scratch_path("sub"), 0700), 0);
    const char *const folders[] = {".", "sub"};
    for (int i = 0; i < 2; i++) {
        scratch_file(format("%s/m.cfg", folders[i]),
                     format("format = 1; base = \"example\"; network = { L = \"%d us\"; };", i + 1));
        cr_assert_eq(chdir(scratch_path(folders[i])), 0);
        fc_platform *platform = fc_platform_open(test_context(), "m.cfg", NULL, NULL);
        g_autofree char *latency = fc_platform_figure(platform, "network.L", NULL);
        cr_assert_str_eq(latency, format("%d us", i + 1));
        fc_platform_free(platform);
    }
}

Test(library, an_override_of_the_platform_can_be_taken_back) {
    fc_job_request *request = request_for(
        "pingpong", WORDS("platform=example", "platform.network.L=50us", "platform.network.lateny=1us"));
    fc_job_request_set(request, "platform.network.L", NULL);
    fc_job_request_set(request, "platform.network.lateny", NULL);
    assert_close(time_for(request), simulated_time("pingpong -p example"), 1e-13);
    cr_assert_null(fc_platform_open(test_context(), "example", (char *const[]){"network.L=3us", NULL}, NULL));
    fc_job_request_free(request);
}

Test(library, samples_have_the_ranks_speeds_and_senseless_options_are_refused) {
    fc_job_request *request = request_for("halo", WORDS("platform=example", "grid=1x1", "n=300"));
    fc_result *slow = result_of(request, &(fc_run_options){.samples = 3, .rank_speeds = (double[]){0.5}});
    assert_close(slow->samples->median_s, 2 * time_for(request), 0.2);
    fc_plan *plan = fc_plan_new(request, 0, NULL);
    const char *path = scratch_path("t.json");
    const fc_run_options senseless[] = {{.samples = 1},
                                        {.rank_speeds = (double[]){0}},
                                        {.rank_speeds = (double[]){NAN}},
                                        {.timeline = {path, 1, 2}},
                                        {.timeline = {path, 0, 0, true, 2, 1}}};
    for (size_t i = 0; i < G_N_ELEMENTS(senseless); i++)
        cr_assert_null(fc_simulate(plan, &senseless[i], NULL), "%zu", i);
    fc_plan_free(plan);
    fc_result_free(slow);
    fc_job_request_free(request);
}

Test(library, a_timeline_replaces_only_a_timeline) {
    fc_job_request *request = request_for("pingpong", WORDS("platform=example"));
    fc_run_options options = {.timeline = {scratch_path("t.json"), 0, 1}};
    for (int time = 0; time < 2; time++)
        fc_result_free(result_of(request, &options));
    cr_assert_gt(json_array_size(part_of(json_file(options.timeline.path), "traceEvents")), 4);
    options.timeline.path = scratch_file("notes.txt", "mine");
    fc_plan *plan = fc_plan_new(request, 0, NULL);
    cr_assert_null(fc_simulate(plan, &options, NULL));
    cr_assert_str_eq(text_file("notes.txt"), "mine");
    fc_plan_free(plan);
    fc_job_request_free(request);
}

/* ---- A workload of the program's own, with more kernels than a fixed table would hold ---- */

enum { KERNELS = 100 };
static fc_kernel kernels[KERNELS];

static double m_flops(double m, double n, double k) {
    return m;
}

static double no_bytes(double m, double n, double k) {
    return 0;
}

static void no_body(const fc_call *call) {
}

static fc_demand plan_one(void *settings, fc_room room) {
    return (fc_demand){.ranks = 1};
}

static double no_memory(const void *settings, int rank) {
    return 0;
}

static void *prepare(fc_rank *rank, const void *settings) {
    return rank;
}

static void call_each(void *rank) {
    for (int i = 0; i < KERNELS; i++)
        fc_compute(rank, &(fc_call){&kernels[i], 1000000});
}

Test(library, a_programs_own_workload_has_any_number_of_kernels) {
    const char *path =
        scratch_file("p.cfg", "format = 1; network = { bandwidth = \"1 GB/s\"; L = \"1 us\"; };\n"
                              "nodes = { a = { count = 1; cores = 1; memory = \"1 GiB\"; kernels = { dgemm = "
                              "{ rate = \"1 Gflop/s\"; }; };\n"
                              "own_kernels = { k99 = { rate = \"0.1 Gflop/s\"; }; }; }; };");
    fc_platform *platform = fc_platform_load(test_context(), path, NULL); /* before the workload is known */
    const fc_kernel *listed[KERNELS + 1] = {0};
    for (int i = 0; i < KERNELS; i++) {
        kernels[i] = (fc_kernel){format("k%d", i), .flops = m_flops, .bytes = no_bytes, .body = no_body};
        listed[i] = &kernels[i];
    }
    fc_workload own = {.name = "own",
                       .settings = (const fc_setting[]){{0}},
                       .settings_bytes = 1,
                       .activities = WORDS("all"),
                       .kernels = listed,
                       .plan = plan_one,
                       .memory = no_memory,
                       .prepare = prepare};
    cr_assert_not(fc_context_add_workload(test_context(), &own, NULL));
    own.run = call_each;
    cr_assert(fc_context_add_workload(test_context(), &own, NULL));
    fc_job_request *request = fc_job_request_new(test_context(), "own", NULL);
    fc_job_request_set_platform(request, platform);
    /* 99 calls of 1 Mflop at 1 Gflop/s, and one at a tenth of that */
    assert_close(time_for(request), 99e-3 + 10e-3, 1e-12);
    fc_job_request_free(request);
    fc_platform_free(platform);
}
