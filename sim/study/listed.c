#include "study/listed.h"

#include "study/ranking.h"

/* The start's choice, with one of an axis's other values. */
static fc_values *start_with(const fc_lists *axes, const fc_value_list *axis, int index) {
    fc_values *choice = fc_axes_point(axes, 0);
    fc_values_set(choice, axis->key, axis->values[index]);
    return choice;
}

bool fc_read_listed_files(const fc_job_request *job, const fc_lists *axes, GError **error) {
    for (const fc_value_list *axis = fc_list_at(axes, 0); axis->key; axis++) {
        for (int i = 1; i < axis->count; i++) {
            g_autoptr(fc_values) choice = start_with(axes, axis, i);
            if (!fc_read_files_at(job, choice, error))
                return false;
        }
    }
    return true;
}

fc_values *fc_listed_values(const fc_trial *trial, const fc_lists *axes) {
    g_autoptr(fc_values) settings = fc_trial_settings(trial);
    fc_values *values = fc_values_copy(NULL);
    for (const fc_value_list *axis = fc_list_at(axes, 0); axis->key; axis++)
        if (axis->count > 1 && fc_values_get(settings, axis->key))
            fc_values_put(values, axis->key, *fc_values_get(settings, axis->key));
    FC_EACH (const fc_named_value, chosen,
             trial->choice) /* such as a platform's figure that the workload tunes */
        if (strchr(chosen->name, '.') && !fc_list_for(fc_list_at(axes, 0), chosen->name)->key)
            fc_values_put(values, chosen->name, chosen->value);
    return values;
}

static bool was_tried(const fc_trials *trials, const char *key, const char *value) {
    for (guint i = 0; i < trials->all->len; i++)
        if (fc_same_value(fc_values_get(fc_trial_at(trials->all, i)->choice, key), &(fc_value){value}))
            return true;
    return false;
}

static bool was_set(const fc_trials *trials, const char *key) {
    FC_EACH_POINTER (const fc_trial, trial, trials->all)
        if (fc_values_get(trial->choice, key))
            return true;
    return false;
}

void fc_note_untried(const fc_trials *trials, GPtrArray *notes) {
    enum { MOST_NAMED = 10 };
    FC_EACH (const fc_named_value, refused, trials->refusals) {
        g_autoptr(fc_values) choice = fc_axes_point(trials->axes, 0);
        g_autoptr(GError) refusal = NULL;
        fc_values_put(choice, refused->name, refused->value);
        if (!was_set(trials, refused->name) && !fc_trials_lack(trials, choice, &refusal) && refusal)
            g_ptr_array_add(
                notes, g_strdup_printf("%s was not varied, because its other values make no valid job: %s",
                                       refused->name, refusal->message));
    }
    const fc_lists *axes = trials->axes;
    g_autoptr(GString) unreached = g_string_new(NULL);
    int count = 0;
    for (const fc_value_list *axis = fc_list_at(axes, 0); axis->key; axis++) {
        for (int i = 1; i < axis->count && notes->len < MOST_NAMED && count <= MOST_NAMED; i++) {
            if (was_tried(trials, axis->key, axis->values[i]))
                continue;
            g_autoptr(fc_values) choice = start_with(axes, axis, i);
            g_autoptr(GError) refusal = NULL;
            if (fc_trials_lack(trials, choice, &refusal) && count++ < MOST_NAMED)
                g_string_append_printf(unreached, "%s %s=%s", count > 1 ? "," : "", axis->key,
                                       axis->values[i]);
            if (refusal)
                g_ptr_array_add(notes, g_strdup_printf("%s=%s was not tried: %s", axis->key, axis->values[i],
                                                       refusal->message));
        }
    }
    if (count > 0)
        g_ptr_array_add(notes, g_strdup_printf("The search did not reach%s%s.", unreached->str,
                                               count > MOST_NAMED ? " and others" : ""));
}

/* Of a workload without a `search`, only the size is known to set the problem. */
bool fc_check_one_problem(const fc_trials *trials, GError **error) {
    const fc_plan *start = fc_trial_at(trials->all, 0)->plan;
    const fc_workload *workload = fc_plan_workload(start);
    bool has_rate = fc_plan_setup(start).demand->flops != 0;
    FC_EACH_POINTER (const fc_trial, trial, trials->all)
        if ((fc_plan_setup(trial->plan).demand->flops != 0) != has_rate)
            return fc_refuse(error, NULL,
                             "only some of the set-ups have a rate, so they cannot be compared; use sweep");
    if (has_rate)
        return true;
    g_autoptr(fc_runs) runs = fc_runs_new();
    g_autoptr(GPtrArray) points = fc_values_array_new();
    for (guint i = 0; i < trials->all->len; i++) {
        g_ptr_array_add(points, fc_trial_settings(trials->all->pdata[i]));
        g_array_append_vals(runs, &(fc_run){fc_trial_at(trials->all, i)->run, points->pdata[i]}, 1);
    }
    g_autoptr(GPtrArray) keys = fc_problem_keys(runs, workload);
    for (guint i = 0; i < keys->len; i++) {
        const char *key = keys->pdata[i];
        if (workload->search || g_strcmp0(key, workload->size_key) == 0)
            return fc_refuse(
                error, NULL,
                "the set-ups differ in %s, so they solve different problems, and %s has no rate to "
                "compare them by; give %s one value, or use sweep. A plug-in's author can list it in "
                "`setup_keys`",
                key, workload->name, key);
    }
    return true;
}
