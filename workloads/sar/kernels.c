/* The kernels of a radar image, apart from its FFTs. kernels.cu has their GPU bodies. */
#include "flopcast/kernels.h"
#include "kernels/libraries.h"
#include "workloads/sar/radar.h"

FC_IF_LINKED fc_gpu_body fc_matched_filter_on_gpu, fc_regrid_on_gpu;

static double image_bytes(double m, double n, double k) {
    return sizeof(fc_pair) * 2 * m * m;
}

static double filter_flops(double m, double n, double k) {
    return 6 * m * m;
}

static void matched_filter_body(const fc_call *call) {
    const fc_pair *reference = fc_address(call->b);
    fc_pair *values = fc_address(call->c);
    for (int64_t j = 0; j < call->m; j++)
        for (int64_t i = j * call->m; i < (j + 1) * call->m; i++)
            values[i] = fc_times_conjugate(values[i], reference[j]);
}

const fc_kernel fc_matched_filter = {"matched_filter",
                                     false,
                                     filter_flops,
                                     image_bytes,
                                     .single = true,
                                     .body = matched_filter_body,
                                     .gpu_body = fc_matched_filter_on_gpu};

/* With a root and an arc tangent at 20 each. */
static double regrid_flops(double m, double n, double k) {
    return 70 * m * m;
}

static void regrid_body(const fc_call *call) {
    fc_pair *square = fc_address(call->c);
    for (int i = 0; i < call->m * call->m; i++)
        square[i] = fc_regridded(fc_address(call->a), (int)call->m, i);
}

const fc_kernel fc_regrid = {"regrid",
                             false,
                             regrid_flops,
                             image_bytes,
                             .single = true,
                             .body = regrid_body,
                             .gpu_body = fc_regrid_on_gpu};
