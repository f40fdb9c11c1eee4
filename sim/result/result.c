#include "result/result.h"

#include <math.h>
#include <string.h>

typedef struct {
    fc_result result;
    fc_arena *arena;
} owner;

static fc_arena *arena_of(fc_result *result) {
    return ((owner *)result)->arena;
}

fc_result *fc_result_new(void) {
    owner *made = g_new0(owner, 1);
    made->arena = g_ptr_array_new_with_free_func(g_free);
    fc_record_init(fc_result_keys, &made->result);
    return &made->result;
}

void fc_result_free(fc_result *result) {
    if (result)
        g_ptr_array_unref(arena_of(result));
    g_free(result);
}

void *fc_result_alloc(fc_result *result, size_t bytes) {
    return fc_arena_alloc(arena_of(result), bytes);
}

const char *fc_result_text(fc_result *result, const char *text) {
    return fc_arena_text(arena_of(result), text);
}

static int greatest_first(const void *a, const void *b, void *offset) {
    const double *x = (const void *)((const char *)a + *(const size_t *)offset);
    const double *y = (const void *)((const char *)b + *(const size_t *)offset);
    return (*x < *y) - (*x > *y);
}

void fc_sort_descending(void *items, int count, size_t item_bytes, size_t offset) {
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, (guint)item_bytes);
    g_array_sort_with_data(g_array_append_vals(sorted, items, (guint)count), greatest_first, &offset);
    if (count > 0)
        memcpy(items, sorted->data, item_bytes * (size_t)count);
}

void fc_result_note(fc_result *result, const char *format, ...) {
    fc_texts earlier = result->notes;
    FC_LIST_RESERVE(result, result->notes, earlier.count + 1);
    for (int i = 0; i < earlier.count; i++)
        FC_LIST_ADD(result->notes) = earlier.items[i];
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    FC_LIST_ADD(result->notes) = fc_result_text(result, text);
}

static const fc_key *key_named(const char *name) {
    const fc_key *key = fc_result_keys;
    while (key->name && !g_str_equal(key->name, name))
        key++;
    if (!key->name)
        g_error("a result has no key '%s'", name);
    return key;
}

void fc_result_set(fc_result *result, const char *key, const json_t *value) {
    g_autoptr(json_t) object = json_pack("{s:O}", key, value);
    if (!fc_record_read((const fc_key[]){*key_named(key), {0}}, object, result, arena_of(result), NULL))
        g_error("a result cannot hold this as '%s'", key);
}

double fc_result_figure(const fc_result *result, const char *key) {
    const fc_key *member = key_named(key);
    g_assert(member->form == FC_ONE && member->type <= FC_KEY_COUNT);
    if (!result)
        return NAN;
    const void *value = (const char *)result + member->offset;
    if (member->type == FC_KEY_REAL)
        return *(const double *)value;
    return *(const int64_t *)value == FC_MISSING ? NAN : (double)*(const int64_t *)value;
}

double fc_figure_named(fc_figures figures, const char *name) {
    for (int i = 0; i < figures.count; i++)
        if (g_str_equal(figures.items[i].name, name))
            return figures.items[i].value;
    return NAN;
}

const fc_value *fc_result_setting(const fc_result *result, const char *key) {
    for (int i = 0; i < result->settings.count; i++)
        if (g_strcmp0(result->settings.items[i].name, key) == 0)
            return &result->settings.items[i].value;
    return NULL;
}

double fc_result_merit(const fc_result *result) {
    const double shortest_s = 1e-15;
    return isfinite(result->gflops) ? result->gflops
                                    : 1 / (result->time_s < shortest_s ? shortest_s : result->time_s);
}

bool fc_result_number(const fc_result *result, const char *key, double *number, GError **error) {
    g_autoptr(json_t) run = fc_result_json(result);
    g_auto(GStrv) steps = g_strsplit(key, ".", -1);
    const json_t *value = run;
    for (GStrv step = steps; *step; step++) {
        guint64 index = 0;
        value = g_ascii_string_to_unsigned(*step, 10, 0, G_MAXINT, &index, NULL)
                    ? json_array_get(value, index)
                    : json_object_get(value, *step);
    }
    if (!json_is_number(value))
        return fc_refuse(error, NULL, "this result has no number '%s'", key);
    *number = json_number_value(value);
    return true;
}

json_t *fc_result_json(const fc_result *result) {
    return fc_record_json(fc_result_keys, result);
}

char *fc_result_to_json(const fc_result *result) {
    g_autoptr(json_t) run = fc_result_json(result);
    return json_dumps(run, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
}

fc_result *fc_result_from_json(const json_t *run, GError **error) {
    g_autoptr(fc_result) result = fc_result_new();
    return fc_record_read(fc_result_keys, run, result, arena_of(result), error) ? g_steal_pointer(&result)
                                                                                : NULL;
}

GString *fc_result_pack(fc_result *result) {
    GString *packed = g_string_new(NULL);
    if (result)
        fc_record_pack(fc_result_keys, result, sizeof *result, packed);
    fc_result_free(result);
    return packed;
}

fc_result *fc_result_unpack(const GString *packed) {
    fc_result *result = packed->len > 0 ? fc_result_new() : NULL;
    if (result)
        fc_record_unpack(fc_result_keys, packed->str, result, sizeof *result, arena_of(result));
    return result;
}

fc_result *fc_result_without_profile(fc_result *result) {
    if (!result->profile)
        return result;
    result->profile = NULL;
    for (int i = 0; i < result->links.count; i++)
        memset(&result->links.items[i].map, 0, sizeof result->links.items[i].map);
    g_autoptr(GString) packed = fc_result_pack(result);
    return fc_result_unpack(packed);
}
