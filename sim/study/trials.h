/* The set-ups that a tuning has tried. A choice is an object of values by key, on top of the order's job. */
#pragma once

#include "job/request.h"
#include "result/observers.h"
#include "study/axes.h"
#include "study/gain.h"

typedef enum { FC_AIM_SPEED, FC_AIM_EFFICIENCY } fc_aim;

typedef struct {
    json_t *choice;
    fc_plan *plan;
    const fc_job *job;
    json_t *run;  /* NULL until it is simulated */
    double score; /* more is better */
} fc_trial;

typedef struct {
    fc_order order;
    fc_aim aim;
    int budget, workers;
    fc_run_options options;
    GPtrArray *all;      /* of fc_trial, in the order tried */
    json_t *passed_over; /* the choices that would have taken too long to screen */
    GHashTable *known;   /* the same, by what they run */
    bool ran_out;        /* the budget kept a choice from being screened */
} fc_trials;

fc_trials fc_trials_new(fc_order order, fc_aim aim, int budget, int workers, fc_progress *progress);
void fc_trials_clear(fc_trials *trials);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_trials, fc_trials_clear)

/* Adds a choice, unless it runs the same as one before; it is not yet simulated. A size such as "80%" stands
 * for the largest that takes that share of the memory. NULL, with an error, if it is not a valid job. */
fc_trial *fc_trials_add(fc_trials *trials, const json_t *choice, GError **error);

/* Why a choice is not a valid job; NULL if it is one. */
char *fc_trials_refusal(const fc_trials *trials, const json_t *choice);

/* Whether a choice is a valid job that runs as none so far has, and is not too slow to screen. */
bool fc_trials_lack(const fc_trials *trials, const json_t *choice);

/* Adds the valid ones of an array of choices, as far as the budget goes, and screens all that are new. */
bool fc_trials_screen(fc_trials *trials, const json_t *choices, GError **error);

/* Its job's settings, and those of its choice that are not among them, such as a platform's figures. */
json_t *fc_trial_settings(const fc_trial *trial);

fc_score *fc_score_for(fc_aim aim);

/* Simulates some of them, and replaces their runs and scores. */
bool fc_trials_simulate(const fc_trials *trials, const GPtrArray *some, fc_run_options options,
                        GError **error);
