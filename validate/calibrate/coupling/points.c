/* Sorting timings into points, and the coupling values of each. */
#include "base/statistics.h"
#include "base/units.h"
#include "model/coupling.h"
#include "validate/calibrate/coupling/couple.h"

#include <math.h>
#include <string.h>

const fc_setting fc_coupling_settings[] = {
    {"chain", FC_COUNT, offsetof(fc_coupling_request, length), FC_OPTIONAL, 2, FC_MAX_LOOP,
     "kernels per chain; by default the longest timed chain that is shorter than the loop", NULL},
    {"tolerance", FC_NUMBER, offsetof(fc_coupling_request, tolerance), G_STRINGIFY(FC_USUAL_TOLERANCE), 0, 10,
     "how far coupling values in one class may differ, beyond their noise", NULL},
    {0},
};

typedef struct {
    fc_chain_timing row;
    guint order;
    int first, length;
} timing;

GPtrArray *fc_timed_workloads(const GArray *timings) {
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < timings->len; i++)
        if (g_hash_table_add(seen, (void *)g_array_index(timings, fc_chain_timing, i).workload))
            g_ptr_array_add(names, (void *)g_array_index(timings, fc_chain_timing, i).workload);
    return names;
}

char *fc_chain_name(const fc_couplings *loop, int first, int length) {
    GString *name = g_string_new(NULL);
    for (int i = 0; i < length; i++)
        g_string_append_printf(name, "%s%s", i > 0 ? "+" : "", loop->kernels[(first + i) % loop->count]);
    return g_string_free(name, FALSE);
}

static int kernel_named(const fc_couplings *loop, const char *name) {
    int kernel = 0;
    while (kernel < loop->count && strcmp(loop->kernels[kernel], name) != 0)
        kernel++;
    return kernel;
}

static bool find_loop(fc_couplings *loop, const GArray *timings, GError **error) {
    for (guint i = 0; i < timings->len; i++) {
        const fc_chain_timing *row = &g_array_index(timings, timing, i).row;
        if (strchr(row->chain, '+') || kernel_named(loop, row->chain) < loop->count)
            continue;
        if (loop->count == FC_MAX_LOOP)
            return fc_refuse(error, row->where, "more than the limit of %d kernels", FC_MAX_LOOP);
        loop->kernels[loop->count++] = row->chain;
    }
    return true;
}

static bool place_chain(const fc_couplings *loop, timing *chain, GError **error) {
    g_auto(GStrv) names = g_strsplit(chain->row.chain, "+", -1);
    for (GStrv name = names; *name; name++)
        if (kernel_named(loop, *name) == loop->count)
            return fc_refuse(error, chain->row.where,
                             "the time of '%.80s' alone is missing, and the chain '%.200s' needs it", *name,
                             chain->row.chain);
    chain->length = (int)g_strv_length(names);
    chain->first = chain->length > 0 ? kernel_named(loop, names[0]) : 0;
    g_autofree char *expected = fc_chain_name(loop, chain->first, MIN(chain->length, loop->count));
    g_autofree char *whole = fc_chain_name(loop, 0, loop->count);
    chain->first = chain->length == loop->count ? 0 : chain->first;
    return (chain->length > 0 && g_str_equal(expected, chain->row.chain)) ||
           fc_refuse(error, chain->row.where,
                     "'%.200s' is not a chain of consecutive kernels in the loop %.400s; the loop's order is "
                     "that of the first single-kernel rows",
                     chain->row.chain, whole);
}

static double data_of(const fc_chain_timing *row) {
    return row->bytes > 0 ? row->bytes : row->size > 0 ? row->size / fmax(row->ranks, 1) : 1;
}

static int by_point(const timing *a, const timing *b) {
    int by_machine = strcmp(a->row.machine, b->row.machine);
    double differences[] = {by_machine, a->row.ranks - b->row.ranks, data_of(&a->row) - data_of(&b->row),
                            a->row.size - b->row.size};
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static int by_point_and_order(const void *a, const void *b) {
    int order = by_point(a, b);
    return order != 0 ? order : ((const timing *)a)->order < ((const timing *)b)->order ? -1 : 1;
}

/* ---- One point ---- */

/* The repeats of each kernel alone, of each chain, and of the whole loop. */
typedef struct {
    GArray *alone[FC_MAX_LOOP], *chains[FC_MAX_LOOP], *whole;
    GPtrArray *all;
} repeats;

static GArray *add_series(repeats *of) {
    g_ptr_array_add(of->all, fc_samples_new());
    return of->all->pdata[of->all->len - 1];
}

/* Equally many repeats of everything are rounds. Each is scaled by its own sum of the kernels alone, which
 * takes out the drift. */
static void level_rounds(const repeats *of, int count) {
    enum { FEWEST = 3 };
    guint rounds = of->alone[0]->len;
    for (guint i = 0; i < of->all->len; i++)
        if (rounds < FEWEST ||
            !(((GArray *)of->all->pdata[i])->len == rounds || ((GArray *)of->all->pdata[i])->len == 0))
            return;
    g_autoptr(GArray) sums = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(double)), rounds);
    for (guint i = 0; i < rounds * (guint)count; i++)
        g_array_index(sums, double, i % rounds) += g_array_index(of->alone[i / rounds], double, i % rounds);
    g_autoptr(GArray) sorted = g_array_copy(sums);
    double usual_s = fc_median(sorted);
    for (guint i = 0; i < of->all->len; i++)
        for (guint round = 0; round < ((GArray *)of->all->pdata[i])->len; round++)
            g_array_index((GArray *)of->all->pdata[i], double, round) *=
                usual_s / g_array_index(sums, double, round);
}

static bool refuse_missing(const fc_couplings *loop, const fc_point *point, int first, int length,
                           GError **error) {
    g_autofree char *name = fc_chain_name(loop, first, length);
    bool one_of_many = *point->at.machine || point->at.ranks > 0 || point->at.size > 0;
    return fc_refuse(error, point->at.where,
                     length == 1 ? "the time of '%s' alone is missing%s" : "the chain '%s' is missing%s",
                     name, one_of_many ? " for this row's machine, ranks and size" : "");
}

static double quartiles_apart(GArray *samples) {
    return fc_quantile(samples, 0.75) - fc_quantile(samples, 0.25);
}

/* A value's spread is the range of the middle half of its chain's repeats. Its noise is about the standard
 * error of their median. */
static bool summarise(const fc_couplings *loop, const repeats *of, fc_point *point, GError **error) {
    for (int kernel = 0; kernel < loop->count; kernel++) {
        if (of->alone[kernel]->len == 0)
            return refuse_missing(loop, point, kernel, 1, error);
        point->measured = point->measured || of->chains[kernel]->len > 0;
    }
    level_rounds(of, loop->count);
    for (int kernel = 0; kernel < loop->count; kernel++)
        point->alone_s[kernel] = fc_median(of->alone[kernel]);
    point->whole_s = fc_median(of->whole);
    for (int first = 0; point->measured && first < loop->count; first++) {
        GArray *times = of->chains[loop->length == loop->count ? 0 : first];
        double sum_s = fc_chain_sum(loop->count, loop->length, point->alone_s, first);
        if (times->len == 0)
            return refuse_missing(loop, point, first, loop->length, error);
        point->values[first] = fc_median(times) / sum_s;
        point->spreads[first] = quartiles_apart(times) / sum_s;
        point->noises[first] = point->spreads[first] / sqrt(times->len);
    }
    return true;
}

static void free_samples(void *samples) {
    g_array_unref(samples);
}

static bool add_point(const fc_couplings *loop, const timing *rows, guint count, GError **error) {
    if (loop->points->len == FC_MAX_POINTS)
        return fc_refuse(error, rows->row.where,
                         "more than the limit of %s combinations of machine, ranks and size",
                         fc_thousands(FC_MAX_POINTS).text);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_samples);
    repeats of = {.all = all};
    of.whole = add_series(&of);
    for (int kernel = 0; kernel < loop->count; kernel++) {
        of.alone[kernel] = add_series(&of);
        of.chains[kernel] = add_series(&of);
    }
    for (const timing *row = rows; row < rows + count; row++)
        if (row->length == 1 || row->length == loop->length || row->length == loop->count)
            fc_samples_add(row->length == 1              ? of.alone[row->first]
                           : row->length == loop->length ? of.chains[row->first]
                                                         : of.whole,
                           row->row.time_s);
    fc_point point = {rows->row, data_of(&rows->row)};
    return summarise(loop, &of, &point, error) && g_array_append_val(loop->points, point);
}

/* ---- All of them ---- */

/* Only a loop of two has no chain but itself. */
static bool choose_length(fc_couplings *loop, const GArray *timings, int wanted, GError **error) {
    for (guint i = 0; i < timings->len; i++) {
        int length = g_array_index(timings, timing, i).length;
        if (length > 1 && (wanted > 0 ? length == wanted : length < loop->count || loop->count == 2))
            loop->length = MAX(loop->length, length);
    }
    const fc_chain_timing *first = &g_array_index(timings, timing, 0).row;
    if (loop->count < MAX(wanted, 2))
        return fc_refuse(error, first->where, "the loop has only %d kernel%s, so it has no chain of %d",
                         loop->count, fc_plural(loop->count), MAX(wanted, 2));
    return loop->length > 0 || refuse_missing(loop, &(fc_point){*first}, 0, MAX(wanted, 2), error);
}

bool fc_couplings_find(fc_couplings *loop, const GArray *timings, const char *workload,
                       fc_coupling_request request, GError **error) {
    *loop = (fc_couplings){workload, .points = g_array_new(FALSE, FALSE, sizeof(fc_point)),
                           g_array_new(FALSE, FALSE, sizeof(fc_stretch)), .transitions = json_array()};
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(timing));
    for (guint i = 0; i < timings->len; i++)
        g_array_append_vals(own, &(timing){g_array_index(timings, fc_chain_timing, i), i},
                            g_array_index(timings, fc_chain_timing, i).workload == workload);
    bool valid = find_loop(loop, own, error);
    for (guint i = 0; valid && i < own->len; i++)
        valid = place_chain(loop, &g_array_index(own, timing, i), error);
    if (!valid || !choose_length(loop, own, (int)request.length, error))
        return false;
    g_array_sort(own, by_point_and_order);
    const timing *rows = &g_array_index(own, timing, 0);
    for (guint first = 0, end = 0; first < own->len; first = end) {
        while (end < own->len && by_point(&rows[first], &rows[end]) == 0)
            end++;
        if (!add_point(loop, rows + first, end - first, error))
            return false;
    }
    fc_classes_find(loop, request.tolerance);
    return true;
}

void fc_couplings_clear(fc_couplings *loop) {
    g_array_unref(loop->points);
    g_array_unref(loop->stretches);
    json_decref(loop->transitions);
}
