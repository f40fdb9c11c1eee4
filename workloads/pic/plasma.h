/* What the particle-in-cell kernels make of a call.
 *
 * Ions move in a periodic plane of unit cells, among electrons that screen them: (-laplacian + screening) phi
 * = rho - 1. The force is the gradient of the bilinear phi, which conserves energy. Time is in inverse plasma
 * frequencies. A rank has a slab of whole rows. A field has one more row at either end, and is passed by its
 * first own value.
 *
 * For particles, m is their number, n the columns, k the slab's rows, and the options are as below.
 *   load_particles  c = those of the slab's cells, which do not depend on how the plane is cut
 *   deposit         field c = the charge of particles a
 *   push            moves particles a in the potential b; c is an fc_pushed. Those that leave go to two
 *                   boxes of a row's worth each, which follow the option[FC_CAPACITY] places of a
 *
 * For fields, m is the columns and n the rows.
 *   helmholtz       field c = the operator on field a; b = {a.a, c.a}
 *   cg_update       a step of option[0] on the FC_FIELDS fields from a on, with the two numbers at b */
#pragma once

#include "kernels/portable.h"

#define FC_PIC_STEP 0.2
#define FC_PIC_SCREENING 0.25
#define FC_PIC_THERMAL_SPEED 0.5

enum { FC_FIRST_ROW, FC_ALL_ROWS, FC_IN_A_CELL, FC_CAPACITY, FC_LOAD_SEED = FC_CAPACITY };

typedef struct {
    double x, y, vx, vy;
} fc_particle;

typedef struct {
    int64_t leaving[2]; /* down and up */
    int64_t staying;
    double kinetic;
} fc_pushed;

/* Chronopoulos and Gear's conjugate gradients, with one reduction an iteration. */
enum { FC_PHI, FC_RHO, FC_RESIDUAL, FC_APPLIED, FC_DIRECTION, FC_DIRECTION_APPLIED, FC_FIELDS };
enum {
    FC_CG_BEGIN,  /* residual = rho - 1 - applied */
    FC_CG_STEP,   /* by b = {alpha, beta} */
    FC_CG_MEASURE /* b = {the field's energy, the charge} */
};

/* ---- The arithmetic for one particle, which the C bodies and the CUDA ones share ---- */

typedef struct {
    int64_t left, right; /* the lower corners in a field; the upper ones are a row on */
    double x, y;         /* within the cell */
} fc_cell;

FC_PORTABLE int64_t fc_index_below(int64_t index, int64_t count) {
    return index >= count ? count - 1 : index < 0 ? 0 : index;
}

FC_PORTABLE fc_cell fc_cell_of(const fc_call *call, fc_particle particle) {
    int64_t column = fc_index_below((int64_t)particle.x, call->n);
    int64_t row = fc_index_below((int64_t)particle.y - call->option[FC_FIRST_ROW], call->k);
    fc_cell cell = {row * call->n + column, row * call->n + (column + 1 < call->n ? column + 1 : 0),
                    particle.x - (double)column, particle.y - (double)(row + call->option[FC_FIRST_ROW])};
    return cell;
}

FC_PORTABLE double fc_wrapped(double position, int64_t length) {
    double end = (double)length;
    double inside = position < 0 ? position + end : position;
    return inside >= end ? inside - end : inside;
}

/* The particle one step later. Only x is wrapped. */
FC_PORTABLE fc_particle fc_leapfrog(const fc_call *call, const double *phi, fc_particle particle) {
    fc_cell in = fc_cell_of(call, particle);
    const double *upper = phi + call->n;
    double vx = particle.vx - FC_PIC_STEP * ((1 - in.y) * (phi[in.right] - phi[in.left]) +
                                             in.y * (upper[in.right] - upper[in.left]));
    double vy = particle.vy - FC_PIC_STEP * ((1 - in.x) * (upper[in.left] - phi[in.left]) +
                                             in.x * (upper[in.right] - phi[in.right]));
    fc_particle moved = {fc_wrapped(particle.x + FC_PIC_STEP * vx, call->n), particle.y + FC_PIC_STEP * vy,
                         vx, vy};
    return moved;
}

FC_PORTABLE bool fc_has_left(const fc_call *call, fc_particle particle) {
    double low = (double)call->option[FC_FIRST_ROW];
    return particle.y < low || particle.y >= low + (double)call->k;
}
