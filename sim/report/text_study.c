/* Batches, sweeps, tunings and explanations as text. */
#include "report/study_tables.h"
#include "study/writers.h"

static void put_texts(GString *out, const char *lead, const GPtrArray *texts) {
    for (guint i = 0; i < texts->len; i++)
        fc_text_wrap(out, lead, fc_valid_text(texts->pdata[i]));
}

/* The study's own, and then those of its runs. */
static void put_notes(GString *out, const GPtrArray *own, const fc_runs *runs) {
    g_auto(fc_run_notes) notes = fc_notes_of_runs(runs, true);
    put_texts(out, "Note    ", own);
    put_texts(out, "Note    ", notes.common);
    put_texts(out, "Note    ", notes.partial);
}

void fc_text_batch(GString *out, const GPtrArray *results, const fc_workload *workload) {
    g_auto(fc_ranking) ranking = fc_ranking_of_results(results, workload);
    if (results->len > 1) {
        g_autofree char *answer = fc_ranking_answer(&ranking, 0, "run");
        g_autofree char *lead =
            g_strconcat(answer, ranking.leaders->len > 1 ? " One of them:" : " That run:", NULL);
        fc_text_wrap(out, "", lead);
    }
    fc_text_run(out, fc_first_run(&ranking)->result);
    g_auto(fc_run_notes) notes = fc_notes_of_runs(ranking.runs, false);
    put_texts(out, "Note    ", notes.partial);
}

void fc_text_sweep(GString *out, const fc_sweep *sweep) {
    enum { MOST_FAILURES_SHOWN = 10 };
    fc_text_grid(out, fc_ranking_table(sweep->points, &sweep->ranking), false);
    g_autofree char *answer = fc_ranking_answer(&sweep->ranking, fc_sweep_failures(sweep), "point");
    fc_text_wrap(out, "", answer);
    put_notes(out, sweep->notes, sweep->ranking.runs);
    for (guint i = 0, shown = 0; i < sweep->points->len && shown < MOST_FAILURES_SHOWN; i++) {
        const fc_run *point = fc_run_at(sweep->points, i);
        if (!point->failure)
            continue;
        g_autofree char *words = fc_values_text(point->point);
        g_autofree char *text = g_strdup_printf("With %s: %s", words, fc_valid_text(point->failure->message));
        fc_text_wrap(out, "Failed  ", text);
        shown++;
    }
    if (fc_sweep_failures(sweep) > MOST_FAILURES_SHOWN)
        g_string_append(out, "        --csv and --json give the reason for every failure.\n");
}

void fc_text_tuning(GString *out, const fc_tuning *tuning) {
    const fc_trial *best = tuning->finalists->pdata[0];
    g_autofree char *answer = fc_tuning_answer(tuning);
    fc_text_wrap(out, "", answer);
    g_string_append_c(out, '\n');
    g_autoptr(fc_values) settings = fc_values_copy(NULL);
    fc_values_add_settings(settings, best->run);
    fc_values_merge(settings, fc_run_at(tuning->runs, 0)->point);
    g_autofree char *words = fc_values_text(settings);
    fc_text_wrap(out, "  Settings  ", words);
    fc_text_layout(out, best->run);
    g_string_append(out, "\nThe finalists, and the settings in which they differ:\n");
    fc_text_grid(out, fc_tuning_table(tuning), false);
    put_texts(out, "Wrote   ", tuning->written);
    g_autofree char *passed_over = fc_passed_over_note(tuning);
    if (passed_over)
        fc_text_wrap(out, "Note    ", passed_over);
    const char *on_accelerators = fc_search_of(fc_plan_workload(best->plan))->accelerator_note;
    if (on_accelerators && best->run->accelerators > 0)
        fc_text_wrap(out, "Note    ", on_accelerators);
    put_notes(out, tuning->notes, tuning->runs);
}

void fc_text_explanation(GString *out, const fc_explanation *explanation) {
    const fc_result *run = explanation->run;
    g_string_append_printf(out, "%s on %s: %s\n\nWhat would help, most first:\n", run->workload,
                           run->platform, fc_run_figure(run).text);
    for (guint i = 0; i < explanation->advice->len; i++) {
        g_autofree char *lead = g_strdup_printf("%3u. ", i + 1);
        g_autofree char *sentence = fc_advice_sentence(&g_array_index(explanation->advice, fc_advice, i));
        fc_text_wrap(out, lead, sentence);
    }
    g_autofree char *answer = fc_path_answer(run);
    g_string_append_c(out, '\n');
    fc_text_wrap(out, "", answer);
    g_string_append_c(out, '\n');
    fc_text_grid(out, fc_critical_path_table(run), true);
    fc_text_grid(out, fc_waits_table(run), true);
    fc_text_links(out, run);
    g_autofree char *noise = fc_noise_answer(explanation->noise);
    g_string_append_c(out, '\n');
    fc_text_wrap(out, "Noise   ", noise);
    fc_text_notes(out, run);
}
