/* Members of a JSON object, which are zero or NULL where they are missing. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static inline double fc_number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static inline const char *fc_text_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static inline int64_t fc_count_in(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}
