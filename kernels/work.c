/* Work that is known only by its flops, or by its time. */
#include "flopcast/shared_kernels.h"
#include "kernels/libraries.h"

enum { SIDE = 256 };

static double work_flops(double m, double n, double k) {
    return FC_WORK_UNIT * m;
}

static double no_bytes(double m, double n, double k) {
    return 0;
}

/* As many flops as the chunk is long, in DGEMMs on matrices of its own. */
static void multiply(fc_chunk *chunk) {
    g_autofree double *memory = g_new0(double, (size_t)3 * SIDE * SIDE);
    fc_data all = fc_matrix(fc_control(memory), SIDE);
    for (int64_t left = (chunk->end - chunk->first) / (INT64_C(2) * SIDE * SIDE); left > 0; left -= SIDE)
        fc_kernel_run(&(fc_call){&fc_dgemm, SIDE, MIN(left, SIDE), SIDE, all, fc_at(all, 0, SIDE),
                                 fc_at(all, 0, INT64_C(2) * SIDE)});
}

static void work(const fc_call *call) {
    fc_blas.set_threads(1);
    if (call->kernel->threaded)
        fc_in_chunks(multiply, call, call->m * FC_WORK_UNIT, NULL);
    else
        multiply(&(fc_chunk){.end = call->m * FC_WORK_UNIT});
    fc_blas.set_threads(fc_kernel_thread_count());
}

const fc_kernel fc_parallel_work = {"parallel_work", true,         work_flops,
                                    no_bytes,        .body = work, .matrix = true};
const fc_kernel fc_serial_work = {"serial_work", false, work_flops, no_bytes, .body = work};

FC_IF_LINKED fc_gpu_body fc_timed_on_gpu;
const fc_kernel fc_timed = {"timed", false, NULL, no_bytes, .gpu_body = fc_timed_on_gpu};
