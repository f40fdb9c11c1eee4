/* The difference between two runs, and how sure it is. */
#pragma once

#include "flopcast/result.h"

/* More is better. */
typedef double fc_score(const fc_result *run);

/* A case's score over another's, less one. In the mean over all seeds, and with no approximation, that lies
 * within `margin` of `gain` in 95 % of studies. */
typedef struct {
    double gain, margin;
    int seeds; /* that it rests on */
} fc_gain;

/* From one seed each, where another seed may move a score by the share `noise`. */
fc_gain fc_gain_between(const fc_result *reference, const fc_result *run, fc_score *score, double noise);

/* Whether it is beyond its margin, and would not print as 0.0 %. */
bool fc_gain_is_clear(fc_gain gain);

/* The share by which a run's approximations may have moved its time. */
double fc_run_error(const fc_result *run);
