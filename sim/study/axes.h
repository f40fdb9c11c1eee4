/* The lists of values that a study varies a request by, and their combinations. */
#pragma once

#include "base/overrides_lists.h"
#include "study/values.h"

/* A list for each word KEY=VALUES, and then those of the request's input file. With `as_product`, more than
 * FC_MAX_RUNS combinations are refused. */
fc_lists *fc_axes_read(const fc_job_request *request, char *const *words, bool as_product, GError **error);

double fc_axes_points(const fc_lists *axes);

/* The combination with that number. The last axis varies fastest. */
fc_values *fc_axes_point(const fc_lists *axes, size_t index);

/* Reads the files that the request names with those values. Returns its workload, or NULL with an error. */
const fc_workload *fc_read_files_at(const fc_job_request *request, const fc_values *values, GError **error);
