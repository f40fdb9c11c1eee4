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
    g_autoptr(fc_job) job = fc_job_new(&(fc_job){&fc_linpack, .platform = platform}, settings, NULL);
    if (!job)
        return;
    g_autoptr(json_t) values = fc_settings_json(fc_linpack.settings, job->settings);
    json_object_set_new(overview, "largest_n", json_integer(fc_job_largest_size(job, 1)));
    json_object_set(overview, "largest_n_grid", json_object_get(values, "grid"));
}

/* What a check has found, in both of its forms. */
typedef struct {
    json_t *document;
    GString *text;
    fc_context *context;
} findings;

static bool check_platform(const char *given, char *const *words, findings found, GError **error) {
    for (char *const *word = words; *word; word++)
        if (!g_str_has_prefix(*word, FC_PLATFORM_PREFIX))
            return fc_refuse(error, *word, "after a platform, expected only platform.PATH=VALUE");
    g_autoptr(fc_platform) platform = fc_platform_open(found.context, given, words, error);
    if (!platform)
        return false;
    json_t *overview = fc_platform_overview(platform);
    add_largest_n(overview, platform);
    fc_text_platform(found.text, overview);
    json_object_set_new(found.document, "platform", overview);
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

static bool check_trace(const fc_arguments *arguments, findings found, GError **error) {
    g_autoptr(fc_config) settings = fc_config_new(FC_GROUP, NULL, NULL);
    g_autoptr(fc_trace) trace = fc_apply_words(settings, arguments->words + 1, false, error)
                                    ? fc_trace_read(arguments->words[0], settings, error)
                                    : NULL;
    if (!trace)
        return false;
    g_autoptr(json_t) summary =
        json_pack("{s:s, s:O, s:O, s:o*}", "kind", trace->format->name, "contents", trace->contents, "notes",
                  trace->notes, "measured_s", trace->measured_s > 0 ? json_real(trace->measured_s) : NULL);
    g_string_append_printf(found.text, "%s can be replayed. It is %s.\n", trace->path, trace->format->name);
    fc_text_items(found.text, "Holds   ", trace->contents);
    fc_text_items(found.text, "Note    ", trace->notes);
    json_object_set(found.document, "trace", summary);
    return true;
}

static bool check_jobs(const fc_arguments *arguments, findings found, GError **error) {
    g_autoptr(fc_job_request) request = fc_request_from(arguments, arguments->words, error);
    int count = fc_check_runs(request, error);
    if (count == 0)
        return false;
    json_t *jobs = json_array();
    for (int index = 0; index < count; index++) {
        g_autoptr(fc_plan) plan = fc_plan_new(request, index, error);
        json_array_append_new(jobs, describe_job(plan->job, found.text));
        if (index + 1 == count)
            fc_text_items(found.text, "Note    ", plan->job->notes);
    }
    json_object_set_new(found.document, "jobs", jobs);
    return true;
}

static bool names_job(const char *name) {
    g_autofree char *path = fc_file_find(name, NULL, NULL, "job", NULL, NULL);
    g_autoptr(fc_config) settings = path ? fc_config_load(path, "job", NULL) : NULL;
    return fc_config_get(settings, "workload") || fc_config_get(settings, "trace") ||
           fc_config_get(settings, "platform");
}

/* A file's base may be the name of a job and of a platform, so its own keys decide what it is. */
static bool is_platform_file(const char *path) {
    static const char *const groups[] = {"nodes", "network", "modules", "gateways", "exceptions", NULL};
    g_autofree char *text = fc_text_read(path, FC_MAX_SETTINGS_MIB, NULL);
    g_autoptr(fc_config) own = text ? fc_config_parse(text, path, NULL) : NULL;
    if (!own || fc_config_get(own, "workload"))
        return false;
    fc_config_free(fc_config_take(own, "description"));
    for (const char *const *key = groups; *key; key++)
        if (fc_config_get(own, *key) && !fc_config_get(own, *key)->text)
            return true;
    g_autoptr(fc_config) whole = fc_config_count(own) == 1 ? fc_config_load(path, "platform", NULL) : NULL;
    return fc_config_get(whole, "nodes") && !fc_config_get(whole, "workload");
}

/* A shipped name may be both a platform's and a job's. */
static bool check_name(const fc_arguments *arguments, findings found, GError **error) {
    const char *name = arguments->words[0];
    char *const *words = arguments->words + 1;
    bool is_file = g_file_test(name, G_FILE_TEST_IS_REGULAR);
    if (!names_job(name) || (is_file && is_platform_file(name)))
        return check_platform(name, words, found, error);
    bool both = !is_file && check_platform(name, words, found, NULL);
    g_string_append(found.text, both ? "\nThe job of the same name\n" : "");
    bool fits = check_jobs(arguments, found, error);
    if (both && !fits)
        g_prefix_error(error, "%s is a job too, and 'check -p %s' shows the platform alone. As a job: ", name,
                       name);
    return fits;
}

static bool examine(const fc_arguments *arguments, findings found, GError **error) {
    const char *first = arguments->words[0];
    if (arguments->platform && !arguments->dat && (!first || g_str_has_prefix(first, FC_PLATFORM_PREFIX)))
        return check_platform(arguments->platform, arguments->words, found, error);
    if (!first)
        return fc_refuse(error, NULL, "expected a platform or a job to check; see flopcast check --help");
    if (!arguments->platform && !fc_workload_named(first) && fc_is_trace(first))
        return check_trace(arguments, found, error);
    if (arguments->platform || arguments->dat || fc_workload_named(first) || fc_is_plugin(first))
        return check_jobs(arguments, found, error);
    return check_name(arguments, found, error);
}

static bool check(const fc_arguments *arguments, GError **error) {
    g_autoptr(json_t) document = json_object();
    g_autoptr(GString) text = g_string_new(NULL);
    if (!examine(arguments, (findings){document, text, arguments->context}, error))
        return false;
    if (arguments->json)
        fc_print_json(NULL, document);
    else
        fc_print(text->str);
    return true;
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
