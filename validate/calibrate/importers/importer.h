/* What the importers share. Each reads one program's output; a file is offered to all of them. */
#pragma once

#include "validate/calibrate/importers/evidence.h"

typedef struct {
    fc_evidence *evidence;
    fc_source *source;
    const char *text;
    GStrv lines;
    int line_count;
    GError **error;
} fc_import;

/* Takes what it recognises, and tells fc_import_found. Returns false only with an error. */
typedef bool fc_importer(const fc_import *file);
fc_importer fc_import_osu, fc_import_imb, fc_import_nccl, fc_import_netpipe, fc_import_netgauge,
    fc_import_hpl_log, fc_import_hpl_self_tests, fc_import_hpcc, fc_import_stream, fc_import_bandwidth_test,
    fc_import_nvbandwidth, fc_import_probe, fc_import_gpu_runs, fc_import_chain_table;

void fc_import_found(const fc_import *file, const char *kind, bool calibrates);

/* Lines count from 0 here, and from 1 in messages. Returns false. */
bool fc_import_refuse(const fc_import *file, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);
void fc_import_note(const fc_import *file, const char *format, ...) G_GNUC_PRINTF(2, 3);
void fc_import_note_cut(const fc_import *file, int line);
fc_recorded_run *fc_import_run(const fc_import *file, int line, const char *workload, double measured_s);

/* Finds the next line from `*line` on, and before `end`, that a pattern matches. Returns the whole match and
 * the pattern's groups, or NULL with `*line` at `end`. */
GStrv fc_import_find(const fc_import *file, const char *pattern, int *line, int end);

/* NaN unless all of the text is a number. */
double fc_import_number(const char *text);

/* Adds a timing, or refuses one that no machine could give. */
bool fc_import_timing(const fc_import *file, int line, GArray *curve, double bytes, double time_s);

/* The same for a reading of an accelerator. */
bool fc_import_reading(const fc_import *file, int line, fc_gauge gauge, fc_reading reading);

enum { FC_MAX_COLUMNS = 16 };

typedef struct {
    int line;
    double cells[FC_MAX_COLUMNS];
    int decimals; /* of the last cell */
} fc_row;

/* The rows in lines [first, end) that begin with a whole number, each with `columns` numbers. Comments and
 * banners are passed over, and so is a last row that was cut. NULL, with an error, if there is none or one is
 * spoilt. */
GArray *fc_import_table(const fc_import *file, int first, int end, int columns);

/* Where the buffers of a table of messages lay. */
typedef enum { FC_HOST_BUFFERS, FC_GPU_BUFFERS, FC_OTHER_BUFFERS } fc_buffers;

/* Refuses buffers that are mixed, or that migrate. */
bool fc_import_check_buffers(const fc_import *file, int line, fc_buffers buffers);

/* A test's name, for fc_import_found. */
const char *fc_import_kind(const char *test, fc_buffers buffers);

/* Adds a row's size with its one-way time, and a run of `pingpong` that a platform can be checked against. */
bool fc_import_one_way(const fc_import *file, fc_link_evidence *link, const fc_row *row, double time_s);

/* ---- tables.c ---- */

/* Adds a table of a collective, and tells fc_import_found. NULL, with an error, if its ranks are unknown. */
const fc_table *fc_import_collective(const fc_import *file, int line, fc_table table);

/* Adds one of its rows, as a run of `collective`. */
bool fc_import_collective_row(const fc_import *file, int line, const fc_table *table, double size,
                              double time_s);
