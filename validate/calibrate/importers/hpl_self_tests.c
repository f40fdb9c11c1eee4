/* What NVIDIA's HPL measures before it solves, on all its ranks at once. Its older builds print a table whose
 * last column is the mean over the ranks. The newer ones time one DGEMM and NCCL's collectives, and print the
 * GPU's memory. The tests of cores count only where the launch script has said how many there were, and those
 * of messages only where the log names several hosts. */
#include "validate/calibrate/importers/importer.h"

#include <math.h>
#include <string.h>

/* Narrower DGEMMs come first, while the GPU's clock still rises. */
enum { LEAST_BLOCK = 256 };

/* The groups of `pattern`. */
enum {
    HEADING = 1,
    NAME,
    FIGURES,
    BLOCK,
    RATES,
    RUN_BLOCK,
    MEAN,
    UNIT,
    MEMORY,
    LONGEST,
    THREADS,
    SIDE,
    EXTENT
};

static const char pattern[] =
    "^\\s*(?:(\\w+_FP|CPU_BW concurrent|GPU\\s*:|NET\\s*:|PCIE|DEVICE\\s*$|HOST\\s*$|"
    "\\*{4}\\s.*\\*{4}|T/V\\s+N|PROC (?:COL|ROW) NET_BW)"
    "|(H2D|D2H|BID|GPU|CPU)_BW\\s*\\[GB/s\\s*\\](.*)"
    "|NB\\s*=\\s*([0-9]+)(.*)"
    "|NB\\s*:\\s*([0-9]+)"
    "|avg time.*?\\bavg\\s*=\\s*(\\S+?)\\.?\\s+min.*(GFLOPS|GBS)"
    "|Total\\s*=\\s*(\\S+)\\s+GiB\\s+\\(MIN\\)"
    "|16384 KB(.*)"
    "|INFO: host=.*\\bcores=([0-9]{1,4})"
    "|([PQ])\\s*:\\s*([0-9 ]+)$)";

typedef struct {
    char *heading;
    double block, threads; /* the run's; 0 if unknown */
    bool several_hosts;
    bool spans[2]; /* a process column has several ranks; and so has a process row */
} state;

static bool add(const fc_import *file, int line, fc_gauge gauge, fc_reading reading) {
    fc_import_found(file, "HPL's self-tests", true);
    return fc_import_reading(file, line, gauge, reading);
}

/* The mean of a row, which has the least, the greatest and the mean, in that unit. */
static bool add_row(const fc_import *file, int line, fc_gauge gauge, char *figures, double unit,
                    double block) {
    g_auto(GStrv) words = g_regex_split_simple("\\s+", g_strstrip(figures), 0, 0);
    double mean = g_strv_length(words) == 3 ? fc_import_number(words[2]) : NAN;
    if (isnan(mean) || !(mean >= fc_import_number(words[0]) && mean <= fc_import_number(words[1])))
        return fc_import_refuse(file, line,
                                "expected a self-test's MIN, MAX and AVG, with a point for decimals, not "
                                "'%.60s'",
                                figures);
    return add(file, line, gauge, (fc_reading){mean * unit, block});
}

static bool is_under(const state *above, const char *heading) {
    return above->heading && g_str_has_prefix(above->heading, heading);
}

/* Whether the heading is of a test of messages that may have crossed the network. */
static bool tests_network(const state *above, const char *along_column, const char *along_row) {
    return above->several_hosts && ((above->spans[0] && is_under(above, along_column)) ||
                                    (above->spans[1] && is_under(above, along_row)));
}

static bool read_host_line(const fc_import *file, int line, GStrv parts, const state *above) {
    if (g_str_equal(parts[NAME], "CPU") && above->threads > 0)
        return add_row(file, line, FC_CORE_TRIAD, parts[FIGURES], 1e9 / above->threads, 0);
    if (*parts[BLOCK] && is_under(above, "CPU_FP") && above->threads > 0)
        return add_row(file, line, FC_CORE_DGEMM, parts[RATES], 1e9 / above->threads,
                       fc_import_number(parts[BLOCK]));
    if (*parts[LONGEST] && tests_network(above, "PROC COL", "PROC ROW"))
        return add_row(file, line, FC_NETWORK_IN_LINPACK, parts[LONGEST], 1e6, 0);
    if (g_str_equal(parts[UNIT], "GBS") && tests_network(above, "ncclAllGather(", "ncclBcast("))
        return add(file, line, FC_NETWORK_IN_LINPACK, (fc_reading){fc_import_number(parts[MEAN]) * 1e9});
    return true;
}

/* The test of a panel with only NB rows, under the build's default policy. */
static bool is_square_panel(const state *above) {
    g_autofree char *heading = g_strdup_printf("Factorization, m = %.0f, policy = 0", above->block);
    return is_under(above, heading);
}

static bool read_line(const fc_import *file, int line, GStrv parts, state *above) {
    if (*parts[HEADING]) {
        g_free(above->heading);
        above->heading = g_strdup(parts[HEADING] + strspn(parts[HEADING], "* \t"));
    }
    if (*parts[RUN_BLOCK])
        above->block = fc_import_number(parts[RUN_BLOCK]);
    if (*parts[THREADS])
        above->threads = fc_import_number(parts[THREADS]);
    if (*parts[SIDE])
        above->spans[*parts[SIDE] == 'Q'] = g_ascii_strtod(parts[EXTENT], NULL) > 1;
    if (is_under(above, "CPU_BW"))
        return true;
    if (*parts[NAME] && !g_str_equal(parts[NAME], "CPU"))
        return add_row(file, line,
                       g_str_equal(parts[NAME], "GPU")   ? FC_TRIAD
                       : g_str_equal(parts[NAME], "BID") ? FC_BOTH_WAYS
                                                         : FC_LINK_IN_LINPACK,
                       parts[FIGURES], 1e9, 0);
    if (*parts[BLOCK] && is_under(above, "GPU_FP") && fc_import_number(parts[BLOCK]) >= LEAST_BLOCK)
        return add_row(file, line, FC_DEVICE_DGEMM, parts[RATES], 1e9, fc_import_number(parts[BLOCK]));
    if (*parts[MEAN] && is_under(above, "GEMM"))
        return add(file, line, FC_DEVICE_DGEMM,
                   (fc_reading){fc_import_number(parts[MEAN]) * 1e9, above->block});
    if (*parts[MEAN] && above->block > 0 && is_square_panel(above))
        return add(file, line, FC_SQUARE_PANEL,
                   (fc_reading){fc_import_number(parts[MEAN]) * 1e9, above->block});
    if (*parts[MEMORY] && is_under(above, "DEVICE"))
        return fc_import_reading(file, line, FC_DEVICE_BYTES,
                                 (fc_reading){fc_import_number(parts[MEMORY]) * 0x1p30});
    return read_host_line(file, line, parts, above);
}

static bool names_several_hosts(const fc_import *file) {
    g_autofree char *first = NULL;
    for (int line = 0;; line++) {
        g_auto(GStrv) host =
            fc_import_find(file, "(?:INFO: host=|\\[rank [0-9]+, host )([^\\s,]+)", &line, file->line_count);
        if (!host || (first && !g_str_equal(first, host[1])))
            return host != NULL;
        first = first ? first : g_strdup(host[1]);
    }
}

bool fc_import_hpl_self_tests(const fc_import *file) {
    int line = 0;
    g_auto(GStrv) banner =
        fc_import_find(file, "HPL-NVIDIA|TESTING SYSTEM PARAMETERS", &line, file->line_count);
    state above = {.several_hosts = banner && names_several_hosts(file)};
    bool read = true;
    for (line = 0; banner && read; line++) {
        g_auto(GStrv) parts = fc_import_find(file, pattern, &line, file->line_count);
        if (!parts)
            break;
        read = read_line(file, line, parts, &above);
    }
    g_free(above.heading);
    return read;
}
