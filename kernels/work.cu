/* The GPU body of work of which only the time is known: each block spins for m nanoseconds. */
#include "kernels/cuda_launch.h"

static __device__ unsigned long long now_ns() {
    unsigned long long time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

static __global__ void timed(unsigned long long length_ns) {
    unsigned long long end = now_ns() + length_ns;
    while (now_ns() < end) {
    }
}

extern "C" int fc_timed_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    return fc_launch_on_gpu(launch, timed, static_cast<unsigned long long>(call->m));
}
