/* Words KEY=VALUES, whose values are lists and ranges: 1,2,4 or 64:512:64 or 1KiB:1MiB:x2. */
#pragma once

#include "base/error.h"
#include "flopcast/tuning.h"

/* An array of fc_value_list that ends with zeros. Its keys and values are interned strings, and each list of
 * values ends with NULL. */
typedef GArray fc_lists;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_lists, g_array_unref)

fc_lists *fc_lists_new(void);

static inline const fc_value_list *fc_list_at(const fc_lists *lists, guint position) {
    return &g_array_index(lists, fc_value_list, position);
}

/* Adds a list, or replaces the key's list where it stands. */
void fc_lists_set(fc_lists *lists, const char *key, const char *const *values, int count);

/* A list for each word; of two with one key the later holds. `words` ends with NULL, or is NULL. It refuses
 * more than FC_MAX_RUNS values, or with `as_product` more than so many combinations. */
fc_lists *fc_lists_read(const char *const *words, bool as_product, GError **error);

/* Refuses more than FC_MAX_RUNS. */
bool fc_check_points(double points, GError **error);

/* Whether it is KEY=any, which leaves the values to a search. */
static inline bool fc_list_is_any(const fc_value_list *list) {
    return list->count == 1 && g_str_equal(list->values[0], "any");
}

/* The share that a value such as "80%" stands for, up to 1; 0 if it is no such value. */
static inline double fc_share_in(const char *text) {
    char *end = NULL;
    double percent = g_ascii_strtod(text, &end);
    return percent > 0 && percent <= 100 && g_str_equal(end + strspn(end, " "), "%") ? percent / 100 : 0;
}
