/* The Intel MPI Benchmarks. A row has bytes and repetitions. Then PingPong has one-way microseconds, and a
 * collective those of the fastest rank, of the slowest, and the mean. */
#include "validate/calibrate/importers/importer.h"

static bool read_table(const fc_import *file, fc_buffers buffers, int title, int end) {
    g_autoptr(GArray) rows = fc_import_table(file, title, end, 3);
    fc_link_evidence *link = fc_link_add(file->evidence, file->source->name, FC_UNPLACED);
    link->on_gpus = buffers == FC_GPU_BUFFERS;
    FC_EACH (const fc_row, row, rows)
        if (!fc_import_one_way(file, link, row, row->cells[2] * 1e-6))
            return false;
    fc_import_found(file, fc_import_kind("IMB PingPong", buffers), true);
    return rows != NULL;
}

static const char *operation_of(const char *benchmark) {
    static const char *const names[][2] = {{"Barrier", "barrier"},
                                           {"Bcast", "bcast"},
                                           {"Reduce", "reduce"},
                                           {"Allreduce", "allreduce"},
                                           {"Allgather", "allgather"},
                                           {"Alltoall", "alltoall"},
                                           {"Reduce_scatter", "reduce_scatter"},
                                           {"Gather", "gather"},
                                           {"Scatter", "scatter"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(benchmark, names[i][0]))
            return names[i][1];
    return NULL;
}

/* Up to IMB 2018, a reduce-scatter's size was that of the whole vector. A barrier has no size. */
static bool read_collective(const fc_import *file, const char *operation, fc_buffers buffers, int title,
                            int end) {
    enum { FIRST_YEAR_OF_PIECES = 2019 };
    g_auto(GStrv) ranks = fc_import_find(file, "#processes\\s*=\\s*([0-9]{1,9})\\b", &(int){title}, end);
    g_auto(GStrv) version = fc_import_find(file, "MPI Benchmarks?(?: Suite)? V?([0-9]+)", &(int){0}, title);
    bool is_old = version && fc_import_number(version[1]) < FIRST_YEAR_OF_PIECES;
    int sized = !g_str_equal(operation, "barrier");
    const fc_table *table =
        fc_import_collective(file, title,
                             (fc_table){"IMB", operation, ranks ? (int64_t)fc_import_number(ranks[1]) : 0,
                                        .on_gpus = buffers == FC_GPU_BUFFERS,
                                        .size_is_whole = is_old && g_str_equal(operation, "reduce_scatter")});
    g_autoptr(GArray) rows = table ? fc_import_table(file, title, end, sized + 4) : NULL;
    FC_EACH (const fc_row, row, rows)
        if (!fc_import_collective_row(file, row->line, table, sized * row->cells[0],
                                      row->cells[sized + 2] * 1e-6))
            return false;
    return rows != NULL;
}

/* What the latest command line says, and where. */
typedef struct {
    fc_buffers buffers;
    int line;
} command;

/* IMB repeats its command line. Its GPU build uses a GPU's memory unless that says otherwise. */
static void read_commands(const fc_import *file, int first, int end, command *latest) {
    for (int line = first;; line++) {
        g_auto(GStrv) call =
            fc_import_find(file, "(?|.*(-mem_alloc_type)[\\s=]*(\\w*)|IMB-[A-Z0-9]+(-GPU)?)", &line, end);
        if (!call)
            return;
        bool wrapped = g_str_has_prefix(call[1], "-mem") && !*call[2];
        g_auto(GStrv) below = wrapped ? fc_import_find(file, "\\w+", &(int){line + 1}, end) : NULL;
        const char *memory = below ? below[0] : *call[2] ? call[2] : *call[1] ? "device" : "cpu";
        *latest = (command){g_str_equal(memory, "device")                               ? FC_GPU_BUFFERS
                            : g_str_equal(memory, "cpu") || g_str_equal(memory, "host") ? FC_HOST_BUFFERS
                                                                                        : FC_OTHER_BUFFERS,
                            line};
    }
}

bool fc_import_imb(const fc_import *file) {
    int other = -1;
    command latest = {FC_HOST_BUFFERS};
    for (int title = 0, since = 0;; since = title++) {
        g_auto(GStrv) parts = fc_import_find(file, "#\\s*Benchmarking\\s+(\\S+)", &title, file->line_count);
        if (!parts)
            break;
        int end = title + 1;
        g_strfreev(fc_import_find(file, "#\\s*(OSU |Benchmarking |All processes)", &end, file->line_count));
        read_commands(file, since, title, &latest);
        const char *operation = operation_of(parts[1]);
        if (!operation && !g_str_equal(parts[1], "PingPong"))
            other = other < 0 ? title : other;
        else if (!fc_import_check_buffers(file, latest.line, latest.buffers) ||
                 !(operation ? read_collective(file, operation, latest.buffers, title, end)
                             : read_table(file, latest.buffers, title, end)))
            return false;
    }
    if (other >= 0 && file->source->kinds->len > 0)
        fc_import_note(file, "only PingPong and the blocking collectives with even pieces are read.");
    return other < 0 || file->source->kinds->len > 0 ||
           fc_import_refuse(file, other,
                            "of the Intel MPI Benchmarks, only PingPong and the blocking collectives with "
                            "even pieces are read");
}
