/* flopcast explain */
#include "cli/command.h"
#include "report/study_report.h"

static bool explain(const fc_arguments *arguments, GError **error) {
    fc_crew_request crew;
    if (!fc_read_crew(arguments, &crew, error))
        return false;
    fc_context_pin_plugins(arguments->context);
    g_autoptr(fc_job_request) request = fc_request_from(arguments, arguments->words, error);
    int runs = request ? fc_job_request_runs(request, error) : 0;
    if (runs > 1)
        return fc_refuse(error, arguments->dat,
                         "the job has %d runs, and explain takes one; choose one with KEY=VALUE", runs);

    fc_run_options options = {.exact = arguments->exact, .profile = arguments->report};
    g_auto(fc_explanation) explanation = {0};
    if (runs == 0 || !fc_explain(request, &options, crew, &explanation, error))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) page = g_string_new(NULL);
    fc_text_explanation(text, &explanation);
    if (arguments->report)
        fc_html_explanation(page, &explanation);
    return fc_show(arguments, arguments->json ? fc_explanation_json(&explanation) : NULL, text->str,
                   page->str, error);
}

const fc_command fc_explain_command = {
    .name = "explain",
    .usage = "JOB|WORKLOAD [-p PLATFORM] [KEY=VALUE...] [OPTION...]",
    .summary = "Show the critical path and who waits for whom, and rank the upgrades that would help most",
    .options = (const char *const[]){"platform", "dat", "exact", "engine", "report", "workers", "dir",
                                     "insist", NULL},
    .examples = "  flopcast explain tsubame-2006-11 --report why.html\n"
                "  flopcast explain linpack -p dahu-slow-nodes n=100000\n",
    .takes_job = true,
    .launched = FC_SHARES_RUNS,
    .run = explain};
