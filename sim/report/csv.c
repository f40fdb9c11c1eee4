/* A sweep as CSV. */
#include "base/text.h"
#include "report/study_report.h"

#include <csv.h>
#include <math.h>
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

static void set_number(fc_values *cells, const char *key, double number) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    fc_values_set(cells, key, g_ascii_formatd(digits, sizeof digits, "%.15g", number));
}

/* The values as they were swept, the other settings, and the figures. */
static fc_values *cells_of(const fc_run *point) {
    static const char *const figures[] = {"ranks",           "nodes",       "time_s",         "gflops",
                                          "waiting_s",       "utilisation", "energy_j",       "power_w",
                                          "gflops_per_watt", "mean_time_s", "bus_bytes_per_s"};
    fc_values *cells = fc_values_copy(point->point);
    const fc_result *run = point->result;
    if (!run)
        return cells;
    fc_values_add_settings(cells, run);
    fc_values_merge(cells, point->point);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        if (!isnan(fc_result_figure(run, figures[i])) && !fc_values_get(cells, figures[i]))
            set_number(cells, figures[i], fc_result_figure(run, figures[i]));
    for (int i = 0; i < run->breakdown_s.count; i++) {
        g_autofree char *column = g_strconcat(run->breakdown_s.items[i].name, "_s", NULL);
        set_number(cells, column, run->breakdown_s.items[i].value);
    }
    return cells;
}

/* The sweep's own notes hold for every point. */
static char *notes_of(const fc_sweep *sweep, const fc_result *run) {
    GString *text = g_string_new(NULL);
    for (int i = 0; i < run->notes.count + (int)sweep->notes->len; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? " | " : "",
                               i < run->notes.count
                                   ? run->notes.items[i]
                                   : (const char *)sweep->notes->pdata[i - run->notes.count]);
    return g_string_free(text, FALSE);
}

/* With no cells, the headings. */
static void append_row(GString *out, const fc_values *columns, const fc_values *cells) {
    for (guint i = 0; i < columns->len; i++) {
        const char *key = fc_value_at(columns, i)->name;
        const fc_value *value = fc_values_get(cells, key);
        if (!cells && strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_.") == strlen(key))
            g_string_append(out, key);
        else if (!cells || (value && *value->text))
            append_text(out, cells ? value->text : key);
        g_string_append_c(out, i + 1 < columns->len ? ',' : '\n');
    }
}

void fc_csv_sweep(GString *out, const fc_sweep *sweep) {
    g_autoptr(GPtrArray) rows = fc_values_array_new();
    g_autoptr(fc_values) columns = fc_values_copy(NULL);
    for (guint i = 0; i < sweep->points->len; i++) {
        const fc_run *point = fc_run_at(sweep->points, i);
        fc_values *cells = cells_of(point);
        fc_values_merge(columns, cells);
        g_autofree char *remark =
            point->result ? notes_of(sweep, point->result) : g_strdup(point->failure->message);
        fc_values_set(cells, point->result ? "notes" : "error", fc_valid_text(remark));
        g_ptr_array_add(rows, cells);
    }
    fc_values_set(columns, "notes", "");
    fc_values_set(columns, "error", "");
    append_row(out, columns, NULL);
    for (guint i = 0; i < rows->len; i++)
        append_row(out, columns, rows->pdata[i]);
}
