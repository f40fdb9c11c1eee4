/* NetPIPE's np.out: bytes, Mbps (2^20 bit/s) and one-way seconds. It has no heading, so it is known by the
 * agreement of those three. The rate has more digits than the time. */
#include "validate/evidence/importer.h"

#include <math.h>

static double time_of(double bytes, double mbps) {
    return 8 * bytes / (mbps * 0x1p20);
}

static bool agree(double bytes, double mbps, double time_s) {
    return fabs(time_of(bytes, mbps) - time_s) <= 0.01 * time_s + 1e-8;
}

bool fc_import_netpipe(const fc_import *file) {
    int first = 0;
    g_auto(GStrv) cells = fc_import_find(file, "^\\s*([0-9]+)\\s+([0-9]+\\.[0-9]+)\\s+([0-9]+\\.[0-9]+)\\s*$",
                                         &first, file->line_count);
    if (!cells || file->source->kinds->len > 0 ||
        !agree(fc_import_number(cells[1]), fc_import_number(cells[2]), fc_import_number(cells[3])))
        return true;
    g_autoptr(GArray) rows = fc_import_table(file, first, file->line_count, 3);
    fc_link_evidence *link = fc_link_add(file->evidence, file->source->name, FC_UNPLACED);
    for (guint i = 0; rows && i < rows->len; i++) {
        const fc_row *row = &g_array_index(rows, fc_row, i);
        double time_s = time_of(row->cells[0], row->cells[1]);
        if (!agree(row->cells[0], row->cells[1], row->cells[2]))
            return fc_import_refuse(file, row->line, "NetPIPE's size, rate and time do not agree here");
        if (!fc_import_timing(file, row->line, link->curves[FC_ONE_WAY], row->cells[0], time_s))
            return false;
        fc_import_pingpong(file, row->line, row->cells[0], time_s);
    }
    fc_import_found(file, "NetPIPE", true);
    return rows != NULL;
}
