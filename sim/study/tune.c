/* A coordinate search: one knob at a time is turned from the best set-up so far, until none helps. */
#include "study/tune.h"

#include "base/json_runs.h"
#include "study/axes.h"
#include "study/hpl_files.h"
#include "study/knobs.h"
#include "study/listed.h"
#include "study/seeds.h"
#include "workloads/workloads.h"

#include <math.h>

/* A smaller gain is not worth leaving a set-up for. */
static const double least_gain = 1.001;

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

/* Turns all knobs until none helps. A set-up that needs a patch teaches little about stock HPL, so `sparing`
 * keeps some budget back for that, and more while such a set-up leads. */
static bool turn_all(fc_trials *trials, const json_t *knobs, bool sparing, GError **error) {
    const int budget = trials->budget;
    bool well = true;
    for (guint tried = 0; well && tried < trials->all->len;) {
        tried = trials->all->len;
        const char *key = NULL;
        const json_t *values = NULL;
        json_object_foreach((json_t *)knobs, key, values) {
            int spared = needs_patch(leader_of(trials->all, false)) ? (budget + 3) / 4 : 1;
            trials->budget = budget - (sparing ? spared : 0);
            well = well && turn(trials, knobs, key, false, error);
        }
    }
    trials->budget = budget;
    return well;
}

/* The values that the user listed come first, since the budget may not reach further. */
static bool search(fc_trials *trials, const json_t *knobs, const json_t *axes, GError **error) {
    const fc_trial *start = trials->all->pdata[0];
    g_autoptr(json_t) listed = json_array();
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const json_t *axis = json_array_get(axes, i);
        if (json_array_size(json_object_get(axis, "values")) == 1)
            continue;
        g_autoptr(json_t) turns = fc_turns_of(knobs, fc_text_in(axis, "key"), start);
        json_array_extend(listed, turns);
    }
    if (!fc_trials_screen(trials, listed, error))
        return false;
    g_autoptr(json_t) openings = fc_openings(knobs, start);
    trials->budget--;
    bool well = fc_trials_screen(trials, openings, error);
    trials->budget++;
    return well && turn_all(trials, knobs, true, error);
}

/* Stock HPL may not have needed what was kept back for it. */
static bool spend_the_rest(fc_trials *trials, const json_t *knobs, GError **error) {
    bool unfinished = trials->ran_out;
    trials->ran_out = unfinished && (int)trials->all->len == trials->budget;
    return !unfinished || turn_all(trials, knobs, false, error);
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

/* The start, the leader for stock HPL, the leader, the leader on another grid, since screening errs
 * differently on each, and the runner-up, which shows whether the leader stands alone. Where they tie, they
 * stay in that order. */
static GPtrArray *finalists_of(const fc_trials *trials) {
    fc_trial *leader = leader_of(trials->all, false);
    fc_trial *runner_up = NULL;
    g_autoptr(GPtrArray) other_grids = g_ptr_array_new();
    for (guint i = 0; i < trials->all->len; i++) {
        fc_trial *trial = trials->all->pdata[i];
        if (!same_grid(trial, leader))
            g_ptr_array_add(other_grids, trial);
        if (trial != leader && (!runner_up || trial->score > runner_up->score))
            runner_up = trial;
    }
    fc_trial *const chosen[] = {trials->all->pdata[0], leader_of(trials->all, true), leader,
                                leader_of(other_grids, false), runner_up};
    GPtrArray *finalists = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(chosen); i++)
        if (chosen[i] && !g_ptr_array_find(finalists, chosen[i], NULL))
            g_ptr_array_add(finalists, chosen[i]);
    return finalists;
}

typedef struct {
    const GPtrArray *finalists;
    bool exact;
} final;

static json_t *with_another_seed(const void *argument, int index, int shift, GError **error) {
    const final *held = argument;
    return fc_simulate_shifted(((const fc_trial *)held->finalists->pdata[index])->job, held->exact, shift,
                               error);
}

static bool pair_with(fc_seeds *seeds, guint first, fc_gain *gains, GError **error) {
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < (int)json_array_size(seeds->runs); i++)
        g_array_append_vals(others, &i, i != (int)first);
    gains[first] = (fc_gain){0, 0, 1};
    return fc_seeds_pair(seeds, (int)first, others, gains, error);
}

/* Sorts the finalists, and says in their runs how far each is behind the first. That is the one with the
 * highest score, unless more seeds clearly prefer another. */
static bool judge(const fc_tune_request *request, GPtrArray *finalists, fc_gain *noise, GError **error) {
    g_ptr_array_sort(finalists, best_first);
    g_autoptr(json_t) runs = json_array();
    for (guint i = 0; i < finalists->len; i++)
        json_array_append(runs, ((fc_trial *)finalists->pdata[i])->run);
    g_auto(fc_seeds) seeds = {with_another_seed, &(final){finalists, request->options.exact},
                              fc_score_for(request->aim), request->workers};
    fc_seeds_begin(&seeds, runs);
    g_autofree fc_gain *gains = g_new(fc_gain, finalists->len);
    if (!pair_with(&seeds, 0, gains, error))
        return false;
    guint first = 0;
    for (guint i = 1; i < finalists->len; i++)
        first = fc_gain_is_clear(gains[i]) && gains[i].gain > gains[first].gain ? i : first;
    if ((first > 0 && !pair_with(&seeds, first, gains, error)) ||
        !fc_seeds_noise(&seeds, (int)first, fc_run_error(json_array_get(runs, first)), noise, error))
        return false;
    for (guint i = 0; i < finalists->len; i++)
        json_object_update_new(json_array_get(runs, i),
                               json_pack("{s:f, s:f, s:i, s:b}", "behind", 0 - gains[i].gain, "margin",
                                         gains[i].margin, "seeds", gains[i].seeds, "within_noise",
                                         i != first && (gains[i].gain > 0 || !fc_gain_is_clear(gains[i]))));
    g_ptr_array_insert(finalists, 0, g_ptr_array_steal_index(finalists, first));
    return true;
}

static json_t *runs_of(const fc_trials *trials, const GPtrArray *finalists, const json_t *axes) {
    json_t *runs = json_array();
    for (guint i = 0; i < finalists->len; i++) {
        const fc_trial *trial = finalists->pdata[i];
        json_object_update_new(
            trial->run, json_pack("{s:b, s:o, s:o}", "start", trial == trials->all->pdata[0], "patches",
                                  fc_hpl_patches(trial->job), "point", fc_listed_values(trial, axes)));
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

    if (request->aim == FC_AIM_EFFICIENCY && !fc_job_states_power(start))
        return fc_refuse(
            error, "--aim",
            "%s does not state its nodes' power; add power = { idle = ...; busy = ...; } to each type",
            start->platform->name);
    if (request->emit && start->workload != &fc_linpack)
        return fc_refuse(error, "--emit", "it writes HPL's files, and so is for linpack alone");
    return !request->emit || fc_hpl_files_check(request->emit, error);
}

json_t *fc_tune(const fc_tune_request *request, GError **error) {
    g_auto(fc_trials) trials = fc_trials_new(request->order, request->aim, request->budget, request->workers,
                                             request->options.progress);

    g_autoptr(json_t) axes = fc_axes_read(request->order, false, error);
    g_autoptr(json_t) given = axes ? fc_axes_point(axes, 0) : NULL;
    const fc_trial *start = given && fc_hold_listed_files(request->order, axes, error)
                                ? fc_trials_add(&trials, given, error)
                                : NULL;
    if (!start || !check_request(request, start->job, error))
        return NULL;
    g_autoptr(json_t) knobs = fc_knobs_for(start->job, axes);
    if (!search(&trials, knobs, axes, error) || !search_stock(&trials, knobs, given, error) ||
        !spend_the_rest(&trials, knobs, error) || !fc_check_one_problem(&trials, error))
        return NULL;
    g_autoptr(GPtrArray) finalists = finalists_of(&trials);
    g_autoptr(json_t) written = json_array();
    fc_gain noise;
    if (!fc_trials_simulate(&trials, finalists, request->options, error) ||
        !judge(request, finalists, &noise, error) ||
        (request->emit && !emit(request->emit, finalists, written, error)))
        return NULL;
    double approximations = fc_run_error(((const fc_trial *)finalists->pdata[0])->run);
    return json_pack(
        "{s:o, s:s, s:i, s:f, s:i, s:O, s:O, s:b, s:o}", "runs", runs_of(&trials, finalists, axes), "aim",
        request->aim == FC_AIM_SPEED ? "speed" : "efficiency", "screened", (int)trials.all->len, "noise",
        fmax(noise.margin, approximations), "seeds", noise.seeds, "passed_over", trials.passed_over,
        "written", written, "budget_ran_out", trials.ran_out, "notes", fc_untried_notes(&trials, axes));
}
