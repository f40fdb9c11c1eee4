/* What flopcast-gpu needs of CUDA besides the back end. */
#include "base/text.h"
#include "base/units.h"
#include "validate/native/cuda_blas.h"
#include "validate/native/gpu/gpu.h"

#include <cuda_runtime_api.h>

const fc_accelerator_backend *const fc_measured_backend = &fc_cuda_backend;

static double attribute(enum cudaDeviceAttr which) {
    int value = 0;
    return cudaDeviceGetAttribute(&value, which, 0) == cudaSuccess ? value : 0;
}

static void set(fc_config *group, const char *key, double value, fc_type type, fc_origin origin) {
    if (value > 0 || type == FC_COUNT)
        fc_config_set(group, key, fc_quantity(value, type).text, NULL)->origin = origin;
}

/* An SM does a fused multiply-add on each of its lanes in each clock. The tensor cores of capabilities 8.0
 * and 9.0 double that in double precision; no others are known to. */
static void set_peaks(fc_config *accelerator, const struct cudaDeviceProp *device) {
    int capability = 10 * device->major + device->minor;
    int lanes = capability == 60 || device->major == 7 || capability == 80 ? 64 : 128;
    double single_peak = 2e3 * attribute(cudaDevAttrClockRate) * device->multiProcessorCount * lanes;
    double vector_peak = single_peak / MAX(attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio), 1);
    set(accelerator, "peak", vector_peak * (capability == 80 || capability == 90 ? 2 : 1), FC_FLOP_RATE,
        FC_ASSUMED);
    set(accelerator, "vector_peak", vector_peak, FC_FLOP_RATE, FC_ASSUMED);
    set(accelerator, "single_peak", single_peak, FC_FLOP_RATE, FC_ASSUMED);
}

void fc_gpu_describe(fc_gpu *gpu) {
    fc_config *accelerator = gpu->accelerator;
    struct cudaDeviceProp device = {0};
    cudaGetDeviceProperties(&device, 0);
    g_autofree char *capability = g_strdup_printf("%d.%d", device.major, device.minor);
    fc_config_set(accelerator, "capability", capability, NULL)->origin = FC_PUBLISHED;
    set(accelerator, "sms", device.multiProcessorCount, FC_COUNT, FC_PUBLISHED);
    set(accelerator, "copy_engines", device.asyncEngineCount, FC_COUNT, FC_PUBLISHED);
    set(accelerator, "memory", (double)device.totalGlobalMem, FC_BYTES, FC_PUBLISHED);
    /* Clocks are in kHz, and memory moves its bus's bits twice in each. */
    set(accelerator, "memory_bandwidth",
        2e3 * attribute(cudaDevAttrMemoryClockRate) * device.memoryBusWidth / 8, FC_BANDWIDTH, FC_PUBLISHED);
    set_peaks(accelerator, &device);
#if CUDART_VERSION >= 12030
    gpu->under_mps = attribute(cudaDevAttrMpsEnabled) > 0;
#else
    gpu->under_mps = g_getenv("CUDA_MPS_PIPE_DIRECTORY") != NULL;
#endif
    gpu->name = fc_valid_text(device.name);
    gpu->memory_bytes = (double)device.totalGlobalMem;
    gpu->missing_blas = fc_cuda_blas_missing();
}
