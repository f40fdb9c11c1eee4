#include "workloads/workloads.h"

#include "base/files.h"
#include "base/settings.h"
#include "kernels/kernels.h"
#include "trace/event.h"

#include <dlfcn.h>
#include <string.h>

const fc_workload *const fc_workloads[] = {
    &fc_linpack,    &fc_pingpong,   &fc_collective, &fc_halo,  &fc_adi, &fc_streams, &fc_sar,
    &fc_mpi_replay, &fc_gpu_replay, &fc_pic,        &fc_tasks, &fc_mix, NULL};

const fc_workload *fc_workload_named(const char *name) {
    const fc_workload *const *workload = fc_workloads;
    while (*workload && strcmp((*workload)->name, name) != 0)
        workload++;
    return *workload;
}

bool fc_is_plugin(const char *name) {
    return g_str_has_suffix(name, ".so");
}

static char digest[2 * 32 + 1];

const char *fc_plugins_digest(void) {
    return digest;
}

bool fc_is_name(const char *name) {
    return name &&
           g_regex_match_simple("^[A-Za-z][\\w-]{0,63}$", name, G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0);
}

static bool are_names(const char *const *names, guint most) {
    guint count = 0;
    while (names && fc_is_name(names[count]))
        count++;
    return count > 0 && count <= most && !names[count];
}

/* What is wrong with it, or NULL. */
static const char *fault_of(const fc_plugin_entry *entry) {
    if (!entry || entry->interface != FC_INTERFACE)
        return entry ? "it was compiled for another version of flopcast; compile it again"
                     : "it is no plug-in; expected FC_PLUGIN(workload); in its source";
    const fc_workload *workload = entry->workload;
    if (!fc_is_name(workload->name) || fc_workload_named(workload->name))
        return "its workload needs a name of its own, of letters, digits, '_' and '-'";
    if (!workload->settings || !workload->settings_bytes || !workload->plan || !workload->memory ||
        !workload->prepare || !workload->run)
        return "its workload needs settings, settings_bytes, plan, memory, prepare and run";
    if (!are_names(workload->activities, FC_MAX_ACTIVITIES) ||
        (workload->stages && !(workload->stage && are_names(workload->stages, FC_MAX_STAGES))))
        return "its workload needs from 1 to 8 activities, and if it has stages, as many of those and "
               "`stage`";
    for (const char *const *key = (const char *const[]){workload->size_key, workload->ranks_key},
                           *const *end = key + 2;
         key < end; key++)
        if (*key && !fc_setting_named(workload->settings, *key))
            return "its size_key or ranks_key is none of its settings";
    for (const fc_kernel *const *kernel = workload->kernels; kernel && *kernel; kernel++)
        if (!fc_is_name((*kernel)->name) || !(*kernel)->bytes || !(*kernel)->body ||
            !fc_kernel_enrol(*kernel))
            return "each of its kernels, up to 16, needs a name of its own, `bytes` and `body`";
    return !workload->check != !workload->check_name ? "its `check` and `check_name` go together" : NULL;
}

static const fc_workload *load_plugin(const fc_config *name, GError **error) {
    g_autofree char *path = g_canonicalize_filename(name->text, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    void *library = dlopen(path, RTLD_NOW);
    const fc_plugin_entry *entry = library ? dlsym(library, "fc_plugin") : NULL;
    const char *fault = library && file ? fault_of(entry) : dlerror();
    if (fault || !entry) {
        fc_refuse(error, name->where, "%s%s%s", library ? name->text : "", library ? ": " : "", fault);
        return NULL;
    }
    g_autofree char *sum = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const guchar *)g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    g_strlcpy(digest, sum, sizeof digest);
    fc_note_input(path);
    return entry->workload;
}

const fc_workload *fc_workload_of(const fc_config *name, GError **error) {
    if (!fc_config_expect(name, FC_SCALAR, error))
        return NULL;
    if (fc_is_plugin(name->text) || fc_workload_named(name->text))
        return fc_is_plugin(name->text) ? load_plugin(name, error) : fc_workload_named(name->text);
    const char *names[G_N_ELEMENTS(fc_workloads)] = {NULL};
    for (size_t i = 0; fc_workloads[i]; i++)
        names[i] = fc_workloads[i]->name;
    g_autofree char *hint = fc_suggest(name->text, names);
    fc_refuse(error, name->where, "'%.60s' is not a workload; %s", name->text, hint);
    return NULL;
}
