/* What the GPU bodies share. It is for .cu files. */
#pragma once

#include <cuda_runtime_api.h>

extern "C" {
#include "flopcast/shared_kernels.h"
}

/* Does for `function` what fc_gpu_body asks: launches it, or with no blocks only loads it. */
template <typename... Parameters, typename... Arguments>
int fc_launch_on_gpu(const fc_cuda_launch *launch, void (*function)(Parameters...), Arguments... arguments) {
    constexpr size_t shared_without_asking = 48 << 10;
    if (launch->blocks == 0) {
        cudaFuncAttributes unused;
        cudaFuncGetAttributes(&unused, function);
        return cudaGetLastError();
    }
    if (launch->shared_bytes > shared_without_asking)
        cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(launch->shared_bytes));
    function<<<launch->blocks, launch->threads, launch->shared_bytes,
               static_cast<cudaStream_t>(launch->stream)>>>(arguments...);
    return cudaGetLastError();
}
