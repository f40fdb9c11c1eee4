/* The kernels that workloads share, and what each makes of a call. Matrices are column-major. */
#pragma once

#include "flopcast/kernel.h"

FC_BEGIN_PUBLIC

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

/* ---- Plain work ---- */

/* Work of which only the time is known: fc_spend, and launches with no kernel. On a GPU, each block spins for
 * m nanoseconds. */
extern const fc_kernel fc_timed;

/* m units of flops in small DGEMMs, on all the rank's threads and on one. */
enum { FC_WORK_UNIT = 1000 };
extern const fc_kernel fc_parallel_work, fc_serial_work;

/* ---- Fourier transforms, on m x m pairs of floats ---- */

/* Row j of c = the Fourier transform of column j of a. option[0] says which, and whether c gets each value's
 * power instead, as a double. */
extern const fc_kernel fc_fft;
enum { FC_FFT_FORWARD, FC_FFT_INVERSE, FC_FFT_INVERSE_POWER };

/* ---- Copies ---- */

/* c (m x n) = a. */
extern const fc_kernel fc_copy;
/* c (m x n) = transpose(a). */
extern const fc_kernel fc_transpose;
/* Column j of c (m x n) = column b[j] of a. Here and below b holds int32_t. */
extern const fc_kernel fc_permute;
/* Column b[j] of c = column j of a (m x n): the rows of a transposed matrix go to their places. */
extern const fc_kernel fc_merge_rows;
/* Column i of c = row b[i] of a, for m rows of length n; the reverse; and both at once. With option[0], the
 * column is b[option[0] + i]. */
extern const fc_kernel fc_pack_rows, fc_unpack_rows, fc_exchange_rows;
/* For i < m in turn, swaps rows option[0] + i and a[i] of c, which has n columns. */
extern const fc_kernel fc_swap_rows;

/* ---- Fresh memory ---- */

/* The page faults of c (m), which loses its contents as if it had been freed and allocated again. */
extern const fc_kernel fc_first_touch;

/* glibc's malloc uses freed memory again for a buffer up to this size. A larger one is new from the system
 * each time, and so a program calls fc_first_touch before it writes to it, or marks it `fresh` for a receive.
 */
enum { FC_LARGEST_REUSED_BYTES = 32 << 20 };

FC_END_PUBLIC
