/* The random system, and HPL's test of its solution. Both touch real data, so only native runs call them. */
#include "base/random.h"
#include "workloads/linpack/linpack.h"

#include <float.h>
#include <math.h>

/* Writes the rank's rows of a column of [A | b]. They depend on the seed alone, and not on the grid. */
static void generate(const fc_lu *lu, int64_t local_column, double *values) {
    uint64_t key =
        fc_hash(fc_seed(lu->rank), (uint64_t)fc_deal_element(&lu->columns, lu->row.me, local_column));
    for (int64_t first = 0; first < lu->local_rows; first += lu->settings->nb) {
        int64_t row = fc_deal_element(&lu->rows, lu->column.me, first);
        for (int64_t i = 0; i < fc_least(lu->settings->nb, lu->local_rows - first); i++)
            values[first + i] = fc_uniform(fc_hash(key, (uint64_t)(row + i))) - 0.5;
    }
}

void fc_lu_fill(void *state) {
    const fc_lu *lu = state;
    for (int64_t column = 0; column < lu->local_columns; column++)
        generate(lu, column, fc_address(fc_at(lu->a, 0, column)));
}

static void reduce(const fc_comm *comm, double *values, int64_t count, int operation) {
    fc_allreduce(comm, &(fc_reduction){fc_control(values),
                                       fc_bulk(comm->rank, fc_doubles(count)),
                                       fc_doubles(count),
                                       {.kernel = &fc_combine, .option = {operation}},
                                       true});
}

/* A NaN is the greatest of all, so that it cannot pass. */
static double greatest(const double *values, int64_t count) {
    double most = 0;
    for (int64_t i = 0; i < count; i++)
        if (isnan(values[i]) || fabs(values[i]) > most)
            most = fabs(values[i]);
    return most;
}

/* |Ax - b| / (eps (|A| |x| + |b|) N), in the infinity norm, against a fresh copy of the system. */
fc_verdict fc_lu_check(void *state) {
    const fc_lu *lu = state;
    int64_t rows = lu->local_rows;
    int64_t unknowns = fc_deal_held_before(&lu->columns, lu->row.me, lu->settings->n);
    const double *x = fc_address(lu->x);
    double *errors = fc_alloc(lu->rank, (size_t)fc_doubles(3 * rows));
    double *row_sums = errors + rows;
    double *column = row_sums + rows;
    enum { ERROR, A, X, B, NORMS };
    double norms[NORMS] = {[X] = greatest(x, unknowns)};
    for (int64_t j = 0; j < lu->local_columns; j++) {
        generate(lu, j, column);
        for (int64_t i = 0; i < rows; i++) {
            errors[i] += j < unknowns ? column[i] * x[j] : -column[i];
            row_sums[i] += j < unknowns ? fabs(column[i]) : 0;
        }
        if (j == unknowns)
            norms[B] = greatest(column, rows);
    }
    reduce(&lu->row, errors, 2 * rows, FC_SUM);
    norms[ERROR] = greatest(errors, rows);
    norms[A] = greatest(row_sums, rows);
    reduce(fc_world(lu->rank), norms, NORMS, FC_MAX);
    double residual =
        norms[ERROR] / (DBL_EPSILON / 2 * (norms[A] * norms[X] + norms[B]) * (double)lu->settings->n);
    return (fc_verdict){residual, residual < lu->settings->threshold || lu->settings->threshold <= 0};
}
