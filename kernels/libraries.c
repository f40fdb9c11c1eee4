/* OpenBLAS and OpenMP, for the programs that run kernels on a CPU. */
#include "kernels/libraries.h"

#include <cblas.h>

const fc_blas_routines fc_blas = {.dgemm = cblas_dgemm,
                                  .dtrsm = cblas_dtrsm,
                                  .dgemv = cblas_dgemv,
                                  .dger = cblas_dger,
                                  .dtrsv = cblas_dtrsv,
                                  .dscal = cblas_dscal,
                                  .dcopy = cblas_dcopy,
                                  .idamax = cblas_idamax,
                                  .set_threads = openblas_set_num_threads,
                                  .processor = openblas_get_corename};

static int thread_count = 1;

int fc_kernel_thread_count(void) {
    return thread_count;
}

void fc_kernel_threads(int threads) {
    thread_count = threads;
    openblas_set_num_threads(threads);
}

/* count * i / threads, without overflow. */
static int64_t share_start(int64_t count, int i, int threads) {
    return count / threads * i + count % threads * i / threads;
}

fc_chunk fc_in_chunks(void (*body)(fc_chunk *), const fc_call *call, int64_t count, void *context) {
    int threads = thread_count;
    fc_chunk whole = {call, context, .end = count};
    if (threads == 1) { /* even a team of one takes OpenMP some tenths of a microsecond */
        body(&whole);
        return whole;
    }
    fc_chunk *chunks = g_newa(fc_chunk, (size_t)threads);
#ifdef _OPENMP /* which flopcast-gpu does without */
#pragma omp parallel for num_threads(threads)
#endif
    for (int i = 0; i < threads; i++) {
        chunks[i] =
            (fc_chunk){call, context, i, share_start(count, i, threads), share_start(count, i + 1, threads)};
        body(&chunks[i]);
    }
    for (int i = 0; i < threads; i++) {
        whole.sums[0] += chunks[i].sums[0];
        whole.sums[1] += chunks[i].sums[1];
    }
    return whole;
}
