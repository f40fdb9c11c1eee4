/* The GPU body of work of which only the time is known: each block spins for m nanoseconds. */
#include "kernels/cuda_launch.h"

static __device__ int64_t now_ns() {
    int64_t time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

/* The device's clocks run on while another context has it. So the block adds up the clock's steps, and cuts
 * those short that are much longer than its tick, which differs between devices. */
static __global__ void timed(int64_t length_ns) {
    const int64_t longest_stall_ns = 2000;
    int64_t tick_ns = length_ns;
    for (int64_t last_ns = now_ns(), spun_ns = 0; threadIdx.x == 0 && spun_ns < length_ns;) {
        int64_t step_ns = now_ns() - last_ns;
        last_ns += step_ns;
        if (step_ns > 0) {
            tick_ns = step_ns < tick_ns ? step_ns : tick_ns;
            spun_ns += step_ns <= tick_ns + longest_stall_ns ? step_ns : tick_ns;
        }
    }
    __syncthreads(); /* until then the other warps keep their places on the SM */
}

extern "C" int fc_timed_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    return fc_launch_on_gpu(launch, timed, call->m);
}
