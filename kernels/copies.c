/* The bodies that only move data. */
#include "kernels/bodies.h"

#include <glib.h>
#include <string.h>

/* Columns handled together, so that the transposed side is touched two whole cache lines at a time. */
enum { STRIP = 16 };

void fc_copy_body(const fc_call *call) {
    for (int64_t j = 0; j < call->n; j++)
        memcpy(fc_address(fc_at(call->c, 0, j)), fc_address(fc_at(call->a, 0, j)),
               (size_t)fc_doubles(call->m));
}

void fc_permute_body(const fc_call *call) {
    const int32_t *source = fc_address(call->b);
    for (int64_t j = 0; j < call->n; j++)
        memcpy(fc_address(fc_at(call->c, 0, j)), fc_address(fc_at(call->a, 0, source[j])),
               (size_t)fc_doubles(call->m));
}

void fc_transpose_body(const fc_call *call) {
    const double *from = fc_address(call->a);
    double *to = fc_address(call->c);
    for (int64_t strip = 0; strip < call->n; strip += STRIP)
        for (int64_t i = 0; i < call->m; i++)
            for (int64_t j = strip; j < MIN(strip + STRIP, call->n); j++)
                to[i + j * call->c.ld] = from[j + i * call->a.ld];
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

void fc_pack_rows_body(const fc_call *call) {
    move_rows(call, true, false);
}

void fc_unpack_rows_body(const fc_call *call) {
    move_rows(call, false, true);
}

void fc_exchange_rows_body(const fc_call *call) {
    move_rows(call, true, true);
}

void fc_swap_rows_body(const fc_call *call) {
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
