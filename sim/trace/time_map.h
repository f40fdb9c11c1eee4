/* From simulated time to reported time. Reported time runs as fast as the mean rank's weight. */
#pragma once

#include <glib.h>

typedef struct {
    GArray *knots;
} fc_time_map;

fc_time_map fc_time_map_new(void);
void fc_time_map_clear(fc_time_map *map);

/* Adds to the slope from `time_s` on. Times must not go back. */
void fc_time_map_bend(fc_time_map *map, double time_s, double slope_change);

/* After the last bend. */
double fc_time_map_slope(const fc_time_map *map);

double fc_time_map_at(const fc_time_map *map, double time_s);
