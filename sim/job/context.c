#include "job/context.h"

#include "base/files.h"
#include "platform/formats/starter.h"

static void free_loaded(void *memory) {
    fc_loaded *loaded = memory;
    if (loaded->sources.number > 0)
        fc_kernel_table_free((fc_kernel_table *)loaded->sources.kernels);
    g_free(loaded);
}

static fc_loaded *add(fc_context *context, const fc_workload *workload) {
    fc_loaded *loaded = g_memdup2(&(fc_loaded){workload, context->sources, ""}, sizeof *loaded);
    g_ptr_array_add(context->loaded, loaded);
    return loaded;
}

static fc_kernel_table *kernels_of(const fc_workload *const *workloads) {
    fc_kernel_table *table = fc_shared_kernel_table();
    for (; *workloads; workloads++)
        fc_kernel_table_add(table, (*workloads)->kernels);
    return table;
}

fc_context *fc_context_new(const fc_workload *const *workloads) {
    fc_context *context = g_new(fc_context, 1);
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    *context =
        (fc_context){workloads,
                     {kernels_of(workloads), 0,
                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)fc_config_free),
                      folders, fc_xml_machines_new()},
                     g_ptr_array_new_with_free_func(free_loaded),
                     folders,
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)fc_trace_free),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    for (; *workloads; workloads++)
        add(context, *workloads);
    return context;
}

void fc_context_free(fc_context *context) {
    if (!context)
        return;
    g_hash_table_unref(context->traces);
    g_hash_table_unref(context->texts);
    g_hash_table_unref(context->sources.files);
    g_hash_table_unref(context->sources.xml_machines);
    g_ptr_array_unref(context->loaded);
    g_ptr_array_unref(context->folders);
    fc_kernel_table_free((fc_kernel_table *)context->sources.kernels);
    g_free(context);
}

void fc_context_add_folder(fc_context *context, const char *folder) {
    g_ptr_array_add(context->folders, g_canonicalize_filename(folder, NULL));
}

void fc_context_pin_plugins(fc_context *context) {
    context->pins_plugins = true;
}

/* Each user's workload has a table of its own, so two of them may have kernels of one name. */
static const fc_loaded *admit(fc_context *context, const fc_workload *workload, const char *digest,
                              GError **error) {
    for (guint i = 0; i < context->loaded->len; i++)
        if (((const fc_loaded *)context->loaded->pdata[i])->workload == workload)
            return context->loaded->pdata[i];
    if (!fc_workload_check(context, workload, error))
        return NULL;
    fc_loaded *loaded = add(context, workload);
    loaded->digest = digest;
    loaded->sources.kernels = fc_kernel_table_with(context->sources.kernels, workload->kernels);
    loaded->sources.number = (int)context->loaded->len;
    return loaded;
}

bool fc_context_add_workload(fc_context *context, const fc_workload *workload, GError **error) {
    if (admit(context, workload, "", error))
        return true;
    g_prefix_error(error, "%s: ", workload->name ? workload->name : "a workload");
    return false;
}

const fc_loaded *fc_context_named(const fc_context *context, const char *name) {
    for (guint i = 0; i < context->loaded->len; i++) {
        const fc_loaded *loaded = context->loaded->pdata[i];
        if (!*loaded->digest && g_str_equal(loaded->workload->name, name))
            return loaded;
    }
    return NULL;
}

char *fc_context_suggest(const fc_context *context, const char *word, GStrv others) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < context->loaded->len; i++)
        g_strv_builder_add(builder, ((const fc_loaded *)context->loaded->pdata[i])->workload->name);
    if (others)
        g_strv_builder_addv(builder, (const char **)others);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return fc_suggest(word, (const char *const *)names);
}

bool fc_is_plugin(const char *name) {
    return g_str_has_suffix(name, ".so");
}

bool fc_context_is_workload(const fc_context *context, const char *name) {
    return fc_context_named(context, name) || fc_is_plugin(name);
}

const fc_loaded *fc_context_workload(fc_context *context, const fc_config *name, GError **error) {
    if (!fc_config_expect(name, FC_SCALAR, error))
        return NULL;
    if (fc_is_plugin(name->text)) {
        const char *digest = NULL;
        const fc_workload *workload = fc_plugin_load(name, context->pins_plugins, &digest, error);
        g_autoptr(GError) fault = NULL;
        const fc_loaded *loaded = workload ? admit(context, workload, digest, &fault) : NULL;
        if (fault)
            fc_refuse(error, name->where, "%s: %s", name->text, fault->message);
        return loaded;
    }
    const fc_loaded *loaded = fc_context_named(context, name->text);
    g_autofree char *hint = loaded ? NULL : fc_context_suggest(context, name->text, NULL);
    if (!loaded)
        fc_refuse(error, name->where, "'%.60s' is not a workload; %s", name->text, hint);
    return loaded;
}

const fc_trace *fc_context_trace(fc_context *context, const char *path, const fc_config *settings,
                                 GError **error) {
    const fc_config *gpu = fc_config_get(settings, "gpu"); /* the one setting that chooses what is read */
    g_autofree char *key = fc_file_key(path, gpu ? gpu->text : NULL);
    fc_trace *trace = g_hash_table_lookup(context->traces, key);
    if (trace)
        return trace;
    trace = fc_trace_read(path, settings, error);
    if (trace)
        g_hash_table_insert(context->traces, g_steal_pointer(&key), trace);
    return trace;
}

const char *fc_context_text(fc_context *context, const char *path, GError **error) {
    g_autofree char *key = fc_file_key(path, NULL);
    char *text = g_hash_table_lookup(context->texts, key);
    if (text)
        return text;
    text = fc_text_read(path, FC_MAX_SETTINGS_MIB, error);
    if (text)
        g_hash_table_insert(context->texts, g_steal_pointer(&key), text);
    return text;
}

fc_platform *fc_platform_open(fc_context *context, const char *name, char *const *words, GError **error) {
    for (char *const *word = words; word && *word; word++)
        if (!g_str_has_prefix(*word, FC_PLATFORM_PREFIX)) {
            fc_refuse(error, *word, "after a platform, expected only platform.PATH=VALUE");
            return NULL;
        }
    g_autoptr(fc_overrides) overrides = fc_overrides_of(words, error);
    return overrides ? fc_platform_named(&(fc_config){FC_SCALAR, .text = (char *)name}, overrides,
                                         &context->sources, error)
                     : NULL;
}

fc_platform *fc_platform_load(fc_context *context, const char *name, GError **error) {
    return fc_platform_open(context, name, NULL, error);
}

char *fc_platform_to_json(const fc_platform *platform) {
    g_autoptr(json_t) overview = fc_platform_overview(platform);
    return json_dumps(overview, JSON_INDENT(2));
}

char *fc_platform_starter(fc_context *context, char *const *words, GError **error) {
    g_autoptr(fc_config) keys = fc_config_new(FC_GROUP, NULL, NULL);
    return fc_apply_words(keys, words, false, error) ? fc_starter_text(keys, &context->sources, error) : NULL;
}

char *fc_trace_to_json(const char *path, char *const *words, GError **error) {
    g_autoptr(fc_config) settings = fc_config_new(FC_GROUP, NULL, NULL);
    g_autoptr(fc_trace) trace =
        fc_apply_words(settings, words, false, error) ? fc_trace_read(path, settings, error) : NULL;
    if (!trace)
        return NULL;
    g_autoptr(json_t) summary =
        json_pack("{s:o, s:s, s:O, s:O, s:o*}", "file", fc_json_text(trace->path), "kind",
                  trace->format->name, "contents", trace->contents, "notes", trace->notes, "measured_s",
                  trace->measured_s > 0 ? json_real(trace->measured_s) : NULL);
    return json_dumps(summary, JSON_INDENT(2));
}
