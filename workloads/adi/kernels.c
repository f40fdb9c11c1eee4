/* The kernels that solve along the lines of a box. */
#include "flopcast/kernels.h"

enum { FIELDS = FC_ADI_FIELDS };

static double *row_of(const fc_call *call, fc_data data, int64_t y, int64_t z) {
    return (double *)fc_address(data) + y * call->option[0] + z * call->option[1];
}

static double box_values(double m, double n, double k) {
    return FC_ADI_FIELDS * m * n * k;
}

static double three_boxes_bytes(double m, double n, double k) {
    return 3 * sizeof(double) * box_values(m, n, k);
}

static double rhs_flops(double m, double n, double k) {
    return 9 * box_values(m, n, k);
}

static void adi_rhs_body(const fc_call *call) {
    double scale = (double)call->option[2] * 0x1p-20;
    int64_t row = call->option[0];
    int64_t plane = call->option[1];
    for (int64_t z = 0; z < call->k; z++) {
        for (int64_t y = 0; y < call->n; y++) {
            const double *restrict u = row_of(call, call->a, y, z);
            const double *restrict forcing = row_of(call, call->b, y, z);
            double *restrict rhs = row_of(call, call->c, y, z);
            for (int64_t i = 0; i < FIELDS * call->m; i++)
                rhs[i] = forcing[i] + scale * (u[i - FIELDS] + u[i + FIELDS] + u[i - row] + u[i + row] +
                                               u[i - plane] + u[i + plane] - 6 * u[i]);
        }
    }
}

const fc_kernel fc_adi_rhs = {"adi_rhs",           false, rhs_flops, three_boxes_bytes, .share_of_dgemm = 0.2,
                              .body = adi_rhs_body};

/* factors[0] is 1 over the pivot, and factors[1] the neighbour's weight over it. */
static inline void eliminate(double *restrict values, const double *restrict neighbours, int64_t count,
                             const double *factors, bool backward) {
    double own = backward ? 1 : factors[0];
    double other = factors[1];
    for (int64_t i = 0; i < count; i++)
        values[i] = own * values[i] + other * neighbours[i];
}

static double sweep_flops(double m, double n, double k) {
    return 2.5 * box_values(m, n, k);
}

static double lines_flops(double m, double n, double k) {
    return 2 * sweep_flops(m, n, k);
}

static double sweep_bytes(double m, double n, double k) {
    return 2 * sizeof(double) * box_values(m, n, k);
}

static void adi_x_body(const fc_call *call) {
    const double *factors = fc_address(call->b);
    for (int64_t z = 0; z < call->k; z++) {
        for (int64_t y = 0; y < call->n; y++) {
            double *line = row_of(call, call->c, y, z);
            for (int64_t x = 0; x < call->m; x++)
                eliminate(line + FIELDS * x, line + FIELDS * (x - 1), FIELDS, factors + 2 * x, false);
            for (int64_t x = call->m - 1; x >= 0; x--)
                eliminate(line + FIELDS * x, line + FIELDS * (x + 1), FIELDS, factors + 2 * x, true);
        }
    }
}

const fc_kernel fc_adi_x = {"adi_x",           false, lines_flops, sweep_bytes, .share_of_dgemm = 0.2,
                            .body = adi_x_body};

static void sweep(const fc_call *call, bool along_z) {
    const double *factors = fc_address(call->b);
    bool backward = call->option[2];
    int64_t towards = (backward ? 1 : -1) * call->option[along_z];
    for (int64_t plane = 0; plane < call->k; plane++) {
        for (int64_t row = 0; row < call->n; row++) {
            int64_t y = backward ? call->n - 1 - row : row;
            int64_t z = backward ? call->k - 1 - plane : plane;
            double *values = row_of(call, call->c, y, z);
            eliminate(values, values + towards, FIELDS * call->m, factors + 2 * (along_z ? z : y), backward);
        }
    }
}

static void adi_y_body(const fc_call *call) {
    sweep(call, false);
}

const fc_kernel fc_adi_y = {"adi_y",           false, sweep_flops, sweep_bytes, .share_of_dgemm = 0.2,
                            .body = adi_y_body};

static void adi_z_body(const fc_call *call) {
    sweep(call, true);
}

const fc_kernel fc_adi_z = {"adi_z",           false, sweep_flops, sweep_bytes, .share_of_dgemm = 0.2,
                            .body = adi_z_body};

static void adi_add_body(const fc_call *call) {
    for (int64_t z = 0; z < call->k; z++) {
        for (int64_t y = 0; y < call->n; y++) {
            const double *restrict change = row_of(call, call->a, y, z);
            double *restrict u = row_of(call, call->c, y, z);
            for (int64_t i = 0; i < FIELDS * call->m; i++)
                u[i] += change[i];
        }
    }
}

const fc_kernel fc_adi_add = {
    "adi_add", false, box_values, three_boxes_bytes, .share_of_dgemm = 0.2, .body = adi_add_body};
