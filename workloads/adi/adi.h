/* Five diffusion equations on a cube, by Douglas's alternating directions, with the stages of NAS SP. A rank
 * has all of x, and a part of y and z. */
#pragma once

#include "flopcast/kernels.h"

enum { FC_ADI_FACES, FC_ADI_RHS, FC_ADI_X, FC_ADI_Y, FC_ADI_Z, FC_ADI_ADD, FC_ADI_STAGES };

typedef struct {
    int64_t n, steps;
    fc_grid grid;
} fc_adi_settings;

/* Along y, or along z. */
typedef struct {
    fc_comm line;
    int64_t first, count;
    int64_t stride; /* in doubles */
} fc_adi_axis;

/* Each field has a layer of cells all round, and begins at its first cell inside. */
typedef struct {
    const fc_adi_settings *settings;
    fc_rank *rank;
    fc_adi_axis axes[2];
    fc_data u, rhs, forcing;
    fc_data factors;           /* of Thomas's algorithm, for a whole line */
    fc_data out, in, boundary; /* a face each */
} fc_adi_box;

/* The time step over the square of the spacing, in units of 2^-20. */
int64_t fc_adi_step(const fc_adi_settings *settings);

void fc_adi_stage(void *box, int stage);
