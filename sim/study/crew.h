/* The processes that make a study's runs: the workers of this one, and those of the other copies that a
 * launcher such as srun has started.
 *
 * Every copy goes through the whole study, and so asks for the same batches of runs. It makes those that no
 * other copy has claimed, and then waits for the rest. A run that has no saved result by then has failed or
 * lost its process, and is made again. So the copies need no messages, and none depends on another. */
#pragma once

#include "study/store.h"

/* What the user says about how a study is run. */
typedef struct {
    int workers;           /* 0 for one on each core, or for one in each copy that a launcher started */
    const char *directory; /* of finished runs; with NULL the user's cache, if they have to be kept */
    bool insist;           /* it may take more than an hour */
} fc_crew_request;

typedef struct {
    fc_crew_request request;
    int copy, copies, workers;
    fc_store store; /* zeros if runs are not kept */

    /* Of the worker that this process is. */
    bool waits, found_busy, found_finished;
} fc_crew;

enum { FC_MOST_UNASKED_S = 3600 };

/* A crew that is alone keeps no runs, unless a folder is named or the study always resumes. */
typedef enum { FC_NO_STUDY, FC_SHARED_STUDY, FC_RESUMING_STUDY } fc_study_kind;

/* Clear it even if this fails. */
bool fc_crew_open(fc_crew *crew, fc_crew_request request, fc_study_kind kind, GError **error);
void fc_crew_clear(fc_crew *crew);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_crew, fc_crew_clear)

/* The CPU time of some runs, by fc_plan_cost. */
typedef struct {
    double total_s, longest_s;
} fc_bill;

static inline void fc_bill_add(fc_bill *bill, double runs, double each_s) {
    bill->total_s += runs * each_s;
    bill->longest_s = MAX(bill->longest_s, runs > 0 ? each_s : 0);
}

/* How long the crew needs for them. */
double fc_crew_time(const fc_crew *crew, fc_bill bill);

/* Refuses what takes more than an hour, unless the user insists. `what` is such as "this sweep". */
bool fc_crew_affords(const fc_crew *crew, const char *what, fc_bill bill, bool exact, GError **error);

/* A task makes at most one run, with fc_crew_simulate. It may return NULL with no error. */
typedef fc_result *fc_result_task(const void *argument, int index, GError **error);

/* As fc_simulate, but for a task. The result is NULL, with no error, while another process makes it. */
fc_result *fc_crew_simulate(fc_crew *crew, fc_plan *plan, const fc_run_options *options, GError **error);

typedef struct {
    fc_result_task *task;
    const void *argument;
    int count;
    double each_s;         /* the cost of a task, ... */
    const double *costs_s; /* ... or of each one; may be NULL */
} fc_crew_order;

typedef struct {
    fc_result *result;
    GError *failure;
    bool reused;
} fc_outcome;

/* Runs each task in a forked process, as the next part of the innermost meter. Returns an array of their
 * results, or the error of one that failed. */
GPtrArray *fc_crew_run(fc_crew *crew, fc_crew_order order, GError **error);

/* The same, but a task's failure is its outcome. Returns an array of fc_outcome. */
GArray *fc_crew_try(fc_crew *crew, fc_crew_order order, GError **error);
