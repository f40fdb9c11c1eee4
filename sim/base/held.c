#include "base/held.h"

#include <glib.h>

static GHashTable *held = NULL;

void fc_inputs_hold(void) {
    held = held ? held : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

bool fc_inputs_are_held(void) {
    return held != NULL;
}

void *fc_held(const char *kind, const char *name) {
    g_autofree char *key = g_strconcat(kind, ":", name, NULL);
    return held ? g_hash_table_lookup(held, key) : NULL;
}

bool fc_hold(const char *kind, const char *name, void *value) {
    if (held)
        g_hash_table_insert(held, g_strconcat(kind, ":", name, NULL), value);
    return held != NULL;
}
