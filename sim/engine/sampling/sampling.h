/* The engine's records of loops that are sampled or surveyed. docs/detail.md describes the method. */
#pragma once

#include "engine/core/detail.h"

/* At either end of a loop, at least so many steps stand for themselves alone. */
enum { FC_PLAIN_STEPS = 4 };

/* What all ranks have done in one step of a surveyed loop. */
typedef struct {
    uint32_t calls, sizes; /* hashes: of what was called, and with whom; and of that with the sizes */
    float most[FC_WORK_KINDS], total[FC_WORK_KINDS]; /* of any rank, and of all */
} fc_surveyed_step;

/* One loop, from when the first rank begins it until the last has left. */
typedef struct {
    fc_loop shape;
    fc_steps steps;
    int left; /* ranks that are through */

    /* Of a sample; pace.c says what a span is. */
    double *front_s; /* for each stratum, and for the end: when the last rank came to it */
    double shortest_s;
    double longest_s, start_s, first_half_s; /* of the rank with the longest span */

    /* Of a survey. */
    fc_surveyed_step *survey;
    fc_work most; /* of any rank, in all surveyed steps */
} fc_loop_record;

/* A rank's place in such a loop. */
typedef struct {
    fc_loop_record *record; /* NULL outside one */
    guint begun, recorded;  /* its loops so far, and those of them with a record */
    double start_s, middle_s;
    double skipped_s; /* that its finished samples have saved it */
    double least_s;   /* before which the whole run cannot end, given the rank's own work */
    uint64_t control,
        last_control; /* hashes of the control data that it has sent, in this stratum and the last */

    /* Its open requests, by whether they were begun in this half of a sample; and its streams' entries
     * before. */
    int half;
    int64_t newer_requests, older_requests, older_entries;

    bool surveying; /* its messages are only noted */
    uint64_t calls, sizes;
    int64_t step_calls;
    fc_work work, before_step, before_survey;
} fc_loop_place;

typedef struct {
    GPtrArray *records;
    bool surveyed, drifting;    /* some loop has been surveyed; and the sizes in one do not repeat */
    int64_t period;             /* of all that have been */
    double skipped_s;           /* what the samples that all ranks have left add to the time */
    double bent_s;              /* where the time map's last bend is */
    double longer_s, shorter_s; /* by which the longest and the shortest spans would change that */
    double noise_s, trend_s;    /* see fc_evidence */
} fc_loops;

fc_loops fc_loops_new(void);
void fc_loops_clear(fc_loops *loops);
