#include "study/values.h"

#include <math.h>

fc_values *fc_values_copy(const fc_values *values) {
    return values ? g_array_copy((fc_values *)values) : g_array_new(FALSE, FALSE, sizeof(fc_named_value));
}

/* The length, if there is none. */
static guint position_of(const fc_values *values, const char *key) {
    const char *name = g_intern_string(key);
    guint position = 0;
    while (position < values->len && fc_value_at(values, position)->name != name)
        position++;
    return position;
}

const fc_value *fc_values_get(const fc_values *values, const char *key) {
    guint position = values ? position_of(values, key) : 0;
    return values && position < values->len ? &fc_value_at(values, position)->value : NULL;
}

void fc_values_put(fc_values *values, const char *key, fc_value value) {
    guint position = position_of(values, key);
    g_array_set_size(values, MAX(values->len, position + 1));
    value.text = g_intern_string(value.text);
    g_array_index(values, fc_named_value, position) = (fc_named_value){g_intern_string(key), value};
}

void fc_values_set(fc_values *values, const char *key, const char *text) {
    fc_values_put(values, key, (fc_value){text, NAN});
}

void fc_values_merge(fc_values *values, const fc_values *more) {
    for (guint i = 0; i < more->len; i++)
        fc_values_put(values, fc_value_at(more, i)->name, fc_value_at(more, i)->value);
}

void fc_values_add_settings(fc_values *values, const fc_result *result) {
    for (int i = 0; i < result->settings.count; i++)
        fc_values_put(values, result->settings.items[i].name, result->settings.items[i].value);
}

void fc_values_remove(fc_values *values, const char *key) {
    if (fc_values_get(values, key))
        g_array_remove_index(values, position_of(values, key));
}

void fc_values_intersect(fc_values *values, const fc_values *others) {
    for (guint i = values->len; i-- > 0;)
        if (!fc_same_value(&fc_value_at(values, i)->value,
                           fc_values_get(others, fc_value_at(values, i)->name)))
            g_array_remove_index(values, i);
}

char *fc_values_text(const fc_values *values) {
    GString *line = g_string_new(NULL);
    for (guint i = 0; values && i < values->len; i++)
        g_string_append_printf(line, "%s%s=%s", i > 0 ? " " : "", fc_value_at(values, i)->name,
                               fc_value_at(values, i)->value.text);
    return g_string_free(line, FALSE);
}

fc_job_request *fc_request_with(const fc_job_request *request, const fc_values *values) {
    fc_job_request *copy = fc_job_request_copy(request);
    for (guint i = 0; i < values->len; i++)
        fc_job_request_set(copy, fc_value_at(values, i)->name, fc_value_at(values, i)->value.text);
    return copy;
}
