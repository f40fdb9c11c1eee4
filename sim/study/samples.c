#include "study/samples.h"

#include "base/child.h"
#include "base/random.h"
#include "base/statistics.h"
#include "engine/engine.h"
#include "model/kernel_cost.h"

typedef struct {
    const fc_job *job;
    bool exact;
} order;

static json_t *simulate_sample(const void *argument, int index, GError **error) {
    const order *ordered = argument;
    fc_job job = *ordered->job;
    job.seed = (int64_t)(fc_hash((uint64_t)job.seed, (uint64_t)index) >> 11U);
    g_autofree double *speeds = g_new(double, (size_t)job.ranks);
    for (int rank = 0; rank < job.ranks; rank++) {
        int node = job.places[rank].node;
        speeds[rank] = 1 / fc_variation_factor(fc_type_of(job.platform, node)->drift,
                                               fc_hash((uint64_t)job.seed, (uint64_t)node));
    }
    return fc_simulate(
        &job, &(fc_run_options){.exact = ordered->exact, .summary = true, .rank_speeds = speeds}, error);
}

static bool states_variation(const fc_platform *platform) {
    for (const fc_node_type *type = platform->types; type < platform->types + platform->type_count; type++)
        for (int slot = 0; fc_kernels[slot]; slot++)
            if (type->drift > 0 || type->kernels[slot].variation > 0 ||
                type->accelerator.kernels[FC_DGEMM_SLOT].variation > 0)
                return true;
    return false;
}

bool fc_add_samples(json_t *run, const fc_job *job, const fc_run_options *options, int count,
                    GError **error) {
    g_autoptr(json_t) results = fc_run_in_children(simulate_sample, &(order){job, options->exact}, count, 0,
                                                   options->progress, error);
    if (!results)
        return false;
    g_autoptr(GArray) times = fc_samples_new();
    json_t *each = json_array();
    for (size_t i = 0; i < json_array_size(results); i++) {
        fc_samples_add(times, fc_number_in(json_array_get(results, i), "time_s"));
        json_array_append(each, json_object_get(json_array_get(results, i), "time_s"));
    }
    json_object_set_new(run, "samples",
                        json_pack("{s:i, s:f, s:f, s:f, s:o}", "count", count, "low_s",
                                  fc_quantile(times, 0.05), "median_s", fc_median(times), "high_s",
                                  fc_quantile(times, 0.95), "times_s", each));
    if (!states_variation(job->platform))
        json_array_append_new(json_object_get(run, "notes"),
                              json_string("The platform states no variation and no drift, so the samples "
                                          "differ only in the workload's own random choices."));
    return true;
}
