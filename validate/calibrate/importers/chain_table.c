/* A user's table of the times of kernels and their chains. */
#include "base/csv.h"
#include "base/units.h"
#include "validate/calibrate/importers/importer.h"

#include <math.h>
#include <string.h>

enum { CHAIN, SECONDS, MACHINE, RANKS, SIZE, BYTES, WORKLOAD, COLUMNS };
static const char *const headings[] = {"chain", "seconds", "machine",  "ranks",
                                       "size",  "bytes",   "workload", NULL};
enum { MOST_ROWS = 100000 };

typedef struct {
    char separator; /* 0 until the headings have been read */
    int places[COLUMNS];
    guint width;
    const char *unclear; /* the first row whose time may have a comma for thousands, ... */
    bool decimal_comma;  /* ... unless semicolons or another time show what commas mean */
} table;

static char separator_of(const char *line) {
    const char *first = strpbrk(line, ";\t,");
    return *(first ? first : ",");
}

/* A further column is passed over, unless it looks like one of ours, whose points would then be taken for
 * repeats. */
static bool read_headings(table *into, const char *line, const char *where, GError **error) {
    const char *other_names =
        "^(n|np|p|procs|process(e|or)s|cores|nodes|threads|host|system|cluster|class|problem.*)$";
    into->separator = separator_of(line);
    g_autoptr(GPtrArray) cells = fc_csv_cells(line, into->separator);
    for (int column = 0; column < COLUMNS; column++)
        into->places[column] = -1;
    for (guint i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        int column = 0;
        while (headings[column] && g_ascii_strcasecmp(headings[column], cell) != 0)
            column++;
        g_autofree char *hint = fc_suggest(cell, headings);
        if (headings[column] && into->places[column] >= 0)
            return fc_refuse(error, where, "the heading '%.40s' is there twice", cell);
        if (!headings[column] && *cell &&
            (g_str_has_prefix(hint, "did you mean") ||
             g_regex_match_simple(other_names, cell, G_REGEX_CASELESS, 0)))
            return fc_refuse(error, where, "the heading '%.40s' is unknown; %s", cell, hint);
        if (headings[column])
            into->places[column] = (int)i;
        into->width = *cell ? i + 1 : into->width;
    }
    return MIN(into->places[CHAIN], into->places[SECONDS]) >= 0 ||
           fc_refuse(error, where, "expected the headings chain and seconds");
}

static const char *cell_of(const table *in, const GPtrArray *cells, int column) {
    return in->places[column] >= 0 && (guint)in->places[column] < cells->len
               ? cells->pdata[in->places[column]]
               : "";
}

/* A decimal comma is a point. In a count, three digits after either could be thousands, so that is refused.
 */
static bool read_number(const table *in, const GPtrArray *cells, int column, const fc_chain_timing *row,
                        double *value, GError **error) {
    const char *cell = cell_of(in, cells, column);
    if (in->places[column] < 0)
        return true;
    g_autofree char *text = g_strdelimit(g_strdup(cell), ",", '.');
    const char *point = strchr(text, '.');
    bool unclear = column != SECONDS && point && strspn(point + 1, "0123456789") == 3 && !point[4];
    *value = fc_import_number(text);
    if (isnan(*value) && column == BYTES)
        fc_quantity_parse(text, FC_BYTES, value, NULL);
    bool valid = column == SECONDS ? *value >= 1e-12 && *value <= 1e9
                                   : *value >= (column == SIZE ? 1e-9 : 1) && *value <= 0x1p50;
    if (valid && !unclear && (column != RANKS || *value == floor(*value)))
        return true;
    if (column == SECONDS)
        return fc_refuse(error, row->where,
                         "the time of '%.80s' is '%.40s'; expected a positive number of seconds", row->chain,
                         cell);
    return fc_refuse(error, row->where,
                     "%s: expected a positive %snumber with no thousands separator, not '%.40s'",
                     headings[column], column == RANKS ? "whole " : "", cell);
}

static bool read_row(fc_evidence *evidence, table *in, const char *line, const char *where, GError **error) {
    g_autoptr(GPtrArray) cells = fc_csv_cells(line, in->separator);
    g_auto(GStrv) names = g_strsplit(cell_of(in, cells, CHAIN), "+", -1);
    for (GStrv name = names; *name; name++)
        g_strstrip(*name);
    g_autofree char *chain = g_strjoinv("+", names);
    fc_chain_timing row = {g_intern_string(where), g_intern_string(cell_of(in, cells, WORKLOAD)),
                           g_intern_string(cell_of(in, cells, MACHINE)), -1, g_intern_string(chain)};
    for (guint i = in->width; i < cells->len; i++)
        if (*(const char *)cells->pdata[i])
            return fc_refuse(error, where, "there are more cells than headings%s",
                             in->separator == ',' ? "; a decimal comma needs semicolons between the cells"
                                                  : "");
    if (!*chain || g_strv_contains((const char *const *)names, ""))
        return fc_refuse(error, where, "expected a kernel's name, or names joined by '+', under 'chain'");
    if (evidence->chains->len >= MOST_ROWS)
        return fc_refuse(error, where, "more than the limit of %s rows", fc_thousands(MOST_ROWS).text);
    if (!read_number(in, cells, SECONDS, &row, &row.time_s, error) ||
        !read_number(in, cells, RANKS, &row, &row.ranks, error) ||
        !read_number(in, cells, SIZE, &row, &row.size, error) ||
        !read_number(in, cells, BYTES, &row, &row.bytes, error))
        return false;
    const char *time = cell_of(in, cells, SECONDS);
    if (strchr(time, ',') && in->separator != ';' &&
        g_regex_match_simple("^[1-9]\\d{0,2},\\d{3}$", time, 0, 0))
        in->unclear = in->unclear ? in->unclear : row.where;
    else
        in->decimal_comma = in->decimal_comma || strchr(time, ',');
    g_array_append_val(evidence->chains, row);
    return true;
}

/* Excel may begin with a line that names the separator. */
static bool is_empty(const char *line) {
    return !line[strspn(line, ",; \t\"")] || *line == '#' ||
           g_ascii_strncasecmp(line + (*line == '"'), "sep=", strlen("sep=")) == 0;
}

static bool has_heading(const GPtrArray *cells, int column) {
    for (guint i = 0; i < cells->len; i++)
        if (g_ascii_strcasecmp(cells->pdata[i], headings[column]) == 0)
            return true;
    return false;
}

/* The first line with both the headings that a table needs. What stands above it is a title. If there is
 * none, the first with one of them or else the first of all, so that a message can say what is wrong there.
 */
static int line_of_headings(GStrv lines) {
    int best = 0;
    for (int line = 0, most = -1; lines[line] && most < 2; line++) {
        if (is_empty(lines[line]) || (most >= 0 && !strcasestr(lines[line], headings[CHAIN]) &&
                                      !strcasestr(lines[line], headings[SECONDS])))
            continue;
        g_autoptr(GPtrArray) cells = fc_csv_cells(lines[line], separator_of(lines[line]));
        int found = has_heading(cells, CHAIN) + has_heading(cells, SECONDS);
        best = found > most ? line : best;
        most = MAX(most, found);
    }
    return best;
}

bool fc_chain_table_read(fc_evidence *evidence, const char *path, const char *text, GError **error) {
    g_autofree char *plain = g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
    g_auto(GStrv) lines = g_strsplit(plain, "\n", -1);
    const char *name = fc_valid_text(path);
    guint before = evidence->chains->len;
    table in = {0};
    for (int line = line_of_headings(lines); lines[line]; line++) {
        if (is_empty(lines[line]))
            continue;
        g_autofree char *where = g_strdup_printf("%s:%d", name, line + 1);
        if (!(in.separator ? read_row(evidence, &in, lines[line], where, error)
                           : read_headings(&in, lines[line], where, error)))
            return false;
    }
    if (in.unclear && !in.decimal_comma)
        return fc_refuse(error, in.unclear,
                         "seconds: the comma could mark decimals or thousands; expected a decimal point, or "
                         "semicolons between the cells");
    return evidence->chains->len > before ||
           fc_refuse(error, NULL,
                     "%s:1: the file has no timings; expected rows under the headings chain and seconds",
                     name);
}

bool fc_import_chain_table(const fc_import *file) {
    const char *line = file->source->kinds->len == 0 ? file->lines[line_of_headings(file->lines)] : NULL;
    if (!line || !strcasestr(line, headings[CHAIN]) || !strcasestr(line, headings[SECONDS]))
        return true;
    fc_import_found(file, "timings of chains", true);
    return fc_chain_table_read(file->evidence, file->source->path, file->text, file->error);
}
