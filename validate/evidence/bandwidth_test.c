/* CUDA's bandwidthTest, as tables under headings or as one line for each size. Old versions print MB/s, which
 * is 2^20 bytes there; newer ones GB/s, which is 10^9. */
#include "validate/evidence/importer.h"

#include <string.h>

static bool add(const fc_import *file, int line, bool on_device, double bytes, double bandwidth) {
    fc_evidence *evidence = file->evidence;
    g_autoptr(GArray) unused = g_array_new(FALSE, FALSE, sizeof(fc_timing));
    /* One decimal of GB/s can round a small copy's rate to nothing. */
    if (bandwidth == 0)
        return true;
    if (!fc_import_timing(file, line, on_device ? unused : evidence->bus, bytes, bytes / bandwidth))
        return false;
    if (on_device)
        evidence->device_bandwidth = MAX(evidence->device_bandwidth, bandwidth);
    if (!evidence->bus_source)
        evidence->bus_source = g_strdup(file->source->name);
    fc_import_found(file, "CUDA bandwidthTest", true);
    return true;
}

static double unit_of(const char *prefix) {
    return *prefix == 'G' ? 1e9 : 0x1p20;
}

static bool read_table(const fc_import *file, bool on_device, int title) {
    int end = title + 1;
    g_strfreev(fc_import_find(file, " to (Host|Device) Bandwidth|Result =", &end, file->line_count));
    g_auto(GStrv) unit = fc_import_find(file, "Bandwidth\\s*\\(([GM])B/s\\)", &(int){title}, end);
    if (!unit)
        return fc_import_refuse(file, title,
                                "expected a table with Bandwidth(GB/s) or (MB/s) under this heading");
    g_autoptr(GArray) rows = fc_import_table(file, title, end, 2);
    for (guint i = 0; rows && i < rows->len; i++) {
        const fc_row *row = &g_array_index(rows, fc_row, i);
        if (!add(file, row->line, on_device, row->cells[0], row->cells[1] * unit_of(unit[1])))
            return false;
    }
    return rows != NULL;
}

bool fc_import_bandwidth_test(const fc_import *file) {
    for (int line = 0;; line++) {
        g_auto(GStrv) parts = fc_import_find(
            file,
            "(Host|Device) to (Host|Device) Bandwidth,|"
            "bandwidthTest-(H2D|D2H|D2D)\\S*\\s+Bandwidth = (\\S+) ([GM])B/s.*Size = (\\S+) bytes",
            &line, file->line_count);
        if (!parts)
            return true;
        if (!(*parts[1] ? read_table(file, g_str_equal(parts[1], parts[2]), line)
                        : add(file, line, g_str_equal(parts[3], "D2D"), fc_import_number(parts[6]),
                              fc_import_number(parts[4]) * unit_of(parts[5]))))
            return false;
    }
}
