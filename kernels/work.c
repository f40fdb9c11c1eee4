/* The bodies of what the tasks of a job file do. */
#include "kernels/bodies.h"

#include <glib.h>

enum { SIDE = 256, PAGE_DOUBLES = 512 };

/* Each thread multiplies matrices of its own, through OpenBLAS on one thread. */
static void work(int64_t flops, int threads) {
    int before = fc_kernel_thread_count();
    fc_kernel_threads(1);
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++) {
        g_autofree double *memory = g_new0(double, (size_t)3 * SIDE * SIDE);
        fc_data all = fc_matrix(fc_control(memory), SIDE);
        for (int64_t left = flops / threads / (INT64_C(2) * SIDE * SIDE); left > 0; left -= SIDE)
            fc_dgemm_body(&(fc_call){&fc_dgemm, SIDE, MIN(left, SIDE), SIDE, all, fc_at(all, 0, SIDE),
                                     fc_at(all, 0, INT64_C(2) * SIDE)});
    }
    fc_kernel_threads(before);
}

void fc_parallel_work_body(const fc_call *call) {
    work(call->m * FC_WORK_UNIT, fc_kernel_thread_count());
}

void fc_serial_work_body(const fc_call *call) {
    work(call->m * FC_WORK_UNIT, 1);
}

void fc_stamp_body(const fc_call *call) {
    double *values = fc_address(call->a);
    for (int64_t i = (PAGE_DOUBLES - call->option[0] % PAGE_DOUBLES) % PAGE_DOUBLES; i < call->m;
         i += PAGE_DOUBLES) {
        *(double *)fc_address(call->c) += call->option[1] >= 0 && values[i] != (double)call->option[1];
        if (values[i] != (double)call->option[2])
            values[i] = (double)call->option[2];
    }
}
