/* The GPU bodies of the particle mover. Their sums are made in no fixed order, so the last digits vary. */
#include "kernels/cuda_launch.h"
#include "workloads/pic/plasma.h"

static __global__ void deposit(fc_call call, const fc_particle *particles, double *rho) {
    double charge = 1 / static_cast<double>(call.option[FC_IN_A_CELL]);
    FC_GRID_FOR(i, call.m) {
        fc_cell in = fc_cell_of(&call, particles[i]);
        atomicAdd(&rho[in.left], charge * (1 - in.x) * (1 - in.y));
        atomicAdd(&rho[in.right], charge * in.x * (1 - in.y));
        atomicAdd(&rho[in.left + call.n], charge * (1 - in.x) * in.y);
        atomicAdd(&rho[in.right + call.n], charge * in.x * in.y);
    }
}

static __global__ void clear(double *values, int64_t count) {
    FC_GRID_FOR(i, count) {
        values[i] = 0;
    }
}

extern "C" int fc_deposit_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    double *rho = fc_values<double>(call->c);
    int status = fc_launch_on_operands(call, launch, clear, rho, (call->k + 1) * call->n);
    return status ? status : fc_launch_on_gpu(launch, deposit, *call, fc_values<fc_particle>(call->a), rho);
}

/* ---- The push ---- */

/* A context has one of each, so its pushes must not overlap. The tally is zero between them. */
struct push_tally {
    unsigned long long leaving[2];
    unsigned long long examined; /* places at the back that have been looked at, to fill a gap */
    double squares;
};
static __device__ push_tally tally;
static __device__ fc_pushed result;

static __device__ int64_t box_size(const fc_call &call) {
    return call.n * call.option[FC_IN_A_CELL];
}

static __device__ int64_t staying(const fc_call &call) {
    return call.m - static_cast<int64_t>(tally.leaving[0] + tally.leaving[1]);
}

static __device__ int64_t boxed(const fc_call &call, int up) {
    int64_t leaving = static_cast<int64_t>(tally.leaving[up]);
    return leaving < box_size(call) ? leaving : box_size(call);
}

/* A leaver takes a place in its box, and for now only writes its index there. Blocks are whole warps. */
static __global__ void move(fc_call call, fc_particle *particles, const double *phi) {
    double squares = 0;
    FC_GRID_FOR(i, call.m) {
        fc_particle old = particles[i];
        fc_particle moved = fc_leapfrog(&call, phi, old);
        squares += moved.vx * old.vx + moved.vy * old.vy;
        particles[i] = moved;
        if (!fc_has_left(&call, moved))
            continue;
        int up = moved.y >= static_cast<double>(call.option[FC_FIRST_ROW]);
        int64_t place = static_cast<int64_t>(atomicAdd(&tally.leaving[up], 1ULL));
        if (place < box_size(call))
            particles[call.option[FC_CAPACITY] + up * box_size(call) + place].x = static_cast<double>(i);
    }
    for (int lanes = warpSize / 2; lanes > 0; lanes /= 2)
        squares += __shfl_down_sync(~0U, squares, lanes);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(&tally.squares, squares);
}

/* Those that stay are to be the first `staying`. There are as many gaps among these as stayers behind them,
 * so each gap finds one. Nothing behind them is written. */
static __global__ void fill_boxes(fc_call call, fc_particle *particles) {
    FC_GRID_FOR(place, 2 * box_size(call)) {
        if (place % box_size(call) >= boxed(call, place >= box_size(call)))
            continue;
        fc_particle *in_box = &particles[call.option[FC_CAPACITY] + place];
        int64_t gap = static_cast<int64_t>(in_box->x);
        *in_box = particles[gap];
        in_box->y = fc_wrapped(in_box->y, call.option[FC_ALL_ROWS]);
        while (gap < staying(call) && fc_has_left(&call, particles[gap]))
            particles[gap] =
                particles[staying(call) + static_cast<int64_t>(atomicAdd(&tally.examined, 1ULL))];
    }
}

static __global__ void sum_up(fc_call call) {
    FC_GRID_FOR(only, 1) {
        result = fc_pushed{{boxed(call, 0), boxed(call, 1)},
                           staying(call),
                           0.5 * tally.squares / static_cast<double>(call.option[FC_IN_A_CELL])};
        tally = push_tally{};
    }
}

/* The result is control data, so it is copied to the host. */
extern "C" int fc_push_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    if (!fc_gpu_reaches(call->a) || !fc_gpu_reaches(call->b))
        return cudaErrorNotSupported;
    fc_particle *particles = fc_values<fc_particle>(call->a);
    void *on_device = nullptr;
    int status = cudaGetSymbolAddress(&on_device, result);
    status = status ? status : fc_launch_on_gpu(launch, move, *call, particles, fc_values<double>(call->b));
    status = status ? status : fc_launch_on_gpu(launch, fill_boxes, *call, particles);
    status = status ? status : fc_launch_on_gpu(launch, sum_up, *call);
    if (status || launch->blocks == 0)
        return status;
    return cudaMemcpyAsync(fc_address(call->c), on_device, sizeof(fc_pushed), cudaMemcpyDefault,
                           static_cast<cudaStream_t>(launch->stream));
}
