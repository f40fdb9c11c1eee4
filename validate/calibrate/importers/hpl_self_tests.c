/* What NVIDIA's HPL measures before it solves, on all its ranks at once. Its older builds print a table whose
 * last column is the mean over the ranks. The newer ones time one DGEMM, and print the GPU's memory. Their
 * tests of cores and of messages do not say how many threads or which path they used, so they are left out.
 */
#include "validate/calibrate/importers/importer.h"

#include <math.h>
#include <string.h>

/* Narrower DGEMMs come first, while the GPU's clock still rises. */
enum { LEAST_BLOCK = 256 };

/* The groups of `pattern`. */
enum { HEADING = 1, NAME, FIGURES, BLOCK, RATES, RUN_BLOCK, MEAN, MEMORY };

static const char pattern[] =
    "^\\s*(?:(\\w+_FP|CPU_BW concurrent|GPU\\s*:|NET\\s*:|PCIE|DEVICE\\s*$|HOST\\s*$|"
    "\\*{4}\\s.*\\*{4}|T/V\\s+N)"
    "|(H2D|D2H|BID|GPU)_BW\\s*\\[GB/s\\s*\\](.*)"
    "|NB\\s*=\\s*([0-9]+)(.*)"
    "|NB\\s*:\\s*([0-9]+)"
    "|avg time.*?\\bavg\\s*=\\s*(\\S+?)\\.?\\s+min.*GFLOPS"
    "|Total\\s*=\\s*(\\S+)\\s+GiB\\s+\\(MIN\\))";

typedef struct {
    char *heading;
    double block; /* the run's */
} state;

static bool add(const fc_import *file, int line, fc_gauge gauge, fc_reading reading) {
    fc_import_found(file, "HPL's self-tests", true);
    return fc_import_reading(file, line, gauge, reading);
}

/* The mean of a row, which has the least, the greatest and the mean, in units of 10^9. */
static bool add_row(const fc_import *file, int line, fc_gauge gauge, char *figures, double block) {
    g_auto(GStrv) words = g_regex_split_simple("\\s+", g_strstrip(figures), 0, 0);
    double mean = g_strv_length(words) == 3 ? fc_import_number(words[2]) : NAN;
    if (isnan(mean) || !(mean >= fc_import_number(words[0]) && mean <= fc_import_number(words[1])))
        return fc_import_refuse(file, line,
                                "expected a self-test's MIN, MAX and AVG, with a point for decimals, not "
                                "'%.60s'",
                                figures);
    return add(file, line, gauge, (fc_reading){mean * 1e9, block});
}

static bool is_under(const state *above, const char *heading) {
    return above->heading && g_str_has_prefix(above->heading, heading);
}

static bool read_line(const fc_import *file, int line, GStrv parts, state *above) {
    if (*parts[HEADING]) {
        g_free(above->heading);
        above->heading = g_strdup(parts[HEADING] + strspn(parts[HEADING], "* \t"));
    }
    if (*parts[RUN_BLOCK])
        above->block = fc_import_number(parts[RUN_BLOCK]);
    if (*parts[NAME] && !is_under(above, "CPU_BW"))
        return add_row(file, line,
                       g_str_equal(parts[NAME], "GPU")   ? FC_TRIAD
                       : g_str_equal(parts[NAME], "BID") ? FC_BOTH_WAYS
                                                         : FC_LINK_IN_LINPACK,
                       parts[FIGURES], 0);
    if (*parts[BLOCK] && is_under(above, "GPU_FP") && fc_import_number(parts[BLOCK]) >= LEAST_BLOCK)
        return add_row(file, line, FC_DEVICE_DGEMM, parts[RATES], fc_import_number(parts[BLOCK]));
    if (*parts[MEAN] && is_under(above, "GEMM"))
        return add(file, line, FC_DEVICE_DGEMM,
                   (fc_reading){fc_import_number(parts[MEAN]) * 1e9, above->block});
    if (*parts[MEMORY] && is_under(above, "DEVICE"))
        return fc_import_reading(file, line, FC_DEVICE_BYTES,
                                 (fc_reading){fc_import_number(parts[MEMORY]) * 0x1p30});
    return true;
}

bool fc_import_hpl_self_tests(const fc_import *file) {
    int line = 0;
    g_auto(GStrv) banner =
        fc_import_find(file, "HPL-NVIDIA|TESTING SYSTEM PARAMETERS", &line, file->line_count);
    state above = {0};
    bool read = true;
    for (; banner && read; line++) {
        g_auto(GStrv) parts = fc_import_find(file, pattern, &line, file->line_count);
        if (!parts)
            break;
        read = read_line(file, line, parts, &above);
    }
    g_free(above.heading);
    return read;
}
