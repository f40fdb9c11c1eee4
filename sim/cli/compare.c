/* flopcast compare */
#include "cli/command.h"
#include "validate/commands/words.h"
#include "validate/compare/drift.h"
#include "validate/report/reports.h"

static bool simulate_side(const fc_arguments *arguments, char *const *words, fc_side *side, GError **error) {
    g_autoptr(fc_job_request) request = fc_request_from(arguments, words, error);
    g_autoptr(fc_plan) plan = request ? fc_plan_new(request, 0, error) : NULL;
    g_auto(fc_crew) crew = {0};
    if (!plan || !fc_crew_open(&crew, (fc_crew_request){.insist = arguments->insist}, FC_NO_STUDY, error))
        return false;
    double cost_s = fc_plan_cost(plan, &(fc_run_options){.exact = arguments->exact});
    return fc_crew_affords(&crew, "this job", (fc_bill){cost_s, cost_s}, arguments->exact, error) &&
           fc_side_predict(side, plan, arguments->exact, error);
}

static bool compare(const fc_arguments *arguments, GError **error) {
    char *const *words = arguments->words;
    bool named = words[0] && words[1] && fc_names_file(words[1]);
    if (!words[0] || (!named && !arguments->platform))
        return fc_refuse(error, NULL,
                         "expected two runs, or a trace and -p PLATFORM; see flopcast compare --help");
    bool is_job =
        named && !g_file_test(words[1], G_FILE_TEST_IS_DIR) &&
        (g_str_has_suffix(words[1], ".cfg") || fc_context_is_workload(arguments->context, words[1]));
    if (!arguments->platform && !is_job && words[2])
        return fc_refuse(
            error, words[2],
            "unexpected argument; only a job or a replay, with -p PLATFORM, takes more arguments");
    if (!arguments->platform && !is_job && arguments->engine)
        return fc_refuse(error, "--engine", "nothing is simulated here; it needs a job, or -p PLATFORM");
    g_auto(fc_side) a = {0};
    g_auto(fc_side) b = {0};
    if (!fc_side_read(&a, words[0], error) ||
        !(arguments->platform || is_job ? simulate_side(arguments, words + named, &b, error)
                                        : fc_side_read(&b, words[1], error)))
        return false;
    g_autoptr(json_t) document = json_pack("{s:o}", "comparison", fc_drift(&a, &b, arguments->report, error));
    return document && fc_present(arguments, document, fc_text_drift, fc_html_drift, error);
}

const fc_command fc_compare_command = {
    .name = "compare",
    .usage = "A [B] [-p PLATFORM] [KEY=VALUE...] [OPTION...]",
    .summary = "Show how two runs, A and B, differ and where they first drift apart. Each is an OTF2 archive "
               "or a --json result. With -p, B is a job to simulate, or by default a replay of A",
    .options = (const char *const[]){"platform", "exact", "engine", "insist", "report", NULL},
    .examples = "  flopcast compare recording -p ours.cfg --report drift.html\n"
                "  mpirun -np 2 flopcast-native run halo --otf2 real && flopcast compare real halo grid=1x2 "
                "-p ours.cfg\n"
                "  flopcast compare before/ after/\n",
    .run = compare};
