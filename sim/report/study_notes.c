/* The notes of several runs, each told once and kept with the runs that have it. */
#include "report/study_tables.h"

/* Appends each different note to `notes`. Returns for each an array with the positions of its runs. */
static GHashTable *holders_by_note(const fc_runs *runs, GPtrArray *notes) {
    GHashTable *by_note = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < runs->len; i++) {
        fc_texts own = fc_run_at(runs, i)->result->notes;
        for (int j = 0; j < own.count; j++) {
            GArray *holders = g_hash_table_lookup(by_note, own.items[j]);
            if (!holders) {
                holders = g_array_new(FALSE, FALSE, sizeof(guint));
                g_hash_table_insert(by_note, (char *)own.items[j], holders);
                g_ptr_array_add(notes, (char *)own.items[j]);
            }
            if (holders->len == 0 || g_array_index(holders, guint, holders->len - 1) != i)
                g_array_append_val(holders, i);
        }
    }
    return by_note;
}

/* "With platform=h100,a100: ", if a few values of that key pick out just the holders; or else NULL. */
static char *picked_out_by(const char *key, const fc_runs *runs, const GArray *holders) {
    enum { MOST_VALUES = 4 };
    const char *values[MOST_VALUES + 1] = {NULL};
    for (guint i = 0, count = 0; i < holders->len; i++) {
        const char *value = fc_run_value(fc_run_at(runs, g_array_index(holders, guint, i)), key);
        if (value && g_strv_contains(values, value))
            continue;
        if (!value || count == MOST_VALUES)
            return NULL;
        values[count++] = value;
    }
    guint picked = 0;
    for (guint i = 0; i < runs->len; i++) {
        const char *value = fc_run_value(fc_run_at(runs, i), key);
        picked += value && g_strv_contains(values, value);
    }
    g_autofree char *list = g_strjoinv(",", (GStrv)values);
    return picked == holders->len ? g_strdup_printf("With %s=%s: ", key, list) : NULL;
}

static char *numbers_of(const GArray *holders) {
    GString *words = g_string_new(holders->len > 1 ? "In runs" : "In run");
    for (guint i = 0; i < holders->len; i++)
        g_string_append_printf(words, " %u%s", g_array_index(holders, guint, i) + 1,
                               i + 1 < holders->len ? "," : ": ");
    return g_string_free(words, FALSE);
}

fc_run_notes fc_notes_of_runs(const fc_runs *runs, bool marked) {
    enum { MOST_DESCRIBED = 100 }; /* as each takes a pass over all runs */
    fc_run_notes notes = {g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free), g_ptr_array_new()};
    for (guint i = 0; i < runs->len; i++)
        g_ptr_array_add(notes.marks, g_string_new(NULL));
    const fc_values *point = runs->len > 0 ? fc_run_at(runs, 0)->point : NULL;
    g_autoptr(fc_values) keys = point ? fc_values_copy(point) : fc_differing_keys(runs);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(GHashTable) by_note = holders_by_note(runs, all);
    for (guint i = 0; i < all->len; i++) {
        const char *note = all->pdata[i];
        const GArray *holders = g_hash_table_lookup(by_note, note);
        if (holders->len == runs->len) {
            g_ptr_array_add(notes.common, (char *)note);
            continue;
        }
        guint number = notes.partial->len + 1;
        g_autofree char *whose = NULL;
        for (guint key = 0; key < keys->len && !whose && number <= MOST_DESCRIBED; key++)
            whose = picked_out_by(fc_value_at(keys, key)->name, runs, holders);
        whose = whose ? whose : marked ? g_strdup("") : numbers_of(holders);
        g_ptr_array_add(notes.partial, marked ? g_strdup_printf("[%u] %s%s", number, whose, note)
                                              : g_strconcat(whose, note, NULL));
        for (guint j = 0; j < holders->len; j++) {
            GString *marks = notes.marks->pdata[g_array_index(holders, guint, j)];
            g_string_append_printf(marks, "%s[%u]", marks->len > 0 ? " " : "", number);
        }
    }
    return notes;
}

void fc_run_notes_clear(fc_run_notes *notes) {
    for (guint i = 0; i < notes->marks->len; i++)
        g_string_free(notes->marks->pdata[i], TRUE);
    g_ptr_array_unref(notes->common);
    g_ptr_array_unref(notes->partial);
    g_ptr_array_unref(notes->marks);
}

void fc_html_asides(GString *out, const GPtrArray *texts) {
    for (guint i = 0; i < texts->len; i++)
        fc_html_aside(out, fc_valid_text(texts->pdata[i]));
}

void fc_html_runs_table(GString *out, json_t *table, const fc_runs *runs) {
    g_auto(fc_run_notes) notes = fc_notes_of_runs(runs, true);
    fc_html_table(out, table);
    fc_html_asides(out, notes.partial);
}
