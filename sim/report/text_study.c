/* Sweeps, tunings and explanations as text. */
#include "base/json_runs.h"
#include "report/study_tables.h"
#include "report/text.h"
#include "result/observers.h"

/* Takes the table over. Figures are on the right; a first column of labels and a last one of remarks are not.
 */
void fc_text_cells(GString *out, json_t *table, bool labelled) {
    g_autoptr(GString) rows = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(table); i++) {
        const json_t *row = json_array_get(table, i);
        for (size_t j = 0; j < json_array_size(row); j++) {
            g_autofree char *cell =
                g_strdelimit(g_strdup(json_string_value(json_array_get(row, j))), "\t\n", ' ');
            g_string_append_printf(rows, "%s%s", j > 0 ? "\t" : labelled && i > 0 ? "  " : "", cell);
        }
        g_string_append_c(rows, '\n');
    }
    size_t columns = json_array_size(json_array_get(table, 0));
    g_autofree char *alignments = g_strnfill(columns, 'r');
    alignments[labelled ? 0 : columns - 1] = 'l';
    if (json_array_size(table) > 1) {
        fc_text_table(out, rows->str, alignments);
        g_string_append_c(out, '\n');
    }
    json_decref(table);
}

void fc_text_parts(GString *out, const json_t *run) {
    enum { MOST_SHOWN = 12 };
    if (!json_object_get(run, "parts"))
        return;
    g_string_append_c(out, '\n');
    fc_text_cells(out, fc_parts_table(run, MOST_SHOWN), true);
    fc_text_cells(out, fc_modules_table(run), true);
    g_string_truncate(out, out->len - 1);
}

static void put_notes(GString *out, const json_t *document) {
    g_autoptr(json_t) notes = fc_study_notes(document, true);
    fc_text_items(out, "Note    ", json_object_get(document, "notes"));
    fc_text_items(out, "Note    ", json_object_get(notes, "common"));
    fc_text_items(out, "Note    ", json_object_get(notes, "partial"));
}

void fc_text_batch(GString *out, const json_t *document, const fc_workload *workload) {
    const json_t *runs = json_object_get(document, "runs");
    if (json_array_size(runs) > 1) {
        bool tied = json_array_size(json_object_get(json_object_get(document, "ranking"), "leaders")) > 1;
        g_autofree char *answer = fc_ranking_answer(document, "run");
        g_autofree char *lead = g_strconcat(answer, tied ? " One of them:" : " That run:", NULL);
        fc_text_wrap(out, "", lead);
    }
    fc_text_run(out, fc_best_run(runs), workload);
    g_autoptr(json_t) notes = fc_study_notes(document, false);
    fc_text_items(out, "Note    ", json_object_get(notes, "partial"));
}

void fc_text_sweep(GString *out, const json_t *sweep) {
    enum { MOST_FAILURES_SHOWN = 10 };
    fc_text_cells(out, fc_sweep_table(sweep), false);
    g_autofree char *answer = fc_ranking_answer(sweep, "point");
    fc_text_wrap(out, "", answer);
    put_notes(out, sweep);
    const json_t *failures = json_object_get(sweep, "failures");
    for (size_t i = 0; i < MIN(json_array_size(failures), MOST_FAILURES_SHOWN); i++) {
        g_autofree char *point = fc_words_text(json_object_get(json_array_get(failures, i), "point"));
        g_autofree char *text =
            g_strdup_printf("With %s: %s", point, fc_text_in(json_array_get(failures, i), "error"));
        fc_text_wrap(out, "Failed  ", text);
    }
    if (json_array_size(failures) > MOST_FAILURES_SHOWN)
        g_string_append(out, "        --csv and --json give the reason for every failure.\n");
}

void fc_text_tuning(GString *out, const json_t *tuning) {
    const json_t *best = json_array_get(json_object_get(tuning, "runs"), 0);
    g_autofree char *answer = fc_tuning_answer(tuning);
    fc_text_wrap(out, "", answer);
    g_string_append_c(out, '\n');
    g_autoptr(json_t) settings = json_copy(json_object_get(best, "settings"));
    json_object_update(settings, json_object_get(best, "point"));
    fc_text_settings(out, settings, "  Settings  ");
    fc_text_layout(out, best);
    g_string_append(out, "\nThe finalists, and the settings in which they differ:\n");
    fc_text_cells(out, fc_tuning_table(tuning), false);
    fc_text_items(out, "Wrote   ", json_object_get(tuning, "written"));
    g_autofree char *passed_over = fc_passed_over_note(tuning);
    if (passed_over)
        fc_text_wrap(out, "Note    ", passed_over);
    if (fc_count_in(best, "accelerators") > 0)
        fc_text_wrap(out, "Note    ", "Accelerator ranks need a BLAS that hands DGEMM to the accelerator.");
    put_notes(out, tuning);
}

void fc_text_explanation(GString *out, const json_t *explanation) {
    const json_t *run = json_array_get(json_object_get(explanation, "runs"), 0);
    const json_t *gains = json_object_get(explanation, "gains");
    g_autofree char *figure = fc_run_figure(run);
    g_string_append_printf(out, "%s on %s: %s\n\nWhat would help, most first:\n", fc_text_in(run, "workload"),
                           fc_text_in(run, "platform"), figure);
    for (size_t i = 0; i < json_array_size(gains); i++) {
        g_autofree char *lead = g_strdup_printf("%3zu. ", i + 1);
        fc_text_wrap(out, lead, fc_text_in(json_array_get(gains, i), "sentence"));
    }
    g_autofree char *answer = fc_path_answer(run);
    g_string_append_c(out, '\n');
    fc_text_wrap(out, "", answer);
    g_string_append_c(out, '\n');
    fc_text_cells(out, fc_critical_path_table(run), true);
    fc_text_cells(out, fc_waits_table(run), true);
    fc_text_links(out, run);
    g_autofree char *noise = fc_noise_answer(explanation);
    g_string_append_c(out, '\n');
    fc_text_wrap(out, "Noise   ", noise);
    fc_text_items(out, "Note    ", json_object_get(run, "notes"));
}
