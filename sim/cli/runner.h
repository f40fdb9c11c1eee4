/* The `run` command of either program: a batch of jobs, run in order and printed. */
#pragma once

#include "cli/command.h"
#include "result/observers.h"

typedef struct {
    int launched; /* as for fc_job_new */
    bool silent;
    json_t *(*run)(fc_job *job, const fc_run_options *options, GError **error);
    bool (*agree)(GError **error); /* whether all processes may go on; NULL if there is only this one */
    bool replays;                  /* as in fc_order */
} fc_runner;

bool fc_run_batch(const fc_runner *runner, const fc_arguments *arguments, GError **error);
