/* DGEMM's speed and the memory's bandwidth, from single calls. The host's core is timed too, since it factors
 * Linpack's panels. None of these calls is a case that the program compares. */
#include "base/random.h"
#include "base/statistics.h"
#include "flopcast/shared_kernels.h"
#include "validate/native/gpu/gpu.h"
#include "validate/native/gpu/shapes.h"

#include <math.h>

/* Three arrays, on the device or in the host's memory. */
typedef struct {
    const fc_gpu *gpu;
    void *context; /* NULL for the host's core */
    int64_t side;  /* each array has the square of it */
    fc_data a, b, c;
} bench;

/* The values are random, since a GPU draws less power on zeros, and so may hold a higher clock. */
static bench bench_on(const fc_gpu *gpu, void *context, double *values, int64_t side) {
    for (int64_t i = 0; i < 3 * side * side; i++)
        values[i] = fc_uniform(fc_hash(0, (uint64_t)i)) - 0.5;
    fc_data a = {values, 0, side, context ? FC_IN_ACCELERATOR : FC_IN_HOST};
    return (bench){gpu, context, side, a, fc_at(a, 0, side), fc_at(a, 0, 2 * side)};
}

/* The median over the rounds, each of which repeats the call for long enough that the clock settles. */
static double time_of(const bench *on, fc_call call) {
    const double round_s = on->gpu->quick ? 0 : 0.05;
    g_autoptr(GArray) times = fc_samples_new();
    for (int round = -1; round < on->gpu->rounds; round++) { /* the first is not counted */
        double start_s = fc_native_clock();
        int calls = 0;
        do {
            if (!on->context || !fc_measured_backend->compute(on->context, &call))
                fc_kernel_run(&call);
            calls++;
        } while (fc_native_clock() < start_s + round_s);
        if (round >= 0)
            fc_samples_add(times, (fc_native_clock() - start_s) / calls);
    }
    return fc_median(times);
}

static double dgemm_s(const bench *on, int64_t m, int64_t n, int64_t k) {
    return time_of(on, (fc_call){&fc_dgemm, m, n, k, on->a, on->b, on->c});
}

/* On the first cube that takes 10 ms. Returns the rate. */
static double rate_dgemm(const bench *on, fc_config *group) {
    double overhead_s = dgemm_s(on, 1, 1, 1);
    fc_shape_times times = {64};
    do {
        times.side *= 2;
        times.cube_s = dgemm_s(on, times.side, times.side, times.side);
    } while (times.cube_s < (on->gpu->quick ? 0 : 10e-3) && 2 * times.side <= on->side);
    overhead_s = fmin(overhead_s, times.cube_s / 2);
    times.cube_s -= overhead_s;
    for (int shape = 0; shape < FC_THIN_SHAPES; shape++) {
        for (int dimension = 0; dimension < 3; dimension++) {
            int64_t sizes[3] = {times.side, times.side, times.side};
            sizes[dimension] = fc_thin_side(times.side, shape);
            times.thin_s[dimension][shape] = dgemm_s(on, sizes[0], sizes[1], sizes[2]) - overhead_s;
        }
    }
    fc_kernel_speed speed = fc_speed_by_shape(&times);
    fc_gpu_set(on->gpu, group, "kernels.dgemm.rate", speed.rate, FC_FLOP_RATE);
    fc_gpu_set(on->gpu, group, "kernels.dgemm.half_m", speed.half_m, FC_NUMBER);
    fc_gpu_set(on->gpu, group, "kernels.dgemm.half_n", speed.half_n, FC_NUMBER);
    fc_gpu_set(on->gpu, group, "kernels.dgemm.half_k", speed.half_k, FC_NUMBER);
    fc_gpu_set(on->gpu, group, "kernels.dgemm.overhead", overhead_s, FC_SECONDS);
    return speed.rate;
}

/* c += a reads two arrays and writes one, as STREAM's triad does. */
static double sum_s(const bench *on, int64_t count) {
    return time_of(on, (fc_call){&fc_combine, count, .a = on->a, .c = on->c, .option = {FC_SUM}});
}

static double bandwidth_of(const bench *on) {
    double whole_s = sum_s(on, on->side * on->side);
    return fc_combine.bytes((double)(on->side * on->side), 0, 0) / fmax(whole_s - sum_s(on, 1), whole_s / 2);
}

/* The arrays are to be far larger than any cache. */
static int64_t side_within(const fc_gpu *gpu, int64_t wanted) {
    int64_t side = gpu->quick ? 256 : wanted;
    while (side > 256 && 3 * (double)fc_doubles(side * side) > gpu->memory_bytes)
        side /= 2;
    return side;
}

static void rate_device(fc_gpu *gpu) {
    const fc_accelerator_backend *backend = fc_measured_backend;
    void *device = backend->open(0, fc_gpu_kernels()->kernels);
    void *context = backend->context_new(device, false);
    int64_t side = side_within(gpu, 8192);
    bench on =
        bench_on(gpu, context, backend->memory(context, fc_doubles(3 * side * side), FC_MANAGED), side);
    backend->ready(context, true);
    if (!backend->failure(context)) {
        gpu->bandwidth = bandwidth_of(&on);
        fc_gpu_set(gpu, gpu->accelerator, "sustained_bandwidth", gpu->bandwidth, FC_BANDWIDTH);
        /* The model adds the link's latency to each call but DGEMM's. A rank that waits for one pays more. */
        fc_gpu_set(gpu, gpu->accelerator, "kernels.stencil.overhead", sum_s(&on, 1) - gpu->latency_s,
                   FC_SECONDS);
        if (!gpu->missing_blas)
            gpu->dgemm_rate = rate_dgemm(&on, gpu->accelerator);
    }
    g_autofree char *failure = backend->close(device);
    if (failure)
        fc_fail(gpu->error, "timing DGEMM and the memory: %s", failure);
}

/* A lone core is all that is timed, so the platform is told not to make one faster still. */
static void rate_core(const fc_gpu *gpu) {
    int64_t side = side_within(gpu, 4096);
    g_autofree double *values = g_new(double, (size_t)(3 * side * side));
    bench on = bench_on(gpu, NULL, values, side);
    fc_gpu_set(gpu, gpu->host, "core_bandwidth", bandwidth_of(&on), FC_BANDWIDTH);
    fc_config_assume(gpu->host, "alone_bandwidth", "1", "core_bandwidth was measured on a lone core");
    rate_dgemm(&on, gpu->host);
}

void fc_gpu_rate(fc_gpu *gpu) {
    fc_kernel_threads(1);
    if (!*gpu->error)
        rate_device(gpu);
    if (!*gpu->error)
        rate_core(gpu);
}
