/* What can be checked of a user's workload before it runs. */
#include "base/overrides_lists.h"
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
    return !taken ||
           fc_refuse(error, NULL, "%s is named '%s', which is taken; choose another name", what, name);
}

static bool check_names(const char *what, const char *const *names, guint most, GError **error) {
    g_autofree char *one = g_strdup_printf("one of its `%s`", what);
    guint count = 0;
    for (; names && names[count]; count++) {
        bool taken = g_str_equal(what, "activities") && g_str_equal(names[count], "idle");
        for (guint earlier = 0; earlier < count; earlier++)
            taken = taken || g_str_equal(names[earlier], names[count]);
        if (!check_name(one, names[count], taken, error))
            return false;
    }
    return (count > 0 && count <= most) || fc_refuse(error, NULL, "expected from 1 to %u `%s`", most, what);
}

static bool check_members(const fc_workload *workload, GError **error) {
    const fc_search *search = workload->search;
    const fc_input *input = workload->input;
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
                   {"search->program", search && (search->files || search->restrictions) && !search->program},
                   {"search->restrictions", search && search->stock_keys && !search->restrictions},
                   {"size_key", search && search->round_size && !workload->size_key},
                   {"input->read", input && !input->replays && !input->read},
                   {"input->name", input && input->read && !input->name},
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
           fc_refuse(error, NULL, "its `%s` has '%.64s', which is not one of its settings", member, key);
}

static bool check_value(const fc_setting *setting, const char *text, const char *where, GError **error) {
    fc_grid room_for_any = {0, 0};
    return setting->type > FC_TEXT ||
           fc_setting_parse(&(fc_config){FC_SCALAR, .text = (char *)text, .where = (char *)where}, setting,
                            &room_for_any, error);
}

/* A key of every job cannot be the workload's too, since a value could not be meant for both. A seed can,
 * and `library` is then the workload's alone. */
static const char *fault_of(const fc_setting *table, const fc_setting *setting, size_t table_bytes) {
    bool shares_seed = g_str_equal(setting->key, "seed") && setting->type == FC_COUNT;
    if (!*setting->key || strpbrk(setting->key, ".= "))
        return "needs a name without '.', '=' or a space";
    if (fc_setting_named(table, setting->key) != setting)
        return "is listed twice";
    if (setting->offset + (setting->type == FC_GRID ? sizeof(fc_grid) : sizeof(double)) > table_bytes)
        return "lies beyond `settings_bytes`";
    if (setting->type == FC_CHOICE && !setting->choices)
        return "lacks `choices`";
    if (setting->type == FC_RECORDS && !(setting->fields && setting->record_bytes))
        return "lacks `fields` or `record_bytes`";
    if (setting->type != FC_OTHER && !shares_seed && !g_str_equal(setting->key, "library") &&
        (fc_setting_named(fc_job_settings, setting->key) || g_str_equal(setting->key, "trace")))
        return "has the name of a key that every job has; choose another name";
    return NULL;
}

static bool check_settings(const fc_workload *workload, GError **error) {
    for (const fc_setting *setting = workload->settings; setting->key; setting++) {
        const char *fault = fault_of(workload->settings, setting, workload->settings_bytes);
        if (fault)
            return fc_refuse(error, NULL, "its setting '%s' %s", setting->key, fault);
        if (g_strcmp0(setting->key, workload->size_key) == 0 && setting->type != FC_COUNT &&
            setting->type != FC_BYTES)
            return fc_refuse(error, NULL, "its `size_key` must name a setting of type FC_COUNT or FC_BYTES");
        if (setting->fallback && *setting->fallback &&
            !check_value(setting, setting->fallback, "its default", error))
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
            !check_value(fc_setting_named(workload->settings, key), json_string_value(value), "its `probed`",
                         error))
            return false;
    }
    return check_key(workload, "size_key", workload->size_key, error) &&
           check_key(workload, "ranks_key", workload->ranks_key, error);
}

/* ---- What it tells the studies ---- */

static bool check_keys(const fc_workload *workload, const char *member, const char *const *keys,
                       GError **error) {
    for (; keys && *keys; keys++)
        if (!check_key(workload, member, *keys, error))
            return false;
    return true;
}

/* A key may be one that all jobs have, and may be a path into a group, such as layout.threads. */
static bool check_list(const fc_workload *workload, const fc_value_list *list, GError **error) {
    g_autofree char *key = g_strndup(list->key, strcspn(list->key, "."));
    const fc_setting *own = fc_setting_named(workload->settings, key);
    const fc_setting *setting = own ? own : fc_setting_named(fc_job_settings, key);
    bool of_layout = g_str_has_prefix(list->key, "layout.");
    if (of_layout)
        setting = fc_setting_named(fc_layout_settings, strrchr(list->key, '.') + 1);
    if (!setting || (setting->type <= FC_TEXT && !of_layout && !g_str_equal(key, list->key)))
        return check_key(workload, "tuning", list->key, error);
    if (fc_list_is_any(list))
        return setting->type == FC_GRID ||
               (workload->search && fc_writer_named(workload->search->neighbours, list->key)) ||
               fc_refuse(error, NULL,
                         "its `tuning` has %s=any, which needs a key of type FC_GRID or an entry in "
                         "`search->neighbours`",
                         list->key);
    for (int i = 0; i < list->count; i++)
        if (!(g_strcmp0(key, workload->size_key) == 0 && fc_share_in(list->values[i]) > 0) &&
            !check_value(setting, list->values[i], "its `tuning`", error))
            return false;
    return true;
}

/* A name of a file has no slash, so it cannot lead out of the folder. */
static bool check_writers(const char *member, const fc_named_writer *writers, GError **error) {
    for (const fc_named_writer *each = writers; each && each->name; each++) {
        if (!g_regex_match_simple("^\\w[\\w.+-]{0,127}$", each->name, G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW,
                                  0))
            return fc_refuse(error, NULL,
                             "its `%s` has the name '%.64s'; expected a letter, a digit or '_', then those "
                             "or '.', '+' or '-'",
                             member, each->name);
        if (!each->write)
            return fc_refuse(error, NULL, "its `%s` has no function for '%s'", member, each->name);
        if (fc_writer_named(writers, each->name) != each)
            return fc_refuse(error, NULL, "its `%s` has '%s' twice", member, each->name);
    }
    return true;
}

static bool check_search(const fc_workload *workload, const fc_search *search, const fc_value_list *tuning,
                         GError **error) {
    if (!check_writers("search->neighbours", search->neighbours, error) ||
        !check_writers("search->files", search->files, error) ||
        !check_keys(workload, "search->setup_keys", search->setup_keys, error) ||
        (search->program && !check_name("its `search->program`", search->program, false, error)))
        return false;
    if (fc_writer_named(search->files, FC_STOCK_FOLDER))
        return fc_refuse(error, NULL,
                         "its `search->files` has the name '" FC_STOCK_FOLDER
                         "', which is reserved for a folder that is written beside those files");
    for (const fc_named_writer *each = search->neighbours; each && each->name; each++)
        if (!fc_list_is_any(fc_list_for(tuning, each->name)))
            return fc_refuse(error, NULL, "its `search->neighbours` has '%s', but its `tuning` lacks %s=any",
                             each->name, each->name);
    const char *const *const lists[] = {search->accelerator_keys, search->stock_keys};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const char *const *key = lists[i]; key && *key; key++)
            if (!fc_list_for(tuning, *key)->key)
                return fc_refuse(error, NULL,
                                 "its `search->%s_keys` has '%.64s', which is not a key of its `tuning`",
                                 i == 0 ? "accelerator" : "stock", *key);
    return true;
}

static bool check_studies(const fc_workload *workload, GError **error) {
    g_autoptr(fc_lists) tuning = fc_lists_read(workload->tuning, false, error);
    if (!tuning) {
        g_prefix_error(error, "its `tuning`: ");
        return false;
    }
    if (workload->tuning && workload->tuning[tuning->len])
        return fc_refuse(error, NULL, "its `tuning` has a key twice");
    for (guint i = 0; i < tuning->len; i++)
        if (!check_list(workload, fc_list_at(tuning, i), error))
            return false;
    return (!workload->search || check_search(workload, workload->search, fc_list_at(tuning, 0), error)) &&
           (!workload->input || check_keys(workload, "input->order", workload->input->order, error));
}

/* ---- Its kernels ---- */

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
                check_members(workload, error) && check_settings(workload, error) &&
                check_studies(workload, error);
    for (const fc_kernel *const *kernel = workload->kernels; well && kernel && *kernel; kernel++)
        well = check_kernel(context->sources.kernels, workload->kernels, *kernel, error);
    return well;
}
