/* CUDA's bandwidthTest, as tables under headings or as one line for each size. Old versions print MB/s, which
 * is 2^20 bytes there; newer ones GB/s, which is 10^9. With --device=all it times one device after another,
 * and prints the sum. */
#include "validate/calibrate/importers/importer.h"

#include <string.h>

/* What a heading, or a line by itself, says of its figures. */
typedef struct {
    bool on_device, pageable;
    double devices;
} copies;

/* A copy from pageable memory goes through a buffer of the driver's, so it does not show the link. */
static bool add(const fc_import *file, int line, copies kind, double bytes, double total_bandwidth) {
    bool on_device = kind.on_device;
    double bandwidth = total_bandwidth / kind.devices;
    fc_evidence *evidence = file->evidence;
    g_autoptr(GArray) unused = g_array_new(FALSE, FALSE, sizeof(fc_timing));
    /* One decimal of GB/s can round a small copy's rate to nothing. */
    if (bandwidth == 0 || (kind.pageable && !on_device))
        return true;
    if (!fc_import_timing(file, line, on_device ? unused : evidence->bus, bytes, bytes / bandwidth))
        return false;
    fc_import_found(file, "CUDA bandwidthTest", true);
    if (on_device)
        return fc_import_reading(file, line, FC_LOCAL_COPY, (fc_reading){bandwidth});
    fc_sources_add(&evidence->bus_source, file->source->name);
    return true;
}

static double unit_of(const char *prefix) {
    return *prefix == 'G' ? 1e9 : 0x1p20;
}

static double devices_in(const fc_import *file, int line) {
    g_auto(GStrv) count =
        fc_import_find(file, "(?|([0-9]+) Device\\(s\\)|NumDevsUsed = ([0-9]+))", &line, line + 1);
    return count ? fc_import_number(count[1]) : 1;
}

static bool read_table(const fc_import *file, copies kind, int title) {
    int end = title + 1;
    g_strfreev(fc_import_find(file, " to (Host|Device) Bandwidth|Result =", &end, file->line_count));
    g_auto(GStrv) unit = fc_import_find(file, "Bandwidth\\s*\\(([GM])B/s\\)", &(int){title}, end);
    if (!unit)
        return fc_import_refuse(file, title,
                                "expected a table with Bandwidth(GB/s) or (MB/s) under this heading");
    g_auto(GStrv) pageable = fc_import_find(file, "PAGEABLE Memory|Paged memory", &(int){title}, end);
    kind.pageable = pageable != NULL;
    g_autoptr(GArray) rows = fc_import_table(file, title, end, 2);
    FC_EACH (const fc_row, row, rows) {
        if (row->decimals == 0)
            return fc_import_refuse(file, row->line,
                                    "expected a rate with a decimal; is the line cut short?");
        if (!add(file, row->line, kind, row->cells[0], row->cells[1] * unit_of(unit[1])))
            return false;
    }
    return rows != NULL;
}

static bool check_pinned(const fc_import *file, guint copies_before) {
    int line = 0;
    g_auto(GStrv) pageable =
        fc_import_find(file, "PAGEABLE Memory|Bandwidth,.*Paged memory|bandwidthTest-(H2D|D2H)-Paged", &line,
                       file->line_count);
    if (!pageable)
        return true;
    fc_import_note(file, "copies from pageable memory do not show the link's speed, and are left out.");
    return file->evidence->bus->len > copies_before ||
           fc_import_refuse(file, line,
                            "copies from pageable memory do not show the link's speed; expected "
                            "bandwidthTest --memory=pinned");
}

bool fc_import_bandwidth_test(const fc_import *file) {
    guint copies_before = file->evidence->bus->len;
    for (int line = 0;; line++) {
        g_auto(GStrv) parts = fc_import_find(
            file,
            "(Host|Device) to (Host|Device) Bandwidth,|"
            "bandwidthTest-(H2D|D2H|D2D)\\S*\\s+Bandwidth = (\\S+) ([GM])B/s.*Size = (\\S+) bytes",
            &line, file->line_count);
        if (!parts)
            return check_pinned(file, copies_before);
        copies kind = {*parts[1] ? g_str_equal(parts[1], parts[2]) : g_str_equal(parts[3], "D2D"),
                       strstr(parts[0], "-Paged") != NULL, devices_in(file, line)};
        if (!(*parts[1] ? read_table(file, kind, line)
                        : add(file, line, kind, fc_import_number(parts[6]),
                              fc_import_number(parts[4]) * unit_of(parts[5]))))
            return false;
    }
}
