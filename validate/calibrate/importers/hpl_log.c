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
    int64_t ranks_on_a_node; /* as NVIDIA's launch script prints them; otherwise 0 */
    int launch_line;         /* of the latest of those */
    fc_recorded_run *last;
    int failed_line; /* of the latest run that failed its residual test, from 1 */
} header;

/* The code has the mapping, depth, broadcast, RFACT, NDIV, PFACT and NBMIN, as in WR11C2R4. AMD's build adds
 * letters, as in WRC06R3C32c and WR0XR8C32. NVIDIA's ignores those settings, and prints WC0. */
static GStrv parts_of_code(const fc_import *file, int line) {
    return fc_import_find(file, "W([RC])(?:([A-Z]?)([0-9]+)([0-9A-Z])([LCR])([0-9]+)([LCR])([0-9]+))?", &line,
                          line + 1);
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
    above->last->threaded = above->threaded || has_swp || *code[2] || g_ascii_isalpha(*code[4]);
    above->last->on_gpus = above->on_gpus || (count > FIGURES && *words[FIGURES] == '(');
    above->last->on_cores = !above->last->on_gpus;
    above->last->ranks_on_a_node = above->ranks_on_a_node;
    fc_import_found(file, "HPL results", false);
    return true;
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
    if (g_str_has_prefix(remark, "lrank=")) {
        int64_t ranks = g_ascii_strtoll(remark + strlen("lrank="), NULL, 10) + 1;
        bool same_launch = !above->last || above->last->line < above->launch_line;
        above->ranks_on_a_node = same_launch ? MAX(above->ranks_on_a_node, ranks) : ranks;
        above->launch_line = line;
    }
    above->on_gpus = above->on_gpus || strstr(remark, "NVIDIA") || strstr(remark, "rocHPL");
    /* Intel's and AMD's builds, which are known by their progress lines, run a rank on each node or socket.
     */
    above->threaded = above->threaded || g_str_has_prefix(remark, "Column");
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
            "EQUIL\\s*:\\s*\\w+|Column=\\S+\\s+Fraction=|HPL-NVIDIA|rocHPL|lrank=[0-9]{1,2}(?= cores=)|"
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
