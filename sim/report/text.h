/* Results as text for a person. A function with `out` appends to it. */
#pragma once

#include "base/json.h"
#include "base/units.h"
#include "flopcast/simulator.h"

static inline fc_label fc_seconds(double time_s) {
    return fc_quantity(time_s, FC_SECONDS);
}

static inline fc_label fc_rate(double gflops) {
    return fc_quantity(1e9 * gflops, FC_FLOP_RATE);
}

/* ---- One run ---- */

void fc_text_run(GString *out, const fc_result *run);

/* Parts of that: how the ranks fill the nodes, the first launches, the busiest links, and the notes. */
void fc_text_layout(GString *out, const fc_result *run);
void fc_text_launches(GString *out, const fc_result *run);
void fc_text_links(GString *out, const fc_result *run);
void fc_text_notes(GString *out, const fc_result *run);

/* KEY=VALUE for each setting, as it would be typed. */
char *fc_settings_text(const fc_result *run);

/* Which approximations a simulation took, and their estimated error. */
char *fc_detail_text(const fc_result *run);

/* Words that the text and the page share. The last two are NULL where they do not apply. */
char *fc_describe_filling(const fc_layout_entry *entry);
char *fc_describe_peak(const fc_result *run);
char *fc_describe_streams(const fc_result *run);
char *fc_describe_naive_replay(const fc_result *run);

/* Tables for fc_text_grid or fc_html_table. */
json_t *fc_table_of_parts(const fc_result *run, int most);
json_t *fc_table_of_modules(const fc_result *run);

/* ---- A platform, from the JSON that --json prints ---- */

/* `more` holds lines to show under its totals, or is NULL. */
void fc_text_platform(GString *out, const json_t *platform, const char *more);

/* ---- Paragraphs and columns ---- */

/* A paragraph, wrapped at spaces. Its first line starts with `lead`, and the others line up under its end. */
void fc_text_wrap(GString *out, const char *lead, const char *text);

/* Such a paragraph for each string of an array. */
void fc_text_items(GString *out, const char *lead, const json_t *items);

/* Rows of cells separated by tabs, in columns. `alignments` has an 'l' or an 'r' for each. */
void fc_text_table(GString *out, const char *rows, const char *alignments);

/* Takes over an array of rows of strings, the first of which holds the headings. Figures are aligned on the
 * right. The first column holds labels if the table is `labelled`; otherwise the last holds remarks. */
void fc_text_grid(GString *out, json_t *table, bool labelled);
