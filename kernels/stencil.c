/* The five-point stencil. */
#include "flopcast/shared_kernels.h"

static double stencil_flops(double m, double n, double k) {
    return 4 * m * n;
}

/* As a copy: the neighbours come from the cache. */
static double stencil_bytes(double m, double n, double k) {
    return sizeof(double) * 3 * m * n;
}

static void stencil_body(const fc_call *call) {
    int64_t ld = call->a.ld;
    for (int64_t j = 0; j < call->n; j++) {
        const double *restrict from = fc_address(fc_at(call->a, 0, j));
        double *restrict to = fc_address(fc_at(call->c, 0, j));
        for (int64_t i = 0; i < call->m; i++)
            to[i] = 0.25 * ((from[i - 1] + from[i + 1]) + (from[i - ld] + from[i + ld]));
    }
}

const fc_kernel fc_stencil = {"stencil", false, stencil_flops, stencil_bytes, .body = stencil_body};
