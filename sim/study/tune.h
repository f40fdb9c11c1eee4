/* The search for a job's best set-up. */
#pragma once

#include "study/ranking.h"
#include "study/trials.h"

typedef struct {
    const fc_job_request *job;
    char *const *words; /* KEY=VALUES; ends with NULL */
    fc_aim aim;
    int budget; /* of set-ups to screen */
    fc_crew_request crew;
    const char *emit;       /* a folder for the workload's files, or NULL, ... */
    bool force;             /* ... and whether they may replace any file */
    fc_run_options options; /* for the finalists */
} fc_tune_request;

typedef struct {
    fc_crew crew;
    fc_trials trials;     /* the first is the job as given */
    GPtrArray *finalists; /* some of those, best first */
    fc_runs *runs;        /* of the finalists, with their values of the keys that the user listed */
    fc_gain noise;        /* its margin is how far seeds and approximations may move the best one's score */
    GPtrArray *written, *notes;
} fc_tuning;

/* Clear it even if this fails. */
bool fc_tune(const fc_tune_request *request, fc_tuning *tuning, GError **error);
void fc_tuning_clear(fc_tuning *tuning);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_tuning, fc_tuning_clear)

static inline bool fc_is_start(const fc_tuning *tuning, const fc_trial *trial) {
    return trial == tuning->trials.all->pdata[0];
}

/* The trial's own value of a key in its `stock`. */
static inline const char *fc_restricted_value(const fc_trial *trial, const char *key) {
    const fc_value *value = fc_result_setting(trial->run, key);
    value = value ? value : fc_values_get(trial->choice, key);
    return value ? value->text : "default";
}
