/* What the kernels' bodies use of BLAS, an FFT, threads and CUDA.
 *
 * Kernels are compiled once, and the simulator links their bodies but never calls one. So these names are
 * weak: only the programs that run kernels link their definitions (libraries*.c and the .cu files), and only
 * they load the libraries. */
#pragma once

#include "flopcast/kernel.h"

#include <glib.h>

#define FC_IF_LINKED __attribute__((weak, visibility("hidden")))

enum { FC_CACHE_LINE = 64 }; /* bytes */

static inline void fc_kernel_run(const fc_call *call) {
    if (!call->kernel->body)
        g_error("kernel %s has no body", call->kernel->name);
    call->kernel->body(call);
}

/* Gives the whole pages of a buffer back to the system, as free does. */
void fc_release_pages(fc_data data, int64_t bytes);

/* ---- BLAS: CBLAS's routines, with the numbers that its standard gives to their options ---- */

enum { FC_BY_COLUMNS = 102, FC_AS_IS = 111, FC_TRANSPOSED, FC_UPPER = 121, FC_LOWER };
enum { FC_NON_UNIT = 131, FC_UNIT, FC_FROM_LEFT = 141, FC_FROM_RIGHT };

typedef struct {
    void (*dgemm)(unsigned order, unsigned op_a, unsigned op_b, int m, int n, int k, double alpha,
                  const double *a, int lda, const double *b, int ldb, double beta, double *c, int ldc);
    void (*dtrsm)(unsigned order, unsigned side, unsigned triangle, unsigned op, unsigned diagonal, int m,
                  int n, double alpha, const double *a, int lda, double *b, int ldb);
    void (*dgemv)(unsigned order, unsigned op, int m, int n, double alpha, const double *a, int lda,
                  const double *x, int incx, double beta, double *y, int incy);
    void (*dger)(unsigned order, int m, int n, double alpha, const double *x, int incx, const double *y,
                 int incy, double *a, int lda);
    void (*dtrsv)(unsigned order, unsigned triangle, unsigned op, unsigned diagonal, int n, const double *a,
                  int lda, double *x, int incx);
    void (*dscal)(int n, double alpha, double *x, int incx);
    void (*dcopy)(int n, const double *x, int incx, double *y, int incy);
    size_t (*idamax)(int n, const double *x, int incx);
    void (*set_threads)(int threads);
    char *(*processor)(void); /* the one that the library chose its code for */
} fc_blas_routines;
extern FC_IF_LINKED const fc_blas_routines fc_blas;

/* ---- FFT, of m complex floats. The caller frees a plan with free. ---- */

FC_IF_LINKED void *fc_fft_plan(int m, bool inverse);
FC_IF_LINKED void fc_fft_execute(void *plan, const void *from, void *to);

/* ---- Threads ---- */

/* How many the threaded kernels use, in this whole process. */
FC_IF_LINKED void fc_kernel_threads(int threads);
FC_IF_LINKED int fc_kernel_thread_count(void);

/* One thread's part of a loop. */
typedef struct {
    const fc_call *call;
    void *context;
    int number;
    int64_t first, end;
    double sums[2]; /* for the body to set */
} fc_chunk;

/* Runs `body` on an even share of 0 to `count` on each thread. Returns the whole, with the chunks' sums added
 * in order, so that they depend only on the number of threads. */
FC_IF_LINKED fc_chunk fc_in_chunks(void (*body)(fc_chunk *), const fc_call *call, int64_t count,
                                   void *context);

/* The same for a divisible kernel, which uses the threads only if the call asks for them. */
static inline void fc_divided(void (*body)(fc_chunk *), const fc_call *call, int64_t count, void *context) {
    if (call->threads > 1)
        fc_in_chunks(body, call, count, context);
    else
        body(&(fc_chunk){call, context, .end = count});
}
