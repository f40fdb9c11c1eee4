/* Makes flopcast-gpu measure a host thread, so that all of it but CUDA is tested without a GPU. */
#include "validate/native/gpu/gpu.h"

const fc_accelerator_backend *const fc_measured_backend = &fc_host_backend;

const char *fc_gpu_describe(fc_config *accelerator, bool *under_mps) {
    fc_config_set(accelerator, "peak", "10 Gflop/s", NULL);
    fc_config_set(accelerator, "memory", "1 GiB", NULL);
    fc_config_override(accelerator, "link.bandwidth", "1 GB/s", NULL, NULL);
    *under_mps = false;
    return "A host thread";
}
