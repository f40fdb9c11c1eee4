/* A measured trace, of whatever format, as a workload can replay it. */
#pragma once

#include "base/config.h"
#include "base/json.h"
#include "base/text.h"
#include "flopcast/flopcast.h"
#include "flopcast/simulator.h"
#include "result/result.h"

#define FC_MPI_TRACE "mpi"
#define FC_GPU_TRACE "gpu"

typedef struct fc_trace fc_trace;

typedef struct {
    const char *name;
    bool (*recognises)(const char *path, const char *head); /* the start of its text; "" for a folder */
    bool (*read)(fc_trace *trace, const fc_config *settings, GError **error);
} fc_trace_format;

struct fc_trace {
    char *path;
    const fc_trace_format *format;
    const char *kind;  /* by which the workload that replays it is found; see fc_input */
    GChecksum *digest; /* of all that was read */
    double measured_s; /* 0 if it holds no times */
    char *device_name; /* of the GPU that it was made on, or NULL */
    int ranks;         /* of an MPI trace */
    int *nodes;        /* of each, numbered from 0; NULL if it does not say */
    GPtrArray *hosts;  /* the same by name */
    bool in_flops;     /* its work is, and not in seconds */
    json_t *contents;  /* sentences on what it holds, ... */
    json_t *notes;     /* ... and on what a replay leaves out */
    void *content;
    void (*free_content)(void *content);
    void (*compare)(const fc_trace *trace, fc_result *run); /* adds more of what was measured; may be NULL */
};

/* The formats, in the order in which they are tried. A new one needs only its name here. */
#define FC_TRACE_FORMATS(each)                                                                               \
    each(fc_otf2_format), each(fc_simgrid_format), each(fc_pytorch_format), each(fc_nvprof_format)
extern const fc_trace_format FC_TRACE_FORMATS(FC_NAME);

/* `settings` are the job's, some of which may choose a part of the trace. */
fc_trace *fc_trace_read(const char *path, const fc_config *settings, GError **error);
void fc_trace_free(fc_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_trace, fc_trace_free)

/* Adds what was measured to a run of it. */
void fc_trace_compare(const fc_trace *trace, fc_result *run);

/* The keys of every replay. */
#define FC_TRACE_SETTINGS                                                                                    \
    {"trace", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the trace's path, relative to the job file", NULL}, {         \
        "recorded_on", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the platform on which the trace was recorded", NULL  \
    }
