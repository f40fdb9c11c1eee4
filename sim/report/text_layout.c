/* Paragraphs and columns. */

#include "report/text.h"

#include <string.h>

enum { LINE_WIDTH = 100, MOST_COLUMNS = 64 };

static int width_of(const char *text) {
    return (int)g_utf8_strlen(text, -1);
}

void fc_text_wrap(GString *out, const char *lead, const char *text) {
    g_auto(GStrv) words = g_strsplit_set(text, " \t\n", -1);
    int margin = width_of(lead);
    int column = margin;
    g_string_append(out, lead);
    for (GStrv word = words; *word; word++) {
        if (column > margin && column + 1 + width_of(*word) > LINE_WIDTH) {
            g_string_append_printf(out, "\n%*s", margin, "");
            column = margin;
        }
        g_string_append_printf(out, "%s%s", column > margin ? " " : "", *word);
        column += (column > margin) + width_of(*word);
    }
    g_string_append_c(out, '\n');
}

void fc_text_items(GString *out, const char *lead, const json_t *items) {
    for (size_t i = 0; i < json_array_size(items); i++)
        fc_text_wrap(out, lead, json_string_value(json_array_get(items, i)));
}

static void append_row(GString *out, GStrv cells, const int *widths, const char *alignments) {
    for (int i = 0; cells[i]; i++) {
        int padding = widths[i] - width_of(cells[i]);
        bool right = alignments[MIN((size_t)i, strlen(alignments) - 1)] == 'r';
        g_string_append_printf(out, "%*s%s%*s", (i > 0 ? 2 : 0) + (right ? padding : 0), "", cells[i],
                               right ? 0 : padding, "");
    }
    while (out->len > 0 && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

void fc_text_table(GString *out, const char *rows, const char *alignments) {
    g_auto(GStrv) lines = g_strsplit(rows, "\n", -1);
    int widths[MOST_COLUMNS] = {0};
    for (int writing = 0; writing <= 1; writing++) {
        for (GStrv line = lines; line[0] && line[1]; line++) {
            g_auto(GStrv) cells = g_strsplit(*line, "\t", MOST_COLUMNS);
            for (int i = 0; cells[i]; i++)
                widths[i] = MAX(widths[i], width_of(cells[i]));
            if (writing)
                append_row(out, cells, widths, alignments);
        }
    }
}

void fc_text_grid(GString *out, json_t *table, bool labelled) {
    g_autoptr(GString) rows = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(table); i++) {
        const json_t *row = json_array_get(table, i);
        for (size_t j = 0; j < json_array_size(row); j++) {
            g_autofree char *cell =
                g_strdelimit(g_strdup(json_string_value(json_array_get(row, j))), "\t\n", ' ');
            g_string_append_printf(rows, "%s%s", j > 0 ? "\t" : labelled && i > 0 ? "  " : "", cell);
        }
        g_string_append_c(rows, '\n');
    }
    size_t columns = json_array_size(json_array_get(table, 0));
    g_autofree char *alignments = g_strnfill(columns, 'r');
    alignments[labelled ? 0 : columns - 1] = 'l';
    if (json_array_size(table) > 1) {
        fc_text_table(out, rows->str, alignments);
        g_string_append_c(out, '\n');
    }
    json_decref(table);
}
