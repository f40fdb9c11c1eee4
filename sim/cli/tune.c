/* flopcast tune */
#include "cli/command.h"
#include "report/study_report.h"

static bool tune_each_size(const fc_arguments *arguments, fc_sweep_request request, fc_size_tuning *tuning,
                           GError **error) {
    if (arguments->aim || arguments->budget || arguments->emit)
        return fc_refuse(
            error,
            arguments->aim      ? "--aim"
            : arguments->budget ? "--budget"
                                : "--emit",
            "with a list of sizes, tune tries every %s at each for its time; leave this option out",
            tuning->key);
    request.options = (fc_run_options){.exact = arguments->exact};
    if (!fc_read_crew(arguments, &request.crew, error) || !fc_size_tuning_run(&request, tuning, error))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) page = g_string_new(NULL);
    fc_text_size_tuning(text, tuning);
    if (arguments->report)
        fc_html_size_tuning(page, tuning);
    return fc_show(arguments, arguments->json ? fc_size_tuning_json(tuning) : NULL, text->str, page->str,
                   error);
}

static bool tune(const fc_arguments *arguments, GError **error) {
    enum { BUDGET = 48 };
    g_autoptr(fc_job_request) job = fc_study_request_from(arguments, error);
    g_auto(fc_size_tuning) by_size = {0};
    g_auto(GStrv) words = NULL;
    if (!job || !fc_size_tuning_plan(&(fc_sweep_request){job, arguments->words + 1}, &by_size, &words, error))
        return false;
    if (by_size.key)
        return tune_each_size(arguments, (fc_sweep_request){job, words}, &by_size, error);
    fc_tune_request request = {job,
                               arguments->words + 1,
                               FC_AIM_SPEED,
                               BUDGET,
                               {0},
                               arguments->helps ? NULL : arguments->emit,
                               arguments->force,
                               {.exact = arguments->exact, .profile = arguments->report}};
    if (g_strcmp0(arguments->aim, "efficiency") == 0)
        request.aim = FC_AIM_EFFICIENCY;
    else if (arguments->aim && !g_str_equal(arguments->aim, "speed"))
        return fc_refuse(error, "--aim", "expected speed or efficiency");
    if (!fc_read_count("--budget", arguments->budget, 2, FC_MAX_RUNS, &request.budget, error) ||
        !fc_read_crew(arguments, &request.crew, error))
        return false;
    g_auto(fc_tuning) tuning = {0};
    if (!fc_tune(&request, &tuning, error))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) page = g_string_new(NULL);
    fc_text_tuning(text, &tuning);
    if (arguments->report)
        fc_html_tuning(page, &tuning);
    return fc_show(arguments, arguments->json ? fc_tuning_json(&tuning) : NULL, text->str, page->str, error);
}

const fc_command fc_tune_command = {
    .name = "tune",
    .usage = "JOB|WORKLOAD [-p PLATFORM] [KEY=VALUES...] [OPTION...]\n\n"
             "A key with one value is fixed. A key with a list or a range is searched over those values",
    .summary = "Search for the best problem size, block size, grid, algorithms and balancing, and write "
               "HPL's input files",
    .options = (const char *const[]){"platform", "dat", "exact", "engine", "aim", "budget", "emit", "report",
                                     "workers", "dir", "insist", NULL},
    .examples =
        "  flopcast tune linpack -p example --emit best/\n"
        "  flopcast tune tsubame-2006-11 --aim efficiency --report tuning.html\n"
        "  flopcast tune collective -p ours.cfg op=allreduce bytes=8:8MiB:x4\n"
        "  flopcast tune linpack -p ours.cfg n=100000 nb=192,256,384 balance=equal,virtual forward=poll\n"
        "  srun -n 16 flopcast tune linpack -p ours.cfg --dir runs\n",
    .takes_job = true,
    .launched = FC_SHARES_RUNS,
    .run = tune};
