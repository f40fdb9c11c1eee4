/* The GPU bodies of the radar kernels. */
#include "kernels/cuda_launch.h"
#include "workloads/sar/radar.h"

static __global__ void matched_filter(const fc_pair *reference, fc_pair *values, int m) {
    FC_GRID_FOR(i, m * m) {
        values[i] = fc_times_conjugate(values[i], reference[static_cast<int>(i) / m]);
    }
}

static __global__ void regrid(const fc_pair *polar, fc_pair *square, int m) {
    FC_GRID_FOR(i, m * m) {
        square[i] = fc_regridded(polar, m, static_cast<int>(i));
    }
}

extern "C" int fc_matched_filter_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    return fc_launch_on_operands(call, launch, matched_filter, fc_values<fc_pair>(call->b),
                                 fc_values<fc_pair>(call->c), static_cast<int>(call->m));
}

extern "C" int fc_regrid_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    return fc_launch_on_operands(call, launch, regrid, fc_values<fc_pair>(call->a),
                                 fc_values<fc_pair>(call->c), static_cast<int>(call->m));
}
