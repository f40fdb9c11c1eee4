/* cuBLASXt cuts the call into tiles and overlaps their copies with its work, as the simulator's model does.
 */
#include "validate/native/cuda_blas.h"

#include <cublasXt.h>
#include <dlfcn.h>
#include <glib.h>
#include <string.h>

struct fc_cuda_blas {
    cublasXtHandle_t handle;
    __typeof__(cublasXtCreate) *create;
    __typeof__(cublasXtDeviceSelect) *select;
    __typeof__(cublasXtDgemm) *dgemm;
    __typeof__(cublasXtDestroy) *destroy;
};

static bool look_up(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static char *load(fc_cuda_blas *blas) {
    static const char name[] = "libcublas.so." G_STRINGIFY(CUBLAS_VER_MAJOR);
    void *library = dlopen(name, RTLD_NOW);
    if (!library || !look_up(library, "cublasXtCreate", &blas->create) ||
        !look_up(library, "cublasXtDeviceSelect", &blas->select) ||
        !look_up(library, "cublasXtDgemm", &blas->dgemm) ||
        !look_up(library, "cublasXtDestroy", &blas->destroy))
        return g_strdup_printf("%s; add CUDA's libraries to LD_LIBRARY_PATH, or use backend=host", dlerror());
    int device = 0;
    if (cudaGetDevice(&device) != cudaSuccess || blas->create(&blas->handle) != CUBLAS_STATUS_SUCCESS ||
        blas->select(blas->handle, 1, &device) != CUBLAS_STATUS_SUCCESS)
        return g_strdup("cuBLAS does not start");
    return NULL;
}

char *fc_cuda_multiply(fc_cuda_blas **blas, const fc_call *dgemm) {
    char *failure = *blas ? NULL : load(*blas = g_new0(fc_cuda_blas, 1));
    if (!(*blas)->dgemm || failure || dgemm->k == 0)
        return failure;
    cublasStatus_t status = (*blas)->dgemm(
        (*blas)->handle, CUBLAS_OP_N, dgemm->option[0] ? CUBLAS_OP_T : CUBLAS_OP_N, (size_t)dgemm->m,
        (size_t)dgemm->n, (size_t)dgemm->k, &(double){-1}, fc_address(dgemm->a), (size_t)dgemm->a.ld,
        fc_address(dgemm->b), (size_t)dgemm->b.ld, &(double){1}, fc_address(dgemm->c), (size_t)dgemm->c.ld);
    return status == CUBLAS_STATUS_SUCCESS ? NULL
                                           : g_strdup_printf("cuBLAS's DGEMM returns status %d", (int)status);
}

void fc_cuda_blas_free(fc_cuda_blas *blas) {
    if (blas && blas->handle)
        blas->destroy(blas->handle);
    g_free(blas);
}
