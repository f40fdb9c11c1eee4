/* The PingPong table of the Intel MPI Benchmarks: bytes, repetitions, and one-way microseconds. */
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
        if (!g_str_equal(parts[1], "PingPong"))
            other = other < 0 ? title : other;
        else if (!fc_import_check_buffers(file, latest.line, latest.buffers) ||
                 !read_table(file, latest.buffers, title, end))
            return false;
    }
    return other < 0 || file->source->kinds->len > 0 ||
           fc_import_refuse(file, other,
                            "of the Intel MPI Benchmarks, only PingPong is a point-to-point calibration");
}
