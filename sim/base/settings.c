#include "base/settings.h"

#include "base/spelling.h"
#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const fc_setting *fc_setting_named(const fc_setting *table, const char *key) {
    while (table->key && g_strcmp0(table->key, key) != 0)
        table++;
    return table->key ? table : NULL;
}

static bool check_range(const fc_config *value, const fc_setting *setting, double number, GError **error) {
    if (number >= setting->least && number <= setting->most)
        return true;
    bool low = number < setting->least;
    return fc_refuse(error, value->where, "%s: %.60s is out of range; expected at %s %s", setting->key,
                     value->text, low ? "least" : "most",
                     fc_quantity(low ? setting->least : setting->most, setting->type).text);
}

static bool parse_choice(const fc_config *value, const fc_setting *setting, int64_t *field, GError **error) {
    for (int64_t i = 0; setting->choices[i]; i++) {
        if (g_ascii_strcasecmp(value->text, setting->choices[i]) == 0) {
            *field = i;
            return true;
        }
    }
    g_autofree char *hint = fc_suggest(value->text, setting->choices);
    return fc_refuse(error, value->where, "%s: '%.60s' is unknown; %s", setting->key, value->text, hint);
}

static bool parse_grid(const fc_config *value, const fc_setting *setting, fc_grid *field, GError **error) {
    g_auto(GStrv) sides = g_regex_split_simple("\\s*[xX×*]\\s*", value->text, 0, 0);
    if (g_strv_length(sides) != 2 ||
        !g_ascii_string_to_signed(sides[0], 10, 1, INT32_MAX, &field->rows, NULL) ||
        !g_ascii_string_to_signed(sides[1], 10, 1, INT32_MAX, &field->columns, NULL))
        return fc_refuse(error, value->where, "%s: expected PxQ, such as 4x8, not '%.60s'", setting->key,
                         value->text);
    return true;
}

static bool read_given(const fc_config *group, const fc_setting *table, void *target, GError **error) {
    for (const fc_setting *setting = table; setting->key; setting++) {
        const fc_config *value = fc_config_get(group, setting->key);
        if (!value && !setting->fallback)
            return fc_refuse(error, group->where, "%s%s'%s' is missing: %s", group->name ? group->name : "",
                             group->name ? ": " : "", setting->key, setting->help);
        if (value && setting->type != FC_OTHER &&
            !fc_setting_parse(value, setting, (char *)target + setting->offset, error))
            return false;
    }
    return true;
}

static bool parse_records(const fc_config *list, const fc_setting *setting, fc_records *field,
                          GError **error) {
    if (!fc_config_expect(list, FC_LIST, error))
        return false;
    if (fc_config_count(list) < setting->least)
        return fc_refuse(error, list->where, "%s: the list is empty", setting->key);
    *field = (fc_records){g_malloc0_n((size_t)fc_config_count(list), setting->record_bytes),
                          fc_config_count(list)};
    g_autofree void *defaults = g_malloc0(setting->record_bytes);
    for (const fc_setting *each = setting->fields; each->key; each++)
        if (each->fallback && *each->fallback)
            fc_setting_parse(&(fc_config){FC_SCALAR, .text = (char *)each->fallback}, each,
                             (char *)defaults + each->offset, NULL);
    for (int i = 0; i < field->count; i++) {
        const fc_config *group = fc_config_at(list, i);
        void *item =
            memcpy((char *)field->items + (size_t)i * setting->record_bytes, defaults, setting->record_bytes);
        *(const char **)item = g_intern_string(group->where);
        if (!fc_settings_known(group, (const fc_setting *const[]){setting->fields, NULL}, error) ||
            !read_given(group, setting->fields, item, error))
            return false;
    }
    return true;
}

static bool parse_names(const fc_config *value, fc_records *field, GError **error) {
    int count = value->shape == FC_LIST ? fc_config_count(value) : 1;
    const char **names = g_new(const char *, (size_t)count);
    *field = (fc_records){names, count};
    for (int i = 0; i < count; i++) {
        const fc_config *name = value->shape == FC_LIST ? fc_config_at(value, i) : value;
        if (!fc_config_expect(name, FC_SCALAR, error))
            return false;
        names[i] = g_intern_string(name->text);
    }
    return true;
}

/* In a file, 1.000 is libconfig's way to write one. In a word KEY=VALUE it may as well be a thousand. */
static bool parse_number(const fc_config *value, fc_type type, double *number, GError **error) {
    if (!fc_quantity_parse(value->text, type, number, error))
        return false;
    return !(fc_config_was_typed(value) && (type == FC_COUNT || type == FC_BYTES) &&
             fc_has_doubtful_point(value->text)) ||
           fc_refuse_doubtful_point(value->text, error);
}

bool fc_setting_parse(const fc_config *value, const fc_setting *setting, void *field, GError **error) {
    if (setting->type == FC_NAMES)
        return parse_names(value, field, error);
    if (setting->type == FC_RECORDS)
        return parse_records(value, setting, field, error);
    if (!fc_config_expect(value, FC_SCALAR, error))
        return false;
    if (setting->type == FC_TEXT) {
        *(const char **)field = g_intern_string(value->text);
        return true;
    }
    if (setting->type == FC_CHOICE)
        return parse_choice(value, setting, field, error);
    if (setting->type == FC_GRID)
        return parse_grid(value, setting, field, error);
    double number = 0;
    if (!parse_number(value, setting->type, &number, error)) {
        g_prefix_error(error, "%s: %s: ", value->where, setting->key);
        return false;
    }
    if (!check_range(value, setting, number, error))
        return false;
    if (setting->type == FC_COUNT || setting->type == FC_BYTES)
        *(int64_t *)field = (int64_t)number;
    else
        *(double *)field = number;
    return true;
}

bool fc_settings_known(const fc_config *group, const fc_setting *const *tables, GError **error) {
    if (!fc_config_expect(group, FC_GROUP, error))
        return false;
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (; *tables; tables++)
        for (const fc_setting *setting = *tables; setting->key; setting++)
            g_ptr_array_add(keys, (void *)setting->key);
    g_ptr_array_add(keys, NULL);
    FC_EACH_CHILD (member, group) {
        if (!g_strv_contains((const char *const *)keys->pdata, member->name)) {
            g_autofree char *hint = fc_suggest(member->name, (const char *const *)keys->pdata);
            return fc_refuse(error, member->where, "unknown key '%.60s'; %s", member->name, hint);
        }
    }
    return true;
}

/* The keys that a list takes the place of. */
static const char *const *replaced_by(const fc_setting *setting) {
    static const char *const none[] = {NULL};
    return setting->type == FC_RECORDS && setting->choices ? setting->choices : none;
}

bool fc_settings_read(fc_config *group, const fc_setting *table, void *target, GError **error) {
    for (const fc_setting *setting = table; setting->key; setting++)
        for (const char *const *key = replaced_by(setting); *key && fc_config_get(group, setting->key); key++)
            if (fc_config_get(group, *key))
                return fc_refuse(error, fc_config_get(group, *key)->where,
                                 "'%s' cannot be combined with '%s'; to change an entry of that list, write "
                                 "%s.0.KEY=VALUE",
                                 *key, setting->key, setting->key);
    for (const fc_setting *setting = table; setting->key; setting++)
        if (setting->fallback && *setting->fallback)
            fc_config_assume(group, setting->key, setting->fallback, "default");
    return read_given(group, table, target, error);
}

bool fc_settings_bind(fc_config *group, const fc_setting *table, void *target, GError **error) {
    return fc_settings_known(group, (const fc_setting *const[]){table, NULL}, error) &&
           fc_settings_read(group, table, target, error);
}

void fc_settings_clear(const fc_setting *table, void *target) {
    for (const fc_setting *setting = table; setting->key; setting++) {
        fc_records *records = setting->type == FC_RECORDS || setting->type == FC_NAMES
                                  ? (void *)((char *)target + setting->offset)
                                  : NULL;
        for (int64_t i = 0; records && setting->fields && i < records->count; i++)
            fc_settings_clear(setting->fields, (char *)records->items + (size_t)i * setting->record_bytes);
        if (records)
            g_clear_pointer(&records->items, g_free);
    }
}

/* As one word, and with all its digits where four are too few. */
static json_t *quantity_json(double value, fc_type type) {
    g_autoptr(GString) text = g_string_new(fc_quantity(value, type).text);
    double read = 0;
    if (!fc_quantity_parse(text->str, type, &read, NULL) || fabs(read - value) > 1e-14 * value)
        g_string_printf(text, "%.15g%s", value, fc_quantity(1, type).text + 1);
    g_string_replace(text, " ", "", 0);
    return json_string(text->str);
}

/* NULL for what has no single value. */
static json_t *value_json(const fc_setting *setting, const void *field) {
    const fc_grid *grid = field;
    switch (setting->type) {
    case FC_COUNT:
    case FC_BYTES:
        return json_integer(*(const int64_t *)field);
    case FC_CHOICE:
        return json_string(setting->choices[*(const int64_t *)field]);
    case FC_GRID:
        return json_sprintf("%" PRId64 "x%" PRId64, grid->rows, grid->columns);
    case FC_TEXT:
        return json_string(*(const char *const *)field);
    case FC_RECORDS:
    case FC_NAMES:
    case FC_OTHER:
        return NULL;
    case FC_NUMBER:
        return json_real(*(const double *)field);
    default:
        return quantity_json(*(const double *)field, setting->type);
    }
}

json_t *fc_settings_json(const fc_setting *table, const void *source) {
    json_t *values = json_object();
    for (const fc_setting *setting = table; setting->key; setting++)
        json_object_set_new(values, setting->key,
                            value_json(setting, (const char *)source + setting->offset));
    for (const fc_setting *setting = table; setting->key; setting++)
        for (const char *const *key = replaced_by(setting); *key; key++)
            if (((const fc_records *)(const void *)((const char *)source + setting->offset))->count > 0)
                json_object_del(values, *key);
    return values;
}

bool fc_share_read(const fc_config *value, int64_t whole, int64_t *count, GError **error) {
    *count = INT64_MAX;
    if (!value || !fc_config_expect(value, FC_SCALAR, error))
        return !value;
    if (!g_str_has_suffix(value->text, "%"))
        return fc_setting_parse(value, &(fc_setting){value->name, FC_COUNT, .most = INT32_MAX}, count, error);
    g_autoptr(fc_config) number = fc_config_copy(value);
    number->text[strlen(number->text) - 1] = 0;
    double percent = 0;
    bool valid =
        fc_setting_parse(number, &(fc_setting){value->name, FC_NUMBER, .most = 100}, &percent, error);
    *count = llround((double)whole * percent / 100);
    return valid;
}
