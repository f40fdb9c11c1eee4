/* What the parts of the halo stencil share: Jacobi's iteration on a rectangle cut into blocks. */
#pragma once

#include "flopcast/kernels.h"
#include "workloads/grid_map.h"

enum { FC_IN_EXCHANGE, FC_IN_SWEEP, FC_IN_REBALANCE };
enum { FC_UP, FC_DOWN, FC_LEFT_SIDE, FC_RIGHT_SIDE, FC_SIDES };

typedef struct {
    int64_t n, columns, steps, rebalance;
    fc_grid grid;
    bool square; /* `columns` was not given, and follows n */
    const fc_grid_map *map;
} fc_halo_settings;

typedef struct {
    int64_t first, count;
} fc_span;

/* One rank's block. */
typedef struct {
    const fc_halo_settings *settings;
    fc_rank *rank;
    fc_comm row, column; /* its process row and column; so row.me is its column */
    fc_span rows, columns;
    fc_data now, next;     /* each at its first inner point */
    fc_data out[2], in[2]; /* the upper and lower edges, packed */
    fc_data first_row;     /* a list of that one row */

    /* For rebalancing; the arrays have an entry for each process column, and the cuts one more. */
    double swept_s;
    double *times_s, *scratch;
    int64_t *cuts, *new_cuts;
    fc_request **requests;
    fc_data zeros;
} fc_block;

/* The columns that a process column starts with, and the most that it has room for. */
fc_span fc_halo_columns(const fc_halo_settings *settings, int column);
int64_t fc_halo_room(const fc_halo_settings *settings, int column);

void fc_rebalance_prepare(fc_block *block);

/* Collective: moves the cuts between process columns so that the last sweeps would have taken equally long.
 * Returns whether they have moved. */
bool fc_rebalance(void *prepared);
