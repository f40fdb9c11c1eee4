/* Notes on a page. */
#pragma once

#include "base/json.h"

/* A small paragraph for each string of an array. */
void fc_html_asides(GString *out, const json_t *notes);

/* Takes over a table of a document's runs, and puts under it the notes that only some of them have. */
void fc_html_runs_table(GString *out, json_t *table, const json_t *document);
