#include "report/html_notes.h"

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
