/* NVIDIA's nvbandwidth, as text or as JSON. Each test prints a matrix of GB/s with a column for each GPU.
 * Tests end in _ce if copy engines move the data, as for cudaMemcpy and MPI, and in _sm if a kernel does. */
#include "base/statistics.h"
#include "validate/calibrate/importers/importer.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    fc_gauge gauge;
    double factor;
} test;

/* A bidirectional test prints one of its two directions, and a local copy counts each byte once. */
static const test tests[] = {
    {"host_to_device_memcpy", FC_TO_DEVICE, 1},
    {"device_to_host_memcpy", FC_TO_HOST, 1},
    {"host_to_device_bidirectional_memcpy", FC_BOTH_WAYS, 2},
    {"device_to_host_bidirectional_memcpy", FC_BOTH_WAYS, 2},
    {"host_to_all_memcpy", FC_LINK_AMONG_ALL, 1},
    {"all_to_host_memcpy", FC_LINK_AMONG_ALL, 1},
    {"device_to_device_memcpy_read", FC_PEER, 1},
    {"device_to_device_memcpy_write", FC_PEER, 1},
    {"one_to_all_write", FC_TO_ALL_PEERS, 1},
    {"one_to_all_read", FC_TO_ALL_PEERS, 1},
    {"all_to_one_write", FC_TO_ALL_PEERS, 1},
    {"all_to_one_read", FC_TO_ALL_PEERS, 1},
    {"device_local_copy", FC_LOCAL_COPY, 2},
};

typedef struct {
    const test *test;
    bool by_kernel;
    int line, columns;
    GArray *cells; /* row by row; 0 where there is no path */
} matrix;

static void clear_matrix(void *record) {
    g_array_unref(((matrix *)record)->cells);
}

/* Appends an empty matrix, unless the test is one that a platform has no figure for. */
static matrix *add_matrix(GArray *matrices, const char *name, int line) {
    for (const test *known = tests; known < tests + G_N_ELEMENTS(tests); known++) {
        const char *ending = g_str_has_prefix(name, known->name) ? name + strlen(known->name) : NULL;
        if (!ending || !g_strv_contains((const char *const[]){"", "_ce", "_sm", NULL}, ending))
            continue;
        g_array_append_vals(matrices, &(matrix){known, g_str_equal(ending, "_sm"), line, 0, fc_samples_new()},
                            1);
        return &g_array_index(matrices, matrix, matrices->len - 1);
    }
    return NULL;
}

static bool add_cell(matrix *table, const char *text) {
    double value = g_strcmp0(text, "N/A") == 0 ? 0 : fc_import_number(text ? text : "");
    fc_samples_add(table->cells, value);
    return value >= 0;
}

static bool is_whole(const matrix *table) {
    guint columns = (guint)table->columns;
    return columns > 0 && table->cells->len > 0 && table->cells->len % columns == 0 &&
           (table->test->gauge != FC_PEER || table->cells->len == columns * columns);
}

/* ---- Text ---- */

static GStrv words_of(const char *line) {
    g_autofree char *copy = g_strdup(line);
    return g_regex_split_simple("\\s+", g_strstrip(copy), 0, 0);
}

static bool is_index(const char *word, guint index) {
    return word && g_ascii_isdigit(*word) && fc_import_number(word) == index;
}

/* The GPUs' numbers head the columns, and each row begins with its own. Returns the first line that is
 * spoilt, or -1. */
static int read_rows(const fc_import *file, matrix *table, int end) {
    g_autoptr(GRegex) numbered = g_regex_new("^\\s*[0-9]+(\\s+([-0-9.]|N/A|inf|nan)|\\s*$)", 0, 0, NULL);
    guint rows = 0;
    for (int line = table->line; line < end; line++) {
        if (!g_regex_match(numbered, file->lines[line], 0, NULL))
            continue;
        g_auto(GStrv) words = words_of(file->lines[line]);
        guint count = g_strv_length(words);
        if (table->columns == 0) {
            if (count > FC_MAX_ACCELERATORS || !is_index(words[0], 0) ||
                !is_index(words[count - 1], count - 1))
                return line;
            table->columns = (int)count;
            continue;
        }
        const char *decimals = strchr(words[count - 1], '.');
        bool cut =
            line == file->line_count - 1 && *words[count - 1] != 'N' && (!decimals || strlen(decimals) < 3);
        if (cut || count != (guint)table->columns + 1 || !is_index(words[0], rows++))
            return line;
        for (guint i = 1; i < count; i++)
            if (!add_cell(table, words[i]))
                return line;
    }
    return -1;
}

static bool read_text(const fc_import *file, GArray *matrices) {
    for (int line = 0;; line++) {
        g_auto(GStrv) name = fc_import_find(file, "^\\s*Running\\s+(\\w+)\\.\\s*$", &line, file->line_count);
        if (!name)
            return true;
        int end = line + 1;
        g_strfreev(fc_import_find(file, "^\\s*(SUM|Running|Waived|ERROR)\\b", &end, file->line_count));
        int heading = line;
        g_auto(GStrv) unit = fc_import_find(file, "bandwidth\\s+\\(GB/s\\)", &heading, end);
        matrix *table = unit ? add_matrix(matrices, name[1], heading) : NULL;
        int spoilt = table ? read_rows(file, table, end) : -1;
        if (!table || (spoilt < 0 && is_whole(table)))
            continue;
        bool ends_file = end == file->line_count && (spoilt < 0 || spoilt >= end - 1);
        if (!ends_file || matrices->len == 1)
            return fc_import_refuse(file, spoilt < 0 ? heading : spoilt,
                                    "expected nvbandwidth's whole matrix, with a rate or N/A for each of up "
                                    "to %d GPUs in every row, and a point for decimals",
                                    FC_MAX_ACCELERATORS);
        fc_import_note(file, "the matrix of line %d is cut short, and is left out.", heading + 1);
        g_array_set_size(matrices, matrices->len - 1);
    }
}

/* ---- JSON, whose cells are strings ---- */

static bool read_json_rows(matrix *table, const json_t *rows) {
    table->columns = (int)MIN(json_array_size(json_array_get(rows, 0)), FC_MAX_ACCELERATORS);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (json_array_size(row) != (size_t)table->columns)
            return false;
        for (size_t column = 0; column < json_array_size(row); column++)
            if (!add_cell(table, json_string_value(json_array_get(row, column))))
                return false;
    }
    return is_whole(table);
}

static bool read_json(const fc_import *file, int line, GArray *matrices) {
    g_autofree char *text = g_strjoinv("\n", file->lines + line);
    json_error_t fault;
    g_autoptr(json_t) document = json_loads(text, JSON_DISABLE_EOF_CHECK, &fault);
    if (!document)
        return fc_import_refuse(file, line + MAX(fault.line, 1) - 1,
                                "nvbandwidth's JSON is cut short or spoilt");
    const json_t *cases = json_object_get(json_object_get(document, "nvbandwidth"), "testcases");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const char *name = fc_text_or(json_array_get(cases, i), "name", "");
        const json_t *rows = json_object_get(json_array_get(cases, i), "bandwidth_matrix");
        matrix *table = rows ? add_matrix(matrices, name, line) : NULL;
        if (table && !read_json_rows(table, rows))
            return fc_import_refuse(file, line, "expected a whole bandwidth_matrix for %s", name);
    }
    return true;
}

/* ---- Readings ---- */

/* A kernel's copies count only where no copy engine's were timed. */
static bool add_readings(const fc_import *file, const GArray *matrices) {
    bool by_engine[FC_GAUGES] = {false};
    int gpus = FC_MAX_ACCELERATORS;
    bool any = false;
    FC_EACH (const matrix, table, matrices) {
        by_engine[table->test->gauge] |= !table->by_kernel;
        gpus = MIN(gpus, table->columns);
    }
    FC_EACH (const matrix, table, matrices) {
        fc_gauge gauge = table->test->gauge;
        file->evidence->tried_peers |= gauge == FC_PEER && table->columns > 1;
        for (int i = 0; i < (int)table->cells->len && !(table->by_kernel && by_engine[gauge]); i++) {
            fc_reading reading = {g_array_index(table->cells, double, i) * 1e9 * table->test->factor,
                                  .from = i / table->columns, .to = i % table->columns};
            if (reading.value == 0 || (gauge == FC_PEER && reading.from == reading.to))
                continue;
            if (!fc_import_reading(file, table->line, gauge, reading))
                return false;
            any = true;
        }
    }
    if (any)
        fc_import_found(file, "nvbandwidth", true);
    return !any || fc_import_reading(file, 0, FC_DEVICE_COUNT, (fc_reading){gpus});
}

bool fc_import_nvbandwidth(const fc_import *file) {
    g_autoptr(GArray) matrices = g_array_new(FALSE, FALSE, sizeof(matrix));
    g_array_set_clear_func(matrices, clear_matrix);
    int banner = 0;
    g_auto(GStrv) named =
        fc_import_find(file, "nvbandwidth Version|(\"nvbandwidth\"\\s*:)", &banner, file->line_count);
    int opening = 0;
    g_auto(GStrv) brace = named && *named[1] ? fc_import_find(file, "^\\s*{", &opening, banner + 1) : NULL;
    if (!(brace ? read_json(file, opening, matrices) : read_text(file, matrices)) ||
        !add_readings(file, matrices))
        return false;
    return !named || file->source->kinds->len > 0 ||
           fc_import_refuse(file, banner,
                            "none of nvbandwidth's tests here gives a figure of a platform; expected copies "
                            "such as host_to_device_memcpy_ce or device_to_device_memcpy_write_ce");
}
