/* The kernels' descriptors: what each makes of a call, and how much work that is. Matrices are column-major.
 */
#pragma once

#include "flopcast/flopcast.h"

#pragma GCC visibility push(default)

/* ---- Dense algebra ---- */

/* c (m x n) -= a (m x k) b. With option[0], b is stored transposed. */
extern const fc_kernel fc_dgemm;
/* c (m x n) = inverse(a) c, for a unit lower triangular. With option[0], c is stored transposed. */
extern const fc_kernel fc_dtrsm;
/* c (m) -= a (m x n) b. */
extern const fc_kernel fc_dgemv;
/* c (m x n) -= a (m) b, for b a row of a matrix. */
extern const fc_kernel fc_dger;
/* c (m) = inverse(a) c, for a upper triangular. */
extern const fc_kernel fc_dtrsv;
/* c (m) /= b[0]. */
extern const fc_kernel fc_dscal;
/* c (m) = c + a, or the greater of each pair; option[0] says which. It works on control data in both
 * runtimes. */
extern const fc_kernel fc_combine;
enum { FC_SUM, FC_MAX };
void fc_combine_values(const fc_call *call);

/* c (m x n) = the mean of each point's four neighbours in a, which has a border all round. */
extern const fc_kernel fc_stencil;

/* Work of which only the time is known: fc_spend, and launches with no kernel. */
extern const fc_kernel fc_timed;

/* ---- Tasks ---- */

/* m units of flops in small DGEMMs, on all the rank's threads and on one. */
enum { FC_WORK_UNIT = 1000 };
extern const fc_kernel fc_parallel_work, fc_serial_work;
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

/* Row j of c = the Fourier transform of column j of a. option[0] says which, and whether c gets each value's
 * power instead, as a double. */
extern const fc_kernel fc_fft;
enum { FC_FFT_FORWARD, FC_FFT_INVERSE, FC_FFT_INVERSE_POWER };
/* Column j of c *= the conjugate of b[j]. */
extern const fc_kernel fc_matched_filter;
/* c = a, interpolated from the polar grid of radar.h to a square one. */
extern const fc_kernel fc_regrid;

/* ---- Copies ---- */

/* c (m x n) = a. */
extern const fc_kernel fc_copy;
/* c (m x n) = transpose(a). */
extern const fc_kernel fc_transpose;
/* Column j of c (m x n) = column b[j] of a. Here and below b holds int32_t. */
extern const fc_kernel fc_permute;
/* Column i of c = row b[i] of a, for m rows of length n; the reverse; and both at once. */
extern const fc_kernel fc_pack_rows, fc_unpack_rows, fc_exchange_rows;
/* For i < m in turn, swaps rows option[0] + i and a[i] of c, which has n columns. */
extern const fc_kernel fc_swap_rows;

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

#pragma GCC visibility pop
