/* The GPU body of the five-point stencil. */
#include "kernels/cuda_launch.h"

enum { STRIP = 8 }; /* columns */

/* A thread takes one row of a strip. Its neighbours take the next rows, so that their loads are coalesced. */
static __global__ void stencil(const double *__restrict__ from, int64_t from_ld, double *__restrict__ to,
                               int64_t to_ld, int64_t m, int64_t n) {
    FC_GRID_FOR(index, m * ((n + STRIP - 1) / STRIP)) {
        int64_t i = index % m;
        int64_t first = index / m * STRIP;
#pragma unroll
        for (int column = 0; column < STRIP; column++) {
            int64_t at = i + (first + column) * from_ld;
            if (first + column < n)
                to[i + (first + column) * to_ld] =
                    0.25 * ((from[at - 1] + from[at + 1]) + (from[at - from_ld] + from[at + from_ld]));
        }
    }
}

extern "C" int fc_stencil_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    return fc_launch_on_operands(call, launch, stencil, fc_values<double>(call->a), call->a.ld,
                                 fc_values<double>(call->c), call->c.ld, call->m, call->n);
}
