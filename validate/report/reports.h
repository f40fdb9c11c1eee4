/* The text and the pages of the commands that measure, calibrate and compare. Each function appends to `out`.
 */
#pragma once

#include "report/chart.h"
#include "report/text.h"
#include "validate/compare/validation.h"

void fc_text_validation(GString *out, const fc_validation *validation);
void fc_html_validation(GString *out, const fc_validation *validation);

/* These show the JSON that --json prints. */
fc_page_writer fc_text_coupling, fc_html_coupling, fc_text_drift, fc_html_drift, fc_text_calibration;
void fc_text_probe(GString *out, const json_t *probe, const char *path);

/* A measured or a predicted figure of a validation. */
static inline fc_label fc_compared_figure(const fc_validation *validation, double figure) {
    return validation->published ? fc_rate(figure) : fc_seconds(figure);
}

/* What a validation's text and page share: a group's table, with tabs between cells, and the key to its
 * columns. */
char *fc_validation_rows(const fc_validation *validation, const fc_group_summary *group);
char *fc_validation_key(const fc_validation *validation);
