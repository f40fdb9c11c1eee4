/* HPL's result lines, and the settings printed above them. The Time column has two decimals, so the time is
 * taken from the rate. */
#include "validate/calibrate/importers/hpl_log.h"

#include "workloads/workloads.h"

#include <math.h>
#include <string.h>

static const char *factorisation(const char *letter) {
    return !*letter ? letter : *letter == 'L' ? "0" : *letter == 'C' ? "1" : "2";
}

fc_recorded_run *fc_hpl_run_add(const fc_import *file, int line, const fc_hpl_variant *variant,
                                double gflops) {
    double n = fc_import_number(variant->n);
    if (!(gflops > 1e-9 && gflops < 1e12 && n >= 1 && n <= 1e9)) {
        fc_import_refuse(file, line, "expected a positive N and rate in HPL's result");
        return NULL;
    }
    fc_recorded_run *run = fc_import_run(file, line, "linpack", fc_linpack_flops(n) / (gflops * 1e9));
    run->on_cores = true;
    g_autofree char *grid = g_strdup_printf("%sx%s", variant->p, variant->q);
    bool vendors_own = *variant->bcast && !(fc_import_number(variant->bcast) <= 5);
    if (vendors_own)
        fc_import_note(file, "broadcast %s is specific to a vendor HPL, and is modelled as bcast=1.",
                       variant->bcast);
    const char *const settings[][2] = {
        {"n", variant->n},
        {"nb", variant->nb},
        {"grid", grid},
        {"pmap", *variant->pmap == 'C' ? "column" : "row"},
        {"bcast", vendors_own ? "1" : variant->bcast},
        {"depth", variant->depth},
        {"rfact", factorisation(variant->rfact)},
        {"pfact", factorisation(variant->pfact)},
        {"ndiv", variant->ndiv},
        {"nbmin",
         fc_import_number(variant->nbmin) > fc_import_number(variant->nb) ? variant->nb : variant->nbmin}};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (*settings[i][1])
            fc_config_set(run->settings, settings[i][0], settings[i][1], run->where);
    return run;
}

/* What holds for the result lines that follow. */
typedef struct {
    fc_config *settings;
    bool threaded, on_gpus;
    bool panel_on_host;               /* as in NVIDIA's builds before 2023 */
    int64_t ranks_on_a_node, threads; /* as NVIDIA's launch script prints them; otherwise 0 */
    double device_columns;            /* that those builds keep on a GPU, ... */
    bool spills;                      /* ... and whether they had to leave others out */
    int launch_line;                  /* of the latest of those */
    fc_recorded_run *last;
    int failed_line; /* of the latest run that failed its residual test, from 1 */
} header;

/* The code has the mapping, depth, broadcast, RFACT, NDIV, PFACT and NBMIN, as in WR11C2R4. AMD's build adds
 * letters, as in WRC06R3C32c, WR07R8C48o and WR0XR8C32. NVIDIA's ignores those settings, and prints WC0. */
static GStrv parts_of_code(const fc_import *file, int line) {
    return fc_import_find(file,
                          "W([RC])(?:([A-Z]?)([0-9]+)([0-9A-Z])([LCR])([0-9]+)([LCR])([0-9]+)([a-z]?))?",
                          &line, line + 1);
}

/* Vendors' codes look one panel ahead, whatever HPL.dat says. */
static bool describe_build(const fc_import *file, int line, header *above, bool by_amd, bool on_gpus) {
    fc_recorded_run *run = above->last;
    run->threaded = above->threaded || by_amd;
    run->by_socket = by_amd;
    run->on_gpus = on_gpus;
    run->on_cores = !on_gpus;
    run->by_vendor = on_gpus || run->threaded;
    run->ranks_on_a_node = above->ranks_on_a_node;
    run->threads = above->threads;
    if (run->by_vendor)
        fc_config_free(fc_config_take(run->settings, "depth"));
    if (on_gpus && above->panel_on_host)
        fc_config_set(run->settings, "panel", "host", run->where);
    double columns = above->device_columns;
    fc_gauge gauge = above->spills ? FC_DEVICE_BYTES : FC_DEVICE_HELD;
    above->device_columns = 0;
    above->spills = false;
    if (columns == 0)
        return true;
    /* The workspace is two panels and two copies of U. */
    double figures[3];
    for (int i = 0; i < 3; i++)
        figures[i] =
            g_ascii_strtod(fc_config_get(run->settings, (const char *[]){"n", "grid", "nb"}[i])->text, NULL);
    double bytes = sizeof(double) * figures[0] / figures[1] * (columns + 4 * figures[2]);
    return !(bytes > 1e8 && bytes < 1e13) || fc_import_reading(file, line, gauge, (fc_reading){bytes});
}

/* N, NB, P, Q, the time and the rate follow the code. AMD's build may have a column SWP before them. */
static bool read_result(const fc_import *file, int line, char *figures, header *above) {
    enum { FIGURES = 6 };
    g_auto(GStrv) code = parts_of_code(file, line);
    g_auto(GStrv) words = g_regex_split_simple("\\s+", g_strstrip(figures), 0, 0);
    guint count = g_strv_length(words);
    if (count < FIGURES)
        return fc_import_refuse(file, line,
                                "expected HPL's N, NB, P, Q, time and rate here; is the line cut short?");
    bool has_swp = count > FIGURES && !isnan(fc_import_number(words[FIGURES])) && !strchr(words[4], '.');
    GStrv cell = words + has_swp;
    fc_hpl_variant variant = {code[1], code[3], code[4], code[5], code[6], code[7],
                              code[8], cell[0], cell[1], cell[2], cell[3]};
    if (!*code[3])
        fc_import_note(
            file,
            "the T/V code does not say how panels were factored or broadcast, so the defaults are used.");
    above->last = fc_hpl_run_add(file, line, &variant, fc_import_number(cell[5]));
    if (!above->last)
        return false;
    if (!(fabs(fc_import_number(cell[4]) - above->last->measured_s) <=
          0.011 + 0.02 * above->last->measured_s))
        return fc_import_refuse(file, line,
                                "HPL's N, time and rate do not agree here; is the line cut short?");
    fc_config_merge(above->last->settings, above->settings);
    fc_import_found(file, "HPL results", false);
    above->threaded |= fc_import_number(code[4]) > 5; /* Netlib's has no such broadcast */
    return describe_build(file, line, above, has_swp || *code[2] || g_ascii_isalpha(*code[4]) || *code[9],
                          above->on_gpus || (count > FIGURES && *words[FIGURES] == '('));
}

/* Of the lines by which a build is known, and those that say how it was launched. */
static void read_sign(int line, const char *sign, header *above) {
    if (g_str_has_prefix(sign, "lrank=")) {
        int64_t ranks = g_ascii_strtoll(sign + strlen("lrank="), NULL, 10) + 1;
        bool same_launch = !above->last || above->last->line < above->launch_line;
        above->ranks_on_a_node = same_launch ? MAX(above->ranks_on_a_node, ranks) : ranks;
        above->threads = g_ascii_strtoll(strrchr(sign, '=') + 1, NULL, 10);
        above->launch_line = line;
    }
    if (g_str_has_prefix(sign, "GPU_COLS:")) {
        above->device_columns = MAX(above->device_columns, g_ascii_strtod(strchr(sign, ':') + 1, NULL));
        above->spills |= g_ascii_strtod(strrchr(sign, ':') + 1, NULL) > 0;
    }
    above->panel_on_host |= g_str_has_prefix(sign, "GPU_COLS:") || g_str_has_suffix(sign, "NVIDIA 1.");
    above->on_gpus |= strstr(sign, "NVIDIA") || strstr(sign, "rocHPL") || g_str_has_prefix(sign, "GPU") ||
                      g_str_has_prefix(sign, "Local matrix");
    /* Intel's and AMD's builds for CPUs run a rank on each node or socket. */
    above->threaded |= g_str_has_prefix(sign, "Column") || g_str_has_prefix(sign, "Heterogeneous");
}

static void read_remark(const fc_import *file, int line, const char *remark, const char *threshold,
                        header *above) {
    g_autofree char *where = g_strdup_printf("%s:%d", file->source->path, line + 1);
    if (g_str_has_prefix(remark, "SWAP"))
        fc_config_set(above->settings, "swap",
                      strstr(remark, "Binary")   ? "0"
                      : strstr(remark, "Spread") ? "1"
                                                 : "2",
                      where);
    if (*threshold)
        fc_config_set(above->settings, "swap_threshold", threshold, where);
    if (g_str_has_prefix(remark, "EQUIL"))
        fc_config_set(above->settings, "equil", g_str_has_suffix(remark, "no") ? "0" : "1", where);
    read_sign(line, remark, above);
    if (g_str_has_suffix(remark, "FAILED") && above->last) {
        fc_import_note(file, "the run on line %d failed its residual test, and is left out.",
                       above->last->line + 1);
        above->failed_line = above->last->line + 1;
        g_ptr_array_remove(file->evidence->runs, g_steal_pointer(&above->last));
        file->source->runs--;
    }
}

bool fc_import_hpl_log(const fc_import *file) {
    g_autoptr(fc_config) settings = fc_config_new(FC_GROUP, NULL, NULL);
    header above = {settings};
    for (int line = 0;; line++) {
        g_auto(GStrv) cell = fc_import_find(
            file,
            "^\\s*W[RC][A-Z]?[0-9]\\w*(\\s+[0-9].*)|SWAP\\s*:\\s*\\S+(?:\\s+\\(threshold = ([0-9]+))?|"
            "EQUIL\\s*:\\s*\\w+|Column=\\S+\\s+Fraction=|Heterogeneous data entries|HPL-NVIDIA(?: "
            "1\\.)?|rocHPL|"
            "GPU Binding: Process|Local matrix size "
            "+=|GPU_COLS:\\s*[0-9]{1,9}\\s+CPU_COLS:\\s*[0-9]{1,9}|lrank=[0-9]{1,2} "
            "cores=[0-9]{0,4}|"
            "\\.\\.\\. FAILED",
            &line, file->line_count);
        if (!cell)
            return above.failed_line == 0 || file->source->runs > 0 || strstr(file->text, "CommWorldProcs") ||
                   fc_import_refuse(file, above.failed_line - 1,
                                    "this run failed its residual test, and there is no other");
        if (!*cell[1])
            read_remark(file, line, cell[0], cell[2], &above);
        else if (!read_result(file, line, cell[1], &above))
            return false;
    }
}
