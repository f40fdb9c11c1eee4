/* Weighted least squares in a few unknowns, none of which may be negative. */
#pragma once

enum { FC_MAX_UNKNOWNS = 5 };

/* The normal equations so far. Start from {.count = unknowns}. */
typedef struct {
    int count;
    double products[FC_MAX_UNKNOWNS][FC_MAX_UNKNOWNS];
    double targets[FC_MAX_UNKNOWNS];
} fc_least_squares;

void fc_least_squares_add(fc_least_squares *system, const double *features, double target, double weight);

/* An unknown that the data cannot tell from earlier ones is left at zero. */
void fc_least_squares_solve(const fc_least_squares *system, double *unknowns);
