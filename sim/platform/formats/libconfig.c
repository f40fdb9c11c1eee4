/* Loading platforms from files. Each is read once, and kept as a tree of settings. */
#include "base/config_file.h"
#include "base/files.h"
#include "platform/changes.h"
#include "platform/formats/simgrid_xml.h"

const fc_config *fc_platform_file(const fc_config *name, fc_merger *merge, const fc_sources *sources,
                                  GError **error) {
    if (!fc_config_expect(name, FC_SCALAR, error))
        return NULL;
    /* What a file becomes depends on how its bases are merged, and on the kernels that are known. */
    g_autofree char *variant = g_strdup_printf("%d %d %s", merge == fc_platform_overlay, sources->number,
                                               name->directory ? name->directory : "");
    g_autofree char *key = fc_file_key(name->text, variant);
    fc_config *file = g_hash_table_lookup(sources->files, key);
    if (file)
        return file;
    g_autofree char *path =
        fc_file_find(name->text, name->directory, sources->folders, "platform", name->where, error);
    file = path ? fc_config_load_by(&(fc_loader){merge, fc_xml_translate, sources}, path, "platform", error)
                : NULL;
    if (file)
        g_hash_table_insert(sources->files, g_steal_pointer(&key), file);
    return file;
}

fc_platform *fc_platform_named(const fc_config *name, const fc_overrides *overrides,
                               const fc_sources *sources, GError **error) {
    const fc_config *file = fc_platform_file(name, fc_platform_overlay, sources, error);
    const fc_config *workload = fc_config_get(file, "workload");
    if (workload)
        fc_refuse(error, workload->where, "this file is a job; expected a platform");
    return file && !workload ? fc_platform_from(name->text, file, overrides, sources, error) : NULL;
}
