/* The PingPong table of the Intel MPI Benchmarks: bytes, repetitions, and one-way microseconds. */
#include "validate/calibrate/importers/importer.h"

static bool read_table(const fc_import *file, int title, int end) {
    g_autoptr(GArray) rows = fc_import_table(file, title, end, 3);
    fc_link_evidence *link = fc_link_add(file->evidence, file->source->name, FC_UNPLACED);
    FC_EACH (const fc_row, row, rows)
        if (!fc_import_one_way(file, link, row, row->cells[2] * 1e-6))
            return false;
    fc_import_found(file, "IMB PingPong", true);
    return rows != NULL;
}

/* IMB repeats its command line. Its GPU build is taken to use a GPU's memory unless that says otherwise. */
static bool check_buffers(const fc_import *file, int first, int end) {
    for (int line = first;; line++) {
        g_auto(GStrv) call = fc_import_find(file, "IMB-\\w+-GPU|-mem_alloc_type", &line, end);
        if (!call)
            return true;
        int call_end = MIN(line + 3, end); /* a long one is wrapped */
        g_auto(GStrv) on_host =
            fc_import_find(file, "-mem_alloc_type[\\s=]+(cpu|host)\\b", &(int){line}, call_end);
        if (!on_host)
            return fc_import_refuse_device_buffers(file, line);
    }
}

bool fc_import_imb(const fc_import *file) {
    int other = -1;
    for (int title = 0, since = 0;; title++) {
        g_auto(GStrv) parts = fc_import_find(file, "#\\s*Benchmarking\\s+(\\S+)", &title, file->line_count);
        if (!parts)
            break;
        int end = title + 1;
        g_strfreev(fc_import_find(file, "#\\s*(OSU |Benchmarking |All processes)", &end, file->line_count));
        if (!g_str_equal(parts[1], "PingPong"))
            other = other < 0 ? title : other;
        else if (!check_buffers(file, since, title) || !read_table(file, title, end))
            return false;
        else
            since = title;
    }
    return other < 0 || file->source->kinds->len > 0 ||
           fc_import_refuse(file, other,
                            "of the Intel MPI Benchmarks, only PingPong is a point-to-point calibration");
}
