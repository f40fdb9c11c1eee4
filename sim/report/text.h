/* Results as text for a person. Everything shown comes from the JSON that --json would print. */
#pragma once

#include "base/settings.h"
#include "flopcast/flopcast.h"

/* Which approximations a simulation took, and their estimated error. */
char *fc_detail_text(const json_t *run);

/* Each appends to `out`. */
void fc_text_run(GString *out, const json_t *run, const fc_workload *workload);
void fc_text_batch(GString *out, const json_t *document, const fc_workload *workload); /* its leading run */
void fc_text_sweep(GString *out, const json_t *sweep);
void fc_text_tuning(GString *out, const json_t *tuning);
void fc_text_explanation(GString *out, const json_t *explanation);
void fc_text_coupling(GString *out, const json_t *document);
void fc_text_drift(GString *out, const json_t *document);
void fc_text_parts(GString *out, const json_t *run);
void fc_text_links(GString *out, const json_t *run);
void fc_text_platform(GString *out, const json_t *platform);
void fc_text_probe(GString *out, const json_t *probe, const char *path);
void fc_text_calibration(GString *out, const json_t *calibration);
void fc_text_published(GString *out, const json_t *validation);
void fc_text_validation(GString *out, const json_t *validation);

/* A run's first launches. The sentences are NULL where they do not apply. */
void fc_text_launches(GString *out, const json_t *run);
char *fc_describe_streams(const json_t *run);
char *fc_describe_naive_replay(const json_t *run);

/* How a run's ranks fill its nodes, and one entry of that in words. */
void fc_text_layout(GString *out, const json_t *run);
char *fc_describe_filling(const json_t *entry);

/* KEY=VALUE for each member, as they would be typed, wrapped under `indent`. */
void fc_text_settings(GString *out, const json_t *settings, const char *indent);

/* A paragraph, wrapped at spaces. Its first line starts with `lead`, and the others line up under its end. */
void fc_text_wrap(GString *out, const char *lead, const char *text);

/* Such a paragraph for each string of an array. */
void fc_text_items(GString *out, const char *lead, const json_t *items);

/* Rows of cells separated by tabs, in columns. `alignments` has an 'l' or an 'r' for each. */
void fc_text_table(GString *out, const char *rows, const char *alignments);

/* Takes over an array of rows of strings, the first of which holds the headings. */
void fc_text_cells(GString *out, json_t *table, bool labelled);
