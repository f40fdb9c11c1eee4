/* flopcast-gpu: one rank, with no MPI, that measures an accelerator. */
#pragma once

#include "validate/native/rank.h"

/* The program's own. Its rehearsal in the tests has a host thread. */
extern const fc_accelerator_backend *const fc_measured_backend;

/* The device, and what has been found out about it so far. */
typedef struct {
    fc_config *host, *accelerator; /* the groups of its platform */
    int rounds;
    bool quick;
    GError **error; /* once it is set, nothing more is measured */

    const char *name;
    bool under_mps;
    double memory_bytes;      /* the device's at first, and then what a run may take */
    const char *missing_blas; /* why it has no DGEMM, or NULL */
    double latency_s, bandwidth, dgemm_rate;
} fc_gpu;

/* Sets what the device states itself. */
void fc_gpu_describe(fc_gpu *gpu);

/* Sets a measured figure, at a path such as "link.latency". One that makes no sense is left out. */
void fc_gpu_set(const fc_gpu *gpu, fc_config *group, const char *path, double value, fc_type type);

/* The time of one of our own lines "WORKLOAD KEY=VALUE ...", whose result is checked; or -1 and an error.
 * Unless `events` is NULL, they are written there. */
double fc_gpu_run(const char *line, FILE *events, GError **error);

/* Measures the host link, the driver's costs and the radar kernels, by runs of their own. */
void fc_gpu_probe(fc_gpu *gpu);

/* Measures DGEMM and the memory's bandwidth, on the device and on one core of the host. It comes second. */
void fc_gpu_rate(fc_gpu *gpu);

/* Those that it can time. The list ends with NULL. */
extern const char *const fc_gpu_workloads[];

/* A list of {"job", "times_s": []} for some of them, at sizes that suit the rates that were measured. */
json_t *fc_gpu_jobs(const fc_gpu *gpu, const char *const *workloads);

/* Those of the workloads that it is linked with. */
const fc_kernel_table *fc_gpu_kernels(void);
