/* Loops that are sampled or surveyed, folded series, and the estimate of a pass's error. docs/detail.md
 * describes the method. */
#pragma once

#include "engine/core/core.h"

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
    guint number;    /* among the records */
    double weight;   /* of the step of another loop in which it lies, or 1 */
    bool of_periods; /* its steps are loops, which may be sampled too */
    int left;        /* ranks that are through */

    /* Of a sample; pace.c says what a span is. */
    double *front_s; /* for each stratum, and for the end: when the last rank came to it */
    double shortest_s;
    double longest_s, start_s, first_half_s; /* of the rank with the longest span */

    /* Of a survey. */
    fc_surveyed_step *survey;
    fc_work most; /* of any rank, in all surveyed steps */
} fc_loop_record;

/* A rank's place in a folded series. */
typedef struct {
    int64_t turn, turns; /* with no turns outside one */
    double start_s;      /* of this turn */
    double total_s;      /* of those after the first */
    double pace_s;       /* of one turn, in the second folded one */
    double excess_s;     /* of all its series over that pace, weights included */
} fc_series_place;

/* What a rank keeps of a sample of periods while it is in a sample of one period's steps. */
typedef struct {
    fc_loop_record *record;
    double start_s, middle_s;
} fc_outer_place;

/* A rank's place in its loops. */
typedef struct fc_loop_place {
    fc_loop_record *record; /* NULL outside a sample or a survey */
    guint begun, recorded;  /* its loops so far, and those of them with a record */
    double start_s, middle_s;
    fc_outer_place outer;
    double skipped_s;      /* that its finished samples have saved it */
    uint64_t last_control; /* its tally's, in the stratum before */
    int64_t older_entries; /* of its streams, before this half of the sample */
    fc_work before_step, before_survey;
    fc_series_place series;
} fc_loop_place;

typedef struct fc_loops {
    GPtrArray *records;
    bool drifting;              /* the sizes in some surveyed loop do not repeat */
    int64_t period;             /* of all surveyed loops */
    double skipped_s;           /* what the samples that all ranks have left add to the time */
    double bent_s;              /* where the time map's last bend is */
    double longer_s, shorter_s; /* by which the longest and the shortest spans would change that */
    double noise_s, trend_s;    /* see judge.c */
} fc_loops;

/* Call it once the host threads have their records. */
void fc_sampling_init(fc_engine *engine);

/* Of such a loop. The engine needs only its job, its options, its pass and `present_count`. */
int64_t fc_steps_to_simulate(const fc_engine *engine, int64_t count, int64_t stages, fc_steps steps);

/* For a rank that has come to its end. */
void fc_check_outside_sample(fc_sim_rank *rank);

/* For a pass that has come to its end. False if it gives no result, because it was abandoned or was a survey.
 */
bool fc_sampling_end(fc_engine *engine);

/* Either lets the pass stand, or turns it into the next one to try. `end_s` is the last rank's clock. */
void fc_pass_judge(fc_engine *engine, double end_s);

/* ---- pace.c and survey.c, which sampling.c calls ---- */

void fc_pace_begin(const fc_engine *engine, fc_loop_record *record);
void fc_pace_step(fc_sim_rank *rank, const fc_loop *loop);
void fc_pace_end(fc_engine *engine, const fc_loop_record *record);

void fc_survey_begin(fc_loop_record *record);
void fc_survey_step(fc_sim_rank *rank, const fc_loop *loop);
void fc_survey_end(fc_sim_rank *rank, const fc_loop_record *record);

/* Leaves each rank's work in the pass; and compares a later pass with that. */
void fc_survey_conclude(const fc_engine *engine);
double fc_survey_mismatch(const fc_engine *engine);
