/* Fitting one factor on DGEMM's rate, so that the simulation of a measured Linpack run takes the measured
 * time. No rate goes above a peak that the platform states. */
#pragma once

#include "validate/calibrate/fit/draft.h"
#include "validate/calibrate/importers/recorded.h"

/* `overrides` are settings of the run's job, and may be NULL. Says what it did in `notes`. */
bool fc_anchor(fc_draft *draft, const fc_recorded_run *run, const fc_config *overrides, json_t *notes,
               GError **error);
