/* What the studies found, as the documents of docs/output.md. */
#include "report/study_tables.h"

static json_t *texts_json(const char *const *texts, guint count) {
    json_t *array = json_array();
    for (guint i = 0; i < count; i++)
        json_array_append_new(array, fc_json_text(texts[i]));
    return array;
}

static json_t *array_json(const GPtrArray *texts) {
    return texts_json((const char *const *)texts->pdata, texts->len);
}

static json_t *values_json(const fc_values *values) {
    static const fc_key keys[] = {{"", 0, FC_KEY_VALUE, FC_MAP}, {0}};
    FC_LIST_OF(const fc_named_value) list = {(const void *)values->data, (int)values->len};
    return fc_record_json(keys, &list);
}

json_t *fc_run_json(const fc_run *run) {
    json_t *made = fc_result_json(run->result);
    if (run->point)
        json_object_set_new(made, "point", values_json(run->point));
    return made;
}

static json_t *runs_json(const fc_runs *runs) {
    json_t *array = json_array();
    FC_EACH (const fc_run, run, runs)
        json_array_append_new(array, fc_run_json(run));
    return array;
}

static json_t *ranking_json(const fc_ranking *ranking) {
    json_t *leaders = json_array();
    for (guint i = 0; i < ranking->leaders->len; i++)
        json_array_append_new(leaders, json_integer(g_array_index(ranking->leaders, int, i)));
    return json_pack("{s:o, s:o, s:O?}", "problems_differ_in", array_json(ranking->problem_keys), "leaders",
                     leaders, "best", fc_has_best(ranking) ? json_array_get(leaders, 0) : NULL);
}

json_t *fc_batch_json(const GPtrArray *results, const fc_workload *workload) {
    g_auto(fc_ranking) ranking = fc_ranking_of_results(results, workload);
    return json_pack("{s:o, s:o*}", "runs", runs_json(ranking.runs), "ranking",
                     results->len > 1 ? ranking_json(&ranking) : NULL);
}

json_t *fc_sweep_json(const fc_sweep *sweep) {
    json_t *axes = json_array();
    for (const fc_value_list *axis = fc_list_at(sweep->axes, 0); axis->key; axis++)
        json_array_append_new(axes, json_pack("{s:s, s:o}", "key", axis->key, "values",
                                              texts_json(axis->values, (guint)axis->count)));
    json_t *failures = json_array();
    for (guint i = 0; i < sweep->points->len; i++) {
        const fc_run *point = fc_run_at(sweep->points, i);
        if (point->failure)
            json_array_append_new(failures, json_pack("{s:o, s:i, s:o, s:i}", "error",
                                                      fc_json_text(point->failure->message), "status",
                                                      point->failure->code, "point",
                                                      values_json(point->point), "index", (int)i));
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "axes", axes, "runs", runs_json(sweep->ranking.runs),
                     "failures", failures, "no_effect", array_json(sweep->idle_keys), "notes",
                     array_json(sweep->notes), "ranking", ranking_json(&sweep->ranking));
}

static json_t *finalist_json(const fc_tuning *tuning, const fc_trial *trial) {
    json_t *patches = json_array();
    for (guint i = 0; i < trial->stock->len; i++) {
        const fc_named_value *stock = fc_value_at(trial->stock, i);
        json_array_append_new(patches,
                              json_pack("{s:s, s:s, s:s}", "key", stock->name, "value",
                                        fc_restricted_value(trial, stock->name), "stock", stock->value.text));
    }
    return json_pack("{s:o*, s:f, s:f, s:i, s:b, s:b, s:o}", "screening_error",
                     json_real(trial->screening_error), "behind", 0 - trial->gain.gain, "margin",
                     trial->gain.margin, "seeds", trial->gain.seeds, "within_noise", trial->tied, "start",
                     fc_is_start(tuning, trial), "patches", patches);
}

json_t *fc_tuning_json(const fc_tuning *tuning) {
    const fc_trials *trials = &tuning->trials;
    json_t *runs = runs_json(tuning->runs);
    for (guint i = 0; i < tuning->finalists->len; i++)
        json_object_update_new(json_array_get(runs, i), finalist_json(tuning, tuning->finalists->pdata[i]));
    json_t *passed_over = json_array();
    for (guint i = 0; i < trials->passed_over->len; i++)
        json_array_append_new(passed_over, values_json(trials->passed_over->pdata[i]));
    return json_pack("{s:o, s:s, s:i, s:f, s:i, s:o, s:o, s:b, s:o}", "runs", runs, "aim",
                     trials->aim == FC_AIM_SPEED ? "speed" : "efficiency", "screened", (int)trials->all->len,
                     "noise", tuning->noise.margin, "seeds", tuning->noise.seeds, "passed_over", passed_over,
                     "written", array_json(tuning->written), "budget_ran_out", trials->ran_out, "notes",
                     array_json(tuning->notes));
}

json_t *fc_explanation_json(const fc_explanation *explanation) {
    json_t *gains = json_array();
    for (guint i = 0; i < explanation->advice->len; i++) {
        const fc_advice *advice = &g_array_index(explanation->advice, fc_advice, i);
        const fc_improvement *change = advice->change;
        g_autofree char *sentence = fc_advice_sentence(advice);
        json_array_append_new(
            gains,
            json_pack("{s:s, s:f, s:f, s:i, s:b, s:s, s:o, s:s*, s:o*}", "resource", change->resource, "gain",
                      advice->gain.gain, "margin", advice->gain.margin, "seeds", advice->gain.seeds,
                      "within_noise", !fc_gain_is_clear(advice->gain), "sentence", sentence, "overrides",
                      texts_json((const char *const *)advice->words, g_strv_length(advice->words)),
                      "node_type", change->node_type, "node",
                      change->node >= 0 ? json_integer(change->node) : NULL));
    }
    return json_pack("{s:[o], s:o, s:f, s:i}", "runs", fc_result_json(explanation->run), "gains", gains,
                     "noise", explanation->noise.margin, "seeds", explanation->noise.seeds);
}
