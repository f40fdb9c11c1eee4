/* Improvements to a machine that a job might gain from. Its placement stays as it is. */
#pragma once

#include "job/job.h"

typedef struct fc_what_if fc_what_if;

struct fc_what_if {
    const char *resource;
    char *what; /* in words, as the subject of a sentence */
    void (*apply)(const fc_what_if *change, fc_platform *platform);
    int type, node; /* that it is confined to, or -1 */
    bool cannot_harm;
    double usual; /* of a repair: the figure that most nodes have */
};

/* An array of them: 10 % more of each resource that the job uses, and the repair of what stands out as slow.
 */
GArray *fc_what_ifs_for(const fc_job *job);
