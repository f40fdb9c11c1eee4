/* What does a real rank's accelerator work: a host thread, or a GPU. */
#pragma once

#include "kernels/libraries.h"
#include "trace/event.h"

#include <glib.h>
#include <string.h>
#include <time.h>

static inline double fc_native_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Whole cache lines within `memory`, which is a line longer than `bytes`. Zeroing them now keeps page faults
 * out of the timed part. */
static inline void *fc_touched_lines(char *memory, int64_t bytes) {
    memory += FC_CACHE_LINE - (uintptr_t)memory % FC_CACHE_LINE;
    explicit_bzero(memory, (size_t)bytes);
    return memory;
}

typedef enum {
    FC_PINNED,      /* the host's, which the device can reach over its link */
    FC_DEVICE_ONLY, /* which the host cannot touch */
    FC_MANAGED      /* the device's, which the host can touch too */
} fc_allocation;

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
    const char *(*failure)(void *context);                             /* of its device so far, or NULL */
    void *(*memory)(void *context, int64_t bytes, fc_allocation kind); /* zeroed */

    /* Does before the timed part what the first calls would otherwise do: it moves managed memory to the
     * device, and starts the library of dense algebra. */
    void (*ready)(void *context, bool with_blas);
    /* It blocks. False if the device declines the call, which the caller must then make on the host. */
    bool (*compute)(void *context, const fc_call *call);
    /* Between the host's memory and the device's; it blocks. NULL if MPI can take any of them as it is. */
    void (*copy)(void *context, void *to, const void *from, int64_t bytes);

    void *(*stream_new)(void *context, fc_stream_role role);
    /* Unless `timed` is NULL, it has its start and end by fc_native_clock once `collect` has been called. */
    void (*submit)(void *stream, const fc_operation *operation, fc_event *timed);
    void (*follow)(void *stream, void *other); /* all that `other` has been given so far */
    void (*wait)(void *stream);
    void (*collect)(void *device);
} fc_accelerator_backend;

extern const fc_accelerator_backend fc_host_backend, fc_cuda_backend;
