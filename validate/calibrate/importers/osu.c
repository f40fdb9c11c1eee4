/* The OSU micro-benchmarks: a heading, then rows of a size and microseconds or MB/s (10^6 bytes). */
#include "validate/calibrate/importers/importer.h"

#include <string.h>

typedef struct {
    const char *title;
    const char *kind;
    fc_curve curve;
    const char *op; /* of a collective */
} test;

static const test tests[] = {
    {"Latency", "OSU latency", FC_ONE_WAY},
    {"Bandwidth", "OSU bandwidth", FC_STREAM},
    {"Bi-Directional Bandwidth", "OSU bi-directional bandwidth", FC_EXCHANGE},
    {"Multiple Bandwidth / Message Rate", "OSU message rate", FC_NODE_STREAM},
    {"Allreduce Latency", .op = "allreduce"},
    {"Allgather Latency", .op = "allgather"},
    {"All-to-All Personalized Exchange Latency", .op = "alltoall"},
    {"Broadcast Latency", .op = "bcast"},
    {"Reduce Latency", .op = "reduce"},
    {"Reduce_scatter Latency", .op = "reduce_scatter"},
    {"Gather Latency", .op = "gather"},
    {"Scatter Latency", .op = "scatter"},
    {"Barrier Latency", .op = "barrier"},
};

static const char heading[] = "#\\s*OSU MPI(-[A-Za-z]+)?\\s+(.+?)\\s+Test";

static bool read_link(const fc_import *file, const test *known, const GArray *rows, bool on_gpus) {
    fc_link_evidence *link = fc_link_add(file->evidence, file->source->name, FC_UNPLACED);
    link->on_gpus = on_gpus;
    FC_EACH (const fc_row, row, rows) {
        double bytes = row->cells[0];
        double time_s = known->curve == FC_ONE_WAY
                            ? row->cells[1] * 1e-6
                            : (known->curve == FC_EXCHANGE ? 2 : 1) * bytes / (row->cells[1] * 1e6);
        /* With two decimals, a rate under 0.2 MB/s says too little. */
        if (known->curve != FC_ONE_WAY && row->cells[1] >= 0 && row->cells[1] < 0.2 && bytes < 1024)
            continue;
        if (strstr(file->lines[row->line], "Fail"))
            return fc_import_refuse(file, row->line, "the benchmark's own validation failed");
        if (known->curve == FC_ONE_WAY
                ? !fc_import_one_way(file, link, row, time_s)
                : !fc_import_timing(file, row->line, link->curves[known->curve], bytes, time_s))
            return false;
    }
    return true;
}

/* OSU does not print the number of ranks or of nodes, but job scripts often do. The latest counts. */
static int64_t count_above(const fc_import *file, const char *pattern, int title) {
    enum { FURTHEST = 200 };
    int64_t count = 0;
    for (int line = MAX(title - FURTHEST, 0);; line++) {
        g_auto(GStrv) found = fc_import_find(file, pattern, &line, title);
        if (!found)
            return count;
        count = (int64_t)fc_import_number(found[1]);
    }
}

/* A barrier's table is one time, with no size. */
static bool read_barrier(const fc_import *file, const fc_table *table, int title, int end) {
    int line = title;
    g_auto(GStrv) row = fc_import_find(file, "^\\s*([0-9][0-9.,]*)(?:\\s|$)", &line, end);
    return row ? fc_import_collective_row(file, line, table, 0, fc_import_number(row[1]) * 1e-6)
               : fc_import_refuse(file, title, "no time follows this heading; did the benchmark fail?");
}

static bool read_collective(const fc_import *file, const test *known, bool on_gpus, int title, int end) {
    int64_t ranks = count_above(file, "(?i)\\b(?:processes|ranks|ntasks)\\s*[=:]\\s*([0-9]{1,9})\\b", title);
    int64_t nodes = count_above(file, "(?i)\\bn?nodes\\s*[=:]\\s*([0-9]{1,9})\\b", title);
    const fc_table *table = fc_import_collective(
        file, title,
        (fc_table){"OSU", known->op, ranks, nodes > 0 ? (ranks + nodes - 1) / nodes : 0, .on_gpus = on_gpus,
                   .by_mean = true, .size_is_whole = g_str_equal(known->op, "reduce_scatter")});
    if (table && g_str_equal(known->op, "barrier"))
        return read_barrier(file, table, title, end);
    g_autoptr(GArray) rows = table ? fc_import_table(file, title, end, 2) : NULL;
    FC_EACH (const fc_row, row, rows) {
        if (strstr(file->lines[row->line], "Fail"))
            return fc_import_refuse(file, row->line, "the benchmark's own validation failed");
        if (!fc_import_collective_row(file, row->line, table, row->cells[0], row->cells[1] * 1e-6))
            return false;
    }
    return rows != NULL;
}

/* osu_mbw_mr keeps a window of messages in flight. With -V it has a column for each of several, and then a
 * table of their message rates. Returns the column of the window nearest the usual one, or 0 with an error.
 */
static int window_column(const fc_import *file, int title, int end) {
    enum { USUAL_WINDOW = 64, LEAST_WINDOW = 16 };
    int line = title;
    g_auto(GStrv) stated = fc_import_find(file, "window size:\\s*(\\w+)", &line, end);
    if (!stated)
        return 1;
    bool varied = g_str_equal(stated[1], "varied");
    g_auto(GStrv) listed =
        varied ? fc_import_find(file, "^\\s*#\\s*([0-9][0-9\\s]*?)\\s*$", &(int){line}, end) : NULL;
    g_auto(GStrv) windows = g_regex_split_simple("\\s+", listed ? listed[1] : stated[1], 0, 0);
    int column = 0;
    for (int i = 0; windows[i] && i + 1 < FC_MAX_COLUMNS; i++) {
        double window = fc_import_number(windows[i]);
        if (window >= LEAST_WINDOW && (column == 0 || window <= USUAL_WINDOW))
            column = i + 1;
    }
    if (column == 0)
        fc_import_refuse(file, line,
                         "expected a window size of %d or more; a smaller one times the latency, and not the "
                         "message rate",
                         LEAST_WINDOW);
    return column;
}

/* With a derived datatype (-D), the size is the buffer's, and the last column has the bytes that were sent.
 */
static bool take_sizes_sent(const fc_import *file, GArray *rows) {
    FC_EACH (fc_row, row, rows) {
        g_auto(GStrv) last =
            fc_import_find(file, "^\\s*\\S+\\s+\\S.*\\s([0-9]+)\\s*$", &(int){row->line}, row->line + 1);
        if (!last)
            return fc_import_refuse(file, row->line, "expected the Transmit Size at the end of this row");
        row->cells[0] = fc_import_number(last[1]);
    }
    fc_import_note(file, "the sizes are those under Transmit Size. The times include any packing.");
    return true;
}

/* Each has the bytes of a message, and then its figure. */
static GArray *rows_of(const fc_import *file, int title, int end) {
    int table_end = title;
    g_strfreev(fc_import_find(file, "#\\s*Message Rate Profile", &table_end, end));
    int column = window_column(file, title, table_end);
    g_autoptr(GArray) rows = column > 0 ? fc_import_table(file, title, table_end, column + 1) : NULL;
    for (guint i = 0; rows && i < rows->len; i++)
        g_array_index(rows, fc_row, i).cells[1] = g_array_index(rows, fc_row, i).cells[column];
    g_auto(GStrv) derived = fc_import_find(file, "#.*Transmit\\s+Size", &(int){title}, table_end);
    return rows && (!derived || take_sizes_sent(file, rows)) ? g_steal_pointer(&rows) : NULL;
}

/* The title names a GPU's interface if any buffer may lie there. Newer versions do not print which do, but a
 * job script may have echoed the command, which ends with a letter for each. */
static fc_buffers buffers_of(const fc_import *file, const test *known, const char *interface, int since,
                             int title, int end) {
    g_auto(GStrv) stated =
        fc_import_find(file, "Send Buffer on ([A-Z]).*Receive Buffer on ([A-Z])", &(int){title}, end);
    if (!stated && !*interface)
        return FC_HOST_BUFFERS;
    for (int line = title - 1; !stated && line >= since; line--)
        stated =
            fc_import_find(file, "osu_\\w+.*\\s([HDM])[HD]?\\s+([HDM])[HD]?\\s*$", &(int){line}, line + 1);
    if (stated)
        return *stated[1] != *stated[2] || *stated[1] == 'M' ? FC_OTHER_BUFFERS
               : *stated[1] == 'H'                           ? FC_HOST_BUFFERS
                                                             : FC_GPU_BUFFERS;
    if (g_ascii_strcasecmp(interface, "-MANAGED") == 0)
        return FC_OTHER_BUFFERS;
    if (!known->op)
        fc_import_note(file,
                       "OSU does not say where its buffers lay. Both are assumed to have been on GPUs.");
    return FC_GPU_BUFFERS;
}

static bool read_test(const fc_import *file, GStrv parts, int since, int title, int end) {
    const test *known = tests;
    while (known < tests + G_N_ELEMENTS(tests) && !g_str_equal(known->title, parts[2]))
        known++;
    if (known == tests + G_N_ELEMENTS(tests))
        return fc_import_refuse(file, title,
                                "OSU's %.60s test is not modelled; expected osu_latency, osu_bw, osu_bibw, "
                                "osu_mbw_mr, or a blocking collective with even pieces",
                                parts[2]);
    fc_buffers buffers = buffers_of(file, known, parts[1], since, title, end);
    if (!fc_import_check_buffers(file, title, buffers))
        return false;
    bool on_gpus = buffers == FC_GPU_BUFFERS;
    if (known->op)
        return read_collective(file, known, on_gpus, title, end);
    g_autoptr(GArray) rows = rows_of(file, title, end);
    fc_import_found(file, fc_import_kind(known->kind, buffers), true);
    return rows && read_link(file, known, rows, on_gpus);
}

bool fc_import_osu(const fc_import *file) {
    for (int title = 0, since = 0;; since = title++) {
        g_auto(GStrv) parts = fc_import_find(file, heading, &title, file->line_count);
        if (!parts)
            return true;
        int end = title + 1;
        g_strfreev(fc_import_find(file, "#\\s*(OSU |Benchmarking )", &end, file->line_count));
        if (!read_test(file, parts, since, title, end))
            return false;
    }
}
