/* What lies behind a request and a plan. A job file is overridden by an input file, and both by keys. */
#pragma once

#include "base/overrides_lists.h"
#include "job/context.h"
#include "job/replay.h"

/* A request with its files read. Plans share it, by g_rc_box_acquire. */
typedef struct {
    const fc_loaded *loaded;
    fc_platform *platform; /* NULL for a real run without one */
    fc_replay *replay;     /* NULL unless it replays a trace */
    fc_config *settings;   /* common to all runs */
    fc_config *lists;      /* of the input file: a run takes one value from each; or NULL */
    int runs;
    json_t *notes; /* on the input file, or NULL */
} fc_opened;

struct fc_job_request {
    fc_context *context;
    fc_config *file; /* the job file, or a group that names the workload or the trace */
    fc_overrides *keys;
    fc_platform_recipe platform; /* that was given in place of a name; otherwise zeros */
    char *input;
    int processes;
    fc_engine_choice engine;
    fc_opened *opened; /* NULL until it is needed, and after each change */
    fc_lists *lists;   /* the same */
};

struct fc_plan {
    fc_opened *opened;
    fc_job *job;

    /* Each is made when it is first asked for. */
    fc_result *outline;
    char *digest;
    GArray *improvements;
};

fc_opened *fc_job_request_open(fc_job_request *request, GError **error);
void fc_opened_release(fc_opened *opened);

/* The job that the first word names, with the others as its keys. */
fc_job_request *fc_request_of_words(fc_context *context, char *const *words, GError **error);
