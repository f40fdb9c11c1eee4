/* The kernels that solve along the lines of a box. */
#include "flopcast/kernels.h"
#include "kernels/libraries.h"

enum { FIELDS = FC_ADI_FIELDS };

static double *row_of(const fc_call *call, fc_data data, int64_t y, int64_t z) {
    return (double *)fc_address(data) + y * call->option[0] + z * call->option[1];
}

static double box_values(double m, double n, double k) {
    return FC_ADI_FIELDS * m * n * k;
}

/* Two boxes are read and one is written. No kernel here counts a write-allocate, so an accelerator moves as
 * much. */
static double three_boxes_bytes(double m, double n, double k) {
    return 3 * sizeof(double) * box_values(m, n, k);
}

static double rhs_flops(double m, double n, double k) {
    return 9 * box_values(m, n, k);
}

/* Here and below, a chunk of the lines along x counts them row after row, and plane after plane. */
typedef struct {
    int64_t number, y, z;
} line;

static line first_line(const fc_chunk *lines) {
    int64_t rows = MAX(lines->call->n, 1);
    return (line){lines->first, lines->first % rows, lines->first / rows};
}

static line next_line(const fc_call *call, line at) {
    return at.y + 1 < call->n ? (line){at.number + 1, at.y + 1, at.z} : (line){at.number + 1, 0, at.z + 1};
}

static void rhs_of_lines(fc_chunk *lines) {
    const fc_call *call = lines->call;
    double scale = (double)call->option[2] * 0x1p-20;
    int64_t row = call->option[0];
    int64_t plane = call->option[1];
    for (line at = first_line(lines); at.number < lines->end; at = next_line(call, at)) {
        const double *restrict u = row_of(call, call->a, at.y, at.z);
        const double *restrict forcing = row_of(call, call->b, at.y, at.z);
        double *restrict rhs = row_of(call, call->c, at.y, at.z);
        for (int64_t i = 0; i < FIELDS * call->m; i++)
            rhs[i] = forcing[i] + scale * (u[i - FIELDS] + u[i + FIELDS] + u[i - row] + u[i + row] +
                                           u[i - plane] + u[i + plane] - 6 * u[i]);
    }
}

static void adi_rhs_body(const fc_call *call) {
    fc_in_chunks(rhs_of_lines, call, call->n * call->k, NULL);
}

const fc_kernel fc_adi_rhs = {"adi_rhs",           true, rhs_flops, three_boxes_bytes, .share_of_dgemm = 0.2,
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

static void solve_lines(fc_chunk *lines) {
    const fc_call *call = lines->call;
    const double *factors = fc_address(call->b);
    for (line at = first_line(lines); at.number < lines->end; at = next_line(call, at)) {
        double *cells = row_of(call, call->c, at.y, at.z);
        for (int64_t x = 0; x < call->m; x++)
            eliminate(cells + FIELDS * x, cells + FIELDS * (x - 1), FIELDS, factors + 2 * x, false);
        for (int64_t x = call->m - 1; x >= 0; x--)
            eliminate(cells + FIELDS * x, cells + FIELDS * (x + 1), FIELDS, factors + 2 * x, true);
    }
}

static void adi_x_body(const fc_call *call) {
    fc_in_chunks(solve_lines, call, call->n * call->k, NULL);
}

const fc_kernel fc_adi_x = {"adi_x",           true, lines_flops, sweep_bytes, .share_of_dgemm = 0.2,
                            .body = adi_x_body};

/* The chunk counts the cells of a face across the sweep, row after row: a bundle may have fewer rows than
 * there are threads. */
static void sweep(fc_chunk *face) {
    const fc_call *call = face->call;
    const double *factors = fc_address(call->b);
    bool along_z = call->kernel == &fc_adi_z;
    bool backward = call->option[2];
    int64_t towards = (backward ? 1 : -1) * call->option[along_z];
    for (int64_t plane = 0; plane < call->k; plane++) {
        for (int64_t row = 0; row < call->n; row++) {
            int64_t y = backward ? call->n - 1 - row : row;
            int64_t z = backward ? call->k - 1 - plane : plane;
            int64_t before = (along_z ? y : z) * call->m;
            int64_t first = CLAMP(face->first - before, 0, call->m);
            int64_t end = MIN(face->end - before, call->m);
            double *values = row_of(call, call->c, y, z) + FIELDS * first;
            eliminate(values, values + towards, FIELDS * (end - first), factors + 2 * (along_z ? z : y),
                      backward);
        }
    }
}

static void adi_y_body(const fc_call *call) {
    fc_in_chunks(sweep, call, call->m * call->k, NULL);
}

const fc_kernel fc_adi_y = {"adi_y",           true, sweep_flops, sweep_bytes, .share_of_dgemm = 0.2,
                            .body = adi_y_body};

static void adi_z_body(const fc_call *call) {
    fc_in_chunks(sweep, call, call->m * call->n, NULL);
}

const fc_kernel fc_adi_z = {"adi_z",           true, sweep_flops, sweep_bytes, .share_of_dgemm = 0.2,
                            .body = adi_z_body};

static void add_lines(fc_chunk *lines) {
    const fc_call *call = lines->call;
    for (line at = first_line(lines); at.number < lines->end; at = next_line(call, at)) {
        const double *restrict change = row_of(call, call->a, at.y, at.z);
        double *restrict u = row_of(call, call->c, at.y, at.z);
        for (int64_t i = 0; i < FIELDS * call->m; i++)
            u[i] += change[i];
    }
}

static void adi_add_body(const fc_call *call) {
    fc_in_chunks(add_lines, call, call->n * call->k, NULL);
}

const fc_kernel fc_adi_add = {"adi_add",           true, box_values, three_boxes_bytes, .share_of_dgemm = 0.2,
                              .body = adi_add_body};
