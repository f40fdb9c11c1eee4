/* The operation of a reduction: a sum or a maximum. */
#include "flopcast/shared_kernels.h"

#include <math.h>

static double flops(double m, double n, double k) {
    return m;
}

static double bytes(double m, double n, double k) {
    return sizeof(double) * 3 * m;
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

static void stand_in(const fc_call *call, uint64_t seed) {
    fc_combine_values(call);
}

const fc_kernel fc_combine = {"combine", false, flops, bytes, stand_in, .body = fc_combine_values};
