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

#include <stdint.h>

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
