/* Timed kernels in streams: a regular pattern of them, or a list. */
#pragma once

#include "flopcast/flopcast.h"
#include "workloads/workloads.h"

enum { FC_MAX_STREAMS = 65536, FC_MAX_STREAM_ENTRIES = 1000000 };
enum { FC_IN_ISSUE, FC_IN_WAIT };

typedef struct {
    const char *where;
    const char *name, *after;
    int64_t stream, priority, copy_in, copy_out;
    fc_geometry geometry;
    double block_s, sm_share, memory_share, at_s;

    /* Worked out from the whole list. */
    int64_t slot;    /* its stream's place among those in use */
    int64_t point;   /* in that stream, after its kernel */
    int64_t follows; /* the launch that `after` names, or -1 */
} fc_listed_launch;

typedef struct {
    int64_t streams, kernels, order, host_threads, copy_bytes, ranks;
    double kernel_s, sm_share, memory_share;
    fc_geometry geometry;
    fc_records launches;
    int64_t slots; /* the streams in use */
} fc_streams_settings;

/* A stream, with a buffer at either end of its copies. */
typedef struct {
    fc_stream *stream;
    fc_data host, device;
} fc_lane;

typedef struct {
    fc_rank *rank;
    const fc_streams_settings *settings;
    fc_lane *lanes;
    char (*names)[24]; /* of a pattern's kernels */
} fc_streams_state;

fc_lane fc_lane_new(fc_rank *rank, fc_stream_role role, int64_t bytes);
void fc_lane_copy(fc_rank *thread, const fc_lane *lane, fc_operation_kind kind, int64_t bytes, int64_t label);

/* ---- launch_list.c ---- */

extern const fc_setting fc_listed_launch_settings[];

/* Fills in what follows from the whole list, or refuses it. */
void fc_launch_list_plan(fc_streams_settings *settings, fc_demand *demand);
fc_operation fc_launch_list_at(const fc_streams_settings *settings, int64_t index);
double fc_launch_list_memory(const fc_streams_settings *settings);
void fc_launch_list_prepare(fc_streams_state *state);
fc_thread_body fc_launch_list_issue;
