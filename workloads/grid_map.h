/* Positions in a process grid for ranks of mixed speeds. Ranks of similar speed share a process column, so
 * that a column can be given work in proportion to its speed. */
#pragma once

#include "flopcast/flopcast.h"

/* A column's speed is counted in so many parts of the fastest one's. */
enum { FC_FULL_SPEED = 64 };

typedef struct fc_grid_map fc_grid_map;

typedef struct {
    int row, column;
} fc_grid_position;

/* Among columns of one speed, consecutive ranks share a row, or with `by_columns` a column. The map is
 * one block from malloc, with `extra_bytes` for the caller. */
fc_grid_map *fc_grid_map_new(fc_grid grid, bool by_columns, const fc_place *places, size_t extra_bytes);
void *fc_grid_map_extra(const fc_grid_map *map);

/* With no map, ranks fill the grid in order and all columns are at full speed. */
fc_grid_position fc_grid_position_of(const fc_grid_map *map, fc_grid grid, bool by_columns, int world_rank);

/* The sum of the speeds of the columns before this one, each from 1 to FC_FULL_SPEED. */
int64_t fc_speed_before(const fc_grid_map *map, int column);
