/* The GPU bodies of the radar kernels, with a thread for each value. */
#include "kernels/cuda_launch.h"
#include "workloads/sar/radar.h"

static __global__ void matched_filter(const fc_pair *reference, fc_pair *values, int m) {
    int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < m * m)
        values[i] = fc_times_conjugate(values[i], reference[i / m]);
}

static __global__ void regrid(const fc_pair *polar, fc_pair *square, int m) {
    int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < m * m)
        square[i] = fc_regridded(polar, m, i);
}

extern "C" int fc_matched_filter_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    return fc_launch_on_gpu(launch, matched_filter, static_cast<fc_pair *>(fc_address(call->b)),
                            static_cast<fc_pair *>(fc_address(call->c)), static_cast<int>(call->m));
}

extern "C" int fc_regrid_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    return fc_launch_on_gpu(launch, regrid, static_cast<fc_pair *>(fc_address(call->a)),
                            static_cast<fc_pair *>(fc_address(call->c)), static_cast<int>(call->m));
}
