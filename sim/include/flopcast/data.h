/* A rank's memory, all of which the runtime frees when the run ends. */
#pragma once

#include "flopcast/rank.h"

#include <stddef.h>

#pragma GCC visibility push(default)

/* A position in a buffer. Where `base` is NULL the buffer has a size and no storage. */
typedef struct {
    void *base;
    int64_t offset; /* bytes */
    int64_t ld;     /* doubles from one column to the next, in a matrix */
} fc_data;

/* Zeroed bulk data. It has storage in a native run only, so that only kernels and messages may touch it. */
fc_data fc_bulk(fc_rank *rank, int64_t bytes);

/* Zeroed memory that is real in both runtimes, for state and small control messages. */
void *fc_alloc(fc_rank *rank, size_t bytes);

static inline fc_data fc_control(void *memory) {
    return (fc_data){memory, 0, 0};
}

static inline fc_data fc_skip(fc_data data, int64_t bytes) {
    return (fc_data){data.base, data.offset + bytes, data.ld};
}

static inline int64_t fc_doubles(int64_t count) {
    return count * (int64_t)sizeof(double);
}

static inline fc_data fc_matrix(fc_data data, int64_t ld) {
    return (fc_data){data.base, data.offset, ld > 1 ? ld : 1};
}

static inline fc_data fc_at(fc_data matrix, int64_t row, int64_t column) {
    return fc_skip(matrix, fc_doubles(row + column * matrix.ld));
}

static inline void *fc_address(fc_data data) {
    return data.base ? (char *)data.base + data.offset : NULL;
}

#pragma GCC visibility pop
