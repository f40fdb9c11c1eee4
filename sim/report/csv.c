#include "report/csv.h"

#include "report/study_tables.h"

#include <csv.h>
#include <string.h>

/* A spreadsheet would run text that begins like a formula, quoted or not, but for an apostrophe before it. */
static void append_text(GString *out, const char *text) {
    char *end = NULL;
    g_ascii_strtod(text, &end);
    if (end != text && !*end && strspn(text, "0123456789.e+-") == strlen(text)) {
        g_string_append(out, text);
        return;
    }
    g_autofree char *safe = g_strconcat(*text && strchr("=+-@\t\r", *text) ? "'" : "", text, NULL);
    size_t start = out->len;
    size_t length = csv_write(NULL, 0, safe, strlen(safe));
    csv_write(g_string_set_size(out, start + length)->str + start, length, safe, strlen(safe));
}

/* The values as they were swept, the other settings, and the figures. */
static json_t *cells_of(const json_t *run) {
    static const char *const figures[] = {"ranks",       "nodes",    "time_s",  "gflops",         "waiting_s",
                                          "utilisation", "energy_j", "power_w", "gflops_per_watt"};
    json_t *cells = json_copy(json_object_get(run, "point"));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(run, "settings"), key, value) {
        if (!json_object_get(cells, key))
            json_object_set(cells, key, value);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        if (json_object_get(run, figures[i]) && !json_object_get(cells, figures[i]))
            json_object_set(cells, figures[i], json_object_get(run, figures[i]));
    json_object_foreach(json_object_get(run, "breakdown_s"), key, value) {
        g_autofree char *column = g_strconcat(key, "_s", NULL);
        json_object_set(cells, column, value);
    }
    return cells;
}

static void append_row(GString *out, json_t *columns, const json_t *cells) {
    const char *separator = "";
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(columns, key, value) {
        value = json_object_get(cells, key);
        g_autofree char *text = value ? fc_value_text(value) : NULL;
        g_string_append(out, separator);
        if (!cells && strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_.") == strlen(key))
            g_string_append(out, key);
        else if (!cells || (text && *text))
            append_text(out, cells ? text : key);
        separator = ",";
    }
    g_string_append_c(out, '\n');
}

/* The sweep's own notes hold for every point. */
static json_t *notes_of(const json_t *sweep, const json_t *run) {
    g_autoptr(json_t) notes = json_array();
    json_array_extend(notes, json_object_get(run, "notes"));
    json_array_extend(notes, json_object_get(sweep, "notes"));
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(notes); i++)
        g_string_append_printf(text, "%s%s", i > 0 ? " | " : "", json_string_value(json_array_get(notes, i)));
    return json_string(text->str);
}

void fc_csv_sweep(GString *out, const json_t *sweep) {
    g_autoptr(json_t) rows = fc_sweep_points(sweep);
    g_autoptr(json_t) columns = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *cells = cells_of(json_array_get(rows, i));
        json_object_update(columns, cells);
        if (fc_text_in(json_array_get(rows, i), "error"))
            json_object_set(cells, "error", json_object_get(json_array_get(rows, i), "error"));
        else
            json_object_set_new(cells, "notes", notes_of(sweep, json_array_get(rows, i)));
        json_array_set_new(rows, i, cells);
    }
    json_object_set_new(columns, "notes", json_null());
    json_object_set_new(columns, "error", json_null());
    append_row(out, columns, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        append_row(out, columns, json_array_get(rows, i));
}
