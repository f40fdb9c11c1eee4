/* The descriptor of a kernel, and the operands of a call. Shipped kernels and those of plug-ins are alike. */
#pragma once

#include "flopcast/public.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The memory that a buffer lies in. An operand that a call does not have is nowhere. */
typedef enum { FC_NOWHERE, FC_IN_HOST, FC_IN_ACCELERATOR } fc_memory;

/* A position in a buffer. Where `base` is NULL the buffer has a size and no storage. */
typedef struct {
    void *base;
    int64_t offset; /* bytes */
    int64_t ld;     /* doubles from one column to the next, in a matrix */
    fc_memory memory;
    bool fresh; /* a receive into it pays for its page faults as the data arrives; see fc_first_touch */
} fc_data;

static inline fc_data fc_control(void *memory) {
    return (fc_data){memory, 0, 0, memory ? FC_IN_HOST : FC_NOWHERE};
}

static inline fc_data fc_skip(fc_data data, int64_t bytes) {
    data.offset += bytes;
    return data;
}

static inline int64_t fc_doubles(int64_t count) {
    return count * (int64_t)sizeof(double);
}

static inline fc_data fc_matrix(fc_data data, int64_t ld) {
    data.ld = ld > 1 ? ld : 1;
    return data;
}

static inline fc_data fc_at(fc_data matrix, int64_t row, int64_t column) {
    return fc_skip(matrix, fc_doubles(row + column * matrix.ld));
}

static inline void *fc_address(fc_data data) {
    return data.base ? (char *)data.base + data.offset : NULL;
}

typedef struct fc_kernel fc_kernel;

/* Each kernel's descriptor says what it makes of these. Only m, n and k decide its cost. */
typedef struct {
    const fc_kernel *kernel;
    int64_t m, n, k;
    fc_data a, b, c;
    int64_t option[4];
    int threads; /* that a threaded or divisible kernel is to run on; 0 for the kernel's usual number */
    int sharers; /* the node's ranks that draw on its memory meanwhile, this one included; 0 for all */
} fc_call;

/* What goes between CUDA's <<< and >>>. */
typedef struct {
    unsigned blocks, threads;
    size_t shared_bytes;
    void *stream; /* a cudaStream_t of the current context */
} fc_cuda_launch;

/* Launches the call, and returns a cudaError_t. Before the timed part it is called in each context with no
 * blocks and an empty call, and should then only load its code. It must work on any grid. If it returns
 * cudaErrorNotSupported, the call runs on the cores. */
typedef int fc_gpu_body(const fc_call *call, const fc_cuda_launch *launch);

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): plug-ins may give the members in order */
struct fc_kernel {
    const char *name;
    bool threaded;                                 /* it runs on all the rank's threads, and not on one */
    double (*flops)(double m, double n, double k); /* NULL if it only moves data */
    double (*bytes)(double m, double n, double k); /* to and from memory */
    /* What a simulated call does to control data, in place of the body; NULL for nothing. */
    void (*stand_in)(const fc_call *call, uint64_t seed);
    double share_of_dgemm; /* its usual rate on a core, where a platform states none; 0 for DGEMM's */
    bool single;           /* its flops are in single precision */
    void (*body)(const fc_call *call); /* what a real run does on a CPU */
    fc_gpu_body *gpu_body;             /* optional: what a real run does on a GPU */

    /* Optional: its bytes on an accelerator, which does not read a cache line that it is about to overwrite.
     */
    double (*accelerator_bytes)(double m, double n, double k);
    bool matrix;    /* an accelerator runs it on its matrix units, and not on its vector units */
    bool divisible; /* it is not threaded, but runs on a call's `threads` if that asks for some */
};
