/* The simulator: the runtime header, implemented on a modelled machine. */
#pragma once

#include "result/observers/observers.h"

/* Simulates a job that has a platform, in a process of its own since SimGrid can start only once in each. */
fc_result *fc_simulate_job(const fc_job *job, const fc_run_options *options, GError **error);

/* About the CPU time of that, without `samples`. */
double fc_job_cost(const fc_job *job, const fc_run_options *options);
