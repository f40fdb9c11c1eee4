/* What can be checked of a user's workload before it runs. */
#include "job/context.h"
#include "trace/event.h"

bool fc_is_name(const char *name) {
    return name &&
           g_regex_match_simple("^[A-Za-z][\\w-]{0,63}$", name, G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0);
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
                   {"balancing->weigh", workload->balancing && !workload->balancing->weigh},
                   {"streaming->launch", workload->streaming && !workload->streaming->launch},
                   {"table->heading", workload->table && !workload->table->heading},
                   {"table->row", workload->table && !workload->table->row},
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
    g_autoptr(fc_overrides) probed = json_object();
    for (GStrv word = words; *word; word++)
        if (**word && !fc_overrides_set_word(probed, *word, error))
            return false;
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(probed, key, value) {
        if (!check_key(workload, "probed", key, error) ||
            !check_value(workload, fc_setting_named(workload->settings, key), json_string_value(value),
                         "its `probed`", error))
            return false;
    }
    return check_key(workload, "size_key", workload->size_key, error) &&
           check_key(workload, "ranks_key", workload->ranks_key, error);
}

static bool check_kernel(const fc_kernel_table *shipped, const fc_kernel *const *all, const fc_kernel *kernel,
                         GError **error) {
    if (fc_kernel_is_shipped(shipped, kernel))
        return true;
    bool taken = kernel->name && fc_kernel_named(shipped, kernel->name);
    for (; *all != kernel; all++)
        taken = taken || g_strcmp0((*all)->name, kernel->name) == 0;
    return check_name("one of its kernels", kernel->name, taken, error) &&
           ((kernel->bytes && kernel->body) || fc_refuse(error, NULL, "its kernel %s lacks `%s`",
                                                         kernel->name, kernel->bytes ? "body" : "bytes"));
}

bool fc_workload_check(const fc_context *context, const fc_workload *workload, GError **error) {
    bool well = check_name("its workload", workload->name,
                           workload->name && fc_context_named(context, workload->name), error) &&
                check_members(workload, error) && check_settings(workload, error);
    for (const fc_kernel *const *kernel = workload->kernels; well && kernel && *kernel; kernel++)
        well = check_kernel(context->sources.kernels, workload->kernels, *kernel, error);
    return well;
}
