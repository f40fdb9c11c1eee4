/* Loading a plug-in's shared library. */
#include "base/files.h"
#include "job/context.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

/* Of the plug-in and the libraries that came in with it, which follow it in the loader's list. It may also
 * use those that came with an earlier plug-in. */
static const char *digest_of(void *library) {
    static const char *earlier = "";
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)earlier, -1);
    struct link_map *object = NULL;
    for (dlinfo(library, RTLD_DI_LINKMAP, &object); object; object = object->l_next) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(object->l_name, FALSE, NULL);
        if (file)
            g_checksum_update(sum, (const guchar *)g_mapped_file_get_contents(file),
                              (gssize)g_mapped_file_get_length(file));
        fc_note_input(object->l_name);
    }
    earlier = g_intern_string(g_checksum_get_string(sum));
    return earlier;
}

static bool is_unchanged(const char *path, const struct stat *before) {
    struct stat now;
    return stat(path, &now) == 0 && now.st_ino == before->st_ino && now.st_size == before->st_size &&
           now.st_ctim.tv_sec == before->st_ctim.tv_sec && now.st_ctim.tv_nsec == before->st_ctim.tv_nsec;
}

/* The loader answers a path that it knows with the same library, whatever has become of the file. */
static void *open_library(const fc_config *name, bool pinned, GError **error) {
    g_autofree char *path = g_canonicalize_filename(name->text, NULL);
    struct stat before = {0};
    stat(path, &before);
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        const char *reason = dlerror();
        fc_refuse(error, name->where, "%s%s", reason,
                  strstr(reason, "undefined symbol: fc_")
                      ? "; if this plug-in was compiled for another version of flopcast, compile it again"
                      : "");
    }
    if (!library || g_dataset_get_data(library, "digest"))
        return library;
    if (pinned && !fc_library_pin(library, error))
        return NULL;
    const char *digest = digest_of(library);
    if (!is_unchanged(path, &before)) {
        fc_refuse(error, name->where, "%s changed while it was being loaded", name->text);
        return NULL;
    }
    g_dataset_set_data(library, "digest", (char *)digest);
    return library;
}

const fc_workload *fc_plugin_load(const fc_config *name, bool pinned, const char **digest, GError **error) {
    void *library = open_library(name, pinned, error);
    if (!library)
        return NULL;
    const fc_plugin_entry *entry = dlsym(library, "fc_plugin");
    *digest = g_dataset_get_data(library, "digest");
    if (entry && entry->interface == FC_INTERFACE)
        return entry->workload;
    fc_refuse(error, name->where, "%s: %s", name->text,
              entry ? "this plug-in was compiled for another version of flopcast; compile it again"
                    : "this library is not a plug-in; its source needs the line FC_PLUGIN(workload);");
    return NULL;
}
