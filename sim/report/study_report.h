/* What the studies found, as text, CSV, a page or the JSON of docs/output.md. A function with `out` appends
 * to it. */
#pragma once

#include "study/by_size.h"
#include "study/explain.h"
#include "study/sweep.h"
#include "study/tune.h"

/* A batch is the one or more runs of a request. `results` is an array of fc_result. The text shows the
 * leading run. */
void fc_text_batch(GString *out, const GPtrArray *results, const fc_workload *workload);
void fc_html_batch(GString *out, const GPtrArray *results, const fc_workload *workload);
json_t *fc_batch_json(const GPtrArray *results, const fc_workload *workload);

void fc_text_sweep(GString *out, const fc_sweep *sweep);
void fc_csv_sweep(GString *out, const fc_sweep *sweep); /* a row for each point, in SI units */
void fc_html_sweep(GString *out, const fc_sweep *sweep);
json_t *fc_sweep_json(const fc_sweep *sweep);

void fc_text_tuning(GString *out, const fc_tuning *tuning);
void fc_html_tuning(GString *out, const fc_tuning *tuning);
json_t *fc_tuning_json(const fc_tuning *tuning);

void fc_text_size_tuning(GString *out, const fc_size_tuning *tuning);
void fc_html_size_tuning(GString *out, const fc_size_tuning *tuning);
json_t *fc_size_tuning_json(const fc_size_tuning *tuning);

void fc_text_explanation(GString *out, const fc_explanation *explanation);
void fc_html_explanation(GString *out, const fc_explanation *explanation);
json_t *fc_explanation_json(const fc_explanation *explanation);
