/* McCalpin's STREAM, its ports to CUDA and HIP, and BabelStream. Each prints a banner, a heading with the
 * unit, and a row for each loop. Only the triad is used. */
#include "base/units.h"
#include "validate/calibrate/importers/importer.h"

#include <math.h>
#include <string.h>

/* What the lines above a row say. */
typedef struct {
    bool babel, on_gpu;
    double threads; /* 0 if none are printed, as by a serial build */
    int heading;    /* the line of one whose triad is still to come, or -1 */
    double unit;
    double scale, add; /* the rates of those loops, or 0 */
} state;

static const state fresh = {.heading = -1};

/* The groups of `pattern`. */
enum { BANNER = 1, DEVICE, THREADS, MPI, NOMINAL, UNIT, LOOP, FIGURES, FAILURE };

static const char pattern[] = "(STREAM [Vv]ersion|NVIDIA-STREAM|^\\s*(?:BabelStream|GPU-STREAM)\\s*$)"
                              "|(Benchmark implementation in (?:CUDA|HIP)|Implementation:\\s*(?:CUDA|HIP)\\b"
                              "|^\\s*Using \\w+ device (?!.*(?i:CPU|Xeon|EPYC|Ryzen|Processor)))"
                              "|Number of Threads(?:\\s+requested|\\s+counted)?\\s*=\\s*(\\S+)"
                              "|(distributed across\\s+[0-9]+\\s+MPI ranks)"
                              "|-bit\\s*=\\s*(\\S+)\\s+GB/s PEAK"
                              "|^\\s*(?|Function\\s+(?:Best\\s+)?(?:Rate\\s+)?\\(?([KMGT]i?)B(?:ytes)?/s"
                              "|function,num_times,n_elements,sizeof,max_(?i)([KMGT]i?)B)"
                              "|^\\s*(Scale|Add|Triad)(?:,[0-9]+,[0-9]+,[0-9]+,|\\s*:\\s*|\\s+(?=[0-9]))(.*)"
                              "|(Failed Validation|Validation failed)";

static double unit_of(const char *prefix) {
    const char *prefixes = "KMGT";
    double power = (double)(strchr(prefixes, g_ascii_toupper(*prefix)) - prefixes + 1);
    return pow(prefix[1] ? 1024 : 1000, power);
}

/* A row's rate and its first time. False unless it has all its figures. */
static bool read_row(const char *figures, double *rate, double *time_s) {
    enum { COLUMNS = 4 };
    g_auto(GStrv) words = g_regex_split_simple(strpbrk(figures, " \t") ? "\\s+" : ",", figures, 0, 0);
    if (g_strv_length(words) < COLUMNS)
        return false;
    *rate = fc_import_number(words[0]);
    *time_s = fc_import_number(words[1]);
    return *rate > 0 && *time_s >= 0;
}

/* Small arrays time a cache, or the launch of a kernel. */
static bool check_size(const fc_import *file, int line, double bytes) {
    const double too_small = 30e6, doubtful = 500e6;
    if (bytes < too_small)
        return fc_import_refuse(file, line,
                                "these arrays are too small to show the memory's bandwidth; expected at "
                                "least %s in all, and several times the last cache",
                                fc_quantity(too_small, FC_BYTES).text);
    if (bytes < doubtful)
        fc_import_note(file, "STREAM's arrays are small. If the caches hold much of them, the bandwidth is "
                             "too high.");
    return true;
}

/* Where a store first reads its line, Add reports 9/8 of Scale's rate. Otherwise it reports the same. */
static bool add_host_run(const fc_import *file, int line, const state *above, double triad) {
    const double fastest_core = 150e9, least_gain_of_add = 1.06;
    if (above->babel)
        return fc_import_refuse(file, line,
                                "this BabelStream names no GPU, and no number of threads; expected a build "
                                "that prints its device, such as CUDA's, or McCalpin's STREAM for the cores");
    if (!(triad >= 1e7 && triad <= fastest_core * fmax(above->threads, 1)))
        return fc_import_refuse(file, line,
                                "%s is not a rate that %.0f thread%s could have; is the line 'Number of "
                                "Threads' missing?",
                                fc_quantity(triad, FC_BANDWIDTH).text, fmax(above->threads, 1),
                                above->threads > 1 ? "s" : "");
    if (above->threads > 1 && above->add > 0 && above->add < least_gain_of_add * above->scale)
        fc_import_note(file, "Add is hardly faster than Scale, so STREAM's stores probably did not read "
                             "memory first. Kernels are taken to store as cheaply.");
    fc_stream_run run = {file->source->name, (int64_t)fmax(above->threads, 1), triad};
    g_array_append_val(file->evidence->streams, run);
    fc_import_found(file, "STREAM", true);
    return true;
}

static bool read_loop(const fc_import *file, int line, const char *loop, char *figures, state *above) {
    double rate = 0;
    double time_s = 0;
    if (!read_row(g_strstrip(figures), &rate, &time_s))
        return fc_import_refuse(
            file, line, "expected a rate and three times, with a point for decimals, not '%.60s'", figures);
    rate *= above->unit;
    if (!g_str_equal(loop, "Triad")) {
        *(g_str_equal(loop, "Add") ? &above->add : &above->scale) = rate;
        return true;
    }
    above->heading = -1;
    if (!check_size(file, line, rate * time_s))
        return false;
    if (!above->on_gpu)
        return add_host_run(file, line, above, rate);
    fc_import_found(file, above->babel ? "BabelStream on a GPU" : "STREAM on a GPU", true);
    return fc_import_reading(file, line, FC_TRIAD, (fc_reading){rate});
}

static bool check_finished(const fc_import *file, const state *above) {
    return above->heading < 0 ||
           fc_import_refuse(file, above->heading, "expected a row for STREAM's Triad under this heading");
}

static bool read_line(const fc_import *file, int line, GStrv parts, state *above) {
    if ((*parts[BANNER] || *parts[UNIT]) && !check_finished(file, above))
        return false;
    if (*parts[BANNER]) {
        *above = fresh;
        above->babel = strstr(parts[BANNER], "Babel") || strstr(parts[BANNER], "GPU-");
    }
    above->on_gpu = above->on_gpu || *parts[DEVICE];
    if (*parts[THREADS]) {
        above->on_gpu = false;
        above->threads = fc_import_number(parts[THREADS]);
        if (!(above->threads >= 1 && above->threads <= 65536 && above->threads == floor(above->threads)))
            return fc_import_refuse(file, line, "expected from 1 to 65536 threads");
    }
    if (*parts[UNIT]) {
        above->heading = line;
        above->unit = unit_of(parts[UNIT]);
        above->babel = above->babel || strstr(parts[0], "num_times");
        above->scale = above->add = 0;
    }
    if (*parts[MPI])
        return fc_import_refuse(file, line,
                                "STREAM with MPI does not say how many nodes it used; expected STREAM with "
                                "OpenMP, on one node");
    if (*parts[FAILURE] && above->unit > 0)
        return fc_import_refuse(file, line, "the benchmark's own validation failed");
    if (*parts[NOMINAL])
        return fc_import_reading(file, line, FC_NOMINAL_MEMORY,
                                 (fc_reading){fc_import_number(parts[NOMINAL]) * 1e9});
    return !*parts[LOOP] || above->heading < 0 || read_loop(file, line, parts[LOOP], parts[FIGURES], above);
}

bool fc_import_stream(const fc_import *file) {
    g_auto(GStrv) any = fc_import_find(file, "^\\s*(?:Function\\s.*B(?:ytes)?/s|function,num_times)",
                                       &(int){0}, file->line_count);
    state above = fresh;
    for (int line = 0; any; line++) {
        g_auto(GStrv) parts = fc_import_find(file, pattern, &line, file->line_count);
        if (!parts)
            break;
        if (!read_line(file, line, parts, &above))
            return false;
    }
    return check_finished(file, &above);
}
