/* The CUDA back end's own records, shared by its source files. */
#pragma once

#include "validate/native/accelerator.h"
#include "validate/native/cuda_blas.h"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

typedef struct {
    int number;
    const fc_kernel *const *kernels;
    char *failure; /* the first */
    GPtrArray *contexts;
    PFN_cuCtxCreate_v3020 create;
    PFN_cuCtxDestroy_v4000 destroy;
    PFN_cuCtxGetCurrent_v4000 current;
    PFN_cuCtxSetCurrent_v4000 enter;
} fc_cuda_device;

typedef struct {
    fc_cuda_device *owner;
    CUcontext handle;
    bool own; /* and not the process's primary one */
    GPtrArray *streams;
    cudaEvent_t origin; /* which ended at ... */
    double origin_s;

    GMutex lock;           /* over the rest */
    GArray *allocations;   /* see cuda_calls.c */
    fc_cuda_launch launch; /* of a call that is in no stream of the workload's */
    cudaStream_t copies;   /* for messages, which must not wait for such a call */
    fc_cuda_blas *blas;
} fc_cuda_context;

/* At a failure these two return false, and the device keeps its first. fc_cuda_fail takes over the text. */
bool fc_cuda_fail(fc_cuda_device *self, char *text);
bool fc_cuda_ok(fc_cuda_device *self, cudaError_t status, const char *what);

/* Makes it the calling thread's current context. False if the device has failed. */
bool fc_cuda_enter(const fc_cuda_context *in);

/* ---- cuda_calls.c ---- */

/* NULL if the kernel has none. */
fc_gpu_body *fc_cuda_body_of(const fc_kernel *kernel);

/* For a context that has just been made, or has failed to be; and for one that is current and about to go. */
void fc_cuda_calls_init(fc_cuda_context *context);
void fc_cuda_calls_clear(fc_cuda_context *context);

/* As in fc_accelerator_backend. */
void *fc_cuda_memory(void *context, int64_t bytes, fc_allocation kind);
void fc_cuda_ready(void *context, bool with_blas);
bool fc_cuda_compute(void *context, const fc_call *call);
void fc_cuda_copy(void *context, void *to, const void *from, int64_t bytes);
