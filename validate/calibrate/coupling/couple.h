/* From timings of a loop's kernels and chains to coupling values, their classes, and predictions.
 * docs/coupling.md has the rules. */
#pragma once

#include "validate/calibrate/importers/evidence.h"

enum { FC_MAX_LOOP = 64, FC_MAX_POINTS = 2000 };

/* One machine, number of ranks and size. */
typedef struct fc_point {
    fc_chain_timing at; /* its first row */
    double data;        /* on a rank: in bytes if they are known, or else the size over the ranks */
    double alone_s[FC_MAX_LOOP];
    double whole_s; /* of the loop, which is never an input; 0 if it was not timed */
    bool measured;  /* it has chains; otherwise it reuses a class's values */
    double values[FC_MAX_LOOP], spreads[FC_MAX_LOOP],
        noises[FC_MAX_LOOP]; /* of the chain that begins at each kernel */
    int class;
    const struct fc_point *source; /* the measured point nearest to one that is not */
    bool beyond;                   /* of all measured ranks, data or machines */
} fc_point;

/* Measured points of one machine and number of ranks, that follow each other in size and are alike. */
typedef struct {
    const fc_point *first, *last;
    int class;
} fc_stretch;

typedef struct {
    const char *workload;
    const char *kernels[FC_MAX_LOOP];
    int count, length; /* of the loop, and of a chain */
    GArray *points;    /* by machine, ranks and data */
    GArray *stretches;
    int class_count;
    json_t *transitions;
} fc_couplings;

typedef struct {
    int64_t length; /* 0 for the longest */
    double tolerance;
} fc_coupling_request;

#define FC_USUAL_TOLERANCE 0.05
extern const fc_setting fc_coupling_settings[];

/* The workloads that the timings name, in the order in which they first do. */
GPtrArray *fc_timed_workloads(const GArray *timings);

/* Clear it even if this fails. */
bool fc_couplings_find(fc_couplings *loop, const GArray *timings, const char *workload,
                       fc_coupling_request request, GError **error);
void fc_couplings_clear(fc_couplings *loop);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_couplings, fc_couplings_clear)

/* Names joined by '+'. */
char *fc_chain_name(const fc_couplings *loop, int first, int length);

/* ---- classes.c ---- */

void fc_classes_find(fc_couplings *loop, double tolerance);

/* The mean of each chain's value over a class's measured points. */
void fc_class_values(const fc_couplings *loop, int class, double *values);

/* The machine, ranks, size and bytes, as far as they are known. */
json_t *fc_point_json(const fc_point *point);

/* ---- document.c ---- */

/* Adds its predictions to a document's `runs`, and the rest to its `loops`. */
void fc_couplings_report(const fc_couplings *loop, json_t *document);
