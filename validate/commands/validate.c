/* Comparing a platform with measurement files, or this machine with its own calibration. */
#include "base/output.h"
#include "base/text.h"
#include "job/context.h"
#include "job/request.h"
#include "validate/commands/commands.h"
#include "validate/commands/words.h"
#include "validate/compare/comparison.h"
#include "validate/compare/suite.h"

#include <string.h>

static bool compare_files(fc_validation *into, const fc_order *order, const fc_measurement_words *words,
                          GError **error) {
    if (!order->platform || order->launcher || order->output)
        return fc_refuse(
            error, NULL,
            "measurement files are compared with a platform: give -p PLATFORM, and neither --launcher "
            "nor -o");
    g_autoptr(fc_platform) platform =
        fc_platform_open(order->context, order->platform, (char *const *)words->platform_words->pdata, error);
    if (!platform)
        return false;
    g_autoptr(fc_evidence) evidence =
        fc_evidence_new(&platform->sources, platform->node_count, fc_type_of(platform, 0)->cores);
    if (!fc_measurements_read(words, evidence, error) || !fc_evidence_place(evidence, error))
        return false;
    for (guint i = 0; i < evidence->sources->len; i++) {
        const fc_source *source = evidence->sources->pdata[i];
        if (source->runs == 0)
            return fc_refuse(error, NULL,
                             "%s:1: the file holds no run to compare with; expected HPL's or hpcc's output, "
                             "or a table of latencies or of a collective",
                             source->path);
    }
    return fc_compare_recorded(into, evidence, words->keys, platform, order->progress, error);
}

/* A user's own case, as a line whose words are quoted where they need it. Every key but `rounds` is its own,
 * and is taken out of `keys`. */
static const char *own_line(const fc_order *order, fc_config *keys, GError **error) {
    for (int i = fc_config_count(keys) - 1; i >= 0; i--)
        if (!g_str_equal(fc_config_at(keys, i)->name, "rounds"))
            fc_config_free(fc_config_take(keys, fc_config_at(keys, i)->name));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) line = g_string_new(NULL);
    for (char *const *word = order->words; *word; word++) {
        if (g_str_has_prefix(*word, "rounds="))
            continue;
        g_autofree char *quoted = g_shell_quote(*word);
        g_strv_builder_add(builder, *word);
        g_string_append_printf(line, "%s%s", line->len > 0 ? " " : "",
                               strpbrk(*word, " \t\n'\"\\#") ? quoted : *word);
    }
    g_auto(GStrv) job_words = g_strv_builder_end(builder);
    g_autoptr(fc_job_request) request = fc_request_of_words(order->context, job_words, error);
    if (!request)
        return NULL;
    fc_job_request_set_processes(request,
                                 2); /* a user's launcher may start more, so its job is not planned */
    g_autoptr(fc_plan) plan = order->launcher ? NULL : fc_plan_new(request, 0, error);
    return plan || (order->launcher && fc_job_request_runs(request, error)) ? fc_valid_text(line->str) : NULL;
}

static bool run_suite(fc_validation *into, const fc_order *order, const fc_measurement_words *words,
                      bool is_own, GError **error) {
    const char *line = is_own ? own_line(order, words->keys, error) : NULL;
    const fc_loaded *loaded =
        line ? fc_context_workload(order->context, &(fc_config){FC_SCALAR, .text = order->words[0]}, error)
             : NULL;
    if (is_own && !loaded)
        return false;
    if (!is_own && words->stated->len > 1)
        return fc_refuse(error, NULL,
                         "ranks and ranks_per_node are for tables of collectives; name their files");
    if (order->platform || fc_config_count(words->platform_keys) > 0)
        return fc_refuse(error, NULL,
                         "-p and platform.* need measurement files, such as HPL's output; without files, "
                         "validate calibrates its own platform");
    g_auto(GStrv) launcher = NULL;
    g_autoptr(GError) cause = NULL;
    if (order->launcher && !g_shell_parse_argv(order->launcher, NULL, &launcher, &cause))
        return fc_refuse(error, "--launcher", "%s", cause->message);
    const fc_suite_case own[2] = {{"Your workload", 1U << FC_SHARED_MEMORY | 1U << FC_USERS_LAUNCHER, line}};
    fc_suite_request request = {
        launcher, .progress = order->progress, .known = loaded ? &loaded->sources : &order->context->sources,
        .own = loaded ? loaded->workload : NULL, .cases = line ? own : fc_suite_cases};
    g_auto(fc_calibration) calibration = {0};
    if (!fc_settings_bind(words->keys, fc_suite_settings, &request, error) ||
        (order->output && !fc_output_check(order->output, error)) ||
        !fc_suite_run(into, &request, &calibration, error))
        return false;
    g_autofree char *text = fc_calibration_text(&calibration);
    return !order->output || fc_output_write(order->output, text, error);
}

fc_validation *fc_validate(const fc_order *order, GError **error) {
    g_auto(fc_measurement_words) words;
    if (!fc_measurement_words_init(&words, order->words, error))
        return NULL;
    const char *first = order->words[0];
    bool is_own = first && (fc_is_plugin(first) || (fc_context_named(order->context, first) &&
                                                    !g_file_test(first, G_FILE_TEST_IS_REGULAR)));
    bool has_files = words.files->len > 0;
    g_autoptr(fc_validation) found = fc_validation_new(false);
    bool done = has_files && !is_own ? compare_files(found, order, &words, error)
                                     : run_suite(found, order, &words, is_own, error);
    return done ? g_steal_pointer(&found) : NULL;
}
