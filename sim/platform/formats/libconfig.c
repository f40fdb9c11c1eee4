/* Platforms from libconfig files: loading one, and changing it by overrides. */
#include "base/config_file.h"
#include "base/files.h"
#include "platform/changes.h"

const fc_config *fc_platform_file(const fc_config *name, fc_merger *merge, const fc_sources *sources,
                                  GError **error) {
    if (!fc_config_expect(name, FC_SCALAR, error))
        return NULL;
    g_autofree char *key = g_strdup_printf("%d %d\n%s\n%s", merge == fc_platform_overlay, sources->number,
                                           name->directory ? name->directory : "", name->text);
    fc_config *file = g_hash_table_lookup(sources->files, key);
    if (file)
        return file;
    g_autofree char *path =
        fc_file_find(name->text, name->directory, sources->folders, "platform", name->where, error);
    file = path ? fc_config_load_by(merge, sources, path, "platform", error) : NULL;
    if (file)
        g_hash_table_insert(sources->files, g_steal_pointer(&key), file);
    return file;
}

fc_config *fc_platform_overridden(const fc_config *file, const fc_overrides *overrides,
                                  const fc_sources *sources, GError **error) {
    g_autoptr(fc_config) settings = fc_config_copy(file);
    g_autoptr(fc_config) before = fc_changes_begin(settings);
    if (!fc_overrides_apply(overrides, true, settings, error))
        return NULL;
    fc_changes_end(settings, before, sources);
    return g_steal_pointer(&settings);
}

fc_platform *fc_platform_from(const char *name, const fc_config *file, const fc_overrides *overrides,
                              const fc_sources *sources, GError **error) {
    fc_config *settings = fc_platform_overridden(file, overrides, sources, error);
    fc_platform *platform = settings ? fc_platform_new(name, settings, sources, error) : NULL;
    if (!platform)
        return NULL;
    platform->file = file;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)overrides, key, value) {
        if (g_str_has_prefix(key, FC_PLATFORM_PREFIX))
            json_object_set(platform->overrides, key, value);
    }
    return platform;
}

fc_platform *fc_platform_named(const fc_config *name, const fc_overrides *overrides,
                               const fc_sources *sources, GError **error) {
    const fc_config *file = fc_platform_file(name, fc_platform_overlay, sources, error);
    const fc_config *workload = fc_config_get(file, "workload");
    if (workload)
        fc_refuse(error, workload->where, "this file is a job; expected a platform");
    return file && !workload ? fc_platform_from(name->text, file, overrides, sources, error) : NULL;
}

fc_platform *fc_platform_changed(const fc_platform *platform, const fc_overrides *overrides,
                                 const fc_sources *sources, GError **error) {
    g_autoptr(fc_overrides) all = json_copy(platform->overrides);
    json_object_update(all, (json_t *)overrides);
    return fc_platform_from(platform->name, platform->file, all, sources, error);
}

fc_platform *fc_platform_copy(const fc_platform *platform) {
    return fc_platform_changed(platform, NULL, &platform->sources, NULL);
}

bool fc_platform_set(fc_platform *platform, const char *path, const char *value, GError **error) {
    g_autoptr(fc_overrides) change = json_object();
    g_autofree char *key = g_strconcat(FC_PLATFORM_PREFIX, path, NULL);
    fc_overrides_set(change, key, value);
    g_autoptr(fc_platform) changed = fc_platform_changed(platform, change, &platform->sources, error);
    if (!changed)
        return false;
    fc_platform before = *platform;
    *platform = *changed;
    *changed = before;
    return true;
}
