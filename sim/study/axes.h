/* Words KEY=VALUES, whose values are lists and ranges: 1,2,4 or 64:512:64 or 1KiB:1MiB:x2. */
#pragma once

#include "job/request.h"

/* A request, and the words that a study varies it by. */
typedef struct {
    const fc_job_request *request;
    char *const *words; /* the first names the job */
    const char *dat;
} fc_order;

/* An array of {"key", "values"}, with an entry for each of the order's words after the first and for each
 * list of its HPL.dat. With `as_product`, more than FC_MAX_RUNS combinations are refused. */
json_t *fc_axes_read(fc_order order, bool as_product, GError **error);

/* The values, by key, of the combination with that number. The last axis varies fastest. */
json_t *fc_axes_point(const json_t *axes, size_t index);
size_t fc_axes_points(const json_t *axes);

/* Reads the files of the order at those values. Returns its workload, or NULL with an error. */
const fc_workload *fc_hold_files_at(fc_order order, const json_t *values, GError **error);

fc_job_request *fc_request_at(fc_order order, const json_t *values);
fc_plan *fc_plan_at(fc_order order, const json_t *values, GError **error);
