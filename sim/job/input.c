#include "job/input.h"

#include "base/settings.h"
#include "base/text.h"

struct fc_input_file {
    const fc_workload *workload;
    const char *path, *name;
    const fc_overrides *keys;
    GStrv lines;
    int line_count;
    GHashTable *words; /* by line, once they are asked for */
    fc_config *lists;
    json_t *notes;
    GError *fault;
};

const char *fc_input_name(const fc_input_file *file) {
    return file->name;
}

const char *fc_input_line(const fc_input_file *file, int line) {
    return line >= 1 && line <= file->line_count ? file->lines[line - 1] : NULL;
}

/* Normalising turns no-break spaces and wide digits, which come from pasted text, into plain ones. */
const char *const *fc_input_words(fc_input_file *file, int line) {
    static const char *const none[] = {NULL};
    const char *text = fc_input_line(file, line);
    GStrv words = g_hash_table_lookup(file->words, text);
    if (!text || words)
        return words ? (const char *const *)words : none;
    g_autofree char *plain = g_strstrip(g_utf8_normalize(text, -1, G_NORMALIZE_NFKC));
    if (!*plain)
        return none;
    words = g_regex_split_simple("\\s+", plain, 0, 0);
    g_hash_table_insert(file->words, (char *)text, words);
    return (const char *const *)words;
}

bool fc_input_is_replaced(const fc_input_file *file, const char *key) {
    return json_object_get(file->keys, key) != NULL;
}

bool fc_input_refuse(fc_input_file *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (file->fault)
        g_prefix_error(&file->fault, "%s:%d: %s\n", file->path, line, reason);
    else
        fc_refuse(&file->fault, NULL, "%s:%d: %s", file->path, line, reason);
    return false;
}

void fc_input_note(fc_input_file *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fc_vnote(file->notes, format, arguments);
    va_end(arguments);
}

static fc_config *list_for(fc_input_file *file, const char *key) {
    if (!fc_config_get(file->lists, key))
        g_ptr_array_add(file->lists->children, fc_config_new(FC_LIST, key, file->path));
    return fc_config_get(file->lists, key);
}

/* The value is checked now, so that the first faulty line is the one that is named. */
bool fc_input_set(fc_input_file *file, int line, const char *key, const char *value) {
    if (file->fault || fc_input_is_replaced(file, key))
        return !file->fault;
    const fc_setting *setting = fc_setting_named(file->workload->settings, key);
    if (!setting || setting->type > FC_TEXT)
        return fc_input_refuse(
            file, line,
            "'%.60s' cannot be set here; an input file sets only %s's own keys that take a single value", key,
            file->workload->name);
    g_autofree char *where = g_strdup_printf("%s:%d", file->path, line);
    fc_config *scalar = fc_config_new(FC_SCALAR, key, where);
    scalar->text = g_strdup(value ? value : "");
    g_ptr_array_add(list_for(file, key)->children, scalar);
    fc_grid room_for_any = {0, 0};
    return fc_setting_parse(scalar, setting, &room_for_any, &file->fault);
}

fc_config *fc_input_read(const fc_workload *workload, const char *path, const char *text,
                         const fc_overrides *keys, json_t *notes, GError **error) {
    g_autofree char *name = g_path_get_basename(path);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    int count = (int)g_strv_length(lines) - g_str_has_suffix(text, "\n");
    g_autoptr(GHashTable) words = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
    g_autoptr(fc_config) lists = fc_config_new(FC_GROUP, NULL, path);
    fc_input_file file = {workload, path, name, keys, lines, count, words, lists, notes};
    for (const char *const *key = workload->input->order; key && *key; key++)
        list_for(&file, *key);
    workload->input->read(&file);
    if (file.fault) {
        g_propagate_error(error, file.fault);
        return NULL;
    }
    for (int i = fc_config_count(lists); i-- > 0;)
        if (fc_config_count(fc_config_at(lists, i)) == 0)
            g_ptr_array_remove_index(lists->children, (guint)i);
    return g_steal_pointer(&lists);
}
