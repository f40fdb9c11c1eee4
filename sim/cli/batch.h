/* The jobs that a command line asks for. A job file is overridden by an HPL.dat, and both by KEY=VALUE. */
#pragma once

#include "cli/command.h"
#include "job/job.h"

enum { FC_MAX_RUNS = 10000 };

typedef struct {
    const fc_workload *workload;
    fc_platform *platform;
    int launched;
    int count;
    fc_config *settings;   /* common to all */
    fc_config *dimensions; /* each a list of groups, of which a job takes one */
    char *note;
} fc_batch;

/* Checks every job, so that none is refused after others have run. `launched` is as for fc_job_new. */
fc_batch *fc_batch_new(const fc_arguments *arguments, int launched, GError **error);
void fc_batch_free(fc_batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_batch, fc_batch_free)

fc_job *fc_batch_job(const fc_batch *batch, int index, GError **error);

/* Loads the platform that a scalar names, with the words that begin "platform." applied to it. */
fc_platform *fc_platform_named(const fc_config *name, char *const *words, GError **error);

/* The same, unchecked and without its defaults. */
fc_config *fc_platform_settings(const fc_config *name, char *const *words, GError **error);
