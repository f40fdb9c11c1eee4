/* The body of the five-point stencil. */
#include "kernels/bodies.h"

void fc_stencil_body(const fc_call *call) {
    int64_t ld = call->a.ld;
    for (int64_t j = 0; j < call->n; j++) {
        const double *restrict from = fc_address(fc_at(call->a, 0, j));
        double *restrict to = fc_address(fc_at(call->c, 0, j));
        for (int64_t i = 0; i < call->m; i++)
            to[i] = 0.25 * ((from[i - 1] + from[i + 1]) + (from[i - ld] + from[i + ld]));
    }
}
