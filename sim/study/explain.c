#include "study/explain.h"

#include "base/child.h"
#include "base/json_children.h"
#include "base/json_runs.h"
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

static fc_what_if *change_of(const inquiry *asked, int index) {
    return &g_array_index(asked->changes, fc_what_if, index - FIRST_CHANGE);
}

static json_t *simulate_change(const inquiry *asked, const fc_what_if *change, int shift, GError **error) {
    g_autoptr(fc_job) changed = fc_what_if_job(change, asked->job, error);
    return changed ? fc_simulate_shifted(changed, asked->options->exact, shift, error) : NULL;
}

static json_t *with_another_seed(const void *argument, int index, int shift, GError **error) {
    const inquiry *asked = argument;
    return index == AS_IT_IS ? fc_simulate_shifted(asked->job, asked->options->exact, shift, error)
                             : simulate_change(asked, change_of(asked, index), shift, error);
}

/* The change's words, and those that keep the job's size and grid; NULL if its run has kept them anyway. */
static json_t *keeping_set_up(const fc_job *job, const fc_what_if *change, const json_t *run) {
    g_autoptr(json_t) own = fc_job_settings_json(job);
    g_autoptr(json_t) words = json_copy(change->overrides);
    const char *const keys[] = {job->workload->size_key, job->workload->ranks_key};
    bool moved = false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *value = json_object_get(own, keys[i]);
        if (!value)
            continue;
        g_autofree char *text = fc_value_text(value);
        json_array_append_new(words, json_sprintf("%s=%s", keys[i], text));
        moved = moved || !json_equal(value, json_object_get(json_object_get(run, "settings"), keys[i]));
    }
    return moved ? g_steal_pointer(&words) : NULL;
}

/* {"run"}, and for a change its "overrides". A policy may answer a better machine with a worse size and grid,
 * so the job's own are tried too. */
static json_t *with_own_seed(const void *argument, int index, GError **error) {
    const inquiry *asked = argument;
    if (index == AS_IT_IS) {
        fc_run_options options = {.exact = asked->options->exact,
                                  .summary = true,
                                  .profile = asked->options->profile,
                                  .critical_path = true};
        return json_pack("{s:o}", "run", fc_json_of_run(fc_simulate_job(asked->job, &options, error)));
    }
    fc_what_if change = *change_of(asked, index);
    g_autoptr(json_t) anew = simulate_change(asked, &change, 0, error);
    g_autoptr(json_t) words = anew ? keeping_set_up(asked->job, &change, anew) : NULL;
    g_autoptr(json_t) kept =
        words ? simulate_change(asked, &(fc_what_if){.overrides = words}, 0, NULL) : NULL;
    bool keeps = kept && fc_run_merit(kept) > fc_run_merit(anew);
    return json_pack("{s:O, s:O}", "run", keeps ? kept : anew, "overrides", keeps ? words : change.overrides);
}

/* The runs of all cases with the job's own seed. It settles the words of each change. */
static json_t *first_runs(const inquiry *asked, int workers, GError **error) {
    int count = FIRST_CHANGE + (int)asked->changes->len;
    g_autoptr(json_t) outcomes =
        fc_json_in_children(with_own_seed, asked, count, workers, asked->options->progress, error);
    json_t *runs = outcomes ? json_array() : NULL;
    for (int index = 0; runs && index < count; index++) {
        const json_t *outcome = json_array_get(outcomes, (size_t)index);
        json_array_append(runs, json_object_get(outcome, "run"));
        if (index >= FIRST_CHANGE) {
            json_array_clear(change_of(asked, index)->overrides);
            json_array_extend(change_of(asked, index)->overrides, json_object_get(outcome, "overrides"));
        }
    }
    return runs;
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
    g_autoptr(json_t) runs = first_runs(&asked, workers, error);
    if (!runs)
        return NULL;
    g_auto(fc_seeds) seeds = {with_another_seed, &asked, fc_run_merit, workers, options->progress};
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
