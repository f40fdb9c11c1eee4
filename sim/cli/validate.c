/* flopcast validate */
#include "base/output.h"
#include "cli/command.h"
#include "validate/commands/words.h"
#include "cli/progress.h"
#include "engine/engine.h"
#include "report/text.h"
#include "validate/compare/comparison.h"
#include "validate/compare/published.h"
#include "validate/compare/suite.h"
#include "workloads/workloads.h"

#include <string.h>

static json_t *compare_files(const fc_arguments *arguments, const fc_measurement_words *words, json_t *notes,
                             json_t *refused, GError **error) {
    if (!arguments->platform || arguments->launcher || arguments->output) {
        fc_refuse(error, NULL,
                  "measurement files are compared with a platform: give -p PLATFORM, and neither --launcher "
                  "nor -o");
        return NULL;
    }
    g_autoptr(fc_platform) platform = fc_platform_open(arguments->context, arguments->platform,
                                                       (char *const *)words->platform_words->pdata, error);
    if (!platform)
        return NULL;
    g_autoptr(fc_evidence) evidence =
        fc_evidence_new(&platform->sources, platform->node_count, fc_type_of(platform, 0)->cores);
    if (!fc_measurements_read(words, evidence, error) || !fc_evidence_place(evidence, error))
        return NULL;
    for (guint i = 0; i < evidence->sources->len; i++) {
        const fc_source *source = evidence->sources->pdata[i];
        if (source->runs == 0) {
            fc_refuse(error, NULL,
                      "%s:1: it holds no run to compare with; expected HPL's or hpcc's output, or a table of "
                      "latencies",
                      source->path);
            return NULL;
        }
    }
    json_t *runs =
        fc_compare_recorded(evidence, words->keys, platform, refused, fc_progress_begin(0, 1), error);
    json_array_extend(notes, evidence->notes);
    return runs;
}

static bool names_workload(const char *word) {
    return word &&
           (fc_is_plugin(word) || (fc_workload_named(word) && !g_file_test(word, G_FILE_TEST_IS_REGULAR)));
}

/* A user's own case, as a line whose words are quoted where they need it. Its keys are taken out of the
 * suite's. */
static char *own_line(const fc_arguments *arguments, fc_config *keys, const fc_loaded **loaded,
                      GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) line = g_string_new(NULL);
    for (char *const *word = arguments->words; *word; word++) {
        g_autofree char *key = g_strndup(*word, strcspn(*word, "=."));
        g_autofree char *quoted = g_shell_quote(*word);
        if (g_str_equal(key, "rounds"))
            continue;
        fc_config_free(fc_config_take(keys, key));
        g_strv_builder_add(builder, *word);
        g_string_append_printf(line, "%s%s", line->len > 0 ? " " : "",
                               strpbrk(*word, " \t\n'\"\\#") ? quoted : *word);
    }
    g_auto(GStrv) job_words = g_strv_builder_end(builder);
    g_autoptr(fc_job_request) request =
        fc_request_from(&(fc_arguments){arguments->context}, job_words, error);
    if (request)
        fc_job_request_set_processes(request, 2);
    if (!request || !(arguments->launcher ? fc_job_request_runs : fc_check_runs)(request, error))
        return NULL;
    *loaded = request->opened->loaded;
    return g_utf8_make_valid(line->str, -1);
}

static json_t *run_suite(const fc_arguments *arguments, const fc_measurement_words *words, json_t *notes,
                         GError **error) {
    g_auto(GStrv) launcher = NULL;
    g_autoptr(GError) cause = NULL;
    const fc_loaded *loaded = NULL;
    g_autofree char *line =
        names_workload(arguments->words[0]) ? own_line(arguments, words->keys, &loaded, error) : NULL;
    const fc_suite_case own[2] = {{"Your workload", 1U << FC_SHARED_MEMORY | 1U << FC_USERS_LAUNCHER, line}};
    fc_suite_request request = {.progress = fc_progress_begin(0, 1),
                                .known = loaded ? &loaded->sources : &arguments->context->sources,
                                .own = loaded ? loaded->workload : NULL,
                                .cases = line ? own : fc_suite_cases};
    if (*error)
        return NULL;
    if (arguments->platform || fc_config_count(words->platform_keys) > 0)
        fc_refuse(error, NULL,
                  "a platform is compared with files, such as HPL's output; without them, validate "
                  "calibrates its own");
    else if (arguments->launcher && !g_shell_parse_argv(arguments->launcher, NULL, &launcher, &cause))
        fc_refuse(error, "--launcher", "%s", cause->message);
    if (*error || !fc_settings_bind(words->keys, fc_suite_settings, &request, error) ||
        (arguments->output && !fc_output_check(arguments->output, error)))
        return NULL;
    request.launcher = launcher;
    g_auto(fc_calibration) calibration = {0};
    bool starved = false;
    g_autoptr(json_t) comparisons = fc_suite_run(&request, &calibration, &starved, error);
    if (!comparisons)
        return NULL;
    if (starved)
        json_array_append_new(notes,
                              json_string("The ranks had to share their cores with other work, so these "
                                          "times are not the machine's. Run it again on idle nodes."));
    if (request.tiny)
        json_array_append_new(notes, json_string("These sizes are too small to say anything of accuracy."));
    g_autofree char *text = fc_calibration_text(&calibration);
    return !arguments->output || fc_output_write(arguments->output, text, error)
               ? g_steal_pointer(&comparisons)
               : NULL;
}

static json_t *simulate_line(const char *line, GError **error) {
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_autoptr(fc_context) context = fc_context_new(fc_workloads);
    g_autoptr(fc_job_request) request = fc_request_from(&(fc_arguments){context}, words, error);
    g_autoptr(fc_plan) plan = request ? fc_plan_new(request, 0, error) : NULL;
    return plan ? fc_json_of_run(fc_simulate(plan, NULL, error)) : NULL;
}

static bool compare_published(const fc_arguments *arguments, GError **error) {
    if (arguments->platform || arguments->launcher || arguments->output)
        return fc_refuse(error, "--published",
                         "it uses the shipped platforms, and takes no -p, -o or --launcher");
    g_autoptr(json_t) result =
        fc_compare_published(arguments->words, simulate_line, fc_progress_begin(0, 1), error);
    fc_progress_end();
    return result && fc_present(arguments, result, fc_text_published, fc_html_validation, error);
}

static bool validate(const fc_arguments *arguments, GError **error) {
    if (arguments->published)
        return compare_published(arguments, error);
    g_auto(fc_measurement_words) words;
    if (!fc_measurement_words_init(&words, arguments->words, error))
        return false;
    g_autoptr(json_t) notes = json_array();
    bool has_files =
        words.files[FC_UNPLACED]->len + words.files[FC_BETWEEN]->len + words.files[FC_WITHIN]->len > 0;
    g_autoptr(json_t) refused = json_array();
    json_t *runs = has_files && !names_workload(arguments->words[0])
                       ? compare_files(arguments, &words, notes, refused, error)
                       : run_suite(arguments, &words, notes, error);
    fc_progress_end();
    if (!runs)
        return false;
    g_autoptr(json_t) result = json_pack("{s:o, s:o, s:O, s:O}", "runs", runs, "summary",
                                         fc_comparison_summary(runs), "notes", notes, "refused", refused);
    if (!fc_present(arguments, result, fc_text_validation, fc_html_validation, error))
        return false;
    size_t failed = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        failed += g_str_equal(fc_text_in(json_array_get(runs, i), "verdict"), "fail");
    if (json_array_size(refused) > 0)
        return fc_fail(error, "%zu of the measured runs could not be simulated, and %zu of %zu cases failed",
                       json_array_size(refused), failed, json_array_size(runs));
    return failed == 0 || fc_fail(error, "%zu of %zu cases failed", failed, json_array_size(runs));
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
