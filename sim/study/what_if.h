/* Improvements to a machine that a job might gain from. Each is a list of overrides, as a user could give. */
#pragma once

#include "job/job.h"

typedef struct {
    const char *resource;
    char *what;        /* in words, as the subject of a sentence */
    json_t *overrides; /* words KEY=VALUE, to go after the job's own */
    int type, node;    /* that it is confined to, or -1 */
    bool cannot_harm;
} fc_what_if;

/* An array of them: 10 % more of each resource that the job uses, and the repair of what stands out as slow.
 */
GArray *fc_what_ifs_for(const fc_job *job);

/* The job, planned again on the changed platform, which it owns. */
fc_job *fc_what_if_job(const fc_what_if *change, const fc_job *job, GError **error);
