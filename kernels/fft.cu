/* The GPU body of the FFT. */
#include "kernels/cuda_launch.h"
#include "kernels/fft.h"

/* A block takes a column at a time, which it holds in shared memory. */
static __global__ void fft(const fc_pair *from, void *to, int m, int kind) {
    extern __shared__ fc_pair line[];
    int first = static_cast<int>(threadIdx.x);
    int stride = static_cast<int>(blockDim.x);
    for (int column = static_cast<int>(blockIdx.x); column < m; column += static_cast<int>(gridDim.x)) {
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
        __syncthreads();
    }
}

extern "C" int fc_fft_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    if (call->m & (call->m - 1)) /* not a power of two */
        return cudaErrorNotSupported;
    fc_cuda_launch with_line = *launch;
    with_line.shared_bytes = static_cast<size_t>(call->m) * sizeof(fc_pair);
    return fc_launch_on_operands(call, &with_line, fft, fc_values<fc_pair>(call->a), fc_address(call->c),
                                 static_cast<int>(call->m), static_cast<int>(call->option[0]));
}
