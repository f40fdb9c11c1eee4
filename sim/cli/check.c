/* flopcast check */
#include "base/config_file.h"
#include "base/files.h"

#include "base/units.h"
#include "cli/command.h"
#include "report/text.h"

/* What a check has found, in both of its forms. */
typedef struct {
    json_t *document;
    GString *text;
    fc_context *context;
} findings;

/* Takes over the JSON text, which may be NULL. */
static json_t *parsed(char *text) {
    json_t *value = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    return value;
}

/* Adds the largest Linpack problem that the platform holds. Returns the line that says so, or NULL. */
static char *add_largest_n(json_t *overview, fc_context *context, const fc_platform *platform) {
    g_autoptr(fc_job_request) request = fc_job_request_new(context, "linpack", NULL);
    fc_job_request_set_platform(request, platform);
    fc_job_request_set(request, "n", "1");
    if (fc_count_in(overview, "cores") > FC_MAX_RANKS)
        fc_job_request_set(request, "layout.cpu_ranks", "1");
    g_autoptr(fc_plan) plan = fc_plan_new(request, 0, NULL);
    if (!plan)
        return NULL;
    int64_t n = fc_plan_largest_size(plan, 1);
    const char *grid = fc_result_setting(fc_plan_outline(plan), "grid")->text;
    json_object_update_new(overview,
                           json_pack("{s:I, s:s}", "largest_n", (json_int_t)n, "largest_n_grid", grid));
    bool resident = g_str_equal(fc_result_setting(fc_plan_outline(plan), "matrix")->text, "accelerator");
    return g_strdup_printf("  Largest N   %s, for Linpack on %s ranks using all of their %smemory\n",
                           fc_thousands(n).text, grid, resident ? "accelerators' " : "");
}

static bool check_platform(const char *given, char *const *words, findings found, GError **error) {
    fc_platform *platform = fc_platform_open(found.context, given, words, error);
    if (!platform)
        return false;
    json_t *overview = parsed(fc_platform_to_json(platform));
    g_autofree char *largest = add_largest_n(overview, found.context, platform);
    fc_platform_free(platform);
    fc_text_platform(found.text, overview, largest);
    json_object_set_new(found.document, "platform", overview);
    return true;
}

static void describe_cost(const fc_plan *plan, GString *out, json_t *shown) {
    const double costs_s[] = {fc_plan_cost(plan, NULL), fc_plan_cost(plan, &(fc_run_options){.exact = true})};
    json_object_set_new(shown, "cost",
                        json_pack("{s:f, s:f}", "cpu_s", costs_s[0], "exact_cpu_s", costs_s[1]));
    g_autofree char *usual =
        g_strconcat(costs_s[0] < 1 ? "under " : "about ", fc_duration(MAX(costs_s[0], 1)).text, NULL);
    g_autoptr(GString) words = g_string_new(NULL);
    g_string_printf(words, "Simulating it takes %s of CPU time", usual);
    if (costs_s[1] > 1.5 * MAX(costs_s[0], 1))
        g_string_append_printf(words, ", or about %s with --exact", fc_duration(costs_s[1]).text);
    g_string_append(words, MAX(costs_s[0], costs_s[1]) > FC_MOST_UNASKED_S
                               ? ". A run of over an hour needs --insist."
                               : ".");
    fc_text_wrap(out, "  ", words->str);
}

static json_t *describe_job(const fc_plan *plan, GString *out) {
    const fc_result *job = fc_plan_outline(plan);
    const char *key = fc_plan_workload(plan)->size_key;
    int64_t largest = fc_plan_largest_size(plan, 1);
    g_string_append_printf(out, "%s on %s fits: %s rank%s", job->workload, job->platform,
                           fc_thousands(job->ranks).text, fc_plural(job->ranks));
    if (key)
        g_string_append_printf(out, ", with enough memory for up to %s=%" G_GINT64_FORMAT, key, largest);
    g_string_append_c(out, '\n');
    g_autofree char *settings = fc_settings_text(job);
    fc_text_wrap(out, "  ", settings);
    g_autoptr(json_t) whole = fc_result_json(job);
    json_t *shown = json_pack("{s:o*}", "largest_size", key ? json_integer(largest) : NULL);
    for (const char *const *name =
             (const char *const[]){"workload", "platform", "settings", "ranks", "notes", NULL};
         *name; name++)
        json_object_set(shown, *name, json_object_get(whole, *name));
    describe_cost(plan, out, shown);
    return shown;
}

static bool check_trace(const fc_arguments *arguments, findings found, GError **error) {
    json_t *trace = parsed(fc_trace_to_json(arguments->words[0], arguments->words + 1, error));
    if (!trace)
        return false;
    g_string_append_printf(found.text, "%s can be replayed. It is %s.\n", fc_text_in(trace, "file"),
                           fc_text_in(trace, "kind"));
    fc_text_items(found.text, "Holds   ", json_object_get(trace, "contents"));
    fc_text_items(found.text, "Note    ", json_object_get(trace, "notes"));
    json_object_del(trace, "file");
    json_object_set_new(found.document, "trace", trace);
    return true;
}

static bool check_jobs(const fc_arguments *arguments, findings found, GError **error) {
    g_autoptr(fc_job_request) request = fc_request_from(arguments, arguments->words, error);
    int count = request ? fc_job_request_runs(request, error) : 0;
    g_autoptr(json_t) jobs = json_array();
    for (int index = 0; index < count; index++) {
        g_autoptr(fc_plan) plan = fc_plan_new(request, index, error);
        if (!plan)
            return false;
        json_array_append_new(jobs, describe_job(plan, found.text));
        if (index + 1 == count)
            fc_text_notes(found.text, fc_plan_outline(plan));
    }
    json_object_set(found.document, "jobs", jobs);
    return count > 0;
}

static bool names_job(const char *name) {
    g_autofree char *path = fc_file_find(name, NULL, NULL, "job", NULL, NULL);
    g_autoptr(fc_config) settings = path ? fc_config_load(path, "job", NULL) : NULL;
    return fc_config_get(settings, "workload") || fc_config_get(settings, "trace") ||
           fc_config_get(settings, "platform");
}

/* A file's base may be the name of a job and of a platform, so its own keys decide what it is. */
static bool is_job_file(const char *path) {
    static const char *const groups[] = {"nodes", "network", "modules", "gateways", "exceptions", NULL};
    g_autofree char *text = fc_text_read(path, FC_MAX_SETTINGS_MIB, NULL);
    g_autoptr(fc_config) own = text ? fc_config_parse(text, path, NULL) : NULL;
    if (!own || fc_config_get(own, "workload"))
        return own != NULL;
    fc_config_free(fc_config_take(own, "description"));
    for (const char *const *key = groups; *key; key++)
        if (fc_config_get(own, *key) && !fc_config_get(own, *key)->text)
            return false;
    g_autoptr(fc_config) whole = fc_config_count(own) == 1 ? fc_config_load(path, "platform", NULL) : NULL;
    return names_job(path) && (!fc_config_get(whole, "nodes") || fc_config_get(whole, "workload"));
}

/* A shipped name may be both a platform's and a job's. */
static bool check_name(const fc_arguments *arguments, findings found, GError **error) {
    const char *name = arguments->words[0];
    char *const *words = arguments->words + 1;
    bool is_file = g_file_test(name, G_FILE_TEST_IS_REGULAR);
    if (is_file ? !is_job_file(name) : !names_job(name))
        return check_platform(name, words, found, error);
    bool both = !is_file && check_platform(name, words, found, NULL);
    g_string_append(found.text, both ? "\nThe job of the same name\n" : "");
    bool fits = check_jobs(arguments, found, error);
    if (both && !fits)
        g_prefix_error(
            error,
            "%s names both a platform and a job; 'check -p %s' shows only the platform. As a job: ", name,
            name);
    return fits;
}

static bool examine(const fc_arguments *arguments, findings found, GError **error) {
    const char *first = arguments->words[0];
    if (arguments->platform && !arguments->dat && (!first || g_str_has_prefix(first, FC_PLATFORM_PREFIX)))
        return check_platform(arguments->platform, arguments->words, found, error);
    if (!first)
        return fc_refuse(error, NULL, "expected a platform or a job to check; see flopcast check --help");
    bool is_workload = fc_context_is_workload(arguments->context, first);
    if (!arguments->platform && !is_workload && fc_is_trace(first))
        return check_trace(arguments, found, error);
    if (arguments->platform || arguments->dat || is_workload)
        return check_jobs(arguments, found, error);
    return check_name(arguments, found, error);
}

static bool check(const fc_arguments *arguments, GError **error) {
    g_autoptr(json_t) document = json_object();
    g_autoptr(GString) text = g_string_new(NULL);
    return examine(arguments, (findings){document, text, arguments->context}, error) &&
           (!arguments->engine || json_object_get(document, "jobs") ||
            fc_refuse(error, "--engine", "this option needs a job to check")) &&
           fc_show(arguments, json_incref(document), text->str, NULL, error);
}

const fc_command fc_check_command = {
    .name = "check",
    .usage = "PLATFORM|JOB|WORKLOAD|TRACE [-p PLATFORM] [KEY=VALUE...] [OPTION...]",
    .summary =
        "Show a platform's totals and the origin of its figures, whether a job fits and how long it takes to "
        "simulate, or what a trace holds",
    .options = (const char *const[]){"platform", "dat", "engine", NULL},
    .examples = "  flopcast check tsubame-1\n"
                "  flopcast check tsubame-2007-11\n"
                "  flopcast check linpack -p example grid=8x16\n",
    .run = check};
