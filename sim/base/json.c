#include "base/json.h"

#include "base/statistics.h"

static const json_t *member(const json_t *object, const char *key, json_type type, const char *noun) {
    const json_t *value = json_object_get(object, key);
    if (!value || (json_typeof(value) != type && !(type == JSON_REAL && json_is_integer(value))))
        g_error("one of flopcast's own documents has no %s called '%s'; this is a bug", noun, key);
    return value;
}

double fc_number_in(const json_t *object, const char *key) {
    return json_number_value(member(object, key, JSON_REAL, "number"));
}

int64_t fc_count_in(const json_t *object, const char *key) {
    return json_integer_value(member(object, key, JSON_INTEGER, "whole number"));
}

const char *fc_text_in(const json_t *object, const char *key) {
    return json_string_value(member(object, key, JSON_STRING, "text"));
}

void fc_sort_greatest_first(json_t *array, const char *key) {
    typedef struct {
        double number;
        json_t *object;
    } entry;
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(entry));
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *object = json_incref(json_array_get(array, i));
        g_array_append_vals(order, &(entry){-fc_number_in(object, key), object}, 1);
    }
    g_array_sort(order, fc_by_leading_double);
    for (guint i = 0; i < order->len; i++)
        json_array_set_new(array, i, g_array_index(order, entry, i).object);
}

char *fc_value_text(const json_t *value) {
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(json_is_integer(value)
                        ? g_ascii_formatd(digits, sizeof digits, "%.0f", json_number_value(value))
                        : g_ascii_formatd(digits, sizeof digits, "%.15g", json_number_value(value)));
}

json_t *fc_json_text(const char *bytes) {
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    return json_string(text);
}
