/* Runs as JSON. To go once its users take typed results. */
#pragma once
#include "base/json.h"
static inline double fc_run_merit(const json_t *run) {
    return json_object_get(run, "gflops") ? fc_number_in(run, "gflops")
                                          : 1 / MAX(fc_number_in(run, "time_s"), 1e-15);
}
static inline json_t *fc_best_run(const json_t *runs) {
    json_t *best = json_array_get(runs, 0);
    for (size_t i = 1; i < json_array_size(runs); i++)
        best = fc_run_merit(json_array_get(runs, i)) > fc_run_merit(best) ? json_array_get(runs, i) : best;
    return best;
}
static inline void fc_drop_profile(json_t *run) {
    const json_t *links = json_object_get(run, "links");
    json_object_del(run, "profile");
    for (size_t i = 0; i < json_array_size(links); i++)
        json_object_del(json_array_get(links, i), "map");
}
