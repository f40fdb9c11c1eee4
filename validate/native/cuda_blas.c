#include "validate/native/cuda_blas.h"

#include "flopcast/shared_kernels.h"

#include <cublasXt.h>
#include <dlfcn.h>
#include <glib.h>
#include <string.h>

static struct {
    __typeof__(cublasCreate) *create;
    __typeof__(cublasSetStream) *set_stream;
    __typeof__(cublasDestroy) *destroy;
    __typeof__(cublasDgemm) *dgemm;
    __typeof__(cublasDtrsm) *dtrsm;
    __typeof__(cublasDgemv) *dgemv;
    __typeof__(cublasDtrsv) *dtrsv;
    __typeof__(cublasXtCreate) *xt_create;
    __typeof__(cublasXtDeviceSelect) *xt_select;
    __typeof__(cublasXtDestroy) *xt_destroy;
    __typeof__(cublasXtDgemm) *xt_dgemm;
} cublas;

struct fc_cuda_blas {
    cublasHandle_t handle;
    cublasXtHandle_t xt;
    const char *failure;
};

static void *load(void *unused) {
    /* The headers turn most of these names into their versioned forms. */
    const struct {
        const char *name;
        void *function;
    } names[] = {{G_STRINGIFY(cublasCreate), &cublas.create},
                 {G_STRINGIFY(cublasSetStream), &cublas.set_stream},
                 {G_STRINGIFY(cublasDestroy), &cublas.destroy},
                 {G_STRINGIFY(cublasDgemm), &cublas.dgemm},
                 {G_STRINGIFY(cublasDtrsm), &cublas.dtrsm},
                 {G_STRINGIFY(cublasDgemv), &cublas.dgemv},
                 {G_STRINGIFY(cublasDtrsv), &cublas.dtrsv},
                 {G_STRINGIFY(cublasXtCreate), &cublas.xt_create},
                 {G_STRINGIFY(cublasXtDeviceSelect), &cublas.xt_select},
                 {G_STRINGIFY(cublasXtDestroy), &cublas.xt_destroy},
                 {G_STRINGIFY(cublasXtDgemm), &cublas.xt_dgemm}};
    void *library = dlopen("libcublas.so." G_STRINGIFY(CUBLAS_VER_MAJOR), RTLD_NOW);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        void *address = library ? dlsym(library, names[i].name) : NULL;
        if (!address)
            return g_strdup_printf("%s; add CUDA's libraries to LD_LIBRARY_PATH", dlerror());
        memcpy(names[i].function, (const void *)&address, sizeof address);
    }
    return NULL;
}

const char *fc_cuda_blas_missing(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load, NULL);
}

bool fc_cuda_blas_has(const fc_kernel *kernel) {
    return kernel == &fc_dgemm || kernel == &fc_dtrsm || kernel == &fc_dgemv || kernel == &fc_dtrsv;
}

fc_cuda_blas *fc_cuda_blas_new(void *stream) {
    fc_cuda_blas *blas = g_new0(fc_cuda_blas, 1);
    blas->failure = fc_cuda_blas_missing();
    int device = 0;
    if (!blas->failure &&
        (cudaGetDevice(&device) != cudaSuccess || cublas.create(&blas->handle) != CUBLAS_STATUS_SUCCESS ||
         cublas.set_stream(blas->handle, stream) != CUBLAS_STATUS_SUCCESS ||
         cublas.xt_create(&blas->xt) != CUBLAS_STATUS_SUCCESS ||
         cublas.xt_select(blas->xt, 1, &device) != CUBLAS_STATUS_SUCCESS))
        blas->failure = "cuBLAS does not start";
    return blas;
}

/* As the bodies in kernels/blas.c. cuBLASXt cuts a DGEMM into tiles and overlaps their copies with its work,
 * as the simulator's model does. */
static cublasStatus_t dispatch(const fc_cuda_blas *blas, const fc_call *call, bool tiled) {
    static const double minus_one = -1, one = 1;
    int m = (int)call->m, n = (int)call->n, k = (int)call->k;
    int lda = (int)call->a.ld, ldb = (int)call->b.ld, ldc = (int)call->c.ld;
    const double *a = fc_address(call->a), *b = fc_address(call->b);
    double *c = fc_address(call->c);
    cublasOperation_t op = call->option[0] ? CUBLAS_OP_T : CUBLAS_OP_N;
    if (m == 0 || (n == 0 && call->kernel != &fc_dtrsv) || (k == 0 && call->kernel == &fc_dgemm))
        return CUBLAS_STATUS_SUCCESS;
    if (tiled)
        return cublas.xt_dgemm(blas->xt, CUBLAS_OP_N, op, (size_t)m, (size_t)n, (size_t)k, &minus_one, a,
                               (size_t)lda, b, (size_t)ldb, &one, c, (size_t)ldc);
    if (call->kernel == &fc_dgemm)
        return cublas.dgemm(blas->handle, CUBLAS_OP_N, op, m, n, k, &minus_one, a, lda, b, ldb, &one, c, ldc);
    if (call->kernel == &fc_dtrsm)
        return cublas.dtrsm(blas->handle, call->option[0] ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT,
                            CUBLAS_FILL_MODE_LOWER, op, CUBLAS_DIAG_UNIT, call->option[0] ? n : m,
                            call->option[0] ? m : n, &one, a, lda, c, ldc);
    if (call->kernel == &fc_dgemv)
        return cublas.dgemv(blas->handle, CUBLAS_OP_N, m, n, &minus_one, a, lda, b, 1, &one, c, 1);
    return cublas.dtrsv(blas->handle, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, m, a, lda, c,
                        1);
}

char *fc_cuda_blas_call(const fc_cuda_blas *blas, const fc_call *call, bool tiled) {
    if (blas->failure)
        return g_strdup(blas->failure);
    cublasStatus_t status = dispatch(blas, call, tiled);
    return status == CUBLAS_STATUS_SUCCESS
               ? NULL
               : g_strdup_printf("cuBLAS's %s returns status %d", call->kernel->name, (int)status);
}

void fc_cuda_blas_free(fc_cuda_blas *blas) {
    if (blas && blas->xt)
        cublas.xt_destroy(blas->xt);
    if (blas && blas->handle)
        cublas.destroy(blas->handle);
    g_free(blas);
}
