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

static void copy_body(const fc_call *call) {
    for (int64_t j = 0; j < call->n; j++)
        memcpy(fc_address(fc_at(call->c, 0, j)), fc_address(fc_at(call->a, 0, j)),
               (size_t)fc_doubles(call->m));
}

const fc_kernel fc_copy = {
    "copy", false, NULL, copy_bytes, .body = copy_body, .accelerator_bytes = read_and_written};

static void permute_body(const fc_call *call) {
    const int32_t *source = fc_address(call->b);
    for (int64_t j = 0; j < call->n; j++)
        memcpy(fc_address(fc_at(call->c, 0, j)), fc_address(fc_at(call->a, 0, source[j])),
               (size_t)fc_doubles(call->m));
}

const fc_kernel fc_permute = {
    "permute", false, NULL, copy_bytes, .body = permute_body, .accelerator_bytes = read_and_written};

static void transpose_body(const fc_call *call) {
    const double *from = fc_address(call->a);
    double *to = fc_address(call->c);
    for (int64_t strip = 0; strip < call->n; strip += STRIP)
        for (int64_t i = 0; i < call->m; i++)
            for (int64_t j = strip; j < MIN(strip + STRIP, call->n); j++)
                to[i + j * call->c.ld] = from[j + i * call->a.ld];
}

const fc_kernel fc_transpose = {
    "transpose", false, NULL, copy_bytes, .body = transpose_body, .accelerator_bytes = read_and_written};

/* An element of a row of a column-major matrix drags its whole cache line through memory. */
static double rows_bytes(double m, double n, double k) {
    return (FC_CACHE_LINE + sizeof(double)) * m * n;
}

static inline void move_rows(const fc_call *call, bool to_packed, bool to_matrix) {
    double *matrix = fc_address(call->a);
    const int32_t *rows = fc_address(call->b);
    double *packed = fc_address(call->c);
    for (int64_t strip = 0; strip < call->n; strip += STRIP) {
        for (int64_t i = 0; i < call->m; i++) {
            for (int64_t j = strip; j < MIN(strip + STRIP, call->n); j++) {
                double *in_matrix = &matrix[rows[i] + j * call->a.ld];
                double *in_packed = &packed[j + i * call->c.ld];
                double held = *in_matrix;
                if (to_matrix)
                    *in_matrix = *in_packed;
                if (to_packed)
                    *in_packed = held;
            }
        }
    }
}

static void pack_rows_body(const fc_call *call) {
    move_rows(call, true, false);
}

const fc_kernel fc_pack_rows = {"pack_rows", false, NULL, rows_bytes, .body = pack_rows_body};

static void unpack_rows_body(const fc_call *call) {
    move_rows(call, false, true);
}

const fc_kernel fc_unpack_rows = {"unpack_rows", false, NULL, rows_bytes, .body = unpack_rows_body};

static void exchange_rows_body(const fc_call *call) {
    move_rows(call, true, true);
}

const fc_kernel fc_exchange_rows = {"exchange_rows", false, NULL, rows_bytes, .body = exchange_rows_body};

static void swap_rows_body(const fc_call *call) {
    const double *pivots = fc_address(call->a);
    for (int64_t j = 0; j < call->n; j++) {
        double *column = fc_address(fc_at(call->c, 0, j));
        for (int64_t i = 0; i < call->m; i++) {
            int64_t other = (int64_t)pivots[i];
            double held = column[call->option[0] + i];
            column[call->option[0] + i] = column[other];
            column[other] = held;
        }
    }
}

const fc_kernel fc_swap_rows = {"swap_rows", false, NULL, rows_bytes, .body = swap_rows_body};
