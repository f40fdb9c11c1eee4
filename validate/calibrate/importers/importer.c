#include "validate/calibrate/importers/importer.h"

#include <math.h>
#include <string.h>

enum { MOST_ROWS = 100000 };

void fc_import_found(const fc_import *file, const char *kind, bool calibrates) {
    if (!g_ptr_array_find_with_equal_func(file->source->kinds, kind, g_str_equal, NULL))
        g_ptr_array_add(file->source->kinds, (void *)kind);
    file->source->calibrates = file->source->calibrates || calibrates;
}

bool fc_import_refuse(const fc_import *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fc_refuse(file->error, NULL, "%s:%d: %s", file->source->path, line + 1, reason);
}

bool fc_import_check_buffers(const fc_import *file, int line, fc_buffers buffers) {
    return buffers != FC_OTHER_BUFFERS ||
           fc_import_refuse(file, line,
                            "these messages use managed memory, or go between a host's memory and a GPU's; "
                            "expected both buffers on hosts, or both on GPUs");
}

const char *fc_import_kind(const char *test, fc_buffers buffers) {
    g_autofree char *kind = g_strconcat(test, buffers == FC_GPU_BUFFERS ? " on GPU buffers" : "", NULL);
    return g_intern_string(kind);
}

void fc_import_note(const fc_import *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(json_t) note = json_sprintf("%s: %s", file->source->name, text);
    json_t *notes = file->evidence->notes;
    if (!json_equal(note, json_array_get(notes, json_array_size(notes) - 1)))
        json_array_append(notes, note);
}

void fc_import_note_cut(const fc_import *file, int line) {
    fc_import_note(file, "line %d is cut short, and is left out.", line + 1);
}

fc_recorded_run *fc_import_run(const fc_import *file, int line, const char *workload, double measured_s) {
    g_autofree char *where = g_strdup_printf("%s:%d", file->source->path, line + 1);
    fc_recorded_run *run = fc_run_add(file->evidence, where, workload, measured_s);
    run->source = file->source;
    run->line = line;
    if (file->source->runs++ == 0)
        file->source->first_run_line = line;
    return run;
}

bool fc_import_one_way(const fc_import *file, fc_link_evidence *link, const fc_row *row, double time_s) {
    if (!fc_import_timing(file, row->line, link->curves[FC_ONE_WAY], row->cells[0], time_s))
        return false;
    fc_recorded_run *run = fc_import_run(file, row->line, "pingpong", time_s);
    run->link = link;
    run->on_gpus = link->on_gpus;
    run->on_cores = !link->on_gpus;
    g_autofree char *size = g_strdup_printf("%" G_GINT64_FORMAT, (int64_t)row->cells[0]);
    fc_config_set(run->settings, "bytes", size, run->where);
    return true;
}

GStrv fc_import_find(const fc_import *file, const char *pattern, int *line, int end) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    for (; *line < end; ++*line) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex, file->lines[*line], 0, &match))
            continue;
        int count = g_regex_get_capture_count(regex) + 1;
        GStrv groups = g_new0(char *, (size_t)count + 1);
        for (int i = 0; i < count; i++)
            groups[i] = i < g_match_info_get_match_count(match) ? g_match_info_fetch(match, i) : g_strdup("");
        return groups;
    }
    return NULL;
}

double fc_import_number(const char *text) {
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    return end > text && !*end ? number : NAN;
}

bool fc_import_timing(const fc_import *file, int line, GArray *curve, double bytes, double time_s) {
    if (!fc_is_possible_timing(bytes, time_s))
        return fc_import_refuse(
            file, line,
            "expected a size of up to 1 TiB, and a positive time or rate that a machine could have");
    fc_timing_add(curve, bytes, time_s);
    return true;
}

bool fc_import_reading(const fc_import *file, int line, fc_gauge gauge, fc_reading reading) {
    const double least = gauge == FC_DEVICE_COUNT ? 1 : 1e7, most = gauge == FC_DEVICE_DGEMM ? 1e17 : 1e15;
    fc_readings *readings = &file->evidence->device[gauge];
    if (!(reading.value >= least && reading.value <= most))
        return fc_import_refuse(
            file, line, "expected a figure that an accelerator could have, with a point for decimals");
    if (readings->all->len >= MOST_ROWS)
        return fc_import_refuse(file, line, "more than the limit of %d rows", MOST_ROWS);
    g_array_append_val(readings->all, reading);
    fc_sources_add(&readings->source, file->source->name);
    return true;
}

typedef enum { PROSE, SUSPECT, SPOILT, WHOLE } row_kind;

/* A suspect line begins like a row and goes on like a banner. */
static row_kind read_row(const char *line, int columns, fc_row *row) {
    g_autofree char *copy = g_strdup(line);
    char *rest = NULL;
    for (int column = 0; column < columns; column++) {
        const char *word = strtok_r(column == 0 ? copy : NULL, " \t", &rest);
        if (column == 0 && (!word || word[strspn(word, "0123456789")]))
            return PROSE;
        if (!word || isnan(row->cells[column] = fc_import_number(word)))
            return word && g_ascii_isdigit(word[0]) ? SPOILT : SUSPECT;
        row->decimals = strchr(word, '.') ? (int)strlen(strchr(word, '.') + 1) : 0;
    }
    return WHOLE;
}

/* Programs print each row with the same decimals, mostly in the same width, and end it with a newline. A row
 * that lacks two of the three was cut, as by a time limit, a full disk or a careless paste. */
static bool ends_cut(const fc_import *file, const GArray *rows) {
    enum { ROWS_FOR_A_WIDTH = 3 };
    const fc_row *last = &g_array_index(rows, fc_row, rows->len - 1);
    bool narrower = rows->len > ROWS_FOR_A_WIDTH;
    for (const fc_row *above = last - 1; narrower && above >= last - ROWS_FOR_A_WIDTH; above--)
        narrower = strlen(file->lines[above->line]) == strlen(file->lines[last[-1].line]) &&
                   strlen(file->lines[above->line]) > strlen(file->lines[last->line]);
    bool coarser = last->decimals < (rows->len > 1 ? last[-1].decimals : 1);
    return narrower + coarser + (last->line == file->line_count - 1) >= 2;
}

GArray *fc_import_table(const fc_import *file, int first, int end, int columns) {
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(fc_row));
    int suspect = -1;
    for (int line = first; line < end; line++) {
        fc_row row = {.line = line};
        row_kind kind = read_row(file->lines[line], columns, &row);
        if (kind == SPOILT || (kind == WHOLE && suspect >= 0)) {
            int faulty = suspect >= 0 ? suspect : line;
            fc_import_refuse(file, faulty, "expected %d numbers, with a point for decimals, not '%.60s'",
                             columns, file->lines[faulty]);
            return NULL;
        }
        if (rows->len + file->evidence->runs->len > MOST_ROWS) {
            fc_import_refuse(file, line, "more than the limit of %d rows", MOST_ROWS);
            return NULL;
        }
        if (kind == WHOLE)
            g_array_append_val(rows, row);
        else if (kind == SUSPECT && suspect < 0 && rows->len > 0)
            suspect = line;
    }
    if (rows->len > 0 && ends_cut(file, rows)) {
        int cut = g_array_index(rows, fc_row, rows->len - 1).line;
        if (rows->len == 1) {
            fc_import_refuse(file, cut, "the table's only row is cut short");
            return NULL;
        }
        fc_import_note_cut(file, cut);
        g_array_set_size(rows, rows->len - 1);
    }
    if (rows->len == 0) {
        fc_import_refuse(file, first, "no rows of %d numbers follow this heading; did the benchmark fail?",
                         columns);
        return NULL;
    }
    return g_steal_pointer(&rows);
}
