/* OpenBLAS, KISS FFT and OpenMP, for the programs that run kernels on a CPU. */
#include "kernels/libraries.h"

#include <cblas.h>
#include <kiss_fft.h>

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

void *fc_fft_plan(int m, bool inverse) {
    return kiss_fft_alloc(m, inverse, NULL, NULL);
}

void fc_fft_execute(void *plan, const void *from, void *to) {
    kiss_fft(plan, from, to);
}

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
    fc_chunk *chunks = g_newa(fc_chunk, (size_t)threads);
#pragma omp parallel for num_threads(threads)
    for (int i = 0; i < threads; i++) {
        chunks[i] =
            (fc_chunk){call, context, i, share_start(count, i, threads), share_start(count, i + 1, threads)};
        body(&chunks[i]);
    }
    fc_chunk whole = {call, context, .end = count};
    for (int i = 0; i < threads; i++) {
        whole.sums[0] += chunks[i].sums[0];
        whole.sums[1] += chunks[i].sums[1];
    }
    return whole;
}
