/* The kernels' CUDA bodies. */
#pragma once

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "flopcast/kernels.h"

/* Loads them into the current context, which their first launches would otherwise do. */
cudaError_t fc_cuda_load(void);

/* Puts a launch in a stream of the current context. */
cudaError_t fc_cuda_enqueue(const fc_operation *launch, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
