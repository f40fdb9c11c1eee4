/* A trace that a batch replays, and the machine that it is taken to have been made on. */
#pragma once

#include "job/job.h"
#include "trace/trace.h"

typedef struct {
    fc_trace *trace;
    fc_platform *host, *device; /* the second is NULL where it is the first */
    fc_recording recording;
    json_t *note;
} fc_replay;

/* Reads the trace that a job's settings name. Without a platform, they get the shipped GPU that it was made
 * on. */
fc_replay *fc_replay_open(fc_config *settings, GError **error);

/* Gives settings without a layout the recording's numbers of ranks on its nodes, if the platform has room for
 * that. */
bool fc_replay_keep_placement(const fc_replay *replay, const fc_platform *platform, fc_config *settings);

/* Such a layout fills one node after the other. This moves each rank to the node that it had. */
void fc_replay_place(const fc_replay *replay, fc_job *job);
void fc_replay_free(fc_replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_replay, fc_replay_free)
