/* The five-point stencil. */
#include "flopcast/shared_kernels.h"
#include "kernels/libraries.h"

static double stencil_flops(double m, double n, double k) {
    return 4 * m * n;
}

/* As a copy: the neighbours come from the cache. */
static double stencil_bytes(double m, double n, double k) {
    return sizeof(double) * 3 * m * n;
}

static double stencil_accelerator_bytes(double m, double n, double k) {
    return sizeof(double) * 2 * m * n;
}

/* A chunk counts points, column after column, so that a field of few columns is shared evenly too. */
static void sweep(fc_chunk *points) {
    const fc_call *call = points->call;
    int64_t ld = call->a.ld;
    for (int64_t j = points->first / MAX(call->m, 1); j * call->m < points->end; j++) {
        const double *restrict from = fc_address(fc_at(call->a, 0, j));
        double *restrict to = fc_address(fc_at(call->c, 0, j));
        int64_t end = MIN(points->end - j * call->m, call->m);
        for (int64_t i = MAX(points->first - j * call->m, 0); i < end; i++)
            to[i] = 0.25 * ((from[i - 1] + from[i + 1]) + (from[i - ld] + from[i + ld]));
    }
}

static void stencil_body(const fc_call *call) {
    fc_in_chunks(sweep, call, call->m * call->n, NULL);
}

FC_IF_LINKED fc_gpu_body fc_stencil_on_gpu;
const fc_kernel fc_stencil = {.name = "stencil",
                              .threaded = true,
                              .flops = stencil_flops,
                              .bytes = stencil_bytes,
                              .accelerator_bytes = stencil_accelerator_bytes,
                              .body = stencil_body,
                              .gpu_body = fc_stencil_on_gpu};
