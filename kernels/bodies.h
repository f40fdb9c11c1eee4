/* The kernels' C bodies, which only the native runtime links. */
#pragma once

#include "flopcast/kernels.h"

/* Runs a call for real. */
void fc_kernel_run(const fc_call *call);

/* How many threads the threaded kernels use, in this whole process. */
void fc_kernel_threads(int threads);
int fc_kernel_thread_count(void);

/* The name of the processor that OpenBLAS chose its kernels for. */
const char *fc_kernel_library(void);

typedef void fc_body(const fc_call *call);

fc_body fc_dgemm_body, fc_dtrsm_body, fc_dgemv_body, fc_dger_body, fc_dtrsv_body, fc_dscal_body;
fc_body fc_stencil_body;
fc_body fc_adi_rhs_body, fc_adi_x_body, fc_adi_y_body, fc_adi_z_body, fc_adi_add_body;
fc_body fc_parallel_work_body, fc_serial_work_body, fc_stamp_body;
fc_body fc_load_particles_body, fc_deposit_body, fc_push_body, fc_helmholtz_body, fc_cg_update_body;
fc_body fc_fft_body, fc_matched_filter_body, fc_regrid_body;
fc_body fc_copy_body, fc_transpose_body, fc_permute_body;
fc_body fc_pack_rows_body, fc_unpack_rows_body, fc_exchange_rows_body, fc_swap_rows_body;
fc_body fc_pivot_search_body, fc_pivot_merge_body, fc_pivot_apply_body;
