/* The set-ups that a tuning has tried. A choice is the keys that one of them sets on the job. */
#pragma once

#include "study/axes.h"
#include "study/crew.h"
#include "study/gain.h"

typedef enum { FC_AIM_SPEED, FC_AIM_EFFICIENCY } fc_aim;

typedef struct {
    fc_values *choice;
    fc_plan *plan;
    fc_values *stock; /* for each setting that the stock program cannot follow, what it does instead */
    fc_result *run;   /* NULL until it is simulated */
    double score;     /* more is better */

    /* Of a finalist. */
    double screening_error; /* NaN if it has no score */
    fc_gain gain;           /* over the first finalist */
    bool tied;
} fc_trial;

typedef struct {
    const fc_job_request *job;
    fc_aim aim;
    int budget;
    fc_crew *crew;
    GPtrArray *all;         /* of fc_trial, in the order tried */
    GHashTable *known;      /* the same, by what they run */
    GPtrArray *passed_over; /* the choices that would have taken too long to screen */
    fc_values *refusals;    /* the keys of the choices that made no valid job, each with its last value */
    fc_lists *knobs;        /* see knobs.h */
    fc_lists *axes;         /* the user's keys, each with one value or a list */
    bool ran_out;           /* the budget kept a choice from being screened */
} fc_trials;

fc_trials fc_trials_new(const fc_job_request *job, fc_aim aim, int budget, fc_crew *crew);
void fc_trials_clear(fc_trials *trials);

static inline fc_trial *fc_trial_at(const GPtrArray *trials, guint position) {
    return trials->pdata[position];
}

/* Adds a choice, unless it runs the same as one before; it is not yet simulated. A size such as "80%" stands
 * for the largest that takes that share of the memory. False if it is not a valid job. */
bool fc_trials_add(fc_trials *trials, const fc_values *choice, GError **error);

/* Whether a choice is a valid job that runs as none so far has, and is not too slow to screen. An error says
 * why it is not valid. */
bool fc_trials_lack(const fc_trials *trials, const fc_values *choice, GError **error);

/* Adds the valid ones of an array of choices, as far as the budget goes, and screens all that are new. */
bool fc_trials_screen(fc_trials *trials, const GPtrArray *choices, GError **error);

/* Simulates some of them, and replaces their runs and scores. */
bool fc_trials_simulate(const fc_trials *trials, const GPtrArray *some, fc_run_options options,
                        GError **error);

/* Its job's settings, and those of its choice that are not among them, such as a platform's figures. */
fc_values *fc_trial_settings(const fc_trial *trial);

fc_score *fc_score_for(fc_aim aim);
