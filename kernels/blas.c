/* The bodies that OpenBLAS provides. */
#include "kernels/bodies.h"

#include <cblas.h>

static int thread_count = 1;

int fc_kernel_thread_count(void) {
    return thread_count;
}

void fc_kernel_threads(int threads) {
    thread_count = threads;
    openblas_set_num_threads(threads);
}

const char *fc_kernel_library(void) {
    return openblas_get_corename();
}

void fc_dgemm_body(const fc_call *call) {
    cblas_dgemm(CblasColMajor, CblasNoTrans, call->option[0] ? CblasTrans : CblasNoTrans, (int)call->m,
                (int)call->n, (int)call->k, -1, fc_address(call->a), (int)call->a.ld, fc_address(call->b),
                (int)call->b.ld, 1, fc_address(call->c), (int)call->c.ld);
}

void fc_dtrsm_body(const fc_call *call) {
    if (call->option[0])
        cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasUnit, (int)call->n, (int)call->m,
                    1, fc_address(call->a), (int)call->a.ld, fc_address(call->c), (int)call->c.ld);
    else
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, (int)call->m, (int)call->n,
                    1, fc_address(call->a), (int)call->a.ld, fc_address(call->c), (int)call->c.ld);
}

void fc_dgemv_body(const fc_call *call) {
    cblas_dgemv(CblasColMajor, CblasNoTrans, (int)call->m, (int)call->n, -1, fc_address(call->a),
                (int)call->a.ld, fc_address(call->b), 1, 1, fc_address(call->c), 1);
}

void fc_dger_body(const fc_call *call) {
    cblas_dger(CblasColMajor, (int)call->m, (int)call->n, -1, fc_address(call->a), 1, fc_address(call->b),
               (int)call->b.ld, fc_address(call->c), (int)call->c.ld);
}

void fc_dtrsv_body(const fc_call *call) {
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)call->m, fc_address(call->a),
                (int)call->a.ld, fc_address(call->c), 1);
}

void fc_dscal_body(const fc_call *call) {
    cblas_dscal((int)call->m, 1 / *(const double *)fc_address(call->b), fc_address(call->c), 1);
}
