/* Host threads, and streams of work for the accelerator, with CUDA's meaning. */
#pragma once

#include "flopcast/calls.h"

FC_BEGIN_PUBLIC

/* Runs `body` on each of the job's `host_threads`, and returns when all have. Thread 0 is the rank itself,
 * and only it may send messages. */
typedef void fc_thread_body(fc_rank *thread, int number, void *context);
void fc_parallel(fc_rank *rank, fc_thread_body *body, void *context);

typedef struct fc_stream fc_stream;

/* Work in a default stream runs after all earlier work of its context, and before all later, except that of
 * streams that do not block. */
typedef enum { FC_BLOCKING, FC_NON_BLOCKING, FC_DEFAULT_STREAM } fc_stream_kind;

typedef struct {
    int number;   /* by which the results name the stream */
    int thread;   /* the host thread that fills it */
    int priority; /* a lower number goes first */
    fc_stream_kind kind;
} fc_stream_role;

/* As cudaStreamCreate. Call it in `prepare`. A rank ends only when its streams are empty. */
fc_stream *fc_stream_new(fc_rank *rank, fc_stream_role role);

/* As fc_bulk, on the accelerator or in pinned host memory. */
fc_data fc_stream_bulk(fc_stream *stream, int64_t bytes, bool on_accelerator);

typedef struct {
    int64_t blocks, threads; /* of the grid, and of a block */
    int64_t registers;       /* of a thread */
    int64_t shared_bytes;    /* of a block */
} fc_geometry;

typedef enum { FC_LAUNCH, FC_COPY_IN, FC_COPY_OUT } fc_operation_kind;

typedef struct {
    fc_operation_kind kind;
    const char *name;  /* which must last for the run; NULL for the kernel's */
    const char *where; /* the file and line that describe it, for messages; or NULL */
    int64_t label;     /* its place in the result's list */
    fc_call call;      /* a copy moves m bytes from a to c */
    fc_geometry geometry;

    /* A launch with no kernel has blocks that take this time, and meanwhile want these shares of an SM's
     * arithmetic and of the device's bandwidth. */
    double block_s, sm_share, memory_share;

    /* In a replay: how long it ran on the recording's device, and its call on the host. 0 if unknown. */
    double recorded_s, recorded_call_s;
} fc_operation;

/* A point in a stream is the number of its entries up to there; this one means all so far. Each of the next
 * two calls adds an entry. */
#define FC_STREAM_END INT64_MAX

/* As a kernel launch or cudaMemcpyAsync. */
void fc_enqueue(fc_rank *thread, fc_stream *stream, const fc_operation *operation);

/* Holds `stream` back until `other` has passed a point, as cudaStreamWaitEvent does. */
void fc_stream_follow(fc_rank *thread, fc_stream *stream, fc_stream *other, int64_t point);

/* Blocks the thread until the stream has passed a point, as cudaStreamSynchronize does for its end. */
void fc_stream_wait(fc_rank *thread, fc_stream *stream, int64_t point);

FC_END_PUBLIC
