/* Positions in a process grid for ranks of mixed speeds. Ranks of similar speed share a process column, so
 * that a column can be given work in proportion to its speed. */
#pragma once

#include "flopcast/flopcast.h"

/* A column's speed is counted in so many parts of the fastest one's. */
enum { FC_FULL_SPEED = 64 };

typedef struct fc_grid_map fc_grid_map;

/* The order in which ranks fill a grid. They fill one tile after another, if the tiles cover it exactly.
 * Within a tile, and among the tiles, neighbours share a row, or with `by_columns` a column. */
typedef struct {
    bool by_columns;
    fc_grid tile; /* may be zeros */
} fc_grid_order;

static inline bool fc_tiles_cover(fc_grid tile, fc_grid grid) {
    return tile.rows > 0 && grid.rows % tile.rows == 0 && grid.columns % tile.columns == 0;
}

/* The order holds among columns of one speed. The map is one block from malloc, with `extra_bytes` for the
 * caller. */
fc_grid_map *fc_grid_map_new(fc_grid grid, fc_grid_order filling, const fc_place *places, size_t extra_bytes);
void *fc_grid_map_extra(const fc_grid_map *map);

/* With no map, ranks fill the grid in order and all columns are at full speed. */
fc_grid_position fc_grid_position_of(const fc_grid_map *map, fc_grid grid, fc_grid_order filling,
                                     int world_rank);

/* The sum of the speeds of the columns before this one, each from 1 to FC_FULL_SPEED. */
int64_t fc_speed_before(const fc_grid_map *map, int column);
