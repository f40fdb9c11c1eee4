/* Results as one self-contained page, with inline SVG and no script. */
#pragma once

#include "base/json.h"
#include "flopcast/result.h"

/* Each appends a whole page for a command's document. */
typedef void fc_page_writer(GString *out, const json_t *document);

/* ---- The parts of a page ---- */

/* The format is markup, and every argument is escaped, so that users' text stays text. */
void fc_html(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "a sweep of WORKLOAD on PLATFORM". The run may be NULL. */
char *fc_html_title(const char *what, const fc_result *run);

void fc_html_begin(GString *out, const char *title, const char *answer);
void fc_html_end(GString *out);

/* Takes over an array of rows of strings, the first of which holds the headings. */
void fc_html_table(GString *out, json_t *table);

/* A small paragraph. NULL adds nothing. */
void fc_html_aside(GString *out, const char *text);

/* The head of a run's own page, with its facts. `ranking` says how it stands among several, or is NULL. */
void fc_html_run_begin(GString *out, const fc_result *run, const char *ranking);

/* A run's figures and settings; and its breakdown, timeline, rate, links and notes. */
void fc_html_run_facts(GString *out, const fc_result *run);
void fc_html_streams(GString *out, const fc_result *run);
void fc_html_run_details(GString *out, const fc_result *run);
