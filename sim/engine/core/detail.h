/* One attempt at a job: which approximations it may take, and what it learns of their error. */
#pragma once

#include "result/observers.h"

/* What a rank has done in a whole run, weights included and noise left out. */
enum { FC_WORK_SECONDS, FC_WORK_BYTES, FC_WORK_KINDS };
typedef double fc_work[FC_WORK_KINDS];

/* Which approximations a pass has taken, and what they saved. */
typedef struct {
    int64_t steps, sampled_steps;
    bool folded_series, merged_rings, gathered_sharing;
    bool contended, polled;
    double events;        /* that it simulated, new rates of flows included */
    double spared_events; /* that folding and merging left out */
} fc_detail;

/* Whether every step and every message has its events. */
static inline bool fc_detail_is_whole(const fc_detail *detail) {
    return detail->sampled_steps == detail->steps && !detail->folded_series && !detail->merged_rings;
}

static inline bool fc_detail_is_exact(const fc_detail *detail) {
    return fc_detail_is_whole(detail) && !detail->gathered_sharing;
}

/* What a pass shows of its own error, each as a share of its time. */
typedef struct {
    double lag;       /* how far the true pace may lie from the one taken, to judge by the ranks' paces */
    double noise;     /* the standard error that follows from the differences between sampled steps */
    double trend;     /* between the halves of a sample whose steps are alike */
    double mismatch;  /* between a rank's work in the sample and in the survey */
    double unsettled; /* between the ranks' paces, which blurs waiting and idling even if the time is right */
    double excess;    /* of the folded series over their own pace */
    double in_waits;  /* what the mean rank spends waiting for others */

    /* The most that any rank spends in folded and in merged messages. */
    double in_series, in_rings, in_uneven_rings;
} fc_evidence;

/* It lies in memory that the pass's process shares with its parent, so that it outlasts a crash. */
typedef struct {
    int number;     /* from 1 */
    int64_t growth; /* the factor on the size of a sample */
    bool every_step, every_message, exact;
    const char *why;   /* it takes more steps than the first pass did; a literal, or NULL */
    fc_steps surveyed; /* what a survey has found of the loops that nobody vouches for, ... */
    int64_t period;    /* ... and in how many steps they repeat */

    bool on_trust;         /* it has surveyed or sampled such a loop, so a failure may be its own doing */
    const char *abandoned; /* why it found that it must run every step, or NULL */
    bool stands;           /* its result is the answer */
    double estimated_error, unsettled;
    fc_work work[]; /* of each rank, in the survey */
} fc_pass;

/* Either lets the pass stand, or turns it into the next one to try. A screening always stands. */
void fc_pass_judge(fc_pass *pass, const fc_evidence *evidence, const fc_detail *detail, bool screening);

/* Runs a pass in this process, which cannot run another. If it does not stand, the result is NULL, with no
 * error. */
fc_result *fc_pass_run(const fc_job *job, const fc_run_options *options, fc_pass *pass, GError **error);
