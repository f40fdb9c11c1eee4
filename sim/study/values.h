/* Values by key, in the order in which they were first set. */
#pragma once

#include "base/each.h"
#include "result/result.h"

/* An array of fc_named_value. Its names and texts are interned strings, so equal texts are equal pointers. */
typedef GArray fc_values;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_values, g_array_unref)

/* With no values, an empty array. */
fc_values *fc_values_copy(const fc_values *values);

/* An empty array of fc_values. */
static inline GPtrArray *fc_values_array_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static inline const fc_named_value *fc_value_at(const fc_values *values, guint position) {
    return &g_array_index(values, fc_named_value, position);
}

/* NULL if there is none. `values` may be NULL. */
const fc_value *fc_values_get(const fc_values *values, const char *key);

/* Each adds a value, or replaces it where it stands. */
void fc_values_put(fc_values *values, const char *key, fc_value value);
void fc_values_set(fc_values *values, const char *key, const char *text);
void fc_values_merge(fc_values *values, const fc_values *more);
void fc_values_add_settings(fc_values *values, const fc_result *result);

void fc_values_remove(fc_values *values, const char *key);

/* Keeps only those that `others` has too. */
void fc_values_intersect(fc_values *values, const fc_values *others);

/* KEY=VALUE for each, with spaces between. `values` may be NULL. */
char *fc_values_text(const fc_values *values);

/* A copy of a request, with those keys set. */
fc_job_request *fc_request_with(const fc_job_request *request, const fc_values *values);

/* Either may be NULL. */
static inline bool fc_same_value(const fc_value *one, const fc_value *other) {
    return one && other ? g_str_equal(one->text, other->text) : one == other;
}
