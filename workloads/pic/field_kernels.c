/* The bodies of the field solver's kernels. */
#include "kernels/bodies.h"
#include "workloads/pic/plasma.h"

void fc_helmholtz_body(const fc_call *call) {
    int64_t m = call->m;
    double squares = 0;
    double products = 0;
#pragma omp parallel for num_threads(fc_kernel_thread_count()) reduction(+ : squares, products)
    for (int64_t row = 0; row < call->n; row++) {
        const double *restrict from = (const double *)fc_address(call->a) + row * m;
        double *restrict to = (double *)fc_address(call->c) + row * m;
        for (int64_t i = 0; i < m; i++) {
            to[i] = (4 + FC_PIC_SCREENING) * from[i] - from[i > 0 ? i - 1 : m - 1] -
                    from[i + 1 < m ? i + 1 : 0] - from[i - m] - from[i + m];
            squares += from[i] * from[i];
            products += to[i] * from[i];
        }
    }
    ((double *)fc_address(call->b))[0] = squares;
    ((double *)fc_address(call->b))[1] = products;
}

static void step(double *const *field, int64_t values, double alpha, double beta) {
    double *restrict phi = field[FC_PHI];
    double *restrict residual = field[FC_RESIDUAL];
    double *restrict direction = field[FC_DIRECTION];
    double *restrict direction_applied = field[FC_DIRECTION_APPLIED];
    const double *restrict applied = field[FC_APPLIED];
#pragma omp parallel for num_threads(fc_kernel_thread_count())
    for (int64_t i = 0; i < values; i++) {
        direction[i] = residual[i] + beta * direction[i];
        direction_applied[i] = applied[i] + beta * direction_applied[i];
        phi[i] += alpha * direction[i];
        residual[i] -= alpha * direction_applied[i];
    }
}

void fc_cg_update_body(const fc_call *call) {
    int64_t values = call->m * call->n;
    double *numbers = fc_address(call->b);
    double *field[FC_FIELDS];
    for (int i = 0; i < FC_FIELDS; i++)
        field[i] = (double *)fc_address(call->a) + i * (values + 2 * call->m);
    if (call->option[0] == FC_CG_STEP) {
        step(field, values, numbers[0], numbers[1]);
        return;
    }
    double energy = 0;
    double charge = 0;
#pragma omp parallel for num_threads(fc_kernel_thread_count()) reduction(+ : energy, charge)
    for (int64_t i = 0; i < values; i++) {
        if (call->option[0] == FC_CG_BEGIN)
            field[FC_RESIDUAL][i] = field[FC_RHO][i] - 1 - field[FC_APPLIED][i];
        energy += 0.5 * (field[FC_RHO][i] - 1) * field[FC_PHI][i];
        charge += field[FC_RHO][i];
    }
    numbers[0] = energy;
    numbers[1] = charge;
}
