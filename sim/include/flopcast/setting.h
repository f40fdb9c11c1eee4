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
    FC_TEXT,      /* const char *, which lasts until the program ends */
    FC_RECORDS,   /* fc_records, from a list of groups */
    FC_NAMES,     /* fc_records of const char *, from a list of texts or a single one */
    FC_OTHER      /* a known key that the table's owner reads itself */
} fc_type;

typedef struct {
    int64_t rows, columns;
} fc_grid;

/* A group's item begins with a const char *, which is set to where it was written. */
typedef struct {
    void *items;
    int64_t count;
} fc_records;

/* Values of `fallback` that are not a default. An optional setting that is absent leaves its field alone. */
#define FC_REQUIRED NULL
#define FC_OPTIONAL ""

typedef struct fc_setting {
    const char *key; /* NULL ends the table */
    fc_type type;
    size_t offset;        /* of its field in the settings' struct */
    const char *fallback; /* the default, as a user would write it */
    double least, most;   /* the bounds of a number */
    const char *help;
    const char *const *choices;      /* ends with NULL; of records, the keys that they replace */
    const struct fc_setting *fields; /* of each record, ... */
    size_t record_bytes;             /* ... and its size */
} fc_setting;
