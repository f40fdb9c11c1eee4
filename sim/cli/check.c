/* flopcast check */
#include "base/config_file.h"
#include "base/files.h"
#include "base/units.h"
#include "cli/command.h"
#include "report/text.h"
#include "workloads/workloads.h"

static void add_largest_n(json_t *overview, const fc_platform *platform) {
    g_autoptr(fc_config) settings = fc_config_new(FC_GROUP, NULL, NULL);
    fc_config_set(settings, "n", "1", NULL);
    if (fc_count_in(overview, "cores") > FC_MAX_RANKS)
        fc_config_override(settings, "layout.cpu_ranks", "1", NULL, NULL);
    g_autoptr(fc_job) job = fc_job_new(&fc_linpack, settings, platform, 0, NULL);
    if (!job)
        return;
    g_autoptr(json_t) values = fc_settings_json(fc_linpack.settings, job->settings);
    json_object_set_new(overview, "largest_n", json_integer(fc_job_largest_size(job, 1)));
    json_object_set(overview, "largest_n_grid", json_object_get(values, "grid"));
}

static bool check_platform(const char *given, char *const *words, bool json, GError **error) {
    for (char *const *word = words; *word; word++)
        if (!g_str_has_prefix(*word, FC_PLATFORM_PREFIX))
            return fc_refuse(error, *word, "after a platform, expected only platform.PATH=VALUE");
    g_autoptr(fc_platform) platform = fc_platform_open(given, words, error);
    if (!platform)
        return false;
    g_autoptr(json_t) overview = fc_platform_overview(platform);
    add_largest_n(overview, platform);
    g_autoptr(GString) out = g_string_new(NULL);
    fc_text_platform(out, overview);
    if (json)
        fc_print_json("platform", overview);
    else
        fc_print(out->str);
    return true;
}

static json_t *describe_job(const fc_job *job, GString *out) {
    json_t *settings = fc_job_settings_json(job);
    const char *key = job->workload->size_key;
    int64_t largest = key ? fc_job_largest_size(job, 1) : 0;
    g_string_append_printf(out, "%s on %s fits: %s rank%s", job->workload->name, job->platform->name,
                           fc_thousands(job->ranks).text, fc_plural(job->ranks));
    if (key)
        g_string_append_printf(out, ", whose memory would hold up to %s=%" G_GINT64_FORMAT, key, largest);
    g_string_append_c(out, '\n');
    fc_text_settings(out, settings, "  ");
    return json_pack("{s:s, s:s, s:o, s:i, s:o*, s:O}", "workload", job->workload->name, "platform",
                     job->platform->name, "settings", settings, "ranks", job->ranks, "largest_size",
                     key ? json_integer(largest) : NULL, "notes", job->notes);
}

static bool check_trace(const fc_arguments *arguments, GError **error) {
    g_autoptr(fc_config) settings = fc_config_new(FC_GROUP, NULL, NULL);
    g_autoptr(fc_trace) trace = fc_apply_words(settings, arguments->words + 1, false, error)
                                    ? fc_trace_read(arguments->words[0], settings, error)
                                    : NULL;
    if (!trace)
        return false;
    g_autoptr(json_t) summary =
        json_pack("{s:s, s:O, s:O, s:o*}", "kind", trace->format->name, "contents", trace->contents, "notes",
                  trace->notes, "measured_s", trace->measured_s > 0 ? json_real(trace->measured_s) : NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_append_printf(out, "%s can be replayed. It is %s.\n", trace->path, trace->format->name);
    fc_text_items(out, "Holds   ", trace->contents);
    fc_text_items(out, "Note    ", trace->notes);
    if (arguments->json)
        fc_print_json("trace", summary);
    else
        fc_print(out->str);
    return true;
}

static bool check_jobs(const fc_arguments *arguments, GError **error) {
    g_autoptr(fc_batch) batch = fc_batch_new(fc_order_of(arguments), 0, error);
    if (!batch)
        return false;
    g_autoptr(json_t) jobs = json_array();
    g_autoptr(GString) out = g_string_new(NULL);
    for (int index = 0; index < batch->count; index++) {
        g_autoptr(fc_job) job = fc_batch_job(batch, index, error);
        json_array_append_new(jobs, describe_job(job, out));
        if (index + 1 == batch->count)
            fc_text_items(out, "Note    ", job->notes);
    }
    if (arguments->json)
        fc_print_json("jobs", jobs);
    else
        fc_print(out->str);
    return true;
}

static bool names_job(const char *name) {
    g_autofree char *path = fc_file_find(name, NULL, "job", NULL, NULL);
    g_autoptr(fc_config) settings = path ? fc_config_load(path, "job", NULL) : NULL;
    return fc_workload_named(name) || fc_is_plugin(name) || fc_config_get(settings, "workload") ||
           fc_config_get(settings, "trace") || fc_config_get(settings, "platform");
}

static bool check(const fc_arguments *arguments, GError **error) {
    const char *first = arguments->words[0];
    if (arguments->platform && !arguments->dat && (!first || g_str_has_prefix(first, FC_PLATFORM_PREFIX)))
        return check_platform(arguments->platform, arguments->words, arguments->json, error);
    if (!first)
        return fc_refuse(error, NULL, "expected a platform or a job to check; see flopcast check --help");
    if (!arguments->platform && !fc_workload_named(first) && fc_is_trace(first))
        return check_trace(arguments, error);
    if (arguments->platform || arguments->dat || names_job(first))
        return check_jobs(arguments, error);
    return check_platform(first, arguments->words + 1, arguments->json, error);
}

const fc_command fc_check_command = {
    .name = "check",
    .usage = "PLATFORM|JOB|WORKLOAD|TRACE [-p PLATFORM] [KEY=VALUE...] [OPTION...]",
    .summary =
        "Show a platform's totals and the origin of its figures, whether a job fits, or what a trace holds",
    .options = (const char *const[]){"platform", "dat", NULL},
    .examples = "  flopcast check tsubame-1\n"
                "  flopcast check tsubame-2007-11\n"
                "  flopcast check linpack -p example grid=8x16\n",
    .run = check};
