/* Helpers for JSON. */
#pragma once

#include "base/each.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A member of a document that this program has made. One that is missing or has another type is a bug, so
 * these stop the program and name the key. Never use them on what a user's file holds. */
double fc_number_in(const json_t *object, const char *key);
int64_t fc_count_in(const json_t *object, const char *key);
const char *fc_text_in(const json_t *object, const char *key);

/* For a member that may be missing, or a file that another program wrote. */
static inline double fc_number_or(const json_t *object, const char *key, double otherwise) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : otherwise;
}

static inline int64_t fc_count_or(const json_t *object, const char *key, int64_t otherwise) {
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

static inline const char *fc_text_or(const json_t *object, const char *key, const char *otherwise) {
    const json_t *value = json_object_get(object, key);
    return json_is_string(value) ? json_string_value(value) : otherwise;
}

/* Sorts an array of objects by a member. Equal ones keep their order. */
void fc_sort_greatest_first(json_t *array, const char *key);

/* A string of any bytes, such as a path. Those that are not UTF-8 are replaced. */
json_t *fc_json_text(const char *bytes);

/* A string or a number, as it would be typed after KEY=. */
char *fc_value_text(const json_t *value);
