/* Watching a run of either runtime, and what is known of it afterwards: a RUN of docs/output.md. */
#pragma once

#include "result/observers/breakdown.h"
#include "result/observers/critical_path.h"
#include "result/observers/energy.h"
#include "result/observers/launch_log.h"
#include "result/observers/profile.h"
#include "trace/otf2/archive.h"
#include "trace/timeline.h"

/* Called now and then with the part of the run that is done, from 0 to 1. */
typedef void fc_progress(double done);

typedef struct {
    bool exact;
    bool coarse;                  /* fewer steps than accuracy needs, for screening */
    bool profile;                 /* adds what a report draws to the result */
    bool summary;                 /* lists no launches, as one run among many */
    bool critical_path;           /* and that, in a simulation */
    int samples;                  /* further simulations, for an interval */
    fc_timeline_request timeline; /* with no path for none */
    const char *archive;          /* the folder for one in OTF2, or NULL */
    fc_progress *progress;        /* may be NULL */
    bool by_rank;                 /* adds each rank's time in DGEMM to the result */
    const double *rank_speeds;    /* in a simulation, a factor on each rank's kernels; may be NULL */
} fc_run_options;

typedef struct {
    const fc_job *job;
    bool by_rank;
    fc_cast cast;
    fc_breakdown breakdown;
    fc_energy energy;
    fc_profile profile;
    fc_critical_path path;
    fc_launch_log launches;
    fc_timeline timeline;
    fc_archive archive;
    fc_time_map map;
} fc_observers;

/* Clear them even if this fails. */
bool fc_observers_init(fc_observers *observers, const fc_job *job, const fc_run_options *options,
                       GError **error);
void fc_observers_clear(fc_observers *observers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_observers, fc_observers_clear)

void fc_observe(fc_observers *observers, const fc_event *event);

/* Writes the timeline and the archive, and returns the result of a run whose last rank finished at `end_s`.
 * `whole` says that every step and message has its events. */
json_t *fc_observers_finish(fc_observers *observers, double end_s, bool whole, GError **error);

/* How good a run is: its rate, or without one the inverse of its time. */
double fc_run_merit(const json_t *run);

/* The first of an array's runs with the most merit; NULL if there is none. */
json_t *fc_best_run(const json_t *runs);

/* Takes out of a run, which may be NULL, what only a report draws. */
void fc_drop_profile(json_t *run);
