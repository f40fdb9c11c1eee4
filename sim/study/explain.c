#include "study/explain.h"

#include "base/child.h"
#include "engine/engine.h"
#include "study/what_if.h"

#include <math.h>

enum { AS_IT_IS, ANOTHER_SEED, FIRST_CHANGE };

/* A gain that would print as 0.0 %. */
static const double least_gain = 0.0005;

typedef struct {
    const fc_job *job;
    const fc_run_options *options;
    const GArray *changes;
} inquiry;

/* This runs in a process of its own, so the platform that it changes is a copy. */
static json_t *simulate_case(const void *argument, int index, GError **error) {
    const inquiry *asked = argument;
    fc_job job = *asked->job;
    fc_run_options options = {.exact = asked->options->exact,
                              .summary = true,
                              .profile = index == AS_IT_IS && asked->options->profile,
                              .critical_path = index == AS_IT_IS};
    job.seed += index == ANOTHER_SEED;
    if (index >= FIRST_CHANGE) {
        const fc_what_if *change = &g_array_index(asked->changes, fc_what_if, index - FIRST_CHANGE);
        change->apply(change, (fc_platform *)job.platform);
    }
    return fc_simulate(&job, &options, error);
}

static double gain_of(const json_t *results, size_t index) {
    double time_s = fc_number_in(json_array_get(results, index), "time_s");
    return time_s > 0 ? fc_number_in(json_array_get(results, AS_IT_IS), "time_s") / time_s - 1 : 0;
}

static json_t *describe_gain(const fc_job *job, const fc_what_if *change, double gain, double noise) {
    bool tells = fabs(gain) > fmax(noise, least_gain);
    json_t *entry = json_pack("{s:s, s:f, s:b, s:o}", "resource", change->resource, "gain", gain,
                              "within_noise", !tells, "sentence",
                              tells ? json_sprintf("%s would make it %.1f %% %s.", change->what,
                                                   100 * fabs(gain), gain > 0 ? "faster" : "slower")
                                    : json_sprintf("%s would make no clear difference.", change->what));
    if (change->type >= 0)
        json_object_set_new(entry, "node_type", json_string(job->platform->types[change->type].name));
    if (change->node >= 0)
        json_object_set_new(entry, "node", json_integer(change->node));
    return entry;
}

json_t *fc_explain(const fc_job *job, const fc_run_options *options, GError **error) {
    g_autoptr(GArray) changes = fc_what_ifs_for(job);
    g_autoptr(json_t) results =
        fc_run_in_children(simulate_case, &(inquiry){job, options, changes}, FIRST_CHANGE + (int)changes->len,
                           0, options->progress, error);
    if (!results)
        return NULL;
    double noise = fabs(gain_of(results, ANOTHER_SEED));
    /* That more of something seems to slow a run shows how far small shifts in timing can move it. */
    for (guint i = 0; i < changes->len; i++)
        if (g_array_index(changes, fc_what_if, i).cannot_harm)
            noise = fmax(noise, -gain_of(results, FIRST_CHANGE + i));
    json_t *gains = json_array();
    for (guint i = 0; i < changes->len; i++)
        json_array_append_new(gains, describe_gain(job, &g_array_index(changes, fc_what_if, i),
                                                   gain_of(results, FIRST_CHANGE + i), noise));
    fc_sort_by_number(gains, "gain", true);
    return json_pack("{s:[O], s:o, s:f}", "runs", json_array_get(results, AS_IT_IS), "gains", gains, "noise",
                     noise);
}
