/* What does a real rank's accelerator work: a host thread, or a GPU. */
#pragma once

#include "trace/event.h"

#include <glib.h>
#include <time.h>

static inline double fc_native_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A device owns its contexts, and they their streams and memory. After a failure calls do nothing, and
 * `close` tells of it. Any thread may call. */
typedef struct {
    const char *name;
    bool serial; /* it does one thing at a time, and timing that does not disturb it */

    /* How many devices this host has. If none, `why` gets the reason. */
    int (*count)(const char **why);
    void *(*open)(int number, const fc_kernel *const *kernels); /* those that it may be asked to launch */
    char *(*close)(void *device);

    void *(*context_new)(void *device, bool own);
    void *(*memory)(void *context, int64_t bytes, bool on_device);
    void (*multiply)(void *context, const fc_call *dgemm); /* on operands in the host's memory; it blocks */

    void *(*stream_new)(void *context, fc_stream_role role);
    /* Unless `timed` is NULL, it has its start and end by fc_native_clock once `collect` has been called. */
    void (*submit)(void *stream, const fc_operation *operation, fc_event *timed);
    void (*follow)(void *stream, void *other); /* all that `other` has been given so far */
    void (*wait)(void *stream);
    void (*collect)(void *device);
} fc_accelerator_backend;

extern const fc_accelerator_backend fc_host_backend, fc_cuda_backend;
