#include "report/run_notes.h"

char *fc_run_value(const json_t *run, const char *key) {
    const json_t *value = json_object_get(json_object_get(run, "point"), key);
    value = value ? value : json_object_get(json_object_get(run, "settings"), key);
    return value ? fc_value_text(value) : NULL;
}

/* For each note, the indices of the runs that have it, in order. */
static json_t *holders_by_note(const json_t *runs) {
    json_t *holders = json_object();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *notes = json_object_get(json_array_get(runs, i), "notes");
        for (size_t j = 0; j < json_array_size(notes); j++) {
            const char *note = json_string_value(json_array_get(notes, j));
            if (!json_object_get(holders, note))
                json_object_set_new(holders, note, json_array());
            json_t *own = json_object_get(holders, note);
            const json_t *last = json_array_get(own, json_array_size(own) - 1);
            if (!last || (size_t)json_integer_value(last) != i)
                json_array_append_new(own, json_integer((json_int_t)i));
        }
    }
    return holders;
}

/* "With platform=h100,a100: ", if a few values of that key pick out just the holders; or else NULL. */
static char *picked_out_by(const char *key, const json_t *runs, const json_t *holders) {
    enum { MOST_VALUES = 4 };
    g_autoptr(json_t) values = json_object();
    g_autoptr(GString) words = g_string_new("With ");
    g_string_append(words, key);
    for (size_t i = 0; i < json_array_size(holders); i++) {
        g_autofree char *value =
            fc_run_value(json_array_get(runs, (size_t)json_integer_value(json_array_get(holders, i))), key);
        if (value && !json_object_get(values, value)) {
            g_string_append_printf(words, "%c%s", i == 0 ? '=' : ',', value);
            json_object_set_new(values, value, json_true());
        }
        if (!value || json_object_size(values) > MOST_VALUES)
            return NULL;
    }
    size_t picked = 0;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        g_autofree char *value = fc_run_value(json_array_get(runs, i), key);
        picked += value && json_object_get(values, value);
    }
    return picked == json_array_size(holders) ? g_strconcat(words->str, ": ", NULL) : NULL;
}

static char *numbers_of(const json_t *holders) {
    GString *words = g_string_new(json_array_size(holders) > 1 ? "In runs" : "In run");
    for (size_t i = 0; i < json_array_size(holders); i++)
        g_string_append_printf(words, " %d%s", (int)json_integer_value(json_array_get(holders, i)) + 1,
                               i + 1 < json_array_size(holders) ? "," : ": ");
    return g_string_free(words, FALSE);
}

json_t *fc_notes_of_runs(const json_t *runs, const json_t *keys, bool marked) {
    enum { MOST_DESCRIBED = 100 }; /* as each takes a pass over all runs */
    g_autoptr(json_t) by_note = holders_by_note(runs);
    json_t *common = json_array();
    json_t *partial = json_array();
    json_t *marks = json_array();
    for (size_t i = 0; i < json_array_size(runs); i++)
        json_array_append_new(marks, json_string(""));
    const char *note = NULL;
    const json_t *holders = NULL;
    json_object_foreach(by_note, note, holders) {
        if (json_array_size(holders) == json_array_size(runs)) {
            json_array_append_new(common, json_string(note));
            continue;
        }
        size_t number = json_array_size(partial) + 1;
        g_autofree char *whose = NULL;
        for (void *key = json_object_iter((json_t *)keys); key && !whose && number <= MOST_DESCRIBED;
             key = json_object_iter_next((json_t *)keys, key))
            whose = picked_out_by(json_object_iter_key(key), runs, holders);
        whose = whose ? whose : marked ? g_strdup("") : numbers_of(holders);
        json_array_append_new(partial, marked ? json_sprintf("[%zu] %s%s", number, whose, note)
                                              : json_sprintf("%s%s", whose, note));
        for (size_t i = 0; i < json_array_size(holders); i++) {
            size_t index = (size_t)json_integer_value(json_array_get(holders, i));
            const char *before = json_string_value(json_array_get(marks, index));
            json_array_set_new(marks, index, json_sprintf("%s%s[%zu]", before, *before ? " " : "", number));
        }
    }
    return json_pack("{s:o, s:o, s:o}", "common", common, "partial", partial, "marks", marks);
}
