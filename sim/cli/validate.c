/* flopcast validate */
#include "base/meter.h"
#include "cli/command.h"
#include "validate/commands/commands.h"
#include "validate/compare/suite.h"
#include "validate/report/reports.h"

static bool validate(const fc_arguments *arguments, GError **error) {
    if (arguments->published && (arguments->platform || arguments->launcher || arguments->output))
        return fc_refuse(error, "--published",
                         "this option uses the shipped platforms, and takes no -p, -o or --launcher");
    fc_order order = {arguments->context, arguments->words,    arguments->platform,
                      arguments->output,  arguments->launcher, .progress = fc_meter_report};
    fc_meter meter = {0};
    fc_meter_begin(&meter);
    g_autoptr(fc_validation) found = arguments->published
                                         ? fc_compare_published(order.context, order.words, error)
                                         : fc_validate(&order, error);
    fc_meter_end(&meter);
    if (!found)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) page = g_string_new(NULL);
    fc_text_validation(text, found);
    if (arguments->report)
        fc_html_validation(page, found);
    if (!fc_show(arguments, fc_validation_json(found), text->str, page->str, error))
        return false;
    int cases = (int)found->comparisons->len;
    int failed = fc_count_remarks(fc_comparison_at(found, 0), cases, "fail");
    if (json_array_size(found->refused) > 0)
        return fc_fail(error, "%zu of the measured runs could not be simulated, and %d of %d cases failed",
                       json_array_size(found->refused), failed, cases);
    return failed == 0 || fc_fail(error, "%d of %d cases failed", failed, cases);
}

const fc_command fc_validate_command = {
    .name = "validate",
    .usage = "[WORKLOAD|PLUGIN.so] [KEY=VALUE...] [OPTION...]\n   or: flopcast validate FILE... -p PLATFORM "
             "[KEY=VALUE...]\n"
             "   or: flopcast validate --published [WORD...]",
    .summary = "Calibrate this machine and compare real runs with their simulations, or compare a platform "
               "with logs",
    .options = (const char *const[]){"platform", "launcher", "output", "published", "report", NULL},
    .keys = (const fc_setting *const[]){fc_suite_settings, NULL},
    .examples = "  flopcast validate -o here.cfg\n"
                "  flopcast validate --launcher \"srun -N 2 -n 2\" -o ours.cfg\n"
                "  flopcast validate HPL.out -p ours.cfg layout.threads=16\n"
                "  flopcast validate osu_allreduce.txt -p ours.cfg ranks=64\n"
                "  flopcast validate --published dahu sizes\n",
    .run = validate};
