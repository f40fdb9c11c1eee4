/* An interval for a prediction, from the variation that its platform states. */
#pragma once

#include "result/observers.h"

/* Simulates the job `count` more times, each with another seed and each node at a speed drawn from its drift,
 * and adds `samples` to its RUN. */
bool fc_add_samples(json_t *run, const fc_job *job, const fc_run_options *options, int count, GError **error);
