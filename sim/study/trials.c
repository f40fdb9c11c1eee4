#include "study/trials.h"

#include "base/child.h"
#include "base/json_children.h"
#include "base/json_runs.h"
#include "engine/engine.h"
#include "study/axes.h"

#include <inttypes.h>

static void trial_free(void *memory) {
    fc_trial *trial = memory;
    json_decref(trial->choice);
    json_decref(trial->run);
    fc_plan_free(trial->plan);
    g_free(trial);
}

fc_trials fc_trials_new(fc_order order, fc_aim aim, int budget, int workers, fc_progress *progress) {
    return (fc_trials){order,
                       aim,
                       budget,
                       workers,
                       {.coarse = true, .progress = progress},
                       g_ptr_array_new_with_free_func(trial_free),
                       json_array(),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void fc_trials_clear(fc_trials *trials) {
    g_ptr_array_unref(trials->all);
    json_decref(trials->passed_over);
    g_hash_table_unref(trials->known);
}

/* Whole blocks, on the grid that the job has at its default size. */
static bool size_by_memory(fc_job_request *request, const json_t *choice, GError **error) {
    const fc_workload *workload = fc_job_request_workload(request, error);
    const char *share = workload && workload->size_key ? fc_text_in(choice, workload->size_key) : NULL;
    if (!share || !g_str_has_suffix(share, "%"))
        return workload != NULL;
    fc_job_request_set(request, workload->size_key, NULL);
    g_autoptr(fc_plan) plan = fc_plan_new(request, 0, error);
    if (!plan)
        return false;
    g_autoptr(json_t) values = fc_job_settings_json(plan->job);
    int64_t size = fc_plan_largest_size(plan, g_ascii_strtod(share, NULL) / 100);
    int64_t block = MAX(fc_count_in(values, "nb"), 1);
    g_autofree char *text = g_strdup_printf("%" PRId64, size > block ? size - size % block : size);
    fc_job_request_set(request, workload->size_key, text);
    if (fc_text_in(values, "grid"))
        fc_job_request_set(request, "grid", fc_text_in(values, "grid"));
    return true;
}

json_t *fc_trial_settings(const fc_trial *trial) {
    json_t *values = fc_job_settings_json(trial->job);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(trial->choice, key, value) {
        const fc_setting *common = fc_setting_named(fc_job_settings, key);
        if (!json_object_get(values, key) && !(common && common->type != FC_OTHER))
            json_object_set(values, key, value);
    }
    return values;
}

/* Policies that arrive at the same layout run the same. */
static char *identity_of(const fc_trial *trial) {
    const fc_job *job = trial->job;
    g_autoptr(json_t) values = fc_trial_settings(trial);
    if (!fc_is_weighted(job))
        json_object_del(values, "balance");
    json_object_set(values, "layout", job->layout);
    g_autofree char *text = json_dumps(values, JSON_COMPACT);
    return g_strdup(text);
}

/* One such set-up would cost a large job as much as the rest of the search. */
static bool is_too_slow(const fc_trials *trials, const fc_job *job) {
    const double large_events = 3e8;
    const double most_times_others = 3;
    double most = 0;
    for (guint i = 0; i < trials->all->len; i++) {
        const fc_demand *demand = &((const fc_trial *)trials->all->pdata[i])->job->demand;
        most = MAX(most, demand->events_a_step);
    }
    return most > 0 && job->demand.events > large_events &&
           job->demand.events_a_step > most_times_others * most;
}

/* It has no job if the choice is not a valid one. */
static fc_trial *trial_new(const fc_trials *trials, const json_t *choice, GError **error) {
    fc_trial *trial = g_new(fc_trial, 1);
    g_autoptr(fc_job_request) request = fc_request_at(trials->order, choice);
    *trial = (fc_trial){json_deep_copy(choice),
                        size_by_memory(request, choice, error) ? fc_plan_new(request, 0, error) : NULL};
    trial->job = trial->plan ? trial->plan->job : NULL;
    return trial;
}

char *fc_trials_refusal(const fc_trials *trials, const json_t *choice) {
    g_autoptr(GError) error = NULL;
    trial_free(trial_new(trials, choice, &error));
    return error ? g_utf8_make_valid(error->message, -1) : NULL;
}

bool fc_trials_lack(const fc_trials *trials, const json_t *choice) {
    fc_trial *trial = trial_new(trials, choice, NULL);
    g_autofree char *identity = trial->job ? identity_of(trial) : NULL;
    bool lacking =
        identity && !g_hash_table_contains(trials->known, identity) && !is_too_slow(trials, trial->job);
    trial_free(trial);
    return lacking;
}

fc_trial *fc_trials_add(fc_trials *trials, const json_t *choice, GError **error) {
    fc_trial *trial = trial_new(trials, choice, error);
    g_autofree char *identity = trial->job ? identity_of(trial) : NULL;
    fc_trial *known = identity ? g_hash_table_lookup(trials->known, identity) : NULL;
    bool slow = identity && !known && is_too_slow(trials, trial->job);
    if (slow)
        json_array_append(trials->passed_over, trial->choice);
    if (!identity || known || slow) {
        trial_free(trial);
        return known;
    }
    g_hash_table_insert(trials->known, g_steal_pointer(&identity), trial);
    g_ptr_array_add(trials->all, trial);
    return trial;
}

typedef struct {
    const GPtrArray *trials;
    fc_run_options options;
} order;

static json_t *simulate_trial(const void *argument, int index, GError **error) {
    const order *ordered = argument;
    return fc_json_of_run(
        fc_simulate_job(((const fc_trial *)ordered->trials->pdata[index])->job, &ordered->options, error));
}

static double efficiency_of(const json_t *run) {
    return json_object_get(run, "energy_j") ? fc_run_merit(run) / fc_number_in(run, "power_w") : 0;
}

fc_score *fc_score_for(fc_aim aim) {
    return aim == FC_AIM_SPEED ? fc_run_merit : efficiency_of;
}

bool fc_trials_simulate(const fc_trials *trials, const GPtrArray *some, fc_run_options options,
                        GError **error) {
    options.progress = NULL;
    g_autoptr(json_t) runs = fc_json_in_children(simulate_trial, &(order){some, options}, (int)some->len,
                                                 trials->workers, NULL, error);
    for (guint i = 0; runs && i < some->len; i++) {
        fc_trial *trial = some->pdata[i];
        double screened = trial->score;
        json_decref(trial->run);
        trial->run = json_incref(json_array_get(runs, i));
        trial->score = fc_score_for(trials->aim)(trial->run);
        if (screened > 0 && trial->score > 0)
            json_object_set_new(trial->run, "screening_error", json_real(screened / trial->score - 1));
    }
    return runs != NULL;
}

bool fc_trials_screen(fc_trials *trials, const json_t *choices, GError **error) {
    for (size_t i = 0; i < json_array_size(choices); i++) {
        if ((int)trials->all->len < trials->budget)
            fc_trials_add(trials, json_array_get(choices, i), NULL);
        else
            trials->ran_out = trials->ran_out || fc_trials_lack(trials, json_array_get(choices, i));
    }
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    for (guint i = 0; i < trials->all->len; i++)
        if (!((fc_trial *)trials->all->pdata[i])->run)
            g_ptr_array_add(fresh, trials->all->pdata[i]);
    bool well = fc_trials_simulate(trials, fresh, trials->options, error);
    const double share_of_screening = 0.7;
    if (trials->options.progress)
        trials->options.progress(share_of_screening * trials->all->len / trials->budget);
    return well;
}
