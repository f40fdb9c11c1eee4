/* A trace that a request replays, and the machine that it is taken to have been made on. */
#pragma once

#include "job/context.h"
#include "job/job.h"

/* What a platform is made from: enough to make it again, with a plug-in's kernels or further overrides. */
typedef struct {
    const char *name; /* interned */
    const fc_config *file;
    fc_overrides *overrides;
} fc_platform_recipe;

typedef struct {
    fc_platform *host, *device; /* the second is NULL where it is the first */
    fc_recording recording;
    json_t *note;
} fc_replay;

/* Reads the trace that a job's settings name, and finds the workload that replays it. `platform` is one
 * in place of theirs, or NULL. With neither, they get the shipped GPU that the trace was made on. */
fc_replay *fc_replay_open(fc_context *context, fc_config *settings, const fc_platform_recipe *platform,
                          const fc_loaded **loaded, GError **error);
void fc_replay_free(fc_replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_replay, fc_replay_free)

/* As fc_job_new. Without a layout, the ranks share nodes as in the recording, if the platform has room for
 * that. */
fc_job *fc_replay_job(const fc_replay *replay, fc_job basis, fc_config *settings, GError **error);
