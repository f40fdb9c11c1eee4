/* The tables, notes and sentences that a study's text and its page share. */
#pragma once

#include "base/text.h"
#include "report/html.h"
#include "report/study_report.h"
#include "report/text.h"

/* ---- study_tables.c: rows of cells, the first of which holds the headings ---- */

/* `points` are the ranked runs, with any failures among them. */
json_t *fc_ranking_table(const fc_runs *points, const fc_ranking *ranking);
json_t *fc_tuning_table(const fc_tuning *tuning);
json_t *fc_critical_path_table(const fc_result *run);
json_t *fc_waits_table(const fc_result *run);

/* The text of a swept value, or else of a setting; NULL if the run has neither. */
const char *fc_run_value(const fc_run *run, const char *key);

/* The algorithm of a run of one collective, or "-". `run` may be NULL. */
json_t *fc_algorithm_cell(const fc_result *run);

/* ---- study_json.c and html_sweep.c ---- */

json_t *fc_run_json(const fc_run *run);
void fc_html_curves(GString *out, const fc_sweep *sweep);

/* ---- study_notes.c: the notes of several runs, each told once ---- */

typedef struct {
    GPtrArray *common;  /* those that all runs have */
    GPtrArray *partial; /* the others, each after words that say whose it is */
    GPtrArray *marks;   /* for each run, a GString with the numbers of those that it has, such as "[1] [3]" */
} fc_run_notes;

/* Without `marked`, no table will show the marks, and runs are named by their number instead. */
fc_run_notes fc_notes_of_runs(const fc_runs *runs, bool marked);
void fc_run_notes_clear(fc_run_notes *notes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_run_notes, fc_run_notes_clear)

/* A small paragraph for each text of an array. */
void fc_html_asides(GString *out, const GPtrArray *texts);

/* Takes over a table of runs, and puts under it the notes that only some of them have. */
void fc_html_runs_table(GString *out, json_t *table, const fc_runs *runs);

/* ---- study_answers.c: sentences ---- */

/* "55.3 Tflop/s", or the time of a run that has no rate. */
fc_label fc_run_figure(const fc_result *run);

char *fc_ranking_answer(const fc_ranking *ranking, guint failed, const char *noun); /* "point" or "run" */
char *fc_tuning_answer(const fc_tuning *tuning);
char *fc_passed_over_note(const fc_tuning *tuning); /* NULL if nothing was */
char *fc_advice_sentence(const fc_advice *advice);
char *fc_noise_answer(fc_gain noise);
char *fc_path_answer(const fc_result *run);
