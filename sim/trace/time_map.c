#include "trace/time_map.h"

#include "base/statistics.h"

typedef struct {
    double time_s, reported_s, slope;
} knot;

fc_time_map fc_time_map_new(void) {
    fc_time_map map = {g_array_new(FALSE, FALSE, sizeof(knot))};
    knot origin = {0, 0, 1};
    g_array_append_val(map.knots, origin);
    return map;
}

void fc_time_map_clear(fc_time_map *map) {
    g_array_unref(map->knots);
}

double fc_time_map_slope(const fc_time_map *map) {
    return g_array_index(map->knots, knot, map->knots->len - 1).slope;
}

void fc_time_map_bend(fc_time_map *map, double time_s, double slope_change) {
    knot next = {time_s, fc_time_map_at(map, time_s), fc_time_map_slope(map) + slope_change};
    g_array_append_val(map->knots, next);
}

double fc_time_map_at(const fc_time_map *map, double time_s) {
    guint passed = fc_count_up_to(map->knots, sizeof(knot), time_s);
    const knot *from = &g_array_index(map->knots, knot, MAX(passed, 1) - 1);
    return from->reported_s + (time_s - from->time_s) * from->slope;
}
