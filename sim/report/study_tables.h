/* What a study found, as tables and sentences that the text and the HTML both show. */
#pragma once

#include "base/json.h"

/* A sweep's runs and failures, in the order of their points. */
json_t *fc_sweep_points(const json_t *sweep);

/* Rows of cells, the first of which holds the headings: for a person, with units in the cells. */
json_t *fc_sweep_table(const json_t *sweep);
json_t *fc_tuning_table(const json_t *tuning);
json_t *fc_critical_path_table(const json_t *run);
json_t *fc_waits_table(const json_t *run);
json_t *fc_parts_table(const json_t *run, size_t most);
json_t *fc_modules_table(const json_t *run);

/* The notes of a document's runs, as run_notes.h sorts them. */
json_t *fc_study_notes(const json_t *document, bool marked);

/* "55.3 Tflop/s", or the time of a run that has no rate. */
char *fc_run_figure(const json_t *run);

/* KEY=VALUE for each member. */
char *fc_words_text(const json_t *values);

/* The answer, in sentences. */
char *fc_ranking_answer(const json_t *document, const char *noun); /* "point" or "run" */
char *fc_tuning_answer(const json_t *tuning);
char *fc_passed_over_note(const json_t *tuning); /* NULL if nothing was */
char *fc_noise_answer(const json_t *explanation);
char *fc_path_answer(const json_t *run);
