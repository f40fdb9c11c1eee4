/* Calling the writers of a workload's `search`. They see `knobs` as the values that are tried. */
#pragma once

#include "base/overrides_lists.h"
#include "study/values.h"

/* An empty one, if the workload has none. */
const fc_search *fc_search_of(const fc_workload *workload);

/* Whether that setting has the type FC_GRID. `key` may be NULL. */
bool fc_is_grid_key(const fc_workload *workload, const char *key);

/* An array of fc_values, one for each line that the writer prints. `write` may be NULL. */
GPtrArray *fc_proposals_of(fc_setup_writer *write, const fc_plan *plan, const fc_lists *knobs,
                           GError **error);

/* For each setting that the stock program cannot follow, what it does instead. */
fc_values *fc_restrictions_on(const fc_plan *plan, const fc_lists *knobs, GError **error);

/* Declares the folder for a workload's files, and refuses it if they would replace what they must not. */
bool fc_emit_declare(const char *folder, const fc_workload *workload, bool force, GError **error);

/* Writes the files, and appends their paths to `written`. Those of `stock`, which may be NULL, go in a folder
 * below. */
bool fc_emit(const char *folder, const fc_plan *best, const fc_plan *stock, const fc_lists *knobs,
             GPtrArray *written, GError **error);
