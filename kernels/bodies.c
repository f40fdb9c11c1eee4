#include "kernels/bodies.h"

#include "workloads/linpack/swap_plan.h"

#include <glib.h>

static const struct {
    const fc_kernel *kernel;
    fc_body *body;
} bodies[] = {
    {&fc_dgemm, fc_dgemm_body},
    {&fc_dtrsm, fc_dtrsm_body},
    {&fc_dgemv, fc_dgemv_body},
    {&fc_dger, fc_dger_body},
    {&fc_dtrsv, fc_dtrsv_body},
    {&fc_dscal, fc_dscal_body},
    {&fc_combine, fc_combine_values},
    {&fc_stencil, fc_stencil_body},
    {&fc_fft, fc_fft_body},
    {&fc_matched_filter, fc_matched_filter_body},
    {&fc_regrid, fc_regrid_body},
    {&fc_parallel_work, fc_parallel_work_body},
    {&fc_serial_work, fc_serial_work_body},
    {&fc_stamp, fc_stamp_body},
    {&fc_load_particles, fc_load_particles_body},
    {&fc_deposit, fc_deposit_body},
    {&fc_push, fc_push_body},
    {&fc_helmholtz, fc_helmholtz_body},
    {&fc_cg_update, fc_cg_update_body},
    {&fc_adi_rhs, fc_adi_rhs_body},
    {&fc_adi_x, fc_adi_x_body},
    {&fc_adi_y, fc_adi_y_body},
    {&fc_adi_z, fc_adi_z_body},
    {&fc_adi_add, fc_adi_add_body},
    {&fc_copy, fc_copy_body},
    {&fc_transpose, fc_transpose_body},
    {&fc_permute, fc_permute_body},
    {&fc_pack_rows, fc_pack_rows_body},
    {&fc_unpack_rows, fc_unpack_rows_body},
    {&fc_exchange_rows, fc_exchange_rows_body},
    {&fc_swap_rows, fc_swap_rows_body},
    {&fc_pivot_search, fc_pivot_search_body},
    {&fc_pivot_merge, fc_pivot_merge_body},
    {&fc_pivot_apply, fc_pivot_apply_body},
    {&fc_plan_swap, fc_swap_plan_make},
};

void fc_kernel_run(const fc_call *call) {
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        if (bodies[i].kernel == call->kernel) {
            bodies[i].body(call);
            return;
        }
    }
    if (!call->kernel->body)
        g_error("kernel %s has no body", call->kernel->name);
    call->kernel->body(call);
}
