/* Calibrating the machine at hand, and running the same cases for real and in simulation. */
#pragma once

#include "result/observers.h"
#include "validate/calibrate/fit/calibration.h"
#include "validate/compare/cases.h"

typedef struct {
    char *const *launcher; /* NULL for mpirun on this host, in each set-up that it allows */
    int64_t rounds;
    int64_t tiny; /* 1 for sizes that only show that everything works */
    fc_progress *progress;
    const char *only;           /* or NULL */
    const fc_sources *known;    /* with the kernels of the cases */
    const fc_workload *own;     /* the workload of a user's own case, or NULL */
    const fc_suite_case *cases; /* ends with one whose job is NULL */
} fc_suite_request;

extern const fc_setting fc_suite_settings[];

/* Returns the comparisons. `calibration` is set to that of the first set-up, and `starved` if the ranks had
 * to share their cores. */
json_t *fc_suite_run(const fc_suite_request *request, fc_calibration *calibration, bool *starved,
                     GError **error);
