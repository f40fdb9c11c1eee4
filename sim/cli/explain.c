/* flopcast explain */
#include "study/explain.h"

#include "base/child.h"
#include "base/held.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "report/text.h"

static bool explain(const fc_arguments *arguments, GError **error) {
    int workers = 0;
    if (!fc_read_count("--workers", arguments->workers, 1, FC_MAX_WORKERS, &workers, error))
        return false;
    fc_inputs_hold();
    g_autoptr(fc_batch) batch = fc_batch_open(fc_order_of(arguments), 0, error);
    if (batch && batch->count > 1)
        return fc_refuse(error, arguments->dat,
                         "it makes %d runs, and explain takes one; choose it with KEY=VALUE", batch->count);
    g_autoptr(fc_job) job = batch ? fc_batch_job(batch, 0, error) : NULL;
    fc_run_options options = {
        .exact = arguments->exact, .profile = arguments->report, .progress = fc_progress_begin(0, 1)};
    g_autoptr(json_t) document = job ? fc_explain(job, &options, workers, error) : NULL;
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
