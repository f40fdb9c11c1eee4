#include "study/listed.h"

#include "study/axes.h"
#include "study/ranking.h"
#include "workloads/workloads.h"

/* An array of {"key", "choice"}: the start's choice with each of the other values in turn. */
static json_t *turns_of(const json_t *axes) {
    json_t *turns = json_array();
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const char *key = fc_text_in(json_array_get(axes, i), "key");
        const json_t *values = json_object_get(json_array_get(axes, i), "values");
        for (size_t j = 1; j < json_array_size(values); j++) {
            json_t *choice = fc_axes_point(axes, 0);
            json_object_set(choice, key, json_array_get(values, j));
            json_array_append_new(turns, json_pack("{s:s, s:o}", "key", key, "choice", choice));
        }
    }
    return turns;
}

bool fc_hold_listed_files(fc_order order, const json_t *axes, GError **error) {
    g_autoptr(json_t) turns = turns_of(axes);
    for (size_t i = 0; i < json_array_size(turns); i++)
        if (!fc_hold_files_at(order, json_object_get(json_array_get(turns, i), "choice"), error))
            return false;
    return true;
}

json_t *fc_listed_values(const fc_trial *trial, const json_t *axes) {
    g_autoptr(json_t) settings = fc_trial_settings(trial);
    json_t *values = json_object();
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const char *key = fc_text_in(json_array_get(axes, i), "key");
        if (json_array_size(json_object_get(json_array_get(axes, i), "values")) > 1)
            json_object_set(values, key, json_object_get(settings, key));
    }
    return values;
}

static bool was_tried(const fc_trials *trials, const char *key, const json_t *value) {
    for (guint i = 0; i < trials->all->len; i++)
        if (json_equal(json_object_get(((const fc_trial *)trials->all->pdata[i])->choice, key), value))
            return true;
    return false;
}

enum { MOST_NAMED = 10 };

json_t *fc_untried_notes(const fc_trials *trials, const json_t *axes) {
    g_autoptr(json_t) turns = turns_of(axes);
    g_autoptr(GString) unreached = g_string_new(NULL);
    json_t *notes = json_array();
    int count = 0;
    for (size_t i = 0;
         i < json_array_size(turns) && json_array_size(notes) < MOST_NAMED && count <= MOST_NAMED; i++) {
        const char *key = fc_text_in(json_array_get(turns, i), "key");
        const json_t *choice = json_object_get(json_array_get(turns, i), "choice");
        if (was_tried(trials, key, json_object_get(choice, key)))
            continue;
        g_autofree char *refusal = fc_trials_refusal(trials, choice);
        if (refusal)
            json_array_append_new(
                notes, json_sprintf("%s=%s was not tried: %s", key, fc_text_in(choice, key), refusal));
        else if (fc_trials_lack(trials, choice) && count++ < MOST_NAMED)
            g_string_append_printf(unreached, "%s %s=%s", count > 1 ? "," : "", key, fc_text_in(choice, key));
    }
    if (count > 0)
        json_array_append_new(notes, json_sprintf("The search did not reach%s%s.", unreached->str,
                                                  count > MOST_NAMED ? " and others" : ""));
    return notes;
}

/* Of a plug-in's keys, only its size is known to set the problem. */
bool fc_check_one_problem(const fc_trials *trials, GError **error) {
    const fc_job *start = ((const fc_trial *)trials->all->pdata[0])->job;
    const fc_workload *workload = start->workload;
    g_autoptr(json_t) plans = json_array();
    for (guint i = 0; start->demand.flops == 0 && i < trials->all->len; i++)
        json_array_append_new(plans,
                              json_pack("{s:o}", "settings", fc_trial_settings(trials->all->pdata[i])));
    g_autoptr(json_t) keys = fc_problem_keys(plans, workload);
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const char *key = json_string_value(json_array_get(keys, i));
        if (fc_workload_named(workload->name) || g_strcmp0(key, workload->size_key) == 0)
            return fc_refuse(
                error, NULL,
                "the set-ups differ in %s, so they solve different problems, and %s has no rate to "
                "compare them by; give %s one value, or use sweep",
                key, workload->name, key);
    }
    return true;
}
