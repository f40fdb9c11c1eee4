/* Results as text for a person. Everything shown comes from the JSON that --json would print. */
#pragma once

#include "base/settings.h"
#include "runtime/flopcast.h"

/* Each appends to `out`. */
void fc_text_run(GString *out, const json_t *run, const fc_workload *workload);
void fc_text_platform(GString *out, const json_t *platform);

/* KEY=VALUE for each member, as they would be typed, wrapped under `indent`. */
void fc_text_settings(GString *out, const json_t *settings, const char *indent);

/* A paragraph, wrapped at spaces. Its first line starts with `lead`, and the others line up under its end. */
void fc_text_wrap(GString *out, const char *lead, const char *text);

/* Rows of cells separated by tabs, in columns. `alignments` has an 'l' or an 'r' for each. */
void fc_text_table(GString *out, const char *rows, const char *alignments);

static inline double fc_number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static inline const char *fc_text_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static inline int64_t fc_count_in(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static inline const char *fc_plural(int64_t count) {
    return count == 1 ? "" : "s";
}
