#include "study/by_size.h"

#include "study/writers.h"

/* KEY=A,B,C with the values that the workload proposes. */
static char *proposed_word(const fc_plan *plan, const char *key, GError **error) {
    const fc_named_writer *writer = fc_writer_named(fc_plan_workload(plan)->search->neighbours, key);
    g_autoptr(fc_lists) none = fc_lists_new();
    g_autoptr(GPtrArray) proposals = fc_proposals_of(writer ? writer->write : NULL, plan, none, error);
    if (!proposals)
        return NULL;
    GString *word = g_string_new(key);
    FC_EACH_POINTER (const fc_values, proposal, proposals)
        if (fc_values_get(proposal, key))
            g_string_append_printf(word, "%c%s", word->len == strlen(key) ? '=' : ',',
                                   fc_values_get(proposal, key)->text);
    return g_string_free(word, FALSE);
}

/* The key comes last, so that its values vary fastest. */
bool fc_size_tuning_plan(const fc_sweep_request *request, fc_size_tuning *tuning, GStrv *words,
                         GError **error) {
    g_autoptr(fc_lists) axes = fc_axes_read(request->job, request->words, false, error);
    g_autoptr(fc_values) first = axes ? fc_axes_point(axes, 0) : NULL;
    g_autoptr(fc_job_request) at = first ? fc_request_with(request->job, first) : NULL;
    const fc_workload *workload = at ? fc_job_request_workload(at, error) : NULL;
    const char *key = workload ? fc_search_of(workload)->size_tuning_key : NULL;
    if (!key || !workload->size_key || fc_list_for(fc_list_at(axes, 0), workload->size_key)->count < 2)
        return workload != NULL;
    g_autoptr(fc_plan) plan = fc_plan_new(at, 0, error);
    g_autofree char *prefix = g_strconcat(key, "=", NULL);
    g_autofree char *last = plan ? proposed_word(plan, key, error) : NULL;
    if (!last)
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const char *values = last;
    for (char *const *word = request->words; *word; word++) {
        if (g_str_has_prefix(*word, prefix))
            values = *word;
        else
            g_strv_builder_add(builder, *word);
    }
    g_strv_builder_add(builder, values);
    *words = g_strv_builder_end(builder);
    tuning->key = key;
    return true;
}

/* A smaller gain is not worth a rule. A value that won at the size before stays while it is as good. */
bool fc_size_tuning_run(const fc_sweep_request *request, fc_size_tuning *tuning, GError **error) {
    const double least_gain = 1.01;
    if (!fc_sweep_run(request, &tuning->sweep, error))
        return false;
    const fc_runs *points = tuning->sweep.points;
    guint values = (guint)MAX(fc_list_for(fc_list_at(tuning->sweep.axes, 0), tuning->key)->count, 1);
    tuning->choices = g_array_new(FALSE, FALSE, sizeof(fc_size_choice));
    for (guint first = 0, kept = 0; first < points->len; first += values) {
        const fc_run *runs = fc_run_at(points, first);
        const fc_run *best = runs;
        for (const fc_run *run = runs; run < runs + values; run++)
            best = run->result && (!best->result || run->result->time_s < best->result->time_s) ? run : best;
        if (!best->result)
            return fc_refuse(error, NULL, "%s", runs->failure->message);
        const fc_run *const incumbents[] = {runs + kept, runs};
        const fc_run *chosen = best;
        for (size_t i = 0; i < G_N_ELEMENTS(incumbents); i++)
            if (incumbents[i]->result && incumbents[i]->result->time_s <= least_gain * best->result->time_s)
                chosen = incumbents[i];
        kept = (guint)(chosen - runs);
        g_array_append_vals(tuning->choices, &(fc_size_choice){runs, chosen}, 1);
    }
    return true;
}

void fc_size_tuning_clear(fc_size_tuning *tuning) {
    if (tuning->choices)
        g_array_unref(tuning->choices);
    if (tuning->key)
        fc_sweep_clear(&tuning->sweep);
}
