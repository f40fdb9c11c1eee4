/* The simulator: the runtime header, implemented on a modelled machine. */
#pragma once

#include "result/observers/observers.h"

/* Simulates a job that has a platform, in a process of its own since SimGrid can start only once in each. */
fc_result *fc_simulate_job(const fc_job *job, const fc_run_options *options, GError **error);

static inline json_t *fc_json_of_run(fc_result *result) {
    json_t *run = result ? fc_result_json(result) : NULL;
    fc_result_free(result);
    return run;
}
