/* The `run` command of either program: a batch of jobs, run in order and printed. */
#pragma once

#include "cli/command.h"

typedef struct {
    int launched; /* the processes of a real run; 0 for a simulation */
    bool silent;
    fc_result *(*run)(const fc_plan *plan, const fc_run_options *options, GError **error);
    bool (*agree)(GError **error); /* whether all processes may go on; NULL if there is only this one */
    bool replays;                  /* the first word must be a trace, as it otherwise may */

    /* Of a simulation; NULL for a real run. */
    double (*cost)(const fc_plan *plan, const fc_run_options *options);
    bool (*add_samples)(fc_crew *crew, fc_plan *plan, bool exact, int count, fc_result *run, GError **error);
} fc_runner;

bool fc_run_batch(const fc_runner *runner, const fc_arguments *arguments, GError **error);
