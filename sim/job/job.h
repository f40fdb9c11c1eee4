/* One run, checked and ready for either runtime: a workload, its settings and the places of its ranks. */
#pragma once

#include "platform/platform.h"

enum { FC_MAX_RANKS = 262144 };

typedef struct {
    const fc_workload *workload;
    const fc_platform *platform; /* may be NULL in a native run */
    void *settings;
    int64_t seed;
    fc_demand demand;
    int ranks;
    fc_place *places;
    GStrv kinds; /* the name of each fc_place.kind */
    json_t *notes;
} fc_job;

/* The keys that every job has, besides its workload's. */
extern const fc_setting fc_job_settings[];

/* `launched` is the number of processes of a native run, and 0 for a simulation. */
fc_job *fc_job_new(const fc_workload *workload, const fc_config *settings, const fc_platform *platform,
                   int launched, GError **error);
void fc_job_free(fc_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_job, fc_job_free)

/* The settings of one of our own lines "WORKLOAD KEY=VALUE ...". */
fc_config *fc_job_line(const char *line);

/* Every setting that has a single value, in a form that can be passed back as KEY=VALUE. */
json_t *fc_job_settings_json(const fc_job *job);

/* The largest value of the workload's size setting that fits in the nodes' memory; 0 if none does. */
int64_t fc_job_largest_size(const fc_job *job);
