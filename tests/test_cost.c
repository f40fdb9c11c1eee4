/* The estimate of what a simulation costs, and the refusal of what would take over an hour. */
#include "base/units.h"
#include "tests/support.h"

static double cost_of(const char *job, const char *key) {
    return number_at(json_of(flopcast(format("check %s --json", job))), format("jobs.0.cost.%s", key));
}

static const char *const endless = "halo -p dahu steps=100000000";

Test(cost, check_gives_the_same_estimate_every_time) {
    outcome first = flopcast("check jureca");
    assert_contains(first.out, "Simulating it takes about");
    assert_contains(first.out, "with --exact");
    cr_assert_str_eq(flopcast("check jureca").out, first.out);
    assert_contains(flopcast("check pingpong -p example").out, "Simulating it takes under 1 s of CPU time.");
}

Test(cost, a_sampled_loop_costs_the_same_however_long_it_is) {
    const char *shorter = "halo -p dahu steps=1000000";
    assert_close(cost_of(endless, "cpu_s"), cost_of(shorter, "cpu_s"), 1e-6);
    assert_close(cost_of(endless, "exact_cpu_s"), 100 * cost_of(shorter, "exact_cpu_s"), 1e-3);
}

Test(cost, arrays_spare_the_messages_of_a_large_collective) {
    const char *job = "collective -p dahu op=alltoall algorithm=linear bytes=64KiB";
    cr_assert_lt(cost_of(job, "cpu_s"), 10);
    cr_assert_gt(cost_of(job, "exact_cpu_s"), 100 * cost_of(job, "cpu_s"));
    cr_assert_gt(cost_of(format("%s overlap=1ms", job), "cpu_s"), 100 * cost_of(job, "cpu_s"));
}

Test(cost, the_simgrid_engine_is_dearer) {
    cr_assert_gt(cost_of("tsubame-4.0 --engine simgrid", "cpu_s"), 2 * cost_of("tsubame-4.0", "cpu_s"));
    assert_refused("check -p dahu --engine fast", "needs a job");
}

Test(cost, every_workload_counts_its_work) {
    const char *const pairs[][2] = {{"streams -p h100 kernels=", "0000"},
                                    {"sar -p h100 frames=", "00000"},
                                    {"pingpong -p example trips=", "000000"},
                                    {"kernel -p example calls=", "00000"},
                                    {"pic -p deep steps=", "00"},
                                    {"adi -p dahu steps=", "00"},
                                    {"task-pipeline -p deep repeat=", "000"},
                                    {"collective -p dahu calls=", "000"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        cr_assert_gt(cost_of(format("%s4%s", pairs[i][0], pairs[i][1]), "exact_cpu_s"),
                     1.5 * cost_of(format("%s1%s", pairs[i][0], pairs[i][1]), "exact_cpu_s"), "%s",
                     pairs[i][0]);
}

Test(cost, the_library_counts_samples_and_the_coarse_screening) {
    fc_job_request *request = fc_job_request_new(test_context(), "tsubame-4.0", NULL);
    fc_plan *plan = fc_plan_new(request, 0, NULL);
    double plain_s = fc_plan_cost(plan, NULL);
    assert_close(fc_plan_cost(plan, &(fc_run_options){.samples = 9}), 10 * plain_s, 1e-12);
    cr_assert_lt(fc_plan_cost(plan, &(fc_run_options){.coarse = true}), plain_s / 2);
    cr_assert_eq(fc_plan_cost(plan, &(fc_run_options){.ti_trace = "t"}),
                 fc_plan_cost(plan, &(fc_run_options){.exact = true}));
    fc_plan_free(plan);
    fc_job_request_free(request);
}

Test(cost, every_command_refuses_over_an_hour_and_overwrites_nothing, .timeout = 60) {
    cr_assert_eq(flopcast("run pingpong -p example --report r.html").status, 0);
    const char *before = text_file("r.html");
    fc_label named = fc_duration(cost_of(endless, "exact_cpu_s"));
    assert_refused(format("run %s --exact", endless), format("about %s to simulate", named.text));
    for (const char *const *command = WORDS("run", "sweep", "tune", "explain"); *command; command++)
        assert_refused(format("%s %s --exact --force --report r.html", *command, endless), "add --insist");
    assert_refused("run frontier --exact --report r.html", "leave out --exact");
    assert_refused("sweep halo -p dahu steps=1,100000000 --exact", "this sweep would take");
    cr_assert_str_eq(text_file("r.html"), before);
}

Test(cost, runs_that_are_affordable_alone_add_up, .timeout = 60) {
    skip_if_sanitized();
    assert_refused("run tsubame-2007-11 --engine simgrid --samples 1000 --workers 1", "with 1 worker,");
    assert_refused("sweep tsubame-2007-11 --engine simgrid seed=1:2000 --workers 2", "with 2 workers,");
}

/* The plug-in claims a billion events, and has few. */
Test(cost, insisting_lets_it_run) {
    const char *line = "run " FC_FAULTY_PLUGIN " -p example --samples 40 --workers 1";
    assert_refused(line, "--insist");
    cr_assert_eq(flopcast(format("%s --insist", line)).status, 0);
}

Test(cost, a_duration_is_as_rough_as_it_is_known) {
    cr_assert_str_eq(fc_duration(8.4).text, "8 s");
    cr_assert_str_eq(fc_duration(150).text, "2.5 min");
    cr_assert_str_eq(fc_duration(3700).text, "62 min");
    cr_assert_str_eq(fc_duration(9000).text, "2.5 hours");
    cr_assert_str_eq(fc_duration(12 * 86400).text, "12 days");
}
