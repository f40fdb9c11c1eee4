/* A coordinate search: one knob at a time is turned from the best set-up so far, until none helps. */
#include "study/tune.h"

#include "base/meter.h"
#include "study/knobs.h"
#include "study/listed.h"
#include "study/seeds.h"
#include "study/writers.h"

#include <math.h>

/* A smaller gain is not worth leaving a set-up for. */
static const double least_gain = 1.001;

/* An estimated error that only a large job keeps. */
static const double large_error = 0.01;

/* Whether the stock program can run it. */
static bool is_stock(const fc_trial *trial) {
    return trial->stock->len == 0;
}

/* Of those that score about the same, the one tried first. NULL if there is none. */
static fc_trial *leader_of(const GPtrArray *trials, bool only_stock) {
    fc_trial *best = NULL;
    for (guint i = 0; i < trials->len; i++) {
        fc_trial *trial = trials->pdata[i];
        if ((!best || trial->score > least_gain * best->score) && (!only_stock || is_stock(trial)))
            best = trial;
    }
    return best;
}

/* ---- The search ---- */

/* Goes on along the knob for as long as that helps. */
static bool turn(fc_trials *trials, const fc_value_list *knob, bool only_stock, GError **error) {
    for (const fc_trial *from = NULL; from != leader_of(trials->all, only_stock);) {
        from = leader_of(trials->all, only_stock);
        g_autoptr(GPtrArray) choices = fc_values_array_new();
        if (!fc_add_turns(trials, knob, from, choices, error) || !fc_trials_screen(trials, choices, error))
            return false;
    }
    return true;
}

/* Turns all knobs until none helps. With `sparing`, some budget is kept back for the stock program's own
 * search: a quarter while that program cannot run the leader, and otherwise one set-up. */
static bool turn_all(fc_trials *trials, bool sparing, GError **error) {
    const int budget = trials->budget;
    bool well = true;
    for (guint tried = 0; well && tried < trials->all->len;) {
        tried = trials->all->len;
        for (const fc_value_list *knob = fc_list_at(trials->knobs, 0); well && knob->key; knob++) {
            int spared = is_stock(leader_of(trials->all, false)) ? 1 : (budget + 3) / 4;
            trials->budget = budget - (sparing ? spared : 0);
            well = turn(trials, knob, false, error);
        }
    }
    trials->budget = budget;
    return well;
}

/* The values that the user listed come first, since the budget may not reach further. */
static bool search(fc_trials *trials, GError **error) {
    g_autoptr(GPtrArray) listed = fc_values_array_new();
    g_autoptr(GPtrArray) openings = fc_values_array_new();
    for (const fc_value_list *axis = fc_list_at(trials->axes, 0); axis->key; axis++)
        if (axis->count > 1 && !fc_add_turns(trials, axis, trials->all->pdata[0], listed, error))
            return false;
    if (!fc_add_openings(trials, openings, error) || !fc_trials_screen(trials, listed, error))
        return false;
    trials->budget--;
    bool well = fc_trials_screen(trials, openings, error);
    trials->budget++;
    return well && turn_all(trials, true, error);
}

/* The trial's choice without what the stock program cannot do, as far as the user's keys allow. */
static fc_values *as_stock(const fc_trials *trials, const fc_trial *trial) {
    g_autoptr(fc_values) changes = fc_values_copy(trial->stock);
    for (const fc_value_list *axis = fc_list_at(trials->axes, 0); axis->key; axis++)
        fc_values_remove(changes, axis->key);
    return fc_choice_changed(trials, trial->choice, changes);
}

/* The stock program gets what is left of the budget. It sets out from the job as given and from the best
 * set-up. */
static bool search_stock(fc_trials *trials, GError **error) {
    const fc_trial *leader = leader_of(trials->all, false);
    if (is_stock(leader))
        return true;
    const char *const *keys = fc_plan_workload(leader->plan)->search->stock_keys;
    g_autoptr(GPtrArray) choices = fc_values_array_new();
    g_ptr_array_add(choices, as_stock(trials, trials->all->pdata[0]));
    g_ptr_array_add(choices, as_stock(trials, leader));
    bool well = fc_trials_screen(trials, choices, error);
    for (const fc_value_list *knob = fc_list_at(trials->knobs, 0); well && knob->key; knob++)
        well = (keys && !g_strv_contains(keys, knob->key)) || turn(trials, knob, true, error);
    return well;
}

/* The stock program may not have needed what was kept back for it. */
static bool spend_the_rest(fc_trials *trials, GError **error) {
    bool unfinished = trials->ran_out;
    trials->ran_out = unfinished && (int)trials->all->len == trials->budget;
    return !unfinished || turn_all(trials, false, error);
}

/* ---- The final ---- */

static int best_first(const void *a, const void *b) {
    double difference = (*(const fc_trial *const *)b)->score - (*(const fc_trial *const *)a)->score;
    return (difference > 0) - (difference < 0);
}

static bool same_grids(const fc_trial *one, const fc_trial *other) {
    for (const fc_setting *setting = fc_plan_workload(one->plan)->settings; setting->key; setting++)
        if (setting->type == FC_GRID && !fc_same_value(fc_result_setting(one->run, setting->key),
                                                       fc_result_setting(other->run, setting->key)))
            return false;
    return true;
}

/* The finalists are the start, the leader for the stock program, and the leader. The leader on another
 * process grid joins them, since screening errs differently on each. The runner-up shows whether the leader
 * stands alone. Where they tie, they stay in that order. */
static void choose_finalists(const fc_trials *trials, GPtrArray *finalists) {
    fc_trial *leader = leader_of(trials->all, false);
    fc_trial *runner_up = NULL;
    g_autoptr(GPtrArray) other_grids = g_ptr_array_new();
    for (guint i = 0; i < trials->all->len; i++) {
        fc_trial *trial = trials->all->pdata[i];
        if (!same_grids(trial, leader))
            g_ptr_array_add(other_grids, trial);
        if (trial != leader && (!runner_up || trial->score > runner_up->score))
            runner_up = trial;
    }
    fc_trial *const chosen[] = {trials->all->pdata[0], leader_of(trials->all, true), leader,
                                leader_of(other_grids, false), runner_up};
    for (size_t i = 0; i < G_N_ELEMENTS(chosen); i++)
        if (chosen[i] && !g_ptr_array_find(finalists, chosen[i], NULL))
            g_ptr_array_add(finalists, chosen[i]);
}

typedef struct {
    fc_crew *crew;
    const GPtrArray *finalists;
    bool exact;
} final;

static fc_result *with_another_seed(const void *argument, int index, int shift, GError **error) {
    const final *held = argument;
    return fc_simulate_shifted(held->crew, fc_trial_at(held->finalists, (guint)index)->plan, held->exact,
                               shift, error);
}

/* Runs with approximations are the long ones. Where those outweigh the first one's noise, the others need no
 * further seed. */
static bool pair_with(fc_seeds *seeds, const GPtrArray *finalists, guint first, fc_gain *gains,
                      fc_gain *noise, GError **error) {
    guint count = finalists->len;
    const fc_result *reference = fc_trial_at(finalists, first)->run;
    double approximations = fc_run_error(reference);
    if (!fc_seeds_noise(seeds, (int)first, 2 * approximations, noise, error))
        return false;
    bool is_quiet = approximations >= large_error && noise->margin <= 2 * approximations;
    for (guint i = 0; is_quiet && i < count; i++)
        gains[i] = fc_gain_between(reference, fc_trial_at(finalists, i)->run, seeds->score, noise->margin);
    noise->margin = fmax(noise->margin, approximations);
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < (int)count; i++)
        g_array_append_vals(others, &i, i != (int)first);
    gains[first] = (fc_gain){0, 0, 1};
    return is_quiet || fc_seeds_pair(seeds, (int)first, others, gains, error);
}

/* Sorts the finalists, and gives each its gain over the first. That is the one with the highest score, unless
 * more seeds clearly prefer another. */
static bool judge(const fc_tune_request *request, fc_tuning *tuning, GError **error) {
    GPtrArray *finalists = tuning->finalists;
    fc_gain *noise = &tuning->noise;
    g_ptr_array_sort(finalists, best_first);
    g_auto(fc_seeds) seeds = {with_another_seed, &(final){&tuning->crew, finalists, request->options.exact},
                              fc_score_for(request->aim), &tuning->crew,
                              fc_plan_cost(fc_trial_at(finalists, 0)->plan, &request->options)};
    for (guint i = 0; i < finalists->len; i++)
        fc_seeds_add(&seeds, fc_trial_at(finalists, i)->run);
    g_autofree fc_gain *gains = g_new(fc_gain, finalists->len);
    if (!pair_with(&seeds, finalists, 0, gains, noise, error))
        return false;
    guint first = 0;
    for (guint i = 1; i < finalists->len; i++)
        first = fc_gain_is_clear(gains[i]) && gains[i].gain > gains[first].gain ? i : first;
    if (first > 0 && !pair_with(&seeds, finalists, first, gains, noise, error))
        return false;
    for (guint i = 0; i < finalists->len; i++) {
        fc_trial_at(finalists, i)->gain = gains[i];
        fc_trial_at(finalists, i)->tied = i != first && (gains[i].gain > 0 || !fc_gain_is_clear(gains[i]));
    }
    g_ptr_array_insert(finalists, 0, g_ptr_array_steal_index(finalists, first));
    return true;
}

static bool emit(const char *folder, fc_tuning *tuning, GError **error) {
    const fc_trial *best = tuning->finalists->pdata[0];
    const fc_trial *stock = leader_of(tuning->finalists, true);
    return fc_emit(folder, best->plan, stock && stock != best ? stock->plan : NULL, tuning->trials.knobs,
                   tuning->written, error);
}

static bool check_request(const fc_tune_request *request, const fc_lists *axes, const fc_plan *start,
                          GError **error) {
    if (request->aim == FC_AIM_EFFICIENCY && !fc_plan_setup(start).states_power)
        return fc_refuse(
            error, "--aim",
            "%s does not state its nodes' power; add power = { idle = ...; busy = ...; } to each type",
            fc_plan_outline(start)->platform);
    if (request->emit && fc_list_for(fc_list_at(axes, 0), "workload")->count > 1)
        return fc_refuse(
            error, "--emit",
            "this option writes the files of one workload; give the key 'workload' a single value");
    return !request->emit || fc_emit_declare(request->emit, fc_plan_workload(start), request->force, error);
}

/* What the search and the final will cost, if all set-ups cost as much as the first. A search seldom tries
 * more than a few values of each knob, whatever its budget. */
static fc_bill bill_of(const fc_tune_request *request, const fc_trials *trials, double *final_s) {
    enum { TRIED_OF_A_KNOB = 4, USUAL_FINALISTS = 4 };
    const fc_plan *start = fc_trial_at(trials->all, 0)->plan;
    int screened = MIN(request->budget, 1 + TRIED_OF_A_KNOB * (int)trials->knobs->len);
    fc_bill bill = {0};
    fc_bill_add(&bill, MIN(screened, USUAL_FINALISTS) * (1 + fc_further_seeds(start)),
                fc_plan_cost(start, &request->options));
    *final_s = bill.total_s;
    fc_bill_add(&bill, screened, fc_plan_cost(start, &(fc_run_options){.coarse = true}));
    return bill;
}

static bool find_best(const fc_tune_request *request, fc_tuning *tuning, GError **error) {
    fc_trials *trials = &tuning->trials;
    double final_s = 0;
    fc_bill bill = bill_of(request, trials, &final_s);
    if (!fc_crew_affords(&tuning->crew, "this tuning", bill, request->options.exact, error))
        return false;
    g_auto(fc_meter) meter = {bill.total_s, final_s, .expected_s = fc_crew_time(&tuning->crew, bill)};
    fc_meter_begin(&meter);
    if (!search(trials, error) || !search_stock(trials, error) || !spend_the_rest(trials, error) ||
        !fc_check_one_problem(trials, error))
        return false;
    choose_finalists(trials, tuning->finalists);
    meter.whole = meter.before + meter.part + final_s;
    meter.after = 0;
    return fc_trials_simulate(trials, tuning->finalists, request->options, error) &&
           judge(request, tuning, error);
}

bool fc_tune(const fc_tune_request *request, fc_tuning *tuning, GError **error) {
    *tuning = (fc_tuning){{{0}},
                          fc_trials_new(request->job, request->aim, request->budget, &tuning->crew),
                          g_ptr_array_new(),
                          fc_runs_new(),
                          .written = g_ptr_array_new_with_free_func(g_free),
                          g_ptr_array_new_with_free_func(g_free)};
    fc_trials *trials = &tuning->trials;
    const fc_lists *axes = trials->axes = fc_axes_read(request->job, request->words, false, error);
    g_autoptr(fc_values) given = axes ? fc_axes_point(axes, 0) : NULL;
    if (!given || !fc_read_listed_files(request->job, axes, error) || !fc_trials_add(trials, given, error) ||
        !check_request(request, axes, fc_trial_at(trials->all, 0)->plan, error) ||
        !fc_crew_open(&tuning->crew, request->crew, FC_SHARED_STUDY, error))
        return false;
    fc_set_knobs(trials, tuning->notes);
    if (!find_best(request, tuning, error))
        return false;
    for (guint i = 0; i < tuning->finalists->len; i++) {
        fc_trial *trial = tuning->finalists->pdata[i];
        trial->run = i > 0 ? fc_result_without_profile(trial->run) : trial->run;
        g_array_append_vals(tuning->runs, &(fc_run){trial->run, fc_listed_values(trial, axes)}, 1);
    }
    fc_note_untried(trials, tuning->notes);
    return !request->emit || emit(request->emit, tuning, error);
}

void fc_tuning_clear(fc_tuning *tuning) {
    if (!tuning->runs)
        return;
    for (guint i = 0; i < tuning->runs->len; i++)
        g_array_unref(fc_run_at(tuning->runs, i)->point);
    g_array_unref(tuning->runs);
    g_ptr_array_unref(tuning->finalists);
    g_ptr_array_unref(tuning->written);
    g_ptr_array_unref(tuning->notes);
    fc_trials_clear(&tuning->trials);
    fc_crew_clear(&tuning->crew);
}
