#include "study/explain.h"

#include "base/child.h"
#include "base/units.h"
#include "engine/engine.h"
#include "study/seeds.h"
#include "study/what_if.h"

#include <math.h>

enum { AS_IT_IS, FIRST_CHANGE };

typedef struct {
    const fc_job *job;
    const fc_run_options *options;
    const GArray *changes;
} inquiry;

static json_t *simulate_case(const void *argument, int index, int shift, GError **error) {
    const inquiry *asked = argument;
    const fc_job *job = asked->job;
    if (index == AS_IT_IS && shift == 0)
        return fc_simulate(job,
                           &(fc_run_options){.exact = asked->options->exact,
                                             .summary = true,
                                             .profile = asked->options->profile,
                                             .critical_path = true},
                           error);
    if (index == AS_IT_IS)
        return fc_simulate_shifted(job, asked->options->exact, shift, error);
    g_autoptr(fc_job) changed =
        fc_what_if_job(&g_array_index(asked->changes, fc_what_if, index - FIRST_CHANGE), job, error);
    return changed ? fc_simulate_shifted(changed, asked->options->exact, shift, error) : NULL;
}

static json_t *with_own_seed(const void *argument, int index, GError **error) {
    return simulate_case(argument, index, 0, error);
}

/* Sets the gain of each case. The changes get more seeds only if the job's noise would blur their gains. */
static bool measure(fc_seeds *seeds, const json_t *runs, fc_gain *gains, fc_gain *noise, GError **error) {
    const double slight = 0.002;
    const json_t *as_it_is = json_array_get(runs, AS_IT_IS);
    double enough = fmax(slight, fc_run_error(as_it_is));
    if (!fc_seeds_noise(seeds, AS_IT_IS, enough, noise, error))
        return false;
    g_autoptr(GArray) blurred = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = FIRST_CHANGE; i < (int)json_array_size(runs); i++) {
        gains[i] = fc_gain_between(as_it_is, json_array_get(runs, (size_t)i), fc_run_merit, noise->margin);
        /* What a slow node hides of the noise comes out when it is repaired. */
        bool reshapes = noise->seeds > 1 && fabs(gains[i].gain) > 0.1;
        g_array_append_vals(blurred, &i, noise->margin > enough || reshapes);
    }
    return fc_seeds_pair(seeds, AS_IT_IS, blurred, gains, error);
}

/* That more of something seems to slow a run shows how far small shifts in timing can move it. */
static double largest_false_loss(const GArray *changes, const fc_gain *gains) {
    double loss = 0;
    for (guint i = 0; i < changes->len; i++)
        if (g_array_index(changes, fc_what_if, i).cannot_harm)
            loss = fmax(loss, -gains[FIRST_CHANGE + i].gain);
    return loss;
}

static json_t *sentence_on(const fc_what_if *change, fc_gain gain) {
    if (fc_gain_is_clear(gain))
        return json_sprintf("%s would make it %s %s.", change->what,
                            fc_percentage(fabs(gain.gain), gain.margin).text,
                            gain.gain > 0 ? "faster" : "slower");
    fc_label figure = fc_percentage(gain.gain, gain.margin);
    return g_str_equal(figure.text, "0.0 %")
               ? json_sprintf("%s would make no clear difference.", change->what)
               : json_sprintf("%s would make no clear difference: %s.", change->what, figure.text);
}

static json_t *describe_gain(const fc_job *job, const fc_what_if *change, fc_gain gain) {
    json_t *entry =
        json_pack("{s:s, s:f, s:f, s:i, s:b, s:o, s:O}", "resource", change->resource, "gain", gain.gain,
                  "margin", gain.margin, "seeds", gain.seeds, "within_noise", !fc_gain_is_clear(gain),
                  "sentence", sentence_on(change, gain), "overrides", change->overrides);
    if (change->type >= 0)
        json_object_set_new(entry, "node_type", json_string(job->platform->types[change->type].name));
    if (change->node >= 0)
        json_object_set_new(entry, "node", json_integer(change->node));
    return entry;
}

json_t *fc_explain(const fc_job *job, const fc_run_options *options, int workers, GError **error) {
    g_autoptr(GArray) changes = fc_what_ifs_for(job);
    inquiry asked = {job, options, changes};
    g_autoptr(json_t) runs = fc_run_in_children(with_own_seed, &asked, FIRST_CHANGE + (int)changes->len,
                                                workers, options->progress, error);
    if (!runs)
        return NULL;
    g_auto(fc_seeds) seeds = {simulate_case, &asked, fc_run_merit, workers, options->progress};
    fc_seeds_begin(&seeds, runs);
    g_autofree fc_gain *gains = g_new0(fc_gain, json_array_size(runs));
    fc_gain noise;
    if (!measure(&seeds, runs, gains, &noise, error))
        return NULL;
    double shift = largest_false_loss(changes, gains);
    json_t *entries = json_array();
    for (guint i = 0; i < changes->len; i++) {
        fc_gain gain = gains[FIRST_CHANGE + i];
        gain.margin = fmax(gain.margin, shift);
        json_array_append_new(entries, describe_gain(job, &g_array_index(changes, fc_what_if, i), gain));
    }
    fc_sort_by_number(entries, "gain", true);
    return json_pack("{s:[O], s:o, s:f, s:i}", "runs", json_array_get(runs, AS_IT_IS), "gains", entries,
                     "noise", fmax(noise.margin, shift), "seeds", noise.seeds);
}
