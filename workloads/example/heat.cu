/* The optional GPU body of heat.c's kernel. docs/gpu-runs.md says how to build the two together. */
#include <cuda_runtime_api.h>
#include <flopcast/kernel.h>

/* The grid only fills the device, so each thread takes many cells. */
static __global__ void smooth(const double *now, double *next, int64_t m) {
    int64_t threads = static_cast<int64_t>(gridDim.x) * blockDim.x;
    for (int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x; i < m; i += threads)
        next[i] = 0.5 * now[i] + 0.25 * (now[i - 1] + now[i + 1]);
}

extern "C" int smooth_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    cudaFuncAttributes attributes;
    if (launch->blocks == 0) /* before the timed part: asking about the function loads it */
        return cudaFuncGetAttributes(&attributes, smooth);
    cudaStream_t stream = static_cast<cudaStream_t>(launch->stream);
    smooth<<<launch->blocks, launch->threads, 0, stream>>>(
        static_cast<double *>(fc_address(call->a)), static_cast<double *>(fc_address(call->c)), call->m);
    return cudaGetLastError();
}
