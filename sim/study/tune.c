/* A coordinate search: one knob at a time is turned from the best set-up so far, until none helps. */
#include "study/tune.h"

#include "study/axes.h"
#include "study/hpl_files.h"
#include "study/knobs.h"
#include "study/samples.h"
#include "workloads/workloads.h"

#include <math.h>

enum { NOISE_SAMPLES = 2 };

/* A smaller gain is not worth leaving a set-up for. */
static const double least_gain = 1.001;

/* The usual error of the default level of detail; see docs/detail.md. */
static const double detail_error = 0.005;

static bool needs_patch(const fc_trial *trial) {
    g_autoptr(json_t) patches = fc_hpl_patches(trial->job);
    return json_array_size(patches) > 0;
}

/* Of those that score about the same, the one tried first. NULL if there is none. */
static fc_trial *leader_of(const GPtrArray *trials, bool stock) {
    fc_trial *best = NULL;
    for (guint i = 0; i < trials->len; i++) {
        fc_trial *trial = trials->pdata[i];
        if ((!best || trial->score > least_gain * best->score) && !(stock && needs_patch(trial)))
            best = trial;
    }
    return best;
}

/* Goes on along the knob for as long as that helps. */
static bool turn(fc_trials *trials, const json_t *knobs, const char *key, bool stock, GError **error) {
    for (const fc_trial *from = NULL; from != leader_of(trials->all, stock);) {
        from = leader_of(trials->all, stock);
        g_autoptr(json_t) choices = fc_turns_of(knobs, key, from);
        if (!fc_trials_screen(trials, choices, error))
            return false;
    }
    return true;
}

/* A set-up that needs a patch teaches little about stock HPL, so while one leads, some budget is kept back.
 */
static bool search(fc_trials *trials, const json_t *knobs, GError **error) {
    const int budget = trials->budget;
    g_autoptr(json_t) openings = fc_openings(knobs, trials->all->pdata[0]);
    trials->budget = budget - 1;
    bool well = fc_trials_screen(trials, openings, error);
    for (guint tried = 0; well && tried < trials->all->len;) {
        tried = trials->all->len;
        const char *key = NULL;
        const json_t *values = NULL;
        json_object_foreach((json_t *)knobs, key, values) {
            trials->budget = budget - (needs_patch(leader_of(trials->all, false)) ? (budget + 3) / 4 : 1);
            well = well && turn(trials, knobs, key, false, error);
        }
    }
    trials->budget = budget;
    return well;
}

/* The trial's choice without what stock HPL cannot do, as far as the user allows. */
static json_t *as_stock(const fc_trial *trial, const json_t *pinned) {
    json_t *choice = json_deep_copy(trial->choice);
    g_autoptr(json_t) patches = fc_hpl_patches(trial->job);
    for (size_t i = 0; i < json_array_size(patches); i++) {
        const char *key = fc_text_in(json_array_get(patches, i), "key");
        if (json_object_get(pinned, key))
            continue;
        json_object_set(choice, key, json_object_get(json_array_get(patches, i), "stock"));
        if (g_str_equal(key, "balance") && !json_object_get(pinned, "grid"))
            json_object_del(choice, "grid");
    }
    return choice;
}

/* Stock HPL gets what is left of the budget. It sets out from the job as given and from the best set-up. */
static bool search_stock(fc_trials *trials, const json_t *knobs, const json_t *pinned, GError **error) {
    const fc_trial *leader = leader_of(trials->all, false);
    if (!needs_patch(leader))
        return true;
    g_autoptr(json_t) choices =
        json_pack("[o, o]", as_stock(trials->all->pdata[0], pinned), as_stock(leader, pinned));
    bool well = fc_trials_screen(trials, choices, error);
    for (const char *const *key = (const char *const[]){"n", "nb", "grid", NULL}; *key; key++)
        well = well && turn(trials, knobs, *key, true, error);
    return well;
}

static int best_first(const void *a, const void *b) {
    double difference = (*(const fc_trial *const *)b)->score - (*(const fc_trial *const *)a)->score;
    return (difference > 0) - (difference < 0);
}

static bool same_grid(const fc_trial *one, const fc_trial *other) {
    return g_strcmp0(fc_text_in(json_object_get(one->run, "settings"), "grid"),
                     fc_text_in(json_object_get(other->run, "settings"), "grid")) == 0;
}

/* The start, the best for stock HPL, the best, and the best on another grid, since screening errs differently
 * on each. Where they tie, they stay in that order. */
static GPtrArray *finalists_of(const fc_trials *trials) {
    fc_trial *leader = leader_of(trials->all, false);
    g_autoptr(GPtrArray) rivals = g_ptr_array_new();
    for (guint i = 0; i < trials->all->len; i++)
        if (!same_grid(trials->all->pdata[i], leader))
            g_ptr_array_add(rivals, trials->all->pdata[i]);
    for (guint i = 0, other_grids = rivals->len; other_grids == 0 && i < trials->all->len; i++)
        if (((fc_trial *)trials->all->pdata[i])->score != leader->score)
            g_ptr_array_add(rivals, trials->all->pdata[i]);
    fc_trial *const chosen[] = {trials->all->pdata[0], leader_of(trials->all, true), leader,
                                leader_of(rivals, false)};
    GPtrArray *finalists = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(chosen); i++)
        if (chosen[i] && !g_ptr_array_find(finalists, chosen[i], NULL))
            g_ptr_array_add(finalists, chosen[i]);
    return finalists;
}

/* The range of the best one's times over seeds and the platform's drift, against its time; negative on an
 * error. */
static double noise_of(const fc_trial *best, const fc_run_options *options, GError **error) {
    g_autoptr(json_t) sampled = json_pack("{s:[]}", "notes");
    if (!fc_add_samples(sampled, best->job, &(fc_run_options){.exact = options->exact}, NOISE_SAMPLES, error))
        return -1;
    const json_t *times = json_object_get(json_object_get(sampled, "samples"), "times_s");
    double least_s = fc_number_in(best->run, "time_s");
    double most_s = least_s;
    for (size_t i = 0; i < json_array_size(times); i++) {
        least_s = fmin(least_s, json_number_value(json_array_get(times, i)));
        most_s = fmax(most_s, json_number_value(json_array_get(times, i)));
    }
    return fmax(least_s > 0 ? most_s / least_s - 1 : 0,
                json_is_true(json_object_get(best->run, "exact")) ? 0 : detail_error);
}

static json_t *runs_of(const fc_trials *trials, const GPtrArray *finalists, double noise) {
    const fc_trial *best = finalists->pdata[0];
    json_t *runs = json_array();
    for (guint i = 0; i < finalists->len; i++) {
        const fc_trial *trial = finalists->pdata[i];
        double behind = best->score > 0 ? 1 - trial->score / best->score : 0;
        json_object_update_new(trial->run,
                               json_pack("{s:b, s:f, s:b, s:o}", "start", trial == trials->all->pdata[0],
                                         "behind", behind, "within_noise", i > 0 && behind <= noise,
                                         "patches", fc_hpl_patches(trial->job)));
        fc_drop_profile(i > 0 ? trial->run : NULL);
        json_array_append(runs, trial->run);
    }
    return runs;
}

static bool emit(const char *directory, const GPtrArray *finalists, json_t *written, GError **error) {
    const fc_trial *best = finalists->pdata[0];
    const fc_trial *stock = leader_of(finalists, true);
    return fc_hpl_files_write(directory, best->job, stock && stock != best ? stock->job : NULL, written,
                              error);
}

static bool check_request(const fc_tune_request *request, const fc_job *start, GError **error) {
    g_auto(fc_energy) energy = fc_energy_new(start);
    if (request->aim == FC_AIM_EFFICIENCY && !energy.nodes)
        return fc_refuse(
            error, "--aim",
            "%s does not state its nodes' power; add power = { idle = ...; busy = ...; } to each type",
            start->platform->name);
    if (request->emit && start->workload != &fc_linpack)
        return fc_refuse(error, "--emit", "it writes HPL's files, and so is for linpack alone");
    return !request->emit || fc_hpl_files_check(request->emit, error);
}

json_t *fc_tune(const fc_tune_request *request, GError **error) {
    g_auto(fc_trials) trials =
        fc_trials_new(request->order, request->aim, request->budget, request->options.progress);
    g_autoptr(json_t) axes = fc_axes_read(request->order, false, error);
    g_autoptr(json_t) given = axes ? fc_axes_point(axes, 0) : NULL;
    const fc_trial *start = given ? fc_trials_add(&trials, given, error) : NULL;
    if (!start || !check_request(request, start->job, error))
        return NULL;
    g_autoptr(json_t) knobs = fc_knobs_for(start->job, axes);
    if (!search(&trials, knobs, error) || !search_stock(&trials, knobs, given, error))
        return NULL;
    g_autoptr(GPtrArray) finalists = finalists_of(&trials);
    if (!fc_trials_simulate(&trials, finalists, request->options, error))
        return NULL;
    g_ptr_array_sort(finalists, best_first);
    double noise = noise_of(finalists->pdata[0], &request->options, error);
    g_autoptr(json_t) written = json_array();
    if (noise < 0 || (request->emit && !emit(request->emit, finalists, written, error)))
        return NULL;
    return json_pack("{s:o, s:s, s:i, s:f, s:O, s:O}", "runs", runs_of(&trials, finalists, noise), "aim",
                     request->aim == FC_AIM_SPEED ? "speed" : "efficiency", "screened", (int)trials.all->len,
                     "noise", noise, "passed_over", trials.passed_over, "written", written);
}
