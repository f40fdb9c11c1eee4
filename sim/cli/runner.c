#include "cli/runner.h"

#include "base/units.h"
#include "cli/progress.h"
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

/* Plans every run, so that none is refused after others have run. Returns their number. */
static int check_runs(fc_job_request *request, GError **error) {
    int runs = request ? fc_job_request_runs(request, error) : 0;
    for (int run = 0; run < runs; run++) {
        g_autoptr(fc_plan) plan = fc_plan_new(request, run, error);
        if (!plan)
            return 0;
    }
    return runs;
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

bool fc_run_batch(const fc_runner *runner, const fc_arguments *arguments, GError **error) {
    enum { MOST_SAMPLES = 1000 };
    fc_run_options options = {.exact = arguments->exact,
                              .profile = arguments->report,
                              .archive = arguments->otf2,
                              .ti_trace = arguments->ti_trace};
    if (!fc_read_count("--samples", arguments->samples, 2, MOST_SAMPLES, &options.samples, error))
        return false;
    g_autoptr(fc_job_request) request =
        runner->replays
            ? fc_request_completed(fc_job_request_of_trace(arguments->context, arguments->words[0]),
                                   arguments, arguments->words + 1, error)
            : fc_request_from(arguments, arguments->words, error);
    if (request)
        fc_job_request_set_processes(request, runner->launched);
    int count = check_runs(request, error);
    bool valid = count > 0 && (runner->silent ||
                               (read_timeline(arguments, request, &options.timeline, error) &&
                                check_folder("--otf2", "an archive", arguments->otf2, request, error) &&
                                check_folder("--ti-trace", "a trace", arguments->ti_trace, request, error)));
    if ((runner->agree && !runner->agree(error)) || !valid)
        return false;
    const fc_workload *workload = fc_job_request_workload(request, error);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)fc_result_free);
    guint best = 0;
    for (int index = 0; index < count; index++) {
        g_autoptr(fc_plan) plan = fc_plan_new(request, index, error);
        options.progress = fc_progress_begin(index, count);
        fc_result *run = runner->run(plan, &options, error);
        fc_progress_end();
        if (!run)
            return false;
        if (!runner->silent && !arguments->json && workload->table)
            print_row(workload, run, index, count);
        g_ptr_array_add(runs, run);
        keep_best_profile(runs, &best);
    }
    return runner->silent || (show_runs(arguments, runs, workload, error) && all_passed(runs, error));
}
