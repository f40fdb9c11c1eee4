#include "cli/runner.h"

#include "base/meter.h"
#include "base/units.h"
#include "report/study_report.h"

#include <math.h>

/* Some thousands of events a rank and second of Linpack: more ranks than this are slow to view. */
enum { DEFAULT_TIMELINE_RANKS = 16 };

static bool read_ranks(const char *text, fc_timeline_request *timeline, GError **error) {
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    gint64 first = 0;
    gint64 last = G_MAXINT;
    if (!g_str_equal(text, "all") &&
        !(ends[0] && g_ascii_string_to_signed(ends[0], 10, 0, G_MAXINT, &first, NULL) &&
          g_ascii_string_to_signed(ends[ends[1] != NULL], 10, first, G_MAXINT, &last, NULL)))
        return fc_refuse(error, "--timeline-ranks", "expected a rank, a range such as 0-63, or all; not '%s'",
                         text);
    timeline->first_rank = (int)first;
    timeline->last_rank = (int)last;
    return true;
}

/* Either end may be left out. */
static bool read_window(const char *text, fc_timeline_request *timeline, GError **error) {
    g_auto(GStrv) ends = g_strsplit(g_str_equal(text, "all") ? ":" : text, ":", -1);
    double *times_s[] = {&timeline->from_s, &timeline->until_s};
    timeline->has_window = true;
    timeline->until_s = INFINITY;
    if (g_strv_length(ends) != 2)
        return fc_refuse(error, "--timeline-window", "expected two times such as 2s:2.5s, or all; not '%s'",
                         text);
    for (int end = 0; end < 2; end++) {
        g_autoptr(GError) cause = NULL;
        if (g_str_equal(ends[end], "0"))
            *times_s[end] = 0;
        else if (*ends[end] && !fc_quantity_parse(ends[end], FC_SECONDS, times_s[end], &cause))
            return fc_refuse(error, "--timeline-window", "%s", cause->message);
    }
    return (timeline->from_s >= 0 && timeline->from_s < timeline->until_s) ||
           fc_refuse(error, "--timeline-window", "expected a start of 0 or more, and a later end; not '%s'",
                     text);
}

static bool read_timeline(const fc_arguments *arguments, fc_job_request *request,
                          fc_timeline_request *timeline, GError **error) {
    *timeline = (fc_timeline_request){arguments->timeline, 0, DEFAULT_TIMELINE_RANKS - 1};
    if (!arguments->timeline)
        return (!arguments->timeline_ranks && !arguments->timeline_window) ||
               fc_refuse(error, NULL, "--timeline-%s needs --timeline FILE",
                         arguments->timeline_ranks ? "ranks" : "window");
    if (fc_job_request_runs(request, NULL) > 1)
        return fc_refuse(error, "--timeline",
                         "a timeline shows one run, and there are %d; choose one with KEY=VALUE",
                         fc_job_request_runs(request, NULL));
    if ((arguments->timeline_ranks && !read_ranks(arguments->timeline_ranks, timeline, error)) ||
        (arguments->timeline_window && !read_window(arguments->timeline_window, timeline, error)))
        return false;
    g_autoptr(fc_plan) plan = fc_plan_new(request, 0, error);
    if (timeline->first_rank >= fc_plan_ranks(plan))
        return fc_refuse(error, "--timeline-ranks", "the job has only ranks 0 to %d",
                         fc_plan_ranks(plan) - 1);
    return fc_output_check(arguments->timeline, error);
}

static bool check_folder(const char *option, const char *what, const char *folder, fc_job_request *request,
                         GError **error) {
    if (!folder)
        return true;
    if (fc_job_request_runs(request, NULL) > 1)
        return fc_refuse(error, option, "%s holds one run, and there are %d; choose one with KEY=VALUE", what,
                         fc_job_request_runs(request, NULL));
    return fc_output_check(folder, error);
}

typedef struct {
    const fc_runner *runner;
    const fc_arguments *arguments;
    fc_job_request *request;
    fc_run_options options;
    int count, samples;
    fc_crew crew;
    fc_bill bill;
} batch;

static void batch_clear(batch *self) {
    fc_job_request_free(self->request);
    fc_crew_clear(&self->crew);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(batch, batch_clear)

/* Nothing is known of a real run, so all count the same. */
static double cost_of(const batch *self, const fc_plan *plan) {
    return self->runner->cost ? self->runner->cost(plan, &self->options) : 1;
}

/* Plans every run, so that none is refused after others have run. They run one after another. */
static bool check_runs(batch *self, GError **error) {
    self->count = self->request ? fc_job_request_runs(self->request, error) : 0;
    for (int run = 0; run < self->count; run++) {
        g_autoptr(fc_plan) plan = fc_plan_new(self->request, run, error);
        if (!plan)
            return false;
        double cost_s = cost_of(self, plan);
        self->bill.total_s += (1 + self->samples) * cost_s;
        self->bill.longest_s += cost_s;
    }
    return self->count > 0;
}

static bool check_outputs(batch *self, GError **error) {
    const fc_arguments *arguments = self->arguments;
    return read_timeline(arguments, self->request, &self->options.timeline, error) &&
           check_folder("--otf2", "an archive", arguments->otf2, self->request, error) &&
           check_folder("--ti-trace", "a trace", arguments->ti_trace, self->request, error);
}

static bool check_cost(batch *self, GError **error) {
    const fc_arguments *arguments = self->arguments;
    if (self->samples == 0 && (arguments->workers || arguments->directory))
        return fc_refuse(error, NULL, "--%s needs --samples N", arguments->workers ? "workers" : "dir");
    fc_crew_request crew;
    return fc_read_crew(arguments, &crew, error) &&
           fc_crew_open(&self->crew, crew, self->samples > 0 ? FC_SHARED_STUDY : FC_NO_STUDY, error) &&
           fc_crew_affords(&self->crew, "this job", self->bill, arguments->exact, error);
}

/* Rows appear as their runs end, under one heading. */
static void print_row(const fc_workload *workload, const fc_result *run, int index, int count) {
    g_autoptr(GString) out = g_string_new(NULL);
    if (index == 0)
        g_string_append_printf(out, "%s\n", workload->table->heading);
    g_string_append(out, run->table_row);
    if (count > 1 && run->passed)
        g_string_append(out, *run->passed ? "  PASSED" : "  FAILED");
    g_string_append(out, index + 1 < count ? "\n" : "\n\n");
    fc_print(out->str);
}

static bool show_runs(const fc_arguments *arguments, const GPtrArray *runs, const fc_workload *workload,
                      GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) page = g_string_new(NULL);
    fc_text_batch(text, runs, workload);
    if (arguments->report)
        fc_html_batch(page, runs, workload);
    return fc_show(arguments, arguments->json ? fc_batch_json(runs, workload) : NULL, text->str, page->str,
                   error);
}

static bool all_passed(const GPtrArray *runs, GError **error) {
    guint failed = 0;
    for (guint i = 0; i < runs->len; i++) {
        const fc_result *run = runs->pdata[i];
        failed += run->passed && !*run->passed;
    }
    return failed == 0 || fc_fail(error, "the result is wrong in %u of %u runs", failed, runs->len);
}

/* A report draws only the best run, and thousands of profiles would fill the memory. */
static void keep_best_profile(GPtrArray *runs, guint *best) {
    guint loser = runs->len - 1;
    if (fc_result_merit(runs->pdata[loser]) > fc_result_merit(runs->pdata[*best])) {
        loser = *best;
        *best = runs->len - 1;
    }
    if (loser != *best)
        runs->pdata[loser] = fc_result_without_profile(runs->pdata[loser]);
}

/* A copy that helps makes only samples, and so has no result. */
static bool make_run(batch *self, int index, fc_result **run, GError **error) {
    g_autoptr(fc_plan) plan = fc_plan_new(self->request, index, error);
    fc_meter_next(cost_of(self, plan));
    if (!self->arguments->helps) {
        *run = self->runner->run(plan, &self->options, error);
        if (!*run)
            return false;
    }
    fc_meter_report(1);
    return self->samples == 0 ||
           self->runner->add_samples(&self->crew, plan, self->options.exact, self->samples, *run, error);
}

static bool make_runs(batch *self, GPtrArray *runs, GError **error) {
    const fc_workload *workload = fc_job_request_workload(self->request, error);
    g_auto(fc_meter) meter = {self->bill.total_s,
                              .expected_s = self->runner->cost ? fc_crew_time(&self->crew, self->bill) : 0};
    fc_meter_begin(&meter);
    guint best = 0;
    for (int index = 0; index < self->count; index++) {
        g_autofree char *doing = g_strdup_printf("run %d of %d", index + 1, self->count);
        meter.doing = self->count > 1 ? doing : NULL;
        g_autoptr(fc_result) run = NULL;
        if (!make_run(self, index, &run, error))
            return false;
        if (!run)
            continue;
        if (!self->runner->silent && !self->arguments->json && workload->table)
            print_row(workload, run, index, self->count);
        g_ptr_array_add(runs, g_steal_pointer(&run));
        keep_best_profile(runs, &best);
    }
    return true;
}

bool fc_run_batch(const fc_runner *runner, const fc_arguments *arguments, GError **error) {
    g_auto(batch) self = {runner, arguments,
                          .options = {.exact = arguments->exact,
                                      .profile = arguments->report,
                                      .archive = arguments->otf2,
                                      .progress = runner->cost ? NULL : fc_meter_report,
                                      .ti_trace = arguments->ti_trace}};
    if (!fc_read_count("--samples", arguments->samples, 2, FC_MAX_SAMPLES, &self.samples, error))
        return false;
    self.request =
        runner->replays
            ? fc_request_completed(fc_job_request_of_trace(arguments->context, arguments->words[0]),
                                   arguments, arguments->words + 1, error)
            : fc_request_from(arguments, arguments->words, error);
    if (self.request)
        fc_job_request_set_processes(self.request, runner->launched);
    bool silent = runner->silent || arguments->helps;
    bool valid = check_runs(&self, error) && (silent || check_outputs(&self, error)) &&
                 (!runner->cost || check_cost(&self, error));
    if ((runner->agree && !runner->agree(error)) || !valid)
        return false;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)fc_result_free);
    return make_runs(&self, runs, error) &&
           (silent || (show_runs(arguments, runs, fc_job_request_workload(self.request, error), error) &&
                       all_passed(runs, error)));
}
