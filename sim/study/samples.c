#include "study/samples.h"

typedef struct {
    fc_crew *crew;
    fc_plan *plan;
    bool exact;
} sampling;

static fc_result *make_sample(const void *argument, int index, GError **error) {
    const sampling *self = argument;
    fc_run_options options = {.exact = self->exact, .summary = true, .sample = index + 1};
    return fc_crew_simulate(self->crew, self->plan, &options, error);
}

bool fc_add_samples(fc_crew *crew, fc_plan *plan, bool exact, int count, fc_result *run, GError **error) {
    double each_s = fc_plan_cost(plan, &(fc_run_options){.exact = exact});
    g_autoptr(GPtrArray) samples =
        fc_crew_run(crew, (fc_crew_order){make_sample, &(sampling){crew, plan, exact}, count, each_s}, error);
    if (!samples || !run)
        return samples != NULL;
    g_autofree double *times_s = g_new(double, samples->len);
    for (guint i = 0; i < samples->len; i++)
        times_s[i] = ((const fc_result *)samples->pdata[i])->time_s;
    return fc_result_set_samples(run, plan, times_s, count, error);
}
