/* With so few unknowns, every choice of those held at zero can be tried. */
#include "validate/calibrate/fit/least_squares.h"

#include <stdbool.h>
#include <string.h>

void fc_least_squares_add(fc_least_squares *system, const double *features, double target, double weight) {
    for (int i = 0; i < system->count; i++) {
        system->targets[i] += weight * features[i] * target;
        for (int j = 0; j < system->count; j++)
            system->products[i][j] += weight * features[i] * features[j];
    }
}

/* Gauss-Jordan elimination, which a positive definite matrix allows without pivoting. */
static bool solve_free(const fc_least_squares *system, unsigned chosen, double *unknowns) {
    fc_least_squares work = *system;
    for (int pivot = 0; pivot < work.count; pivot++) {
        if (!(chosen >> pivot & 1U))
            continue;
        if (!(work.products[pivot][pivot] > 1e-9 * system->products[pivot][pivot]))
            return false;
        for (int row = 0; row < work.count; row++) {
            double factor = row == pivot ? 0 : work.products[row][pivot] / work.products[pivot][pivot];
            work.targets[row] -= factor * work.targets[pivot];
            for (int column = 0; column < work.count; column++)
                work.products[row][column] -= factor * work.products[pivot][column];
        }
    }
    for (int i = 0; i < work.count; i++) {
        unknowns[i] = chosen >> i & 1U ? work.targets[i] / work.products[i][i] : 0;
        if (unknowns[i] < 0)
            return false;
    }
    return true;
}

void fc_least_squares_solve(const fc_least_squares *system, double *unknowns) {
    double most_explained = 0;
    memset(unknowns, 0, sizeof(double) * (size_t)system->count);
    for (unsigned chosen = 1; chosen < 1U << system->count; chosen++) {
        double trial[FC_MAX_UNKNOWNS] = {0};
        double explained = 0;
        if (!solve_free(system, chosen, trial))
            continue;
        for (int i = 0; i < system->count; i++)
            explained += trial[i] * system->targets[i];
        if (explained > most_explained * (1 + 1e-12)) {
            most_explained = explained;
            memcpy(unknowns, trial, sizeof(double) * (size_t)system->count);
        }
    }
}
