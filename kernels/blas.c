/* Dense algebra, through BLAS. */
#include "flopcast/shared_kernels.h"
#include "kernels/libraries.h"

static double dgemm_flops(double m, double n, double k) {
    return 2 * m * n * k;
}

static double dgemm_bytes(double m, double n, double k) {
    return sizeof(double) * (m * k + k * n + 2 * m * n);
}

static void dgemm_body(const fc_call *call) {
    fc_blas.dgemm(FC_BY_COLUMNS, FC_AS_IS, call->option[0] ? FC_TRANSPOSED : FC_AS_IS, (int)call->m,
                  (int)call->n, (int)call->k, -1, fc_address(call->a), (int)call->a.ld, fc_address(call->b),
                  (int)call->b.ld, 1, fc_address(call->c), (int)call->c.ld);
}

const fc_kernel fc_dgemm = {"dgemm", true, dgemm_flops, dgemm_bytes, .body = dgemm_body, .matrix = true};

static double dtrsm_flops(double m, double n, double k) {
    return m * m * n;
}

static double dtrsm_bytes(double m, double n, double k) {
    return sizeof(double) * (m * m / 2 + 2 * m * n);
}

static void dtrsm_body(const fc_call *call) {
    if (call->option[0])
        fc_blas.dtrsm(FC_BY_COLUMNS, FC_FROM_RIGHT, FC_LOWER, FC_TRANSPOSED, FC_UNIT, (int)call->n,
                      (int)call->m, 1, fc_address(call->a), (int)call->a.ld, fc_address(call->c),
                      (int)call->c.ld);
    else
        fc_blas.dtrsm(FC_BY_COLUMNS, FC_FROM_LEFT, FC_LOWER, FC_AS_IS, FC_UNIT, (int)call->m, (int)call->n, 1,
                      fc_address(call->a), (int)call->a.ld, fc_address(call->c), (int)call->c.ld);
}

const fc_kernel fc_dtrsm = {
    "dtrsm", true, dtrsm_flops, dtrsm_bytes, .share_of_dgemm = 0.7, .body = dtrsm_body, .matrix = true};

static double matrix_flops(double m, double n, double k) {
    return 2 * m * n;
}

static double dgemv_bytes(double m, double n, double k) {
    return sizeof(double) * (m * n + 2 * m + n);
}

static void dgemv_body(const fc_call *call) {
    fc_blas.dgemv(FC_BY_COLUMNS, FC_AS_IS, (int)call->m, (int)call->n, -1, fc_address(call->a),
                  (int)call->a.ld, fc_address(call->b), 1, 1, fc_address(call->c), 1);
}

const fc_kernel fc_dgemv = {"dgemv", true, matrix_flops, dgemv_bytes, .body = dgemv_body};

static double dger_bytes(double m, double n, double k) {
    return sizeof(double) * (2 * m * n + m + n);
}

static void dger_body(const fc_call *call) {
    fc_blas.dger(FC_BY_COLUMNS, (int)call->m, (int)call->n, -1, fc_address(call->a), 1, fc_address(call->b),
                 (int)call->b.ld, fc_address(call->c), (int)call->c.ld);
}

const fc_kernel fc_dger = {"dger", true, matrix_flops, dger_bytes, .body = dger_body};

static double dtrsv_flops(double m, double n, double k) {
    return m * m;
}

static double dtrsv_bytes(double m, double n, double k) {
    return sizeof(double) * (m * m / 2 + 2 * m);
}

static void dtrsv_body(const fc_call *call) {
    fc_blas.dtrsv(FC_BY_COLUMNS, FC_UPPER, FC_AS_IS, FC_NON_UNIT, (int)call->m, fc_address(call->a),
                  (int)call->a.ld, fc_address(call->c), 1);
}

const fc_kernel fc_dtrsv = {"dtrsv", false, dtrsv_flops, dtrsv_bytes, .body = dtrsv_body};

static double dscal_flops(double m, double n, double k) {
    return m;
}

static double dscal_bytes(double m, double n, double k) {
    return sizeof(double) * 2 * m;
}

static void scale_rows(fc_chunk *rows) {
    fc_blas.dscal((int)(rows->end - rows->first), 1 / *(const double *)fc_address(rows->call->b),
                  fc_address(fc_at(rows->call->c, rows->first, 0)), 1);
}

static void dscal_body(const fc_call *call) {
    fc_divided(scale_rows, call, call->m, NULL);
}

const fc_kernel fc_dscal = {"dscal", false, dscal_flops, dscal_bytes, .body = dscal_body, .divisible = true};
