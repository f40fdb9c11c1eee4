#include "kernels/cuda_bodies.h"
#include "workloads/sar/radar.h"

namespace {

__device__ unsigned long long now_ns() {
    unsigned long long time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

__global__ void timed(unsigned long long length_ns) {
    unsigned long long end = now_ns() + length_ns;
    while (now_ns() < end) {
    }
}

/* A block for each column, which it holds in shared memory. */
__global__ void fft(const fc_pair *from, void *to, int m, int kind) {
    extern __shared__ fc_pair line[];
    int column = static_cast<int>(blockIdx.x);
    int first = static_cast<int>(threadIdx.x);
    int stride = static_cast<int>(blockDim.x);
    for (int i = first; i < m; i += stride)
        line[fc_bit_reversed(i, m)] = from[i + column * m];
    for (int span = 1; span < m; span *= 2) {
        __syncthreads();
        for (int number = first; number < m / 2; number += stride)
            fc_butterfly(line, span, number, kind != FC_FFT_FORWARD);
    }
    __syncthreads();
    for (int i = first; i < m; i += stride) {
        if (kind == FC_FFT_INVERSE_POWER)
            static_cast<double *>(to)[column + i * m] = fc_power_of(line[i]);
        else
            static_cast<fc_pair *>(to)[column + i * m] = line[i];
    }
}

__global__ void matched_filter(const fc_pair *reference, fc_pair *values, int m) {
    int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < m * m)
        values[i] = fc_times_conjugate(values[i], reference[i / m]);
}

__global__ void regrid(const fc_pair *polar, fc_pair *square, int m) {
    int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < m * m)
        square[i] = fc_regridded(polar, m, i);
}

fc_pair *pairs(fc_data data) {
    return static_cast<fc_pair *>(fc_address(data));
}

} // namespace

cudaError_t fc_cuda_load() {
    cudaFuncAttributes unused;
    cudaFuncGetAttributes(&unused, timed);
    cudaFuncGetAttributes(&unused, fft);
    cudaFuncGetAttributes(&unused, matched_filter);
    cudaFuncGetAttributes(&unused, regrid);
    return cudaGetLastError();
}

cudaError_t fc_cuda_enqueue(const fc_operation *launch, cudaStream_t stream) {
    constexpr size_t shared_without_asking = 48 << 10;
    const fc_call &call = launch->call;
    auto blocks = static_cast<unsigned>(launch->geometry.blocks);
    auto threads = static_cast<unsigned>(launch->geometry.threads);
    auto shared = static_cast<size_t>(launch->geometry.shared_bytes);
    int m = static_cast<int>(call.m);
    if (call.kernel == nullptr) {
        if (shared > shared_without_asking)
            cudaFuncSetAttribute(timed, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(shared));
        timed<<<blocks, threads, shared, stream>>>(static_cast<unsigned long long>(launch->block_s * 1e9));
    } else if (call.kernel == &fc_fft) {
        fft<<<blocks, threads, shared, stream>>>(pairs(call.a), pairs(call.c), m,
                                                 static_cast<int>(call.option[0]));
    } else if (call.kernel == &fc_matched_filter) {
        matched_filter<<<blocks, threads, shared, stream>>>(pairs(call.b), pairs(call.c), m);
    } else if (call.kernel == &fc_regrid) {
        regrid<<<blocks, threads, shared, stream>>>(pairs(call.a), pairs(call.c), m);
    } else {
        return cudaErrorInvalidDeviceFunction;
    }
    return cudaGetLastError();
}
