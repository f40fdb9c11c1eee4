/* What a simulation will cost, from the plan alone. It counts work and reads no timer, so it is the same on
 * every computer. */
#pragma once

#include "engine/core/progress.h"

typedef struct {
    fc_pass_work work;
    double cpu_s;
} fc_pass_cost;

fc_pass_cost fc_cost_of_pass(const fc_job *job, const fc_run_options *options, const fc_pass *pass);

/* The CPU time of a first pass and of those that may follow it. */
double fc_cost_of_passes(const fc_job *job, const fc_run_options *options, const fc_pass *first);
