/* flopcast sweep */
#include "cli/command.h"
#include "report/study_report.h"

#include <unistd.h>

static bool sweep(const fc_arguments *arguments, GError **error) {
    g_autoptr(fc_job_request) job = fc_study_request_from(arguments, error);
    if (!job)
        return false;
    fc_sweep_request request = {
        job, arguments->words + 1,
        .options = {.exact = arguments->exact, .profile = arguments->report && !arguments->helps}};
    if (arguments->csv && arguments->json)
        return fc_refuse(error, NULL,
                         "--csv and --json both write to stdout; run the sweep once for each (finished "
                         "points are cached)");
    if (!fc_read_crew(arguments, &request.crew, error))
        return false;
    g_auto(fc_sweep) found = {0};
    bool well = fc_sweep_run(&request, &found, error);
    if (!well || arguments->helps)
        return well;
    if (found.reused > 0 && isatty(STDERR_FILENO))
        (void)fprintf(stderr, "%d of the points were already finished.\n", found.reused);
    guint failed = fc_sweep_failures(&found);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) page = g_string_new(NULL);
    if (!arguments->json)
        (arguments->csv ? fc_csv_sweep : fc_text_sweep)(text, &found);
    if (arguments->report)
        fc_html_sweep(page, &found);
    return fc_show(arguments, arguments->json ? fc_sweep_json(&found) : NULL, text->str, page->str, error) &&
           (failed == 0 || fc_fail(error, "%u of %u points failed", failed, found.points->len));
}

const fc_command fc_sweep_command = {
    .name = "sweep",
    .usage = "JOB|WORKLOAD [-p PLATFORM] KEY=VALUES... [OPTION...]\n\n"
             "VALUES is a list such as 1,2,4, or a range such as 1:8, 64:512:64 or 1KiB:1MiB:x2",
    .summary = "Run every combination of lists and ranges, on all cores, and resume where a sweep stopped",
    .options = (const char *const[]){"platform", "dat", "exact", "engine", "csv", "report", "workers", "dir",
                                     "insist", NULL},
    .examples =
        "  flopcast sweep tsubame-2007-11 balance=equal,virtual,weighted nb=576,864 --report study.html\n"
        "  flopcast sweep linpack -p example balance=virtual nb=512 accelerated=0:100:25%\n"
        "  flopcast sweep linpack -p example platform.exceptions.0.node=3 "
        "platform.exceptions.0.speed=0.5:1:0.1\n"
        "  srun -n 64 flopcast sweep linpack -p ours.cfg nb=64:512:32 bcast=0:5 --dir points --csv\n",
    .takes_job = true,
    .launched = FC_SHARES_RUNS,
    .run = sweep};
