/* The jobs that a command line asks for. A job file is overridden by an HPL.dat, and both by KEY=VALUE. */
#pragma once

#include "job/replay.h"

enum { FC_MAX_RUNS = 10000 };

#define FC_PLATFORM_PREFIX "platform."

/* What a user typed: a job or a workload, then KEY=VALUE words. */
typedef struct {
    char *const *words;
    const char *platform, *dat; /* may be NULL */
    bool replays;               /* the first word must be a trace, as it otherwise may */
} fc_order;

typedef struct {
    const fc_workload *workload;
    fc_platform *platform;
    int launched;
    int count;
    fc_config *settings;   /* common to all */
    fc_config *dimensions; /* each a list of groups, of which a job takes one */
    char *note;
    fc_replay *replay; /* NULL unless it replays a trace */
} fc_batch;

/* Reads the order's files. `launched` is as for fc_job_new. */
fc_batch *fc_batch_open(fc_order order, int launched, GError **error);

/* Also checks every job, so that none is refused after others have run. */
fc_batch *fc_batch_new(fc_order order, int launched, GError **error);
void fc_batch_free(fc_batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_batch, fc_batch_free)

fc_job *fc_batch_job(const fc_batch *batch, int index, GError **error);

/* The two halves of that, between which the settings may be changed. */
fc_config *fc_batch_settings(const fc_batch *batch, int index);
fc_job *fc_batch_job_of(const fc_batch *batch, const fc_config *settings, GError **error);

/* Applies the words KEY=VALUE that begin with FC_PLATFORM_PREFIX, or else those that do not. */
bool fc_apply_words(fc_config *settings, char *const *words, bool of_platform, GError **error);

/* Applies words to a job. A new balancing policy among them does away with the job's own layout and grid. */
bool fc_override_job(fc_config *settings, char *const *words, GError **error);

/* Loads the platform that a scalar names, with the words that begin "platform." applied to it. */
fc_platform *fc_platform_named(const fc_config *name, char *const *words, GError **error);

/* The same, for a name from the command line. */
fc_platform *fc_platform_open(const char *name, char *const *words, GError **error);

/* The same, unchecked and without its defaults. */
fc_config *fc_platform_settings(const fc_config *name, char *const *words, GError **error);

/* The same two, for the settings of a file that has been loaded. */
fc_platform *fc_platform_from(const char *name, const fc_config *file, char *const *words, GError **error);
fc_config *fc_platform_overridden(const fc_config *file, char *const *words, GError **error);
