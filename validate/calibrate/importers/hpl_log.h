/* Linpack runs that HPL made. */
#pragma once

#include "validate/calibrate/importers/importer.h"

/* Each is text, as HPL prints it. Those before `n` are empty where it does not. */
typedef struct {
    const char *pmap, *depth, *bcast, *rfact, *ndiv, *pfact, *nbmin, *n, *nb, *p, *q;
} fc_hpl_variant;

/* Returns NULL, with an error, if the rate is impossible. */
fc_recorded_run *fc_hpl_run_add(const fc_import *file, int line, const fc_hpl_variant *variant,
                                double gflops);
