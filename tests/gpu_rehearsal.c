/* Makes flopcast-gpu measure a host thread, so that all of it but CUDA is tested without a GPU. */
#include "validate/native/gpu/gpu.h"

const fc_accelerator_backend *const fc_measured_backend = &fc_host_backend;

void fc_gpu_describe(fc_gpu *gpu) {
    fc_config_set(gpu->accelerator, "peak", "10 Gflop/s", NULL);
    fc_config_set(gpu->accelerator, "memory", "1 GiB", NULL);
    fc_config_override(gpu->accelerator, "link.bandwidth", "1 GB/s", NULL, NULL);
    gpu->name = "A host thread";
    gpu->memory_bytes = 0x1p30;
}
