#include "job/request.h"

#include "base/config_file.h"
#include "base/files.h"
#include "base/units.h"
#include "job/input.h"
#include "platform/changes.h"

#include <string.h>

/* ---- Making and changing one ---- */

static fc_config *naming(const char *key, const char *name) {
    fc_config *settings = fc_config_new(FC_GROUP, NULL, NULL);
    fc_config_set(settings, key, name, NULL);
    return settings;
}

static bool reads_input(const fc_workload *workload) {
    return workload->input && workload->input->read;
}

static void suggest_input(const fc_context *context, const char *path, GError **error) {
    for (const fc_workload *const *workload = context->shipped; *workload; workload++)
        if (reads_input(*workload))
            g_prefix_error(error, "to run %s, write: %s --dat %s\n", (*workload)->input->name,
                           (*workload)->name, path);
}

static fc_config *load_job(const fc_context *context, const char *name, GError **error) {
    g_auto(GStrv) shipped = fc_shipped_names("job");
    bool exists = name && g_file_test(name, G_FILE_TEST_EXISTS);
    if (!name || (strchr(name, '=') && !exists)) {
        g_autofree char *hint = fc_context_suggest(context, "", shipped);
        fc_refuse(error, NULL, "the first argument must be a job file or a workload; %s", hint);
        return NULL;
    }
    if (fc_context_is_workload(context, name))
        return naming("workload", name);
    if (fc_is_trace(name))
        return naming("trace", name);
    bool is_path = strpbrk(name, "/.") || exists;
    g_autofree char *path = fc_file_find(name, NULL, context->folders, "job", NULL, is_path ? error : NULL);
    if (!path && !is_path) {
        g_autofree char *hint = fc_context_suggest(context, name, shipped);
        fc_refuse(error, NULL, "'%s' is not a workload, a shipped job or a file; %s", name, hint);
    }
    fc_config *settings = path ? fc_config_load(path, "job", error) : NULL;
    if (path && !settings && g_str_has_suffix(name, ".dat"))
        suggest_input(context, name, error);
    return settings;
}

static fc_job_request *request_of(fc_context *context, fc_config *file) {
    return file ? g_memdup2(&(fc_job_request){context, file, json_object()}, sizeof(fc_job_request)) : NULL;
}

fc_job_request *fc_job_request_new(fc_context *context, const char *name, GError **error) {
    return request_of(context, load_job(context, name, error));
}

fc_job_request *fc_request_of_words(fc_context *context, char *const *words, GError **error) {
    g_autoptr(fc_job_request) request = fc_job_request_new(context, *words, error);
    while (request && *++words)
        if (!fc_job_request_set_word(request, *words, error))
            return NULL;
    return g_steal_pointer(&request);
}

fc_job_request *fc_job_request_of_trace(fc_context *context, const char *path) {
    return request_of(context, naming("trace", path));
}

fc_job_request *fc_job_request_copy(const fc_job_request *request) {
    return g_memdup2(&(fc_job_request){request->context,
                                       fc_config_copy(request->file),
                                       json_copy(request->keys),
                                       {request->platform.name, request->platform.file,
                                        json_incref(request->platform.overrides)},
                                       g_strdup(request->input),
                                       request->processes,
                                       request->engine},
                     sizeof *request);
}

/* To be called before a change. Returns the request. */
static fc_job_request *closed(fc_job_request *request) {
    g_clear_pointer(&request->opened, fc_opened_release);
    g_clear_pointer(&request->lists, g_array_unref);
    return request;
}

static void release_platform(fc_job_request *request) {
    json_object_del(closed(request)->keys, "platform");
    json_decref(request->platform.overrides);
    request->platform = (fc_platform_recipe){0};
}

void fc_job_request_free(fc_job_request *request) {
    if (!request)
        return;
    release_platform(request);
    fc_config_free(request->file);
    json_decref(request->keys);
    g_free(request->input);
    g_free(request);
}

void fc_job_request_set(fc_job_request *request, const char *key, const char *value) {
    fc_overrides_set(closed(request)->keys, key, value);
}

bool fc_job_request_set_word(fc_job_request *request, const char *word, GError **error) {
    return fc_overrides_set_word(closed(request)->keys, word, error);
}

void fc_job_request_set_platform(fc_job_request *request, const fc_platform *platform) {
    release_platform(request);
    if (platform)
        request->platform = (fc_platform_recipe){g_intern_string(platform->name), platform->file,
                                                 json_copy(platform->overrides)};
}

void fc_job_request_name_platform(fc_job_request *request, const char *name) {
    release_platform(request);
    if (name)
        fc_config_set(request->file, "platform", name, NULL);
}

void fc_job_request_set_input(fc_job_request *request, const char *path) {
    g_free(closed(request)->input);
    request->input = g_strdup(path);
}

bool fc_job_request_set_engine(fc_job_request *request, const char *name, GError **error) {
    fc_engine_choice engine = name ? FC_SIMGRID_ENGINE : FC_ANY_ENGINE;
    while (name && engine < FC_ENGINE_CHOICES && g_ascii_strcasecmp(name, fc_engine_names[engine]) != 0)
        engine++;
    if (engine == FC_ENGINE_CHOICES)
        return fc_refuse(error, "--engine", "expected simgrid or fast; not '%.60s'", name);
    request->engine = engine;
    return true;
}

void fc_job_request_set_processes(fc_job_request *request, int processes) {
    closed(request)->processes = MAX(processes, 0);
}

/* ---- Reading its files ---- */

static const fc_loaded *workload_of(fc_context *context, fc_config *settings, GError **error) {
    const fc_config *name = fc_config_get(settings, "workload");
    if (!name)
        fc_refuse(error, settings->where, "%s",
                  fc_config_get(settings, "nodes")
                      ? "this file is a platform; give it with -p, after a workload"
                      : "'workload' is missing, as in workload = \"NAME\";");
    if (name && name->text && name->directory &&
        fc_is_plugin(name->text)) { /* so that a spawned process finds it too */
        g_autofree char *folder = g_canonicalize_filename(name->directory, NULL);
        g_autofree char *path = g_canonicalize_filename(name->text, folder);
        g_autofree char *where = g_strdup(name->where);
        name = fc_config_set(settings, "workload", path, where);
    }
    return name ? fc_context_workload(context, name, error) : NULL;
}

/* A new balancing policy does away with the job file's layout, and with its choice of ranks. */
static bool apply_keys(const fc_job_request *request, const fc_workload *workload, fc_config *settings,
                       GError **error) {
    const char *policy = json_string_value(json_object_get(request->keys, "balance"));
    const fc_config *own = fc_config_get(settings, "balance");
    if (policy && g_ascii_strcasecmp(policy, "none") != 0 &&
        !(own && own->text && g_ascii_strcasecmp(policy, own->text) == 0)) {
        fc_config_free(fc_config_take(settings, "layout"));
        if (workload && workload->ranks_key)
            fc_config_free(fc_config_take(settings, workload->ranks_key));
    }
    return fc_overrides_apply(request->keys, false, settings, error);
}

/* The keys may name the workload, and the workload decides what else they replace. */
static bool choose_workload(const fc_job_request *request, fc_opened *opened, const fc_platform_recipe *given,
                            GError **error) {
    g_autoptr(fc_config) first = fc_config_copy(request->file);
    if (!apply_keys(request, NULL, first, error))
        return false;
    const fc_config *trace = fc_config_get(first, "trace");
    if (trace && request->processes > 0)
        return fc_refuse(error, trace->where, "a trace can only be simulated; use flopcast replay");
    if (trace) {
        opened->settings = g_steal_pointer(&first);
        opened->replay = fc_replay_open(request->context, opened->settings, given, &opened->loaded, error);
        return opened->replay != NULL;
    }
    opened->loaded = workload_of(request->context, first, error);
    opened->settings = fc_config_copy(request->file);
    if (!opened->loaded || !apply_keys(request, opened->loaded->workload, opened->settings, error))
        return false;
    fc_config_set(opened->settings, "workload", fc_config_get(first, "workload")->text, NULL);
    return true;
}

static bool choose_platform(const fc_job_request *request, fc_opened *opened, const fc_platform_recipe *given,
                            GError **error) {
    const fc_config *name = fc_config_get(opened->settings, "platform");
    if (given || name) {
        g_autoptr(fc_overrides) all = given ? json_copy(given->overrides) : NULL;
        json_object_update(all, request->keys);
        opened->platform =
            given ? fc_platform_from(given->name, given->file, all, &opened->loaded->sources, error)
                  : fc_platform_named(name, request->keys, &opened->loaded->sources, error);
        return opened->platform != NULL;
    }
    bool needed = request->processes == 0;
    for (void *at = json_object_iter(request->keys); at; at = json_object_iter_next(request->keys, at))
        needed = needed || g_str_has_prefix(json_object_iter_key(at), FC_PLATFORM_PREFIX);
    return !needed || fc_refuse(error, opened->settings->where,
                                "no platform is given; add -p FILE, or -p and a name from 'flopcast list'");
}

static bool read_input(const fc_job_request *request, fc_opened *opened, GError **error) {
    const fc_workload *workload = opened->loaded->workload;
    if (!reads_input(workload))
        return fc_refuse(error, "--dat", "%s has no input file of its own", workload->name);
    const char *text = fc_context_text(request->context, request->input, error);
    opened->notes = json_array();
    opened->lists =
        text ? fc_input_read(workload, request->input, text, request->keys, opened->notes, error) : NULL;
    return opened->lists != NULL;
}

static bool count_runs(const fc_job_request *request, fc_opened *opened, GError **error) {
    double count = 1;
    for (int i = 0; opened->lists && i < fc_config_count(opened->lists); i++)
        count *= fc_config_count(fc_config_at(opened->lists, i));
    if (count > FC_MAX_RUNS)
        return fc_refuse(
            error, request->input, "the lists in this file make %s runs, more than the limit of %s",
            count < 1e18 ? fc_thousands((int64_t)count).text : fc_quantity(count, FC_NUMBER).text,
            fc_thousands(FC_MAX_RUNS).text);
    opened->runs = (int)count;
    return true;
}

/* The key "platform" overrides a platform that was set. */
static const fc_platform_recipe *given_platform(const fc_job_request *request) {
    return request->platform.file && !json_object_get(request->keys, "platform") ? &request->platform : NULL;
}

static bool read_job(const fc_job_request *request, fc_opened *opened, GError **error) {
    return choose_workload(request, opened, given_platform(request), error) &&
           (!request->input || read_input(request, opened, error));
}

fc_opened *fc_job_request_open(fc_job_request *request, GError **error) {
    if (request->opened)
        return request->opened;
    fc_opened *opened = request->opened = g_rc_box_new0(fc_opened);
    if (!read_job(request, opened, error) || !count_runs(request, opened, error) ||
        !choose_platform(request, opened, given_platform(request), error))
        g_clear_pointer(&request->opened, fc_opened_release);
    return request->opened;
}

const fc_value_list *fc_job_request_lists(fc_job_request *request, GError **error) {
    if (request->lists)
        return fc_list_at(request->lists, 0);
    fc_opened *opened = g_rc_box_new0(fc_opened);
    request->lists = !request->input || read_job(request, opened, error) ? fc_lists_new() : NULL;
    for (int i = 0; opened->lists && i < fc_config_count(opened->lists); i++) {
        const fc_config *list = fc_config_at(opened->lists, i);
        g_autofree const char **values = g_new(const char *, (size_t)fc_config_count(list));
        for (int j = 0; j < fc_config_count(list); j++)
            values[j] = fc_config_at(list, j)->text;
        if (fc_config_count(list) > 1)
            fc_lists_set(request->lists, list->name, values, fc_config_count(list));
    }
    fc_opened_release(opened);
    return request->lists ? fc_list_at(request->lists, 0) : NULL;
}

static void clear_opened(void *memory) {
    fc_opened *opened = memory;
    fc_platform_free(opened->platform);
    fc_replay_free(opened->replay);
    fc_config_free(opened->settings);
    fc_config_free(opened->lists);
    json_decref(opened->notes);
}

void fc_opened_release(fc_opened *opened) {
    g_rc_box_release_full(opened, clear_opened);
}

int fc_job_request_runs(fc_job_request *request, GError **error) {
    const fc_opened *opened = fc_job_request_open(request, error);
    return opened ? opened->runs : 0;
}

const fc_workload *fc_job_request_workload(fc_job_request *request, GError **error) {
    const fc_opened *opened = fc_job_request_open(request, error);
    return opened ? opened->loaded->workload : NULL;
}
