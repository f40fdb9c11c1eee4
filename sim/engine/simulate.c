/* The library's way into the engine. */
#include "engine/engine.h"
#include "job/request.h"

enum { MOST_SAMPLES = 1000 };

fc_result *fc_simulate(const fc_plan *plan, const fc_run_options *options, GError **error) {
    static const fc_run_options plain = {0};
    options = options ? options : &plain;
    fc_job job = *plan->job;
    job.seed += options->seed_shift;
    if (job.launched > 0)
        fc_refuse(error, NULL, "this plan is for a real run, and cannot be simulated");
    else if (options->samples < 0 || options->samples == 1 || options->samples > MOST_SAMPLES)
        fc_refuse(error, "samples", "expected 0, or a whole number from 2 to %d", MOST_SAMPLES);
    else {
        g_autoptr(fc_result) result = fc_simulate_job(&job, options, error);
        if (result && (options->samples == 0 || fc_add_samples(result, &job, options, error)))
            return g_steal_pointer(&result);
    }
    return NULL;
}
