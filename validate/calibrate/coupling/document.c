/* What flopcast couple prints: a prediction for each point, and the classes behind them. */
#include "model/coupling.h"
#include "validate/calibrate/coupling/couple.h"

#include <math.h>

static json_t *chains_json(const fc_couplings *loop, const fc_point *point, const double *values) {
    json_t *chains = json_array();
    for (int first = 0; first < (loop->length == loop->count ? 1 : loop->count); first++) {
        g_autofree char *name = fc_chain_name(loop, first, loop->length);
        json_t *entry = json_pack("{s:s, s:f}", "chain", name, "coupling", values[first]);
        if (point && point->measured)
            json_object_update_new(entry, json_pack("{s:f, s:f}", "time_s",
                                                    values[first] * fc_chain_sum(loop->count, loop->length,
                                                                                 point->alone_s, first),
                                                    "spread", point->spreads[first]));
        json_array_append_new(chains, entry);
    }
    return chains;
}

static json_t *prediction_of(const fc_couplings *loop, const fc_point *point) {
    double reused[FC_MAX_LOOP] = {0};
    double coefficients[FC_MAX_LOOP];
    if (!point->measured)
        fc_class_values(loop, point->class, reused);
    const double *values = point->measured ? point->values : reused;
    fc_coupling_coefficients(loop->count, loop->length, point->alone_s, values, coefficients);
    json_t *kernels = json_array();
    json_t *breakdown = json_object();
    double time_s = 0;
    for (int kernel = 0; kernel < loop->count; kernel++) {
        json_array_append_new(kernels,
                              json_pack("{s:s, s:f, s:f}", "name", loop->kernels[kernel], "alone_s",
                                        point->alone_s[kernel], "coefficient", coefficients[kernel]));
        json_object_set_new(breakdown, loop->kernels[kernel],
                            json_real(coefficients[kernel] * point->alone_s[kernel]));
        time_s += coefficients[kernel] * point->alone_s[kernel];
    }
    double sum_s = fc_chain_sum(loop->count, loop->count, point->alone_s, 0);
    json_t *run = json_pack("{s:s, s:o, s:f, s:f, s:o, s:b, s:f, s:i, s:o, s:o}", "workload", loop->workload,
                            "settings", fc_point_json(point), "time_s", time_s, "sum_s", sum_s, "breakdown_s",
                            breakdown, "exact", true, "data", point->data, "class", point->class, "kernels",
                            kernels, "chains", chains_json(loop, point, values));
    if (point->whole_s > 0)
        json_object_update_new(run, json_pack("{s:f, s:f, s:f}", "measured_s", point->whole_s, "error",
                                              time_s / point->whole_s - 1, "sum_error",
                                              sum_s / point->whole_s - 1));
    if (point->source)
        json_object_set_new(run, "reused",
                            json_pack("{s:i, s:o, s:b}", "class", point->class, "nearest",
                                      fc_point_json(point->source), "beyond_range", point->beyond));
    return run;
}

static json_t *classes_json(const fc_couplings *loop) {
    json_t *classes = json_array();
    for (int class = 1; class <= loop->class_count; class ++) {
        double values[FC_MAX_LOOP] = {0};
        fc_class_values(loop, class, values);
        json_array_append_new(classes, json_pack("{s:i, s:[], s:o}", "class", class, "stretches", "chains",
                                                 chains_json(loop, NULL, values)));
    }
    for (guint i = 0; i < loop->stretches->len; i++) {
        const fc_stretch *stretch = &g_array_index(loop->stretches, fc_stretch, i);
        json_array_append_new(
            json_object_get(json_array_get(classes, (size_t)stretch->class - 1), "stretches"),
            json_pack("{s:o, s:o}", "from", fc_point_json(stretch->first), "to",
                      fc_point_json(stretch->last)));
    }
    return classes;
}

/* The point that is farthest beyond the measured range; or else the middle of the transition that is largest
 * and least well placed. */
static json_t *next_point(const fc_couplings *loop) {
    const fc_point *farthest = NULL;
    double most = -1;
    for (const fc_point *point = &g_array_index(loop->points, fc_point, 0), *end = point + loop->points->len;
         point < end; point++) {
        double distance = point->beyond ? fc_coupling_distance(fmax(point->at.ranks, 1), point->data,
                                                               fmax(point->source->at.ranks, 1),
                                                               point->source->data, point->source->data)
                                        : -1;
        farthest = distance > most ? point : farthest;
        most = fmax(most, distance);
    }
    if (farthest)
        return json_pack("{s:o, s:s}", "point", fc_point_json(farthest), "reason",
                         "this point lies farthest beyond the measured range");
    json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(loop->transitions); i++) {
        const json_t *transition = json_array_get(loop->transitions, i);
        const char *key = fc_text_in(transition, "along");
        double from = fc_number_or(json_object_get(transition, "from"), key, 0);
        double to = fc_number_or(json_object_get(transition, "to"), key, 0);
        double worth =
            from > 0 && to - from >= 2 ? fabs(fc_number_in(transition, "change")) * log(to / from) : -1;
        if (worth <= most)
            continue;
        most = worth;
        json_decref(best);
        best = json_deep_copy(json_object_get(transition, "from"));
        json_object_del(best, "bytes");
        json_object_set_new(best, key, json_integer(llround(fmax(sqrt(from * to), from + 1))));
    }
    return best ? json_pack("{s:o, s:s}", "point", best, "reason",
                            "this point bisects the transition that matters most")
                : NULL;
}

void fc_couplings_report(const fc_couplings *loop, json_t *document) {
    for (guint i = 0; i < loop->points->len; i++)
        json_array_append_new(json_object_get(document, "runs"),
                              prediction_of(loop, &g_array_index(loop->points, fc_point, i)));
    json_array_append_new(json_object_get(document, "loops"),
                          json_pack("{s:s, s:i, s:o, s:O, s:o*}", "workload", loop->workload, "chain_length",
                                    loop->length, "classes", classes_json(loop), "transitions",
                                    loop->transitions, "measure_next", next_point(loop)));
}
