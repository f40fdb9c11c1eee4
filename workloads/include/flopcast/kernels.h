/* Every shipped kernel: the shared ones, and those of single workloads, which a plug-in may call too. */
#pragma once

#include "flopcast/flopcast.h"
#include "flopcast/shared_kernels.h"

FC_BEGIN_PUBLIC

/* ---- Tasks ---- */

/* Looks at one double in each page of a (m), which lies option[0] doubles into its array. Adds to c[0] how
 * many are not option[1], unless that is negative, and sets them to option[2]. */
extern const fc_kernel fc_stamp;

/* ---- Particles in cells: see plasma.h ---- */

extern const fc_kernel fc_load_particles, fc_deposit, fc_push, fc_helmholtz, fc_cg_update;

/* ---- Alternating directions ----
 * Each works on a box of m x n x k cells of FC_ADI_FIELDS doubles, whose rows lie option[0] doubles apart and
 * whose planes option[1]. */

enum { FC_ADI_FIELDS = 5 };

/* c = the Laplacian of a, times option[2] / 2^20, plus b. */
extern const fc_kernel fc_adi_rhs;
/* Thomas's algorithm on all lines of c along x; along y and z only its forward sweep, or with option[2] its
 * backward one, from the cells just outside the box. b holds two factors for each position on a line. */
extern const fc_kernel fc_adi_x, fc_adi_y, fc_adi_z;
/* c += a. */
extern const fc_kernel fc_adi_add;

/* ---- Radar images, on m x m pairs of floats ---- */

/* Column j of c *= the conjugate of b[j]. */
extern const fc_kernel fc_matched_filter;
/* c = a, interpolated from the polar grid of radar.h to a square one. */
extern const fc_kernel fc_regrid;

/* ---- Pivoting ----
 * A row is named by (its local index) P + (its process row). In each call n is the panel's width, a the m
 * rows still to be eliminated, option[2] the name of the first of them, and option[3] is P. */

/* A record of a search: these fields, then the candidate's row, then the diagonal's. */
enum { FC_PIVOT_VALUE, FC_PIVOT_NAME, FC_PIVOT_HAS_DIAGONAL, FC_PIVOT_FIELDS = 4 };

/* Record c = the greatest in column option[0] of a. With option[1], a's first row is the diagonal's. */
extern const fc_kernel fc_pivot_search;
/* Record c = the better of records a and c, with the diagonal's row if either has it. */
extern const fc_kernel fc_pivot_merge;
/* Puts the pivot row of record b, then its name, in the row c; and the diagonal's row in its place if that is
 * in a. */
extern const fc_kernel fc_pivot_apply;

/* Works out where a panel's m pivots, named in a, send rows among n process rows; see swap_plan.h. */
extern const fc_kernel fc_plan_swap;

FC_END_PUBLIC
