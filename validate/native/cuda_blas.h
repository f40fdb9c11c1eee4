/* DGEMM through cuBLAS, on operands in the host's memory. */
#pragma once

#include "flopcast/flopcast.h"

typedef struct fc_cuda_blas fc_cuda_blas;

/* In the current context, for which it makes `blas` if that is NULL. Returns what went wrong, or NULL. */
char *fc_cuda_multiply(fc_cuda_blas **blas, const fc_call *dgemm);

/* It may be NULL. */
void fc_cuda_blas_free(fc_cuda_blas *blas);
