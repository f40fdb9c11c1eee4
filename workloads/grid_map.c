#include "workloads/grid_map.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

struct fc_seating {
    fc_seat *seats;
    int64_t *speed_before;
    void *extra;
};

typedef struct {
    double speed;
    int rank;
} entrant;

static int in_rank_order(const void *a, const void *b) {
    return ((const entrant *)a)->rank - ((const entrant *)b)->rank;
}

static int fastest_first(const void *a, const void *b) {
    double difference = ((const entrant *)b)->speed - ((const entrant *)a)->speed;
    return difference != 0 ? (difference > 0) - (difference < 0) : in_rank_order(a, b);
}

static int64_t speed_of(const fc_seating *seating, int column) {
    return seating->speed_before[column + 1] - seating->speed_before[column];
}

fc_seating *fc_seating_new(fc_grid grid, bool by_columns, const fc_place *places, size_t extra_bytes) {
    size_t ranks = (size_t)(grid.rows * grid.columns);
    fc_seating *seating = g_malloc0(sizeof *seating + sizeof(fc_seat) * ranks +
                                    sizeof(int64_t) * (size_t)(grid.columns + 1) + extra_bytes);
    seating->seats = (fc_seat *)(seating + 1);
    seating->speed_before = (int64_t *)(seating->seats + ranks);
    seating->extra = seating->speed_before + grid.columns + 1;

    g_autofree entrant *order = g_new(entrant, ranks);
    for (size_t rank = 0; rank < ranks; rank++)
        order[rank] = (entrant){places[rank].speed, (int)rank};
    qsort(order, ranks, sizeof *order, fastest_first);
    /* A column is as fast as its slowest rank. */
    for (int column = 0; column < grid.columns; column++) {
        double share = order[(column + 1) * grid.rows - 1].speed / order[grid.rows - 1].speed;
        seating->speed_before[column + 1] =
            seating->speed_before[column] + MAX(1, llround(share * FC_FULL_SPEED));
    }
    for (int first = 0, end = 0; first < grid.columns; first = end) {
        while (end < grid.columns && speed_of(seating, end) == speed_of(seating, first))
            end++;
        fc_grid part = {grid.rows, end - first};
        entrant *alike = order + first * grid.rows;
        qsort(alike, (size_t)(part.rows * part.columns), sizeof *order, in_rank_order);
        for (int i = 0; i < part.rows * part.columns; i++) {
            fc_seat seat = fc_seat_of(NULL, part, by_columns, i);
            seating->seats[alike[i].rank] = (fc_seat){seat.row, first + seat.column};
        }
    }
    return seating;
}

void *fc_seating_extra(const fc_seating *seating) {
    return seating ? seating->extra : NULL;
}

fc_seat fc_seat_of(const fc_seating *seating, fc_grid grid, bool by_columns, int world_rank) {
    int p = (int)grid.rows;
    int q = (int)grid.columns;
    if (seating)
        return seating->seats[world_rank];
    return by_columns ? (fc_seat){world_rank % p, world_rank / p} : (fc_seat){world_rank / q, world_rank % q};
}

int64_t fc_speed_before(const fc_seating *seating, int column) {
    return seating ? seating->speed_before[column] : (int64_t)column * FC_FULL_SPEED;
}
