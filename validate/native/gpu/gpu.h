/* flopcast-gpu: one rank, with no MPI, that measures an accelerator. */
#pragma once

#include "validate/native/rank.h"

/* The program's own. Its rehearsal in the tests has a host thread. */
extern const fc_accelerator_backend *const fc_measured_backend;

/* Sets the keys of a platform's accelerator that the device states itself. Returns its name. */
const char *fc_gpu_describe(fc_config *accelerator, bool *under_mps);

/* The time of one of our own lines "WORKLOAD KEY=VALUE ...", whose result is checked; or -1 and an error.
 * Unless `events` is NULL, they are written there. */
double fc_gpu_run(const char *line, FILE *events, GError **error);

/* Sets the figures of a platform's accelerator that runs of their own can show. */
bool fc_gpu_probe(fc_config *accelerator, int rounds, bool under_mps, GError **error);

/* Those of the two workloads that it is linked with. */
const fc_kernel_table *fc_gpu_kernels(void);
