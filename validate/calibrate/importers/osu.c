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
    {"Allreduce Latency", "OSU allreduce", .op = "allreduce"},
    {"Allgather Latency", "OSU allgather", .op = "allgather"},
    {"All-to-All Personalized Exchange Latency", "OSU alltoall", .op = "alltoall"},
    {"Broadcast Latency", "OSU broadcast", .op = "bcast"},
    {"Reduce Latency", "OSU reduce", .op = "reduce"},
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

/* OSU does not print the number of ranks, but job scripts often do. */
static bool read_collective(const fc_import *file, const test *known, const GArray *rows, bool on_gpus,
                            int since, int title) {
    g_auto(GStrv) ranks =
        fc_import_find(file, "(?i)\\b(?:processes|ranks|ntasks)\\s*[=:]\\s*([0-9]+)", &since, title);
    g_autoptr(GArray) checked = g_array_new(FALSE, FALSE, sizeof(fc_timing));
    FC_EACH (const fc_row, row, rows) {
        if (!fc_import_timing(file, row->line, checked, row->cells[0], row->cells[1] * 1e-6))
            return false;
        fc_recorded_run *run = fc_import_run(file, row->line, "collective", row->cells[1] * 1e-6);
        g_autofree char *size = g_strdup_printf("%" G_GINT64_FORMAT, (int64_t)row->cells[0]);
        run->on_gpus = on_gpus;
        run->on_cores = !on_gpus;
        fc_config_set(run->settings, "op", known->op, run->where);
        fc_config_set(run->settings, "bytes", size, run->where);
        if (ranks)
            fc_config_set(run->settings, "ranks", ranks[1], run->where);
    }
    return true;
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
        return fc_import_refuse(
            file, title,
            "OSU's %.60s test is not modelled; expected osu_latency, osu_bw, osu_bibw or osu_mbw_mr",
            parts[2]);
    fc_buffers buffers = buffers_of(file, known, parts[1], since, title, end);
    if (!fc_import_check_buffers(file, title, buffers))
        return false;
    bool on_gpus = buffers == FC_GPU_BUFFERS;
    g_autoptr(GArray) rows = rows_of(file, title, end);
    fc_import_found(file, fc_import_kind(known->kind, buffers), !known->op);
    return rows && (known->op ? read_collective(file, known, rows, on_gpus, since, title)
                              : read_link(file, known, rows, on_gpus));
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
