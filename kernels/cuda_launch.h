/* What the GPU bodies share. It is for .cu files.
 *
 * A body must be right on any grid, since fc_compute gives it one that only fills the device. */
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

/* ---- Operands ---- */

/* Control data is in pageable memory, which a GPU cannot reach. */
static inline bool fc_gpu_reaches(fc_data data) {
    cudaPointerAttributes attributes;
    return data.memory != FC_IN_HOST || (cudaPointerGetAttributes(&attributes, data.base) == cudaSuccess &&
                                         attributes.type != cudaMemoryTypeUnregistered);
}

/* The same, for a function that reads or writes all the operands that the call has. It declines a call with
 * one that it cannot reach. */
template <typename... Parameters, typename... Arguments>
int fc_launch_on_operands(const fc_call *call, const fc_cuda_launch *launch, void (*function)(Parameters...),
                          Arguments... arguments) {
    if (!fc_gpu_reaches(call->a) || !fc_gpu_reaches(call->b) || !fc_gpu_reaches(call->c))
        return cudaErrorNotSupported;
    return fc_launch_on_gpu(launch, function, arguments...);
}

template <typename Value> Value *fc_values(fc_data data) {
    return static_cast<Value *>(fc_address(data));
}

/* ---- On the device ---- */

/* The grid's threads take the indices from 0 to `count` in turn. */
#define FC_GRID_FOR(index, count)                                                                            \
    for (int64_t index = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x; index < (count);       \
         index += static_cast<int64_t>(gridDim.x) * blockDim.x)
