#include "flopcast/kernels.h"

#include "workloads/pic/plasma.h"
#include "workloads/linpack/swap_plan.h"

#include <math.h>
#include <string.h>

/* An element of a row of a column-major matrix drags its whole cache line through memory. */
enum { WORD = 8, LINE = 64 };

static double dgemm_flops(double m, double n, double k) {
    return 2 * m * n * k;
}

static double dgemm_bytes(double m, double n, double k) {
    return WORD * (m * k + k * n + 2 * m * n);
}

static double dtrsm_flops(double m, double n, double k) {
    return m * m * n;
}

static double dtrsm_bytes(double m, double n, double k) {
    return WORD * (m * m / 2 + 2 * m * n);
}

static double matrix_flops(double m, double n, double k) {
    return 2 * m * n;
}

static double dgemv_bytes(double m, double n, double k) {
    return WORD * (m * n + 2 * m + n);
}

static double dger_bytes(double m, double n, double k) {
    return WORD * (2 * m * n + m + n);
}

static double dtrsv_flops(double m, double n, double k) {
    return m * m;
}

static double dtrsv_bytes(double m, double n, double k) {
    return WORD * (m * m / 2 + 2 * m);
}

static double vector_flops(double m, double n, double k) {
    return m;
}

static double dscal_bytes(double m, double n, double k) {
    return WORD * 2 * m;
}

static double vector_bytes(double m, double n, double k) {
    return WORD * 3 * m;
}

static double stencil_flops(double m, double n, double k) {
    return 4 * m * n;
}

/* A store reads its line first, so a copy moves each element three times. */
static double copy_bytes(double m, double n, double k) {
    return WORD * 3 * m * n;
}

static double rows_bytes(double m, double n, double k) {
    return (LINE + WORD) * m * n;
}

static double pivot_search_bytes(double m, double n, double k) {
    return WORD * m + LINE * n;
}

static double pivot_row_bytes(double m, double n, double k) {
    return WORD * 2 * n;
}

static double no_bytes(double m, double n, double k) {
    return 0;
}

static double fft_flops(double m, double n, double k) {
    return 5 * m * m * log2(m);
}

static double filter_flops(double m, double n, double k) {
    return 6 * m * m;
}

/* With a root and an arc tangent at 20 each. */
static double regrid_flops(double m, double n, double k) {
    return 70 * m * m;
}

static double image_bytes(double m, double n, double k) {
    return WORD * 2 * m * m;
}

static double work_flops(double m, double n, double k) {
    return FC_WORK_UNIT * m;
}

static double stamp_bytes(double m, double n, double k) {
    return LINE * ceil(m / 512);
}

static double load_flops(double m, double n, double k) {
    return 120 * m;
}

static double deposit_flops(double m, double n, double k) {
    return 20 * m;
}

static double deposit_bytes(double m, double n, double k) {
    return sizeof(fc_particle) * m + WORD * 2 * n * k;
}

static double push_flops(double m, double n, double k) {
    return 30 * m;
}

static double push_bytes(double m, double n, double k) {
    return 2 * sizeof(fc_particle) * m + WORD * n * k;
}

/* The thermal flux through each face of the slab. */
static void push_stand_in(const fc_call *call, uint64_t seed) {
    int64_t leaving = llround((double)(call->n * call->option[FC_IN_A_CELL]) * FC_PIC_THERMAL_SPEED *
                              FC_PIC_STEP / sqrt(2 * M_PI));
    *(fc_pushed *)fc_address(call->c) = (fc_pushed){{leaving, leaving}, call->m - 2 * leaving};
}

static double field_flops(double m, double n, double k) {
    return 9 * m * n;
}

static double cg_update_bytes(double m, double n, double k) {
    return WORD * 9 * m * n;
}

static double box_values(double m, double n, double k) {
    return FC_ADI_FIELDS * m * n * k;
}

static double rhs_flops(double m, double n, double k) {
    return 9 * box_values(m, n, k);
}

static double sweep_flops(double m, double n, double k) {
    return 2.5 * box_values(m, n, k);
}

static double lines_flops(double m, double n, double k) {
    return 2 * sweep_flops(m, n, k);
}

static double sweep_bytes(double m, double n, double k) {
    return 2 * WORD * box_values(m, n, k);
}

static double three_boxes_bytes(double m, double n, double k) {
    return 3 * WORD * box_values(m, n, k);
}

void fc_combine_values(const fc_call *call) {
    const double *from = fc_address(call->a);
    double *into = fc_address(call->c);
    int64_t count = into && from ? call->m : 0;
    for (int64_t i = 0; call->option[0] == FC_SUM && i < count; i++)
        into[i] += from[i];
    for (int64_t i = 0; call->option[0] == FC_MAX && i < count; i++)
        into[i] = isnan(from[i]) || from[i] > into[i] ? from[i] : into[i];
}

static void combine_stand_in(const fc_call *call, uint64_t seed) {
    fc_combine_values(call);
}

const fc_kernel fc_dgemm = {"dgemm", true, dgemm_flops, dgemm_bytes, NULL};
const fc_kernel fc_dtrsm = {"dtrsm", true, dtrsm_flops, dtrsm_bytes, NULL, 0.7};
const fc_kernel fc_dgemv = {"dgemv", true, matrix_flops, dgemv_bytes, NULL};
const fc_kernel fc_dger = {"dger", true, matrix_flops, dger_bytes, NULL};
const fc_kernel fc_dtrsv = {"dtrsv", false, dtrsv_flops, dtrsv_bytes, NULL};
const fc_kernel fc_dscal = {"dscal", false, vector_flops, dscal_bytes, NULL};
const fc_kernel fc_combine = {"combine", false, vector_flops, vector_bytes, combine_stand_in};
const fc_kernel fc_stencil = {"stencil", false, stencil_flops, copy_bytes, NULL};
const fc_kernel fc_timed = {"timed", false, NULL, no_bytes, NULL};
const fc_kernel fc_fft = {"fft", false, fft_flops, image_bytes, .single = true};
const fc_kernel fc_matched_filter = {"matched_filter", false, filter_flops, image_bytes, .single = true};
const fc_kernel fc_regrid = {"regrid", false, regrid_flops, image_bytes, .single = true};
const fc_kernel fc_parallel_work = {"parallel_work", true, work_flops, no_bytes};
const fc_kernel fc_serial_work = {"serial_work", false, work_flops, no_bytes};
const fc_kernel fc_stamp = {"stamp", false, NULL, stamp_bytes};
const fc_kernel fc_load_particles = {"load_particles", true, load_flops, push_bytes, NULL, 0.08};
const fc_kernel fc_deposit = {"deposit", true, deposit_flops, deposit_bytes, NULL, 0.08};
const fc_kernel fc_push = {"push", true, push_flops, push_bytes, push_stand_in, 0.08};
const fc_kernel fc_helmholtz = {"helmholtz", true, field_flops, copy_bytes, NULL, 0.2};
const fc_kernel fc_cg_update = {"cg_update", true, field_flops, cg_update_bytes, NULL, 0.2};
const fc_kernel fc_adi_rhs = {"adi_rhs", false, rhs_flops, three_boxes_bytes, NULL, 0.2};
const fc_kernel fc_adi_x = {"adi_x", false, lines_flops, sweep_bytes, NULL, 0.2};
const fc_kernel fc_adi_y = {"adi_y", false, sweep_flops, sweep_bytes, NULL, 0.2};
const fc_kernel fc_adi_z = {"adi_z", false, sweep_flops, sweep_bytes, NULL, 0.2};
const fc_kernel fc_adi_add = {"adi_add", false, box_values, three_boxes_bytes, NULL, 0.2};
const fc_kernel fc_copy = {"copy", false, NULL, copy_bytes, NULL};
const fc_kernel fc_transpose = {"transpose", false, NULL, copy_bytes, NULL};
const fc_kernel fc_permute = {"permute", false, NULL, copy_bytes, NULL};
const fc_kernel fc_pack_rows = {"pack_rows", false, NULL, rows_bytes, NULL};
const fc_kernel fc_unpack_rows = {"unpack_rows", false, NULL, rows_bytes, NULL};
const fc_kernel fc_exchange_rows = {"exchange_rows", false, NULL, rows_bytes, NULL};
const fc_kernel fc_swap_rows = {"swap_rows", false, NULL, rows_bytes, NULL};
const fc_kernel fc_pivot_search = {"pivot_search", false, NULL, pivot_search_bytes, NULL};
const fc_kernel fc_pivot_merge = {"pivot_merge", false, NULL, pivot_row_bytes, NULL};
const fc_kernel fc_pivot_apply = {"pivot_apply", false, NULL, pivot_row_bytes, NULL};
const fc_kernel fc_plan_swap = {"plan_swap", false, NULL, vector_bytes, fc_swap_plan_typical};
