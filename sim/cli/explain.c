/* flopcast explain */
#include "study/explain.h"

#include "base/child.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "report/text.h"

static bool explain(const fc_arguments *arguments, GError **error) {
    int workers = 0;
    if (!fc_read_count("--workers", arguments->workers, 1, FC_MAX_WORKERS, &workers, error))
        return false;
    fc_context_pin_plugins(arguments->context);
    g_autoptr(fc_job_request) request = fc_request_from(arguments, arguments->words, error);
    int runs = request ? fc_job_request_runs(request, error) : 0;
    if (runs > 1)
        return fc_refuse(error, arguments->dat,
                         "it makes %d runs, and explain takes one; choose it with KEY=VALUE", runs);
    g_autoptr(fc_plan) plan = runs ? fc_plan_new(request, 0, error) : NULL;
    fc_run_options options = {
        .exact = arguments->exact, .profile = arguments->report, .progress = fc_progress_begin(0, 1)};
    g_autoptr(json_t) document = plan ? fc_explain(plan->job, &options, workers, error) : NULL;
    fc_progress_end();
    return document && fc_present(arguments, document, fc_text_explanation, fc_html_explanation, error);
}

const fc_command fc_explain_command = {
    .name = "explain",
    .usage = "JOB|WORKLOAD [-p PLATFORM] [KEY=VALUE...] [OPTION...]",
    .summary =
        "Show the critical path and who waits for whom, and rank what more of each resource would gain",
    .options = (const char *const[]){"platform", "dat", "exact", "report", "workers", NULL},
    .examples = "  flopcast explain tsubame-2006-11 --report why.html\n"
                "  flopcast explain linpack -p dahu-slow-nodes n=100000\n",
    .takes_job = true,
    .run = explain};
