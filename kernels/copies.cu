/* The GPU bodies of the kernels that only move data, and of a reduction's operation. Without them, a rank's
 * whole field or matrix would migrate to the host whenever a row of it is packed or swapped. */
#include "kernels/cuda_launch.h"

/* With no `source` or `target`, each column is its own. */
static __global__ void copy(const double *__restrict__ from, int64_t from_ld, const int32_t *source,
                            double *__restrict__ to, int64_t to_ld, const int32_t *target, int64_t m,
                            int64_t n) {
    FC_GRID_FOR(index, m * n) {
        int64_t j = n == 1 ? 0 : index / m;
        int64_t i = index - j * m;
        to[i + (target ? target[j] : j) * to_ld] = from[i + (source ? source[j] : j) * from_ld];
    }
}

extern "C" int fc_copy_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    const int32_t *list = fc_values<int32_t>(call->b);
    return fc_launch_on_operands(call, launch, copy, fc_values<double>(call->a), call->a.ld,
                                 call->kernel == &fc_permute ? list : nullptr, fc_values<double>(call->c),
                                 call->c.ld, call->kernel == &fc_merge_rows ? list : nullptr, call->m,
                                 call->n);
}

static __global__ void transpose(const double *__restrict__ from, int64_t from_ld, double *__restrict__ to,
                                 int64_t to_ld, int64_t m, int64_t n) {
    FC_GRID_FOR(index, m * n) {
        to[index % m + index / m * to_ld] = from[index / m + index % m * from_ld];
    }
}

extern "C" int fc_transpose_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    return fc_launch_on_operands(call, launch, transpose, fc_values<double>(call->a), call->a.ld,
                                 fc_values<double>(call->c), call->c.ld, call->m, call->n);
}

/* A thread takes all the rows of one column in order, since a list may name a row twice. */
static __global__ void move_rows(double *matrix, int64_t matrix_ld, const int32_t *rows, double *packed,
                                 int64_t packed_ld, int64_t places, int64_t m, int64_t n, bool to_packed,
                                 bool to_matrix) {
    FC_GRID_FOR(j, n) {
        for (int64_t i = 0; i < m; i++) {
            double *in_matrix = &matrix[rows[i] + j * matrix_ld];
            double *in_packed = &packed[j + (places ? rows[places + i] : i) * packed_ld];
            double held = *in_matrix;
            if (to_matrix)
                *in_matrix = *in_packed;
            if (to_packed)
                *in_packed = held;
        }
    }
}

extern "C" int fc_move_rows_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    return fc_launch_on_operands(call, launch, move_rows, fc_values<double>(call->a), call->a.ld,
                                 fc_values<int32_t>(call->b), fc_values<double>(call->c), call->c.ld,
                                 call->option[0], call->m, call->n, call->kernel != &fc_unpack_rows,
                                 call->kernel != &fc_pack_rows);
}

static __global__ void swap_rows(const double *pivots, double *matrix, int64_t ld, int64_t top, int64_t m,
                                 int64_t n) {
    FC_GRID_FOR(j, n) {
        double *column = matrix + j * ld;
        for (int64_t i = 0; i < m; i++) {
            int64_t other = static_cast<int64_t>(pivots[i]);
            double held = column[top + i];
            column[top + i] = column[other];
            column[other] = held;
        }
    }
}

extern "C" int fc_swap_rows_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    return fc_launch_on_operands(call, launch, swap_rows, fc_values<double>(call->a),
                                 fc_values<double>(call->c), call->c.ld, call->option[0], call->m, call->n);
}

static __global__ void combine(const double *from, double *into, int64_t m, bool sum) {
    FC_GRID_FOR(i, m) {
        double other = from[i];
        double own = into[i];
        into[i] = sum ? own + other : isnan(other) || other > own ? other : own;
    }
}

extern "C" int fc_combine_on_gpu(const fc_call *call, const fc_cuda_launch *launch) {
    return fc_launch_on_operands(call, launch, combine, fc_values<double>(call->a),
                                 fc_values<double>(call->c), call->a.base && call->c.base ? call->m : 0,
                                 call->option[0] == FC_SUM);
}
