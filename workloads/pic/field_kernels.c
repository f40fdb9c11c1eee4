/* The field solver's kernels. */
#include "flopcast/kernels.h"
#include "kernels/libraries.h"
#include "workloads/pic/plasma.h"

#include <string.h>

static double field_flops(double m, double n, double k) {
    return 9 * m * n;
}

static double helmholtz_bytes(double m, double n, double k) {
    return sizeof(double) * 3 * m * n;
}

static void apply_to_rows(fc_chunk *rows) {
    int64_t m = rows->call->m;
    double squares = 0;
    double products = 0;
    for (int64_t row = rows->first; row < rows->end; row++) {
        const double *restrict from = (const double *)fc_address(rows->call->a) + row * m;
        double *restrict to = (double *)fc_address(rows->call->c) + row * m;
        for (int64_t i = 0; i < m; i++) {
            to[i] = (4 + FC_PIC_SCREENING) * from[i] - from[i > 0 ? i - 1 : m - 1] -
                    from[i + 1 < m ? i + 1 : 0] - from[i - m] - from[i + m];
            squares += from[i] * from[i];
            products += to[i] * from[i];
        }
    }
    rows->sums[0] = squares;
    rows->sums[1] = products;
}

static void helmholtz_body(const fc_call *call) {
    fc_chunk all = fc_in_chunks(apply_to_rows, call, call->n, NULL);
    memcpy(fc_address(call->b), all.sums, sizeof all.sums);
}

const fc_kernel fc_helmholtz = {
    "helmholtz", true, field_flops, helmholtz_bytes, .share_of_dgemm = 0.2, .body = helmholtz_body};

static double cg_update_bytes(double m, double n, double k) {
    return sizeof(double) * 9 * m * n;
}

static double *field(const fc_call *call, int which) {
    return (double *)fc_address(call->a) + which * (call->n + 2) * call->m;
}

static void step(fc_chunk *values) {
    const fc_call *call = values->call;
    double alpha = ((const double *)fc_address(call->b))[0];
    double beta = ((const double *)fc_address(call->b))[1];
    double *restrict phi = field(call, FC_PHI);
    double *restrict residual = field(call, FC_RESIDUAL);
    double *restrict direction = field(call, FC_DIRECTION);
    double *restrict direction_applied = field(call, FC_DIRECTION_APPLIED);
    const double *restrict applied = field(call, FC_APPLIED);
    for (int64_t i = values->first; i < values->end; i++) {
        direction[i] = residual[i] + beta * direction[i];
        direction_applied[i] = applied[i] + beta * direction_applied[i];
        phi[i] += alpha * direction[i];
        residual[i] -= alpha * direction_applied[i];
    }
}

static void measure(fc_chunk *values) {
    const fc_call *call = values->call;
    const double *rho = field(call, FC_RHO);
    double energy = 0;
    double charge = 0;
    for (int64_t i = values->first; i < values->end; i++) {
        if (call->option[0] == FC_CG_BEGIN)
            field(call, FC_RESIDUAL)[i] = rho[i] - 1 - field(call, FC_APPLIED)[i];
        energy += 0.5 * (rho[i] - 1) * field(call, FC_PHI)[i];
        charge += rho[i];
    }
    values->sums[0] = energy;
    values->sums[1] = charge;
}

static void cg_update_body(const fc_call *call) {
    bool stepping = call->option[0] == FC_CG_STEP;
    fc_chunk all = fc_in_chunks(stepping ? step : measure, call, call->m * call->n, NULL);
    if (!stepping)
        memcpy(fc_address(call->b), all.sums, sizeof all.sums);
}

const fc_kernel fc_cg_update = {
    "cg_update", true, field_flops, cg_update_bytes, .share_of_dgemm = 0.2, .body = cg_update_body};
