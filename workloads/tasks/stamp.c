/* The kernel by which a task marks its data, and checks the marks of the task before it. */
#include "flopcast/kernels.h"
#include "kernels/libraries.h"

#include <math.h>

enum { PAGE_DOUBLES = 512 };

static double stamp_bytes(double m, double n, double k) {
    return FC_CACHE_LINE * ceil(m / PAGE_DOUBLES);
}

static void stamp_body(const fc_call *call) {
    double *values = fc_address(call->a);
    for (int64_t i = (PAGE_DOUBLES - call->option[0] % PAGE_DOUBLES) % PAGE_DOUBLES; i < call->m;
         i += PAGE_DOUBLES) {
        *(double *)fc_address(call->c) += call->option[1] >= 0 && values[i] != (double)call->option[1];
        if (values[i] != (double)call->option[2])
            values[i] = (double)call->option[2];
    }
}

const fc_kernel fc_stamp = {"stamp", false, NULL, stamp_bytes, .body = stamp_body};
