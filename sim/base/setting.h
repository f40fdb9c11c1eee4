/* One row of a table of settings. The table drives parsing, defaults, help and JSON. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    FC_COUNT,     /* int64_t */
    FC_BYTES,     /* int64_t */
    FC_CHOICE,    /* int64_t: the position in `choices` */
    FC_GRID,      /* fc_grid, written "PxQ" */
    FC_NUMBER,    /* double, as are the next five */
    FC_SECONDS,   /* s */
    FC_FLOP_RATE, /* flop/s */
    FC_BANDWIDTH, /* B/s */
    FC_BYTE_TIME, /* s/B, which may also be written as a bandwidth */
    FC_WATTS,     /* W */
    FC_OTHER      /* a known key that the table's owner reads itself */
} fc_type;

typedef struct {
    int64_t rows, columns;
} fc_grid;

/* Values of `fallback` that are not a default. An optional setting that is absent leaves its field alone. */
#define FC_REQUIRED NULL
#define FC_OPTIONAL ""

typedef struct {
    const char *key; /* NULL ends the table */
    fc_type type;
    size_t offset;
    const char *fallback;
    double least, most;
    const char *help;
    const char *const *choices; /* ends with NULL */
} fc_setting;
