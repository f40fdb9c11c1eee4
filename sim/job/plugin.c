/* Loading a user's workload, and checking all of it that can be checked before a run. */
#include "base/files.h"
#include "base/held.h"
#include "base/settings.h"
#include "flopcast/kernels.h"
#include "job/pinned.h"
#include "trace/event.h"
#include "workloads/workloads.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

static const char *last_digest = "";

const char *fc_plugins_digest(void) {
    return last_digest;
}

bool fc_is_plugin(const char *name) {
    return g_str_has_suffix(name, ".so");
}

static bool check_name(const char *what, const char *name, bool taken, GError **error) {
    if (!fc_is_name(name))
        return fc_refuse(error, NULL,
                         "%s is named '%.64s'; expected a letter, then letters, digits, '_' or '-'", what,
                         name ? name : "");
    return !taken || fc_refuse(error, NULL, "%s is named '%s', which is taken", what, name);
}

static bool check_names(const char *what, const char *const *names, guint most, GError **error) {
    g_autofree char *one = g_strdup_printf("one of its `%s`", what);
    guint count = 0;
    for (; names && names[count]; count++)
        if (!check_name(one, names[count], false, error))
            return false;
    return (count > 0 && count <= most) || fc_refuse(error, NULL, "expected from 1 to %u `%s`", most, what);
}

static bool check_members(const fc_workload *workload, GError **error) {
    const struct {
        const char *name;
        bool lacking;
    } members[] = {{"settings", !workload->settings},
                   {"settings_bytes", !workload->settings_bytes},
                   {"plan", !workload->plan},
                   {"memory", !workload->memory},
                   {"prepare", !workload->prepare},
                   {"run", !workload->run},
                   {"stage", workload->stages && !workload->stage},
                   {"check", workload->check_name && !workload->check},
                   {"check_name", workload->check && !workload->check_name}};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        if (members[i].lacking)
            return fc_refuse(error, NULL, "its workload lacks `%s`", members[i].name);
    return check_names("activities", workload->activities, FC_MAX_ACTIVITIES, error) &&
           (!workload->stages || check_names("stages", workload->stages, FC_MAX_STAGES, error));
}

static bool check_key(const fc_workload *workload, const char *member, const char *key, GError **error) {
    return !key || fc_setting_named(workload->settings, key) ||
           fc_refuse(error, NULL, "its `%s` has '%.64s', which is none of its settings", member, key);
}

static bool check_value(const fc_workload *workload, const fc_setting *setting, const char *text,
                        const char *where, GError **error) {
    g_autofree void *field = g_malloc0(workload->settings_bytes);
    return setting->type > FC_TEXT ||
           fc_setting_parse(&(fc_config){FC_SCALAR, .text = (char *)text, .where = (char *)where}, setting,
                            field, error);
}

static bool check_settings(const fc_workload *workload, GError **error) {
    for (const fc_setting *setting = workload->settings; setting->key; setting++) {
        size_t bytes = setting->type == FC_GRID ? sizeof(fc_grid) : sizeof(double);
        if (setting->offset + bytes > workload->settings_bytes)
            return fc_refuse(error, NULL, "its setting '%s' lies beyond `settings_bytes`", setting->key);
        if (setting->fallback && *setting->fallback &&
            !check_value(workload, setting, setting->fallback, "its default", error))
            return false;
    }
    g_auto(GStrv) words = g_strsplit(workload->probed ? workload->probed : "", " ", -1);
    for (GStrv word = words; *word; word++) {
        g_auto(GStrv) sides = g_strsplit(*word, "=", 2);
        if (sides[0] && !(check_key(workload, "probed", sides[0], error) &&
                          check_value(workload, fc_setting_named(workload->settings, sides[0]),
                                      sides[1] ? sides[1] : "", "its `probed`", error)))
            return false;
    }
    return check_key(workload, "size_key", workload->size_key, error) &&
           check_key(workload, "ranks_key", workload->ranks_key, error);
}

static bool enrol(const fc_kernel *kernel, GError **error) {
    const fc_kernel *namesake = kernel->name ? fc_kernel_named(kernel->name) : NULL;
    if (!check_name("one of its kernels", kernel->name, namesake && namesake != kernel, error))
        return false;
    if (!namesake && (!kernel->bytes || !kernel->body))
        return fc_refuse(error, NULL, "its kernel %s lacks `%s`", kernel->name,
                         kernel->bytes ? "body" : "bytes");
    return fc_kernel_enrol(kernel) || fc_refuse(error, NULL, "it has more than the limit of 16 kernels");
}

static bool admit(const fc_plugin_entry *entry, GError **error) {
    if (!entry)
        return fc_refuse(error, NULL, "it is no plug-in; expected FC_PLUGIN(workload); in its source");
    if (entry->interface != FC_INTERFACE)
        return fc_refuse(error, NULL, "it was compiled for another version of flopcast; compile it again");
    const fc_workload *workload = entry->workload;
    bool well = check_name("its workload", workload->name,
                           workload->name && fc_workload_named(workload->name), error) &&
                check_members(workload, error) && check_settings(workload, error);
    for (const fc_kernel *const *kernel = workload->kernels; well && kernel && *kernel; kernel++)
        well = enrol(*kernel, error);
    return well;
}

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
static void *open_library(const fc_config *name, GError **error) {
    g_autofree char *path = g_canonicalize_filename(name->text, NULL);
    struct stat before = {0};
    stat(path, &before);
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        fc_refuse(error, name->where, "%s", dlerror());
    if (!library || g_dataset_get_data(library, "digest"))
        return library;
    if (fc_inputs_are_held() && !fc_library_pin(library, error))
        return NULL;
    const char *digest = digest_of(library);
    if (!is_unchanged(path, &before)) {
        fc_refuse(error, name->where, "%s changed while it was being loaded", name->text);
        return NULL;
    }
    g_dataset_set_data(library, "digest", (char *)digest);
    return library;
}

const fc_workload *fc_plugin_load(const fc_config *name, GError **error) {
    void *library = open_library(name, error);
    if (!library)
        return NULL;
    const fc_plugin_entry *entry = dlsym(library, "fc_plugin");
    g_autoptr(GError) fault = NULL;
    if (!admit(entry, &fault)) {
        fc_refuse(error, name->where, "%s: %s", name->text, fault->message);
        return NULL;
    }
    last_digest = g_dataset_get_data(library, "digest");
    return entry->workload;
}
