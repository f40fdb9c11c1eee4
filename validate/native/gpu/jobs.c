/* The jobs that flopcast-gpu times, for `flopcast validate` to predict. */
#include "flopcast/shared_kernels.h"
#include "validate/native/gpu/gpu.h"

#include <math.h>

#define ONE_GPU "grid=1x1 layout.cpu_ranks=0 layout.accelerator_ranks=1 layout.accelerator_threads=1"

const char *const fc_gpu_workloads[] = {"streams", "sar", "halo", "linpack", NULL};

static const char *const streaming_jobs[] = {
    "streams streams=8 kernels=50 kernel_time=200us host_threads=8",
    "streams streams=4 kernels=5 kernel_time=50us blocks=4096 threads=1024 host_threads=4",
    "streams streams=8 kernels=2 kernel_time=400us copy=12MB host_threads=4",
    "sar size=128 frames=512 ranks=1 host_threads=4",
    "sar size=512 frames=64 ranks=1 host_threads=4 streams=2",
};

static void add(json_t *runs, json_t *job) {
    json_array_append_new(runs, json_pack("{s:o, s:[]}", "job", job, "times_s"));
}

/* Each under every way of sharing. Under MPS, contexts are not switched. */
static void add_streaming(json_t *runs, const fc_gpu *gpu, const char *workload) {
    const char *const sharings[] = {"funneled", "shared", gpu->under_mps ? "mps" : "switched"};
    bool enough = false;
    for (size_t job = 0; job < G_N_ELEMENTS(streaming_jobs) && !enough; job++) {
        if (!g_str_has_prefix(streaming_jobs[job], workload))
            continue;
        for (size_t way = 0; way < G_N_ELEMENTS(sharings); way++)
            add(runs, json_sprintf("%s contexts=%s", streaming_jobs[job], sharings[way]));
        enough = gpu->quick;
    }
}

/* Fields that no cache holds, for about a quarter of a second. */
static void add_halo(json_t *runs, const fc_gpu *gpu) {
    double largest = gpu->quick ? 300 : fmin(12000, sqrt(gpu->memory_bytes / (2 * sizeof(double))));
    for (int halves = 1; halves <= 2; halves++) {
        double side = floor(largest * halves / 200) * 100;
        double steps = 0.25 * gpu->bandwidth / fc_stencil.accelerator_bytes(side, side, 0);
        add(runs,
            json_sprintf("halo n=%.0f steps=%.0f " ONE_GPU, side, gpu->quick ? 5 : CLAMP(steps, 5, 1e4)));
    }
}

/* One core factors the panels, and narrow ones keep its part small. The order is such that the DGEMMs take
 * about a second, if that fits. */
static void add_linpack(json_t *runs, const fc_gpu *gpu) {
    enum { NB = 128 };
    double order = fmin(fmin(cbrt(1.5 * gpu->dgemm_rate), 32768), sqrt(gpu->memory_bytes / sizeof(double)));
    int blocks = gpu->quick ? 4 : MAX((int)(order / NB), 4);
    add(runs, json_sprintf("linpack n=%d nb=%d matrix=accelerator schedule=stock " ONE_GPU, blocks * NB, NB));
    add(runs, json_sprintf("linpack n=%d nb=%d matrix=host split=none " ONE_GPU, blocks / 2 * NB, NB));
}

json_t *fc_gpu_jobs(const fc_gpu *gpu, const char *const *workloads) {
    json_t *runs = json_array();
    for (const char *const *each = fc_gpu_workloads; *each; each++) {
        if (!g_strv_contains(workloads, *each))
            continue;
        if (g_str_equal(*each, "halo"))
            add_halo(runs, gpu);
        else if (!g_str_equal(*each, "linpack"))
            add_streaming(runs, gpu, *each);
        else if (!gpu->missing_blas)
            add_linpack(runs, gpu);
    }
    return runs;
}
