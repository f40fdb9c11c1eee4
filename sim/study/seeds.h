/* How far a difference between runs can be trusted, from more runs with other seeds. The cases of a study use
 * the same seeds, so that what they have in common cancels. */
#pragma once

#include "result/observers.h"
#include "study/gain.h"

/* The run of a case with `shift` added to its seed; or JSON's null if seeds cannot change it. */
typedef json_t *fc_seeded_task(const void *argument, int index, int shift, GError **error);

typedef struct {
    fc_seeded_task *task;
    const void *argument;
    fc_score *score;
    int workers;
    fc_progress *progress; /* may be NULL */
    json_t *runs;          /* for each case, by shift */
} fc_seeds;

/* Gives the cases their runs with their own seeds. */
void fc_seeds_begin(fc_seeds *seeds, const json_t *runs);
void fc_seeds_clear(fc_seeds *seeds);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_seeds, fc_seeds_clear)

/* How far another seed may move a case's score, as a margin round no gain. Few seeds are run where they
 * already show that to be below `enough`. */
bool fc_seeds_noise(fc_seeds *seeds, int index, double enough, fc_gain *noise, GError **error);

/* Sets gains[i] for each i of `cases`, an array of int, from seeds that it shares with the reference. */
bool fc_seeds_pair(fc_seeds *seeds, int reference, const GArray *cases, fc_gain *gains, GError **error);

/* Sets the gain of every case over the leader. Only those that are in doubt get more seeds. */
bool fc_seeds_rank(fc_seeds *seeds, int leader, fc_gain *gains, GError **error);

/* An fc_seeded_task's answer for a job. */
json_t *fc_simulate_shifted(const fc_job *job, bool exact, int shift, GError **error);

/* Whether any kernel's time varies from call to call. */
bool fc_seed_may_matter(const fc_job *job);
