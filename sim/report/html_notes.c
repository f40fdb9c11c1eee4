#include "report/html_notes.h"

#include "base/json_runs.h"
#include "report/html.h"
#include "report/study_tables.h"

void fc_html_asides(GString *out, const json_t *notes) {
    for (size_t i = 0; i < json_array_size(notes); i++)
        fc_html(out, "<p class=\"aside\">%s</p>\n", json_string_value(json_array_get(notes, i)));
}

void fc_html_runs_table(GString *out, json_t *table, const json_t *document) {
    g_autoptr(json_t) notes = fc_study_notes(document, true);
    fc_html_table(out, table);
    fc_html_asides(out, json_object_get(notes, "partial"));
}

void fc_html_runs(GString *out, const json_t *document) {
    const json_t *runs = json_object_get(document, "runs");
    g_autoptr(fc_result) best = fc_result_from_json(fc_best_run(runs), NULL);
    g_autofree char *ranking = json_array_size(runs) > 1 ? fc_ranking_answer(document, "run") : NULL;
    fc_html_run_begin(out, best, ranking);
    if (ranking)
        fc_html_runs_table(out, fc_sweep_table(document), document);
    fc_html_run_details(out, best);
    fc_html_end(out);
}
