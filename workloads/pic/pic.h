/* A particle-in-cell code in two halves, which may be different parts of the job. plasma.h has its physics.
 */
#pragma once

#include "flopcast/kernels.h"
#include "workloads/pic/plasma.h"

enum { FC_PIC_IN_FIELDS, FC_PIC_IN_PARTICLES, FC_PIC_IN_EXCHANGE, FC_PIC_IN_SPAWN };

typedef struct {
    int64_t placement, rows, columns, in_a_cell, steps, iterations;
    int64_t cluster_nodes, booster_nodes, nodes;
    double ratio;
    fc_part parts[2];
} fc_pic_settings;

/* A rank's rows of the plane. */
typedef struct {
    const fc_comm *comm;
    const fc_pic_settings *settings;
    int64_t first, rows;
    fc_data fields; /* FC_FIELDS of them, or on a rank with no solver the first two */
} fc_slab;

static inline fc_data fc_slab_row(const fc_slab *slab, int field, int64_t row) {
    return fc_skip(slab->fields, fc_doubles((field * (slab->rows + 2) + 1 + row) * slab->settings->columns));
}

/* Sends to the neighbour below or above, and takes in what comes from the other one. */
void fc_slab_shift(const fc_slab *slab, bool up, fc_data out, int64_t out_bytes, fc_data in,
                   int64_t in_bytes);

/* Finds phi from rho, and adds the field's energy and the charge to `sums`. */
void fc_solve_fields(const fc_slab *slab, double sums[2]);

typedef struct {
    const fc_slab *slab;
    fc_data particles; /* and after them the two boxes of those that leave, and one for those that come */
    int64_t count, capacity;
} fc_mover;

double fc_mover_bytes(const fc_pic_settings *settings, int64_t rows);
fc_mover fc_mover_new(const fc_slab *slab);
void fc_mover_load(fc_mover *mover);
void fc_mover_deposit(const fc_mover *mover);

/* Returns the kinetic energy. */
double fc_mover_push(fc_mover *mover);
