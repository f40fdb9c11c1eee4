/* Calibrating the machine at hand, and running the same cases for real and in simulation. */
#pragma once

#include "validate/calibrate/fit/calibration.h"
#include "validate/compare/cases.h"
#include "validate/compare/validation.h"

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

/* Adds the comparisons to `into`. `calibration` is set to that of the first set-up. */
bool fc_suite_run(fc_validation *into, const fc_suite_request *request, fc_calibration *calibration,
                  GError **error);
