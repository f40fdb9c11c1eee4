/* NetPIPE's np.out. It has no heading, so it is known by the agreement of its sizes, rates and times.
 *
 * Up to version 4 a row has bytes, Mbps (2^20 bit/s) and one-way seconds. In version 5 it has bytes; the
 * mean, least and greatest Gbps (10^9 bit/s); and microseconds. */
#include "validate/calibrate/importers/importer.h"

#include <math.h>

typedef struct {
    int columns;                   /* the second has the rate, and the last the time */
    double bits_per_s, unit_s;     /* their units */
    double rate_digit, time_digit; /* what their last digits stand for */
} version;

static const version versions[] = {{3, 0x1p20, 1, 1e-6, 1e-8}, {5, 1e9, 1e-6, 1e-3, 1e-2}};

/* From the rate or the time, whichever has more digits. NaN if the two do not agree. */
static double time_of(const version *of, const double *cells) {
    double rate = cells[1];
    double time = cells[of->columns - 1];
    double product = 8 * cells[0] / of->bits_per_s / of->unit_s; /* of the two */
    double slack = 0.01 * product + rate * of->time_digit + time * of->rate_digit;
    if (!(time > 0 && fabs(rate * time - product) <= slack))
        return NAN;
    return (rate / of->rate_digit > time / of->time_digit ? product / rate : time) * of->unit_s;
}

/* The first row of such a table, or -1. */
static int first_row(const fc_import *file, const version *of) {
    g_autofree char *pattern = g_strdup_printf("^\\s*[0-9]+(\\s+[0-9]+\\.[0-9]+){%d}\\s*$", of->columns - 1);
    int line = 0;
    g_auto(GStrv) found = fc_import_find(file, pattern, &line, file->line_count);
    if (!found)
        return -1;
    g_auto(GStrv) words = g_regex_split_simple("\\s+", g_strstrip(found[0]), 0, 0);
    double cells[FC_MAX_COLUMNS] = {0};
    for (int i = 0; i < of->columns && words[i]; i++)
        cells[i] = fc_import_number(words[i]);
    return isnan(time_of(of, cells)) ? -1 : line;
}

static bool read_table(const fc_import *file, const version *of, int first) {
    g_autoptr(GArray) rows = fc_import_table(file, first, file->line_count, of->columns);
    fc_link_evidence *link = fc_link_add(file->evidence, file->source->name, FC_UNPLACED);
    FC_EACH (const fc_row, row, rows) {
        double time_s = time_of(of, row->cells);
        if (isnan(time_s))
            return fc_import_refuse(file, row->line, "NetPIPE's size, rate and time do not agree here");
        if (!fc_import_one_way(file, link, row, time_s))
            return false;
    }
    fc_import_found(file, "NetPIPE", true);
    return rows != NULL;
}

bool fc_import_netpipe(const fc_import *file) {
    for (size_t i = 0; i < G_N_ELEMENTS(versions) && file->source->kinds->len == 0; i++) {
        int first = first_row(file, &versions[i]);
        if (first >= 0)
            return read_table(file, &versions[i], first);
    }
    return true;
}
