/* How far a difference between runs can be trusted, from more runs with other seeds. The cases of a study use
 * the same seeds, so that what they have in common cancels. */
#pragma once

#include "study/crew.h"
#include "study/gain.h"

/* The run of a case with `shift` added to its seed; or NULL with no error if seeds cannot change it. */
typedef fc_result *fc_seeded_task(const void *argument, int index, int shift, GError **error);

typedef struct {
    fc_seeded_task *task;
    const void *argument;
    fc_score *score;
    fc_crew *crew;
    double each_s;   /* the cost of a run */
    GPtrArray *runs; /* for each case, an array of its results by shift */
    GPtrArray *made; /* those of them that the task has made */
} fc_seeds;

/* Adds a case, whose run with its own seed must outlast `seeds`. */
void fc_seeds_add(fc_seeds *seeds, const fc_result *run);
void fc_seeds_clear(fc_seeds *seeds);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_seeds, fc_seeds_clear)

/* How far another seed may move a case's score, as a margin round no gain. Few seeds are run where they
 * already show that to be below `enough`. */
bool fc_seeds_noise(fc_seeds *seeds, int index, double enough, fc_gain *noise, GError **error);

/* Sets gains[i] for each i of `cases`, an array of int, from seeds that it shares with the reference. */
bool fc_seeds_pair(fc_seeds *seeds, int reference, const GArray *cases, fc_gain *gains, GError **error);

/* Sets the gain of every case over the leader. Only those that are in doubt get more seeds. */
bool fc_seeds_rank(fc_seeds *seeds, int leader, fc_gain *gains, GError **error);

/* An fc_seeded_task's answer for a plan. */
fc_result *fc_simulate_shifted(fc_crew *crew, fc_plan *plan, bool exact, int shift, GError **error);

/* The further runs that a case usually needs. */
int fc_further_seeds(const fc_plan *plan);
