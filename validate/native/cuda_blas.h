/* The kernels of dense algebra, through cuBLAS. It is loaded at run time, since few jobs need it. */
#pragma once

#include "flopcast/kernel.h"

typedef struct fc_cuda_blas fc_cuda_blas;

/* Loads the library. Returns why that is not possible, or NULL. */
const char *fc_cuda_blas_missing(void);

bool fc_cuda_blas_has(const fc_kernel *kernel);

/* For the current context. If cuBLAS does not start, each call says so. */
fc_cuda_blas *fc_cuda_blas_new(void *stream);

/* Starts the call in the stream. A `tiled` DGEMM has its operands in the host's memory, and blocks. Returns
 * what went wrong, or NULL. */
char *fc_cuda_blas_call(const fc_cuda_blas *blas, const fc_call *call, bool tiled);

/* It may be NULL. */
void fc_cuda_blas_free(fc_cuda_blas *blas);
