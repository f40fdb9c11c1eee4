#include "base/csv.h"

#include <csv.h>
#include <string.h>

static void add_cell(void *text, size_t length, void *cells) {
    g_ptr_array_add(cells, g_strstrip(g_strndup(text ? text : "", length)));
}

static int is_space(unsigned char letter) {
    return letter == ' ';
}

GPtrArray *fc_csv_cells(const char *line, char separator) {
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_space_func(&parser, is_space);
    csv_parse(&parser, line, strlen(line), add_cell, NULL, cells);
    csv_fini(&parser, add_cell, NULL, cells);
    csv_free(&parser);
    return cells;
}
