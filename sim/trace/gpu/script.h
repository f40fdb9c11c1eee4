/* What a host did with one GPU, as steps in order. The readers of GPU traces write it. */
#pragma once

#include "trace/trace.h"

typedef enum { FC_STEP_RUN, FC_STEP_FOLLOW, FC_STEP_WAIT } fc_gpu_step_kind;

typedef struct {
    fc_gpu_step_kind kind;
    double before_s; /* of the host's own work */
    int stream, other;
    int64_t point; /* of `other`, or for a wait of `stream` */
    fc_operation operation;

    /* For comparison alone. */
    double start_s;
    double delay_s; /* from the return of its call to its start; not a number where the trace has no calls */
} fc_gpu_step;

typedef struct {
    fc_stream_role role;
    int64_t entries;
} fc_gpu_stream;

typedef struct {
    GArray *steps, *streams;
    GHashTable *slots; /* of the streams, by number */
    GStringChunk *texts;
    bool has_calls;

    int64_t gpu;       /* the one that is replayed; -1 until it is known */
    int64_t elsewhere; /* operations on others */
} fc_gpu_script;

/* Gives the trace an empty script. */
bool fc_gpu_script_begin(fc_trace *trace, const fc_config *settings, GError **error);

/* Whether an operation on that GPU belongs in the script. Unless the job names one, the first is taken. */
bool fc_gpu_script_takes(fc_gpu_script *script, int64_t gpu);

/* The slot of the stream with that number, which is made if need be. */
int fc_gpu_script_stream(fc_gpu_script *script, int number, fc_stream_kind kind);

/* Refuses figures that no GPU gives, copies the name, and sets `where` to that line. */
bool fc_gpu_script_admit(fc_trace *trace, fc_operation *operation, int64_t line, GError **error);

void fc_gpu_script_add(fc_gpu_script *script, fc_gpu_step step);
bool fc_gpu_script_end(fc_trace *trace, GError **error);

static inline fc_gpu_step *fc_gpu_step_at(const fc_gpu_script *script, int64_t index) {
    return &g_array_index(script->steps, fc_gpu_step, index);
}

static inline fc_gpu_stream *fc_gpu_stream_at(const fc_gpu_script *script, int slot) {
    return &g_array_index(script->streams, fc_gpu_stream, slot);
}

/* A number of a trace as a count, or -1 if it is none. */
static inline int64_t fc_as_count(double number) {
    return number >= 0 && number <= 0x1p53 ? (int64_t)number : -1;
}
