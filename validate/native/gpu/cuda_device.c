/* What flopcast-gpu needs of CUDA besides the back end. */
#include "base/text.h"
#include "base/units.h"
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

const char *fc_gpu_describe(fc_config *accelerator, bool *under_mps) {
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
    int lanes =
        device.major == 7 || (device.minor == 0 && (device.major == 6 || device.major == 8)) ? 64 : 128;
    double single_peak = 2e3 * attribute(cudaDevAttrClockRate) * device.multiProcessorCount * lanes;
    set(accelerator, "single_peak", single_peak, FC_FLOP_RATE, FC_ASSUMED);
    set(accelerator, "peak", single_peak / MAX(attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio), 1),
        FC_FLOP_RATE, FC_ASSUMED);
#if CUDART_VERSION >= 12030
    *under_mps = attribute(cudaDevAttrMpsEnabled) > 0;
#else
    *under_mps = g_getenv("CUDA_MPS_PIPE_DIRECTORY") != NULL;
#endif
    return fc_valid_text(device.name);
}
