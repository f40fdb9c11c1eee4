/* One run, checked and ready for either runtime: a workload, its settings and the places of its ranks. */
#pragma once

#include "platform/platform.h"

enum { FC_MAX_RANKS = 262144 };

enum { FC_BALANCE_NONE, FC_BALANCE_EQUAL, FC_BALANCE_VIRTUAL, FC_BALANCE_WEIGHTED };

typedef struct {
    const fc_workload *workload;
    const fc_platform *platform; /* may be NULL in a native run */
    int launched;                /* the processes of a native run; 0 for a simulation */
    void *settings;
    void *weights; /* what the workload's `weigh` returned */
    int64_t seed, balance, leave_out;
    int64_t accelerated; /* INT64_MAX for all */
    fc_demand demand;
    int ranks;
    fc_place *places;
    GStrv kinds; /* the name of each fc_place.kind */
    json_t *layout, *notes;
} fc_job;

/* The keys that every job has, besides its workload's. */
extern const fc_setting fc_job_settings[];

fc_job *fc_job_new(const fc_workload *workload, const fc_config *settings, const fc_platform *platform,
                   int launched, GError **error);
void fc_job_free(fc_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_job, fc_job_free)

/* The settings of one of our own lines "WORKLOAD KEY=VALUE ...". */
fc_config *fc_job_line(const char *line);

/* Every setting that has a single value, in a form that can be passed back as KEY=VALUE. */
json_t *fc_job_settings_json(const fc_job *job);

/* As much of a layout's room as the job can use. */
fc_room fc_job_room(const fc_job *job, fc_room layout_room);

/* Deals a weighted job's work by the speeds that its places have now. */
void fc_job_weigh(fc_job *job);

typedef struct {
    int node;
    bool of_accelerator;
    double needed, present; /* bytes */
} fc_memory_use;

fc_memory_use fc_job_fullest_memory(const fc_job *job);

/* The largest value of the workload's size setting that fits in that share of each memory; 0 if none does. */
int64_t fc_job_largest_size(const fc_job *job, double share);
