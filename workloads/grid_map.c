#include "workloads/grid_map.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

struct fc_grid_map {
    fc_grid_position *positions;
    int64_t *speed_before;
    void *extra;
};

typedef struct {
    double speed;
    int rank;
} rated_rank;

static int in_rank_order(const void *a, const void *b) {
    return ((const rated_rank *)a)->rank - ((const rated_rank *)b)->rank;
}

static int fastest_first(const void *a, const void *b) {
    double difference = ((const rated_rank *)b)->speed - ((const rated_rank *)a)->speed;
    return difference != 0 ? (difference > 0) - (difference < 0) : in_rank_order(a, b);
}

static int64_t speed_of(const fc_grid_map *map, int column) {
    return map->speed_before[column + 1] - map->speed_before[column];
}

fc_grid_map *fc_grid_map_new(fc_grid grid, fc_grid_order filling, const fc_place *places,
                             size_t extra_bytes) {
    size_t ranks = (size_t)(grid.rows * grid.columns);
    fc_grid_map *map = g_malloc0(sizeof *map + sizeof(fc_grid_position) * ranks +
                                 sizeof(int64_t) * (size_t)(grid.columns + 1) + extra_bytes);
    map->positions = (fc_grid_position *)(map + 1);
    map->speed_before = (int64_t *)(map->positions + ranks);
    map->extra = map->speed_before + grid.columns + 1;

    g_autofree rated_rank *order = g_new(rated_rank, ranks);
    for (size_t rank = 0; rank < ranks; rank++)
        order[rank] = (rated_rank){places[rank].speed, (int)rank};
    qsort(order, ranks, sizeof *order, fastest_first);
    /* A column is as fast as its slowest rank. */
    for (int column = 0; column < grid.columns; column++) {
        double share = order[(column + 1) * grid.rows - 1].speed / order[grid.rows - 1].speed;
        map->speed_before[column + 1] = map->speed_before[column] + MAX(1, llround(share * FC_FULL_SPEED));
    }
    for (int first = 0, end = 0; first < grid.columns; first = end) {
        while (end < grid.columns && speed_of(map, end) == speed_of(map, first))
            end++;
        fc_grid part = {grid.rows, end - first};
        rated_rank *alike = order + first * grid.rows;
        qsort(alike, (size_t)(part.rows * part.columns), sizeof *order, in_rank_order);
        for (int i = 0; i < part.rows * part.columns; i++) {
            fc_grid_position position = fc_grid_position_of(NULL, part, filling, i);
            map->positions[alike[i].rank] = (fc_grid_position){position.row, first + position.column};
        }
    }
    return map;
}

void *fc_grid_map_extra(const fc_grid_map *map) {
    return map ? map->extra : NULL;
}

static fc_grid_position in_order(fc_grid grid, bool by_columns, int number) {
    int p = (int)grid.rows;
    int q = (int)grid.columns;
    return by_columns ? (fc_grid_position){number % p, number / p}
                      : (fc_grid_position){number / q, number % q};
}

fc_grid_position fc_grid_position_of(const fc_grid_map *map, fc_grid grid, fc_grid_order filling,
                                     int world_rank) {
    if (map)
        return map->positions[world_rank];
    fc_grid tile = fc_tiles_cover(filling.tile, grid) ? filling.tile : (fc_grid){1, 1};
    int size = (int)(tile.rows * tile.columns);
    fc_grid_position among = in_order((fc_grid){grid.rows / tile.rows, grid.columns / tile.columns},
                                      filling.by_columns, world_rank / size);
    fc_grid_position within = in_order(tile, filling.by_columns, world_rank % size);
    return (fc_grid_position){among.row * (int)tile.rows + within.row,
                              among.column * (int)tile.columns + within.column};
}

int64_t fc_speed_before(const fc_grid_map *map, int column) {
    return map ? map->speed_before[column] : (int64_t)column * FC_FULL_SPEED;
}
