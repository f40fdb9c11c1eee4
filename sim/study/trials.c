#include "study/trials.h"

#include "base/settings.h"
#include "study/seeds.h"
#include "study/writers.h"

#include <inttypes.h>
#include <math.h>

static void trial_free(fc_trial *trial) {
    g_array_unref(trial->choice);
    g_clear_pointer(&trial->stock, g_array_unref);
    fc_result_free(trial->run);
    fc_plan_free(trial->plan);
    g_free(trial);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_trial, trial_free)

fc_trials fc_trials_new(const fc_job_request *job, fc_aim aim, int budget, fc_crew *crew) {
    return (fc_trials){job,
                       aim,
                       budget,
                       crew,
                       g_ptr_array_new_with_free_func((GDestroyNotify)trial_free),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       fc_values_array_new(),
                       fc_values_copy(NULL),
                       fc_lists_new()};
}

void fc_trials_clear(fc_trials *trials) {
    g_clear_pointer(&trials->all, g_ptr_array_unref);
    g_clear_pointer(&trials->known, g_hash_table_unref);
    g_clear_pointer(&trials->passed_over, g_ptr_array_unref);
    g_clear_pointer(&trials->refusals, g_array_unref);
    g_clear_pointer(&trials->knobs, g_array_unref);
    g_clear_pointer(&trials->axes, g_array_unref);
}

/* The size is worked out on the process grid that the job has at its default size, so that grid is kept. */
static bool size_by_memory(fc_job_request *request, const fc_values *choice, GError **error) {
    const fc_workload *workload = fc_job_request_workload(request, error);
    const fc_value *share = workload && workload->size_key ? fc_values_get(choice, workload->size_key) : NULL;
    if (!share || !g_str_has_suffix(share->text, "%"))
        return workload != NULL;
    if (fc_share_in(share->text) == 0)
        return fc_refuse(error, workload->size_key,
                         "expected a share of the memory above 0 and up to 100%%, not '%.60s'", share->text);
    fc_job_request_set(request, workload->size_key, NULL);
    g_autoptr(fc_plan) plan = fc_plan_new(request, 0, error);
    if (!plan)
        return false;
    int64_t size = fc_plan_largest_size(plan, fc_share_in(share->text));
    if (fc_search_of(workload)->round_size)
        size = workload->search->round_size(fc_plan_setup(plan).settings, size);
    g_autofree char *text = g_strdup_printf("%" PRId64, size);
    fc_job_request_set(request, workload->size_key, text);
    if (fc_is_grid_key(workload, workload->ranks_key))
        fc_job_request_set(request, workload->ranks_key,
                           fc_result_setting(fc_plan_outline(plan), workload->ranks_key)->text);
    return true;
}

fc_values *fc_trial_settings(const fc_trial *trial) {
    fc_values *values = fc_values_copy(NULL);
    fc_values_add_settings(values, fc_plan_outline(trial->plan));
    for (guint i = 0; i < trial->choice->len; i++) {
        const fc_named_value *chosen = fc_value_at(trial->choice, i);
        const fc_setting *common = fc_setting_named(fc_job_settings, chosen->name);
        if (!fc_values_get(values, chosen->name) && !(common && common->type != FC_OTHER))
            fc_values_put(values, chosen->name, chosen->value);
    }
    return values;
}

/* Policies that arrive at the same layout run the same. */
static char *identity_of(const fc_trial *trial) {
    g_autoptr(fc_values) values = fc_trial_settings(trial);
    if (!fc_plan_setup(trial->plan).weighted)
        fc_values_remove(values, "balance");
    g_autofree char *words = fc_values_text(values);
    GString *identity = g_string_new(words);
    const fc_result *outline = fc_plan_outline(trial->plan);
    for (int i = 0; i < outline->layout.count; i++) {
        const fc_layout_entry *entry = &outline->layout.items[i];
        g_string_append_printf(identity, "\n%s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64,
                               entry->type, entry->nodes, entry->cpu_ranks, entry->threads,
                               entry->accelerator_ranks, entry->accelerator_threads);
    }
    return g_string_free(identity, FALSE);
}

/* One such set-up would cost a large job as much as the rest of the search. */
static bool is_too_slow(const fc_trials *trials, const fc_trial *trial) {
    const double large_events = 3e8;
    const double most_times_others = 3;
    const fc_demand *demand = fc_plan_setup(trial->plan).demand;
    double most = 0;
    for (guint i = 0; demand->events > large_events && i < trials->all->len; i++)
        most = MAX(most, fc_plan_setup(fc_trial_at(trials->all, i)->plan).demand->events_a_step);
    return most > 0 && demand->events_a_step > most_times_others * most;
}

/* It has no plan if the choice is not a valid one. */
static fc_trial *trial_new(const fc_trials *trials, const fc_values *choice, GError **error) {
    g_autoptr(fc_job_request) request = fc_request_with(trials->job, choice);
    fc_plan *plan = size_by_memory(request, choice, error) ? fc_plan_new(request, 0, error) : NULL;
    return g_memdup2(&(fc_trial){fc_values_copy(choice), plan}, sizeof(fc_trial));
}

bool fc_trials_lack(const fc_trials *trials, const fc_values *choice, GError **error) {
    g_autoptr(fc_trial) trial = trial_new(trials, choice, error);
    g_autofree char *identity = trial->plan ? identity_of(trial) : NULL;
    return identity && !g_hash_table_contains(trials->known, identity) && !is_too_slow(trials, trial);
}

bool fc_trials_add(fc_trials *trials, const fc_values *choice, GError **error) {
    g_autoptr(fc_trial) trial = trial_new(trials, choice, error);
    g_autofree char *identity = trial->plan ? identity_of(trial) : NULL;
    if (!identity || g_hash_table_contains(trials->known, identity))
        return identity != NULL;
    if (is_too_slow(trials, trial)) {
        g_ptr_array_add(trials->passed_over, fc_values_copy(choice));
    } else {
        g_hash_table_insert(trials->known, g_steal_pointer(&identity), trial);
        g_ptr_array_add(trials->all, g_steal_pointer(&trial));
    }
    return true;
}

typedef struct {
    fc_crew *crew;
    const GPtrArray *trials;
    fc_run_options options;
} order;

static fc_result *simulate_trial(const void *argument, int index, GError **error) {
    const order *ordered = argument;
    return fc_crew_simulate(ordered->crew, fc_trial_at(ordered->trials, (guint)index)->plan,
                            &ordered->options, error);
}

static double efficiency_of(const fc_result *run) {
    return isnan(run->energy_j) ? 0 : fc_result_merit(run) / run->power_w;
}

fc_score *fc_score_for(fc_aim aim) {
    return aim == FC_AIM_SPEED ? fc_result_merit : efficiency_of;
}

bool fc_trials_simulate(const fc_trials *trials, const GPtrArray *some, fc_run_options options,
                        GError **error) {
    g_autofree double *costs_s = g_new(double, some->len);
    fc_bill bill = {0};
    for (guint i = 0; i < some->len; i++)
        fc_bill_add(&bill, 1, costs_s[i] = fc_plan_cost(fc_trial_at(some, i)->plan, &options));
    if (!fc_crew_affords(trials->crew, "a step of this tuning", bill, options.exact, error))
        return false;
    g_autoptr(GPtrArray) runs =
        fc_crew_run(trials->crew,
                    (fc_crew_order){simulate_trial, &(order){trials->crew, some, options}, (int)some->len,
                                    .costs_s = costs_s},
                    error);
    for (guint i = 0; runs && i < some->len; i++) {
        fc_trial *trial = some->pdata[i];
        double screened = trial->score;
        fc_result_free(trial->run);
        trial->run = g_steal_pointer(&runs->pdata[i]);
        trial->score = fc_score_for(trials->aim)(trial->run);
        trial->screening_error = screened > 0 && trial->score > 0 ? screened / trial->score - 1 : NAN;
    }
    return runs != NULL;
}

bool fc_trials_screen(fc_trials *trials, const GPtrArray *choices, GError **error) {
    for (guint i = 0; i < choices->len; i++) {
        if ((int)trials->all->len >= trials->budget)
            trials->ran_out = trials->ran_out || fc_trials_lack(trials, choices->pdata[i], NULL);
        else if (!fc_trials_add(trials, choices->pdata[i], NULL))
            fc_values_merge(trials->refusals, choices->pdata[i]);
    }
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    for (guint i = 0; i < trials->all->len; i++) {
        fc_trial *trial = trials->all->pdata[i];
        if (trial->run)
            continue;
        trial->stock = fc_restrictions_on(trial->plan, trials->knobs, error);
        if (!trial->stock)
            return false;
        g_ptr_array_add(fresh, trial);
    }
    return fc_trials_simulate(trials, fresh, (fc_run_options){.coarse = true}, error);
}
