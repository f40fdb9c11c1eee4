#include "job/batch.h"

#include "base/config_file.h"
#include "base/files.h"
#include "base/units.h"
#include "platform/changes.h"
#include "workloads/linpack/hpl_dat.h"
#include "workloads/workloads.h"

#include <string.h>

bool fc_apply_words(fc_config *settings, char *const *words, bool of_platform, GError **error) {
    for (; *words; words++) {
        g_autofree char *word = g_utf8_make_valid(*words, -1);
        g_auto(GStrv) sides = g_strsplit(word, "=", 2);
        if (g_strv_length(sides) < 2)
            return fc_refuse(error, NULL, "expected KEY=VALUE, without spaces round the sign, not '%s'",
                             word);
        if (g_str_has_prefix(word, FC_PLATFORM_PREFIX) == of_platform &&
            !fc_config_override(settings, sides[0] + (of_platform ? strlen(FC_PLATFORM_PREFIX) : 0),
                                g_strstrip(sides[1]), word, error))
            return false;
    }
    return true;
}

bool fc_override_job(fc_config *settings, char *const *words, GError **error) {
    const char *policy = NULL;
    for (char *const *word = words; *word; word++)
        policy = g_str_has_prefix(*word, "balance=") ? *word + strlen("balance=") : policy;
    const fc_config *own = fc_config_get(settings, "balance");
    if (policy && g_ascii_strcasecmp(policy, "none") != 0 &&
        !(own && own->text && g_ascii_strcasecmp(policy, own->text) == 0)) {
        fc_config_free(fc_config_take(settings, "layout"));
        fc_config_free(fc_config_take(settings, "grid"));
    }
    return fc_apply_words(settings, words, false, error);
}

static fc_config *load_platform(const fc_config *name, GError **error) {
    if (!fc_config_expect(name, FC_SCALAR, error))
        return NULL;
    g_autofree char *path = fc_file_find(name->text, name->directory, "platform", name->where, error);
    g_autoptr(fc_config) file = path ? fc_platform_load(path, error) : NULL;
    const fc_config *workload = fc_config_get(file, "workload");
    if (workload)
        fc_refuse(error, workload->where, "this file is a job; expected a platform");
    return workload ? NULL : g_steal_pointer(&file);
}

fc_config *fc_platform_overridden(const fc_config *file, char *const *words, GError **error) {
    g_autoptr(fc_config) settings = fc_config_copy(file);
    g_autoptr(fc_config) before = fc_changes_begin(settings);
    if (!fc_apply_words(settings, words, true, error))
        return NULL;
    fc_changes_end(settings, before);
    return g_steal_pointer(&settings);
}

fc_config *fc_platform_settings(const fc_config *name, char *const *words, GError **error) {
    g_autoptr(fc_config) file = load_platform(name, error);
    return file ? fc_platform_overridden(file, words, error) : NULL;
}

fc_platform *fc_platform_from(const char *name, const fc_config *file, char *const *words, GError **error) {
    fc_config *settings = fc_platform_overridden(file, words, error);
    fc_platform *platform = settings ? fc_platform_new(name, settings, error) : NULL;
    if (!platform)
        return NULL;
    platform->file = fc_config_copy(file);
    for (; *words; words++) {
        g_autofree char *word = g_utf8_make_valid(*words, -1);
        if (g_str_has_prefix(word, FC_PLATFORM_PREFIX))
            json_array_append_new(platform->overrides, json_string(word));
    }
    return platform;
}

fc_platform *fc_platform_named(const fc_config *name, char *const *words, GError **error) {
    g_autoptr(fc_config) file = load_platform(name, error);
    return file ? fc_platform_from(name->text, file, words, error) : NULL;
}

fc_platform *fc_platform_open(const char *name, char *const *words, GError **error) {
    return fc_platform_named(&(fc_config){FC_SCALAR, .text = (char *)name}, words, error);
}

static char *suggest_workload(const char *word) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) jobs = fc_shipped_names("job");
    for (const fc_workload *const *workload = fc_workloads; *workload; workload++)
        g_strv_builder_add(builder, (*workload)->name);
    g_strv_builder_addv(builder, (const char **)jobs);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return fc_suggest(word, (const char *const *)names);
}

static fc_config *load_job(const char *name, bool is_trace, GError **error) {
    if (!name || (strchr(name, '=') && !g_file_test(name, G_FILE_TEST_EXISTS))) {
        g_autofree char *hint = suggest_workload("");
        fc_refuse(error, NULL, "no job file or workload is named first; %s", hint);
        return NULL;
    }
    bool is_workload = !is_trace && (fc_workload_named(name) || fc_is_plugin(name));
    if (is_workload || is_trace || fc_is_trace(name)) {
        fc_config *settings = fc_config_new(FC_GROUP, NULL, NULL);
        fc_config_set(settings, is_workload ? "workload" : "trace", name, NULL);
        return settings;
    }
    bool is_path = strpbrk(name, "/.") || g_file_test(name, G_FILE_TEST_EXISTS);
    g_autofree char *path = fc_file_find(name, NULL, "job", NULL, is_path ? error : NULL);
    if (!path && !is_path) {
        g_autofree char *hint = suggest_workload(name);
        fc_refuse(error, NULL, "'%s' is not a workload, a shipped job or a file; %s", name, hint);
    }
    fc_config *settings = path ? fc_config_load(path, "job", error) : NULL;
    if (path && !settings && g_str_has_suffix(name, ".dat"))
        g_prefix_error(error, "an HPL.dat is given as: linpack --dat %s\n", name);
    return settings;
}

static const fc_workload *workload_of(fc_config *settings, GError **error) {
    const fc_config *name = fc_config_get(settings, "workload");
    if (!name)
        fc_refuse(error, settings->where, "%s",
                  fc_config_get(settings, "nodes")
                      ? "this file is a platform; give it with -p, after a workload"
                      : "'workload' is missing, as in workload = \"linpack\";");
    if (name && name->text && name->directory &&
        fc_is_plugin(name->text)) { /* so that a spawned process finds it too */
        g_autofree char *folder = g_canonicalize_filename(name->directory, NULL);
        g_autofree char *path = g_canonicalize_filename(name->text, folder);
        g_autofree char *where = g_strdup(name->where);
        name = fc_config_set(settings, "workload", path, where);
    }
    return name ? fc_workload_of(name, error) : NULL;
}

static bool choose_platform(fc_batch *batch, fc_order order, GError **error) {
    const fc_config *name = fc_config_get(batch->settings, "platform");
    if (name) {
        batch->platform = fc_platform_named(name, order.words + 1, error);
        return batch->platform != NULL;
    }
    bool needed = batch->launched == 0;
    for (char *const *word = order.words + 1; *word; word++)
        needed = needed || g_str_has_prefix(*word, FC_PLATFORM_PREFIX);
    return !needed || fc_refuse(error, batch->settings->where,
                                "no platform is given; add -p FILE, or -p and a name from 'flopcast list'");
}

/* A key on the command line takes the place of the file's whole list. */
static bool read_dat(fc_batch *batch, const char *path, char *const *words, GError **error) {
    if (batch->workload != &fc_linpack)
        return fc_refuse(error, NULL, "--dat is for linpack, not for %s", batch->workload->name);
    batch->dimensions = fc_hpl_dat_lists(path, words, &batch->note, error);
    int64_t count = 1;
    for (int i = 0; batch->dimensions && i < fc_config_count(batch->dimensions); i++)
        count *= fc_config_count(fc_config_at(batch->dimensions, i));
    if (count > FC_MAX_RUNS)
        return fc_refuse(error, path, "its lists make %s runs, more than the limit of %s",
                         fc_thousands(count).text, fc_thousands(FC_MAX_RUNS).text);
    batch->count = (int)count;
    return batch->dimensions != NULL;
}

fc_batch *fc_batch_open(fc_order order, int launched, GError **error) {
    g_autoptr(fc_batch) batch = g_new(fc_batch, 1);
    *batch = (fc_batch){
        .launched = launched, .count = 1, .settings = load_job(order.words[0], order.replays, error)};
    if (!batch->settings || !fc_override_job(batch->settings, order.words + 1, error))
        return NULL;
    if (order.platform)
        fc_config_set(batch->settings, "platform", order.platform, NULL);
    const fc_config *trace = fc_config_get(batch->settings, "trace");
    if (trace && launched > 0)
        fc_refuse(error, trace->where, "a trace can only be simulated; use flopcast replay");
    else if (trace)
        batch->replay = fc_replay_open(batch->settings, error);
    batch->workload = batch->replay ? batch->replay->trace->workload
                      : trace       ? NULL
                                    : workload_of(batch->settings, error);
    if (!batch->workload || (order.dat && !read_dat(batch, order.dat, order.words + 1, error)) ||
        !choose_platform(batch, order, error))
        return NULL;
    return g_steal_pointer(&batch);
}

fc_batch *fc_batch_new(fc_order order, int launched, GError **error) {
    g_autoptr(fc_batch) batch = fc_batch_open(order, launched, error);
    for (int index = 0; batch && index < batch->count; index++) {
        g_autoptr(fc_job) job = fc_batch_job(batch, index, error);
        if (!job)
            return NULL;
    }
    return g_steal_pointer(&batch);
}

void fc_batch_free(fc_batch *batch) {
    fc_platform_free(batch->platform);
    fc_config_free(batch->settings);
    fc_config_free(batch->dimensions);
    fc_replay_free(batch->replay);
    g_free(batch->note);
    g_free(batch);
}

fc_config *fc_batch_settings(const fc_batch *batch, int index) {
    fc_config *settings = fc_config_copy(batch->settings);
    for (int i = batch->dimensions ? fc_config_count(batch->dimensions) - 1 : -1; i >= 0; i--) {
        const fc_config *dimension = fc_config_at(batch->dimensions, i);
        fc_config_merge(settings, fc_config_at(dimension, index % fc_config_count(dimension)));
        index /= fc_config_count(dimension);
    }
    return settings;
}

fc_job *fc_batch_job_of(const fc_batch *batch, const fc_config *settings, GError **error) {
    g_autoptr(fc_config) placed = batch->replay ? fc_config_copy(settings) : NULL;
    bool kept = placed && fc_replay_keep_placement(batch->replay, batch->platform, placed);
    fc_job *job = fc_job_replaying(batch->replay ? &batch->replay->recording : NULL, batch->workload,
                                   kept ? placed : settings, batch->platform, batch->launched, error);
    if (job && batch->replay) {
        json_array_append(job->notes, batch->replay->note);
        json_array_extend(job->notes, batch->replay->trace->notes);
    }
    if (job && kept) {
        fc_replay_place(batch->replay, job);
        json_array_append_new(
            job->notes,
            json_string("The ranks share nodes as in the recording; layout.cpu_ranks=N says otherwise."));
    }
    if (job && batch->note)
        json_array_append_new(job->notes, json_string(batch->note));
    return job;
}

fc_job *fc_batch_job(const fc_batch *batch, int index, GError **error) {
    g_autoptr(fc_config) settings = fc_batch_settings(batch, index);
    return fc_batch_job_of(batch, settings, error);
}
