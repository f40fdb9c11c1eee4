/* The level of detail of a pass, which is one attempt at a job: the approximations that it may take, and
 * those that it took. */
#pragma once

#include "flopcast/loop.h"

/* What a rank has done in a whole run, weights included and noise left out. */
enum { FC_WORK_SECONDS, FC_WORK_BYTES, FC_WORK_KINDS };
typedef double fc_work[FC_WORK_KINDS];

/* Which approximations a pass has taken, and what they saved. */
typedef struct {
    int64_t steps, sampled_steps;
    int rows, classes; /* of a process grid whose rows stood for others; otherwise 0 */
    bool folded_series, merged_rings, on_arrays, gathered_sharing;
    bool short_messages;
    bool drifts;        /* it runs a loop whose steps differ in size */
    bool joined_relays; /* which count among the merged rings */
    bool contended, polled;
    bool watched;  /* a rank has waited for work and for a message at once, and so has not had to poll */
    double events; /* that it simulated, new rates of flows included */
    double spent_s, waited_s;               /* by all ranks, and the part of that in waits for messages */
    double spared_events;                   /* that folding and merging left out */
    double arrays_messages, arrays_doubt_s; /* what collectives on arrays left out, and their time in doubt */
    double arrays_held_hops; /* the links crossed by those of their messages that a full link held up */
} fc_detail;

/* Whether every step and every message has its events. */
static inline bool fc_detail_is_whole(const fc_detail *detail) {
    return detail->sampled_steps == detail->steps && !detail->folded_series && !detail->merged_rings &&
           !detail->on_arrays && detail->rows == 0;
}

static inline bool fc_detail_is_exact(const fc_detail *detail) {
    return fc_detail_is_whole(detail) && !detail->gathered_sharing && !detail->short_messages;
}

/* Unless a workload vouches for its rows, the first and the last are each tried before the middle one. */
typedef enum { FC_MIDDLE_ROW, FC_LAST_ROW, FC_FIRST_ROW } fc_row_choice;

/* It lies in memory that the pass's process shares with its parent, so that it outlasts a crash. */
typedef struct {
    int number;     /* from 1 */
    int64_t growth; /* the factor on the size of a sample */
    bool every_step, every_message, exact;
    bool no_arrays, no_short_path;
    int absent;        /* the ranks that others are to stand for */
    fc_row_choice row; /* that stands for the others */
    double edges_s;    /* the longer time of the passes on the first and the last row, until it is compared */
    const char *rows_differ;   /* why one row cannot stand for all; a literal, or NULL */
    double most_work;          /* for a pass that tries to do without arrays: when it gives up; otherwise 0 */
    double arrays_work;        /* what the pass before it took, ... */
    double expected_work;      /* ... and about how much more contention will make this one take */
    double most_patience;      /* with which it may gather changes of rates */
    bool needs_arrays;         /* it has given up */
    bool on_simgrid, may_move; /* its engine, and whether that is yet to be confirmed; see choice.h */
    const char *why;           /* the reason for more steps than in the first pass; a literal, or NULL */
    fc_steps surveyed;         /* what a survey has found of the loops that nobody vouches for, ... */
    int64_t period;            /* ... and in how many steps they repeat */

    bool on_trust;         /* it has surveyed or sampled such a loop, so a failure may be its own doing */
    bool took_arrays;      /* the same holds of a collective for which all members had to meet */
    const char *abandoned; /* why it found that it must run every step, or NULL */
    bool stands;           /* its result is the answer */
    double estimated_error, unsettled;
    fc_work work[]; /* of each rank that is run, in the survey */
} fc_pass;
