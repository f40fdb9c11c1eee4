#include "validate/compare/differences.h"

#include "job/job.h"
#include "workloads/workloads.h"

#include <math.h>
#include <string.h>

/* Adds each number and text within `value` by its path, as it would be typed: layout.0.threads. */
static void flatten(json_t *into, const char *key, const json_t *value) {
    const char *name = NULL;
    const json_t *member = NULL;
    json_object_foreach((json_t *)value, name, member) {
        g_autofree char *path = g_strconcat(key, *key ? "." : "", name, NULL);
        flatten(into, path, member);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_autofree char *path = g_strdup_printf("%s.%zu", key, i);
        flatten(into, json_array_size(value) > 1 ? path : key, json_array_get(value, i));
    }
    g_autofree char *text = json_is_string(value) || json_is_number(value) ? fc_value_text(value) : NULL;
    if (text)
        json_object_set_new(into, key, json_string(text));
}

/* What `other` does not record, as a native run does not its platform, is not known to differ. */
static json_t *setup_of(const json_t *run, const json_t *other) {
    static const char *const parts[] = {"workload", "settings", "platform", "ranks", "layout"};
    json_t *setup = json_object();
    bool same_workload = json_equal(json_object_get(run, "workload"), json_object_get(other, "workload"));
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        bool is_settings = g_str_equal(parts[i], "settings");
        if (json_object_get(other, parts[i]) && (same_workload || !is_settings))
            flatten(setup, is_settings ? "" : parts[i], json_object_get(run, parts[i]));
    }
    const json_t *words = json_object_get(run, "overrides");
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        const char *equals = word ? strchr(word, '=') : NULL;
        g_autofree char *key = equals ? g_strndup(word, (size_t)(equals - word)) : NULL;
        if (key)
            json_object_set_new(setup, key, json_string(equals + 1));
    }
    return setup;
}

json_t *fc_differences(const json_t *a, const json_t *b) {
    g_autoptr(json_t) first = setup_of(a, b);
    g_autoptr(json_t) second = setup_of(b, a);
    g_autoptr(json_t) both = json_copy(first);
    json_object_update(both, second);
    json_t *differences = json_array();
    for (void *at = json_object_iter(both); at; at = json_object_iter_next(both, at)) {
        const char *key = json_object_iter_key(at);
        if (!json_equal(json_object_get(first, key), json_object_get(second, key)))
            json_array_append_new(differences,
                                  json_pack("{s:s, s:O?, s:O?}", "key", key, "a", json_object_get(first, key),
                                            "b", json_object_get(second, key)));
    }
    return differences;
}

/* NULL for a plug-in's. */
static const fc_workload *workload_of(const json_t *run) {
    const char *name = fc_text_in(run, "workload");
    return name ? fc_workload_named(name) : NULL;
}

static double message_bytes(const json_t *run) {
    const fc_workload *workload = workload_of(run);
    return workload && g_strcmp0(workload->size_key, "bytes") == 0
               ? fc_number_in(json_object_get(run, "settings"), "bytes")
               : 0;
}

json_t *fc_rate_of(const json_t *run) {
    return fc_number_in(run, "gflops") > 0 ? json_pack("{s:f}", "gflops", fc_number_in(run, "gflops"))
           : message_bytes(run) > 0
               ? json_pack("{s:f}", "bytes_per_s", message_bytes(run) / fc_number_in(run, "time_s"))
               : json_object();
}

static double gflop_of(const json_t *run) {
    return fc_number_in(run, "gflops") * fc_number_in(run, "time_s");
}

/* Whether every setting of `run` that says which problem it is, and not how it is solved, is the other's too.
 */
static bool problem_lies_in(const json_t *run, const json_t *other) {
    const fc_workload *workload = workload_of(run);
    const json_t *others = json_object_get(other, "settings");
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(run, "settings"), key, value) {
        if (others && !json_equal(value, json_object_get(others, key)) &&
            !fc_setting_named(fc_job_settings, key) && !(workload && fc_is_setup_key(workload, key)))
            return false;
    }
    return true;
}

/* A replay does the work of whatever was recorded, so it may stand beside any workload. */
json_t *fc_same_work(const json_t *a, const json_t *b) {
    const double rounding = 1e-9;
    const char *names[] = {fc_text_in(a, "workload"), fc_text_in(b, "workload")};
    if (g_strcmp0(names[0], names[1]) != 0)
        return json_boolean(!names[0] || !names[1] || g_str_equal(names[0], "replay") ||
                            g_str_equal(names[1], "replay"));
    if (gflop_of(a) > 0 && gflop_of(b) > 0)
        return json_boolean(fabs(gflop_of(b) / gflop_of(a) - 1) < rounding);
    if (problem_lies_in(a, b) && problem_lies_in(b, a))
        return json_true();
    return message_bytes(a) == message_bytes(b) ? json_null() : json_false();
}
