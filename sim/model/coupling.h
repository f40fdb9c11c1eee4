/* Kernel coupling and isocoupling (Wu, Taylor, Geisler and Stevens, IPDPS 2004). */
#pragma once

#include "platform/platform.h"

/* For a loop of `count` kernels with the times `alone_s`, where values[i] is the coupling of the chain of
 * `length` that begins at kernel i: each kernel's coefficient, which is the mean of its chains' values,
 * weighted by their times. */
void fc_coupling_coefficients(int count, int length, const double *alone_s, const double *values,
                              double *coefficients);

/* The sum of the times alone of such a chain's kernels. */
double fc_chain_sum(int count, int length, const double *alone_s, int first);

/* How far a point is from values that were measured on `measured_ranks`, with data from `least` to `most` on
 * each. A factor of four in ranks counts as much as one of two in data. */
double fc_coupling_distance(double ranks, double data, double measured_ranks, double least, double most);
