/* The kernels that only move data. */
#include "flopcast/shared_kernels.h"
#include "kernels/libraries.h"

#include <string.h>

/* Columns handled together, so that the transposed side is touched two whole cache lines at a time. */
enum { STRIP = 16 };

/* A store reads its line first, so a copy moves each element three times. */
static double copy_bytes(double m, double n, double k) {
    return sizeof(double) * 3 * m * n;
}

static double read_and_written(double m, double n, double k) {
    return sizeof(double) * 2 * m * n;
}

static void copy_columns(fc_chunk *columns) {
    const fc_call *call = columns->call;
    const int32_t *list = fc_address(call->b);
    for (int64_t j = columns->first; j < columns->end; j++)
        memcpy(fc_address(fc_at(call->c, 0, call->kernel == &fc_merge_rows ? list[j] : j)),
               fc_address(fc_at(call->a, 0, call->kernel == &fc_permute ? list[j] : j)),
               (size_t)fc_doubles(call->m));
}

static void copy_body(const fc_call *call) {
    fc_divided(copy_columns, call, call->n, NULL);
}

#define COPIES copy_bytes, .accelerator_bytes = read_and_written, .divisible = true
const fc_kernel fc_copy = {"copy", false, NULL, COPIES, .body = copy_body};
const fc_kernel fc_permute = {"permute", false, NULL, COPIES, .body = copy_body};
const fc_kernel fc_merge_rows = {"merge_rows", false, NULL, COPIES, .body = copy_body};

static void transpose_columns(fc_chunk *columns) {
    const fc_call *call = columns->call;
    const double *from = fc_address(call->a);
    double *to = fc_address(call->c);
    for (int64_t strip = columns->first; strip < columns->end; strip += STRIP)
        for (int64_t i = 0; i < call->m; i++)
            for (int64_t j = strip; j < MIN(strip + STRIP, columns->end); j++)
                to[i + j * call->c.ld] = from[j + i * call->a.ld];
}

static void transpose_body(const fc_call *call) {
    fc_divided(transpose_columns, call, call->n, NULL);
}

const fc_kernel fc_transpose = {"transpose", false, NULL, COPIES, .body = transpose_body};

/* An element of a row of a column-major matrix drags its whole cache line through memory. */
static double rows_bytes(double m, double n, double k) {
    return (FC_CACHE_LINE + sizeof(double)) * m * n;
}

static inline void move_rows(const fc_chunk *columns, bool to_packed, bool to_matrix) {
    const fc_call *call = columns->call;
    const int32_t *rows = fc_address(call->b);
    for (int64_t strip = columns->first; strip < columns->end; strip += STRIP) {
        for (int64_t i = 0; i < call->m; i++) {
            double *matrix = fc_address(fc_at(call->a, rows[i], 0));
            double *packed = fc_address(fc_at(call->c, 0, call->option[0] ? rows[call->option[0] + i] : i));
            for (int64_t j = strip; j < MIN(strip + STRIP, columns->end); j++) {
                double held = matrix[j * call->a.ld];
                if (to_matrix)
                    matrix[j * call->a.ld] = packed[j];
                if (to_packed)
                    packed[j] = held;
            }
        }
    }
}

/* The constants let the compiler make three loops of it. */
static void move_columns(fc_chunk *columns) {
    if (columns->call->kernel == &fc_pack_rows)
        move_rows(columns, true, false);
    else if (columns->call->kernel == &fc_unpack_rows)
        move_rows(columns, false, true);
    else
        move_rows(columns, true, true);
}

static void rows_body(const fc_call *call) {
    fc_divided(move_columns, call, call->n, NULL);
}

const fc_kernel fc_pack_rows = {"pack_rows", false, NULL, rows_bytes, .body = rows_body, .divisible = true};
const fc_kernel fc_unpack_rows = {"unpack_rows",    false, NULL, rows_bytes, .body = rows_body,
                                  .divisible = true};
const fc_kernel fc_exchange_rows = {"exchange_rows",  false, NULL, rows_bytes, .body = rows_body,
                                    .divisible = true};

static void swap_in_columns(fc_chunk *columns) {
    const fc_call *call = columns->call;
    const double *pivots = fc_address(call->a);
    for (int64_t j = columns->first; j < columns->end; j++) {
        double *column = fc_address(fc_at(call->c, 0, j));
        for (int64_t i = 0; i < call->m; i++) {
            int64_t other = (int64_t)pivots[i];
            double held = column[call->option[0] + i];
            column[call->option[0] + i] = column[other];
            column[other] = held;
        }
    }
}

static void swap_rows_body(const fc_call *call) {
    fc_divided(swap_in_columns, call, call->n, NULL);
}

const fc_kernel fc_swap_rows = {"swap_rows",      false, NULL, rows_bytes, .body = swap_rows_body,
                                .divisible = true};
