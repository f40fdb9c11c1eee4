/* Netgauge's LogGP measurement (Hoefler, Lichei and Rehm), as its table or its standard output. Times are
 * microseconds. Its L is half a round trip, overheads included, and noise can make any figure negative. */
#include "validate/calibrate/importers/importer.h"

#include <math.h>

typedef struct {
    const fc_import *file;
    fc_link_evidence *link;
    int dropped;
} reading;

static bool add(reading *into, int line, fc_curve curve, double bytes, double time_us) {
    bool usable = time_us > 0;
    into->dropped += !usable;
    return !usable || fc_import_timing(into->file, line, into->link->curves[curve], bytes, time_us * 1e-6);
}

/* size, n, PRTT(1,0,s), PRTT(n,0,s), PRTT(n,d,s), L, o_s, o_r */
static bool read_table(reading *into, int title) {
    g_autoptr(GArray) rows = fc_import_table(into->file, title, into->file->line_count, 8);
    FC_EACH (const fc_row, row, rows) {
        const double *cell = row->cells;
        if (!add(into, row->line, FC_ONE_WAY, cell[0], cell[2] / 2) ||
            !add(into, row->line, FC_STREAM, cell[0], (cell[3] - cell[2]) / (cell[1] - 1)) ||
            !add(into, row->line, FC_SEND, cell[0], cell[6]) ||
            !add(into, row->line, FC_RECEIVE, cell[0], cell[7]))
            return false;
    }
    return rows != NULL;
}

/* Here there are only running fits of g and G, and one L. So a longer message is taken to cost what it adds
 * to a burst, as LogGP has it. */
static bool read_output(reading *into, int line) {
    for (double least_gap_us = INFINITY;; line++) {
        g_auto(GStrv) parts = fc_import_find(
            into->file, "\\bL=(\\S+)\\s+s=(\\S+)\\s+o_s=(\\S+)\\s+o_r=(\\S+)\\s+g=(\\S+)\\s+G=(\\S+)", &line,
            into->file->line_count);
        if (!parts)
            return true;
        double bytes = fc_import_number(parts[2]);
        double gap_us = fc_import_number(parts[5]) + bytes * fc_import_number(parts[6]);
        /* A burst cannot be much faster than its receiver; a running fit that says so has lost its way. */
        gap_us = gap_us > fc_import_number(parts[4]) / 2 ? gap_us : NAN;
        bool is_first = into->link->curves[FC_ONE_WAY]->len == 0;
        least_gap_us = gap_us > 0 ? MIN(least_gap_us, gap_us) : least_gap_us;
        if (!add(into, line, FC_ONE_WAY, bytes,
                 fc_import_number(parts[1]) + (is_first     ? 0
                                               : gap_us > 0 ? gap_us - least_gap_us
                                                            : NAN)) ||
            (!is_first && !add(into, line, FC_STREAM, bytes, gap_us)) ||
            !add(into, line, FC_SEND, bytes, fc_import_number(parts[3])) ||
            !add(into, line, FC_RECEIVE, bytes, fc_import_number(parts[4])))
            return false;
    }
}

/* A send that waits for its receiver takes a round trip at least. */
static int64_t rendezvous_of(const fc_link_evidence *link) {
    g_autoptr(GArray) sends = fc_curve_medians(link->curves[FC_SEND]);
    g_autoptr(GArray) one_way = fc_curve_medians(link->curves[FC_ONE_WAY]);
    guint first = sends->len;
    while (first > 0 && g_array_index(sends, fc_timing, first - 1).time_s > 2 * fc_curve_at(one_way, 0))
        first--;
    return first > 0 && first < sends->len ? (int64_t)g_array_index(sends, fc_timing, first).bytes : 0;
}

bool fc_import_netgauge(const fc_import *file) {
    int title = 0;
    int output = 0;
    g_auto(GStrv) table = fc_import_find(file, "#\\s*size\\s+n\\s+PRTT", &title, file->line_count);
    g_auto(GStrv) printed = fc_import_find(file, "\\bL=\\S+\\s+s=\\S+\\s+o_s=", &output, file->line_count);
    if (!table && !printed)
        return true;
    reading into = {file, fc_link_add(file->evidence, file->source->name, FC_UNPLACED), 0};
    if (!(table ? read_table(&into, title) : read_output(&into, output)))
        return false;
    if (into.link->curves[FC_ONE_WAY]->len == 0)
        return fc_import_refuse(file, MIN(title, output), "Netgauge gives no positive latency here");
    into.link->rendezvous_bytes = rendezvous_of(into.link);
    if (into.dropped > 0)
        fc_import_note(file, "figures that are negative or impossible were left out (%d).", into.dropped);
    if (!table)
        fc_import_note(file, "Netgauge's standard output has no round trips of long messages, so they were "
                             "derived from its g and G. Its table (-o FILE) has them.");
    fc_import_found(file, table ? "Netgauge table" : "Netgauge output", true);
    return true;
}
