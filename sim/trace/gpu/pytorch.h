/* The records of a PyTorch profiler (Kineto) trace that a replay needs. Times are its microseconds, and
 * records that belong together have one correlation number. */
#pragma once

#include "trace/gpu/script.h"

typedef enum {
    FC_CALL_OTHER,
    FC_CALL_BLOCKING_COPY,
    FC_CALL_RECORD,
    FC_CALL_FOLLOW,
    FC_CALL_WAIT
} fc_pytorch_call_kind;

typedef struct {
    double correlation, start_us, end_us;
    fc_pytorch_call_kind kind;
} fc_pytorch_call;

typedef struct {
    double correlation, start_us;
    int stream;
    bool pageable;
    fc_operation operation;
    bool issued; /* by the script so far */
} fc_pytorch_work;

/* What a call waited for, or made `stream` wait for. Numbers that do not apply are negative. */
typedef struct {
    double correlation;
    int64_t gpu;
    int stream, event_stream;
    double event_record; /* the correlation of the call that recorded the event */
    bool on_event;
} fc_pytorch_sync;

typedef struct {
    GArray *calls, *work, *syncs;
} fc_pytorch_records;

/* Writes the trace's script and its measured time. It reorders the records. */
void fc_pytorch_script(fc_trace *trace, const fc_pytorch_records *records);
