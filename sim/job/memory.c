/* What a job asks of the memories of its nodes and accelerators. */
#include "job/job.h"

#include <string.h>

static fc_memory_use fullest(const fc_job *job, const void *settings) {
    fc_memory_use most = {.present = 1};
    double needed[1 + FC_MAX_ACCELERATORS] = {0}; /* on the present node, and on each of its accelerators */
    for (int rank = 0; rank < job->ranks; rank++) {
        fc_place place = job->places[rank];
        const fc_node_type *type = fc_type_of(job->platform, place.node);
        needed[job->demand.accelerator_use == FC_RESIDENT || job->workload->streaming ? 1 + place.accelerator
                                                                                      : 0] +=
            job->workload->memory(settings, rank);
        if (rank + 1 < job->ranks && job->places[rank + 1].node == place.node)
            continue;
        for (int memory = 0; memory <= type->accelerator.count; memory++) {
            double present = (double)(memory > 0 ? type->accelerator.memory_bytes : type->memory_bytes);
            if (needed[memory] / present > most.needed / most.present)
                most = (fc_memory_use){place.node, memory > 0, needed[memory], present};
            needed[memory] = 0;
        }
    }
    return most;
}

fc_memory_use fc_job_fullest_memory(const fc_job *job) {
    return fullest(job, job->settings);
}

int64_t fc_job_largest_size(const fc_job *job, double share) {
    const fc_setting *size = fc_setting_named(job->workload->settings, job->workload->size_key);
    g_autofree char *trial = g_memdup2(job->settings, job->workload->settings_bytes);
    int64_t fits = 0;
    for (int64_t most = (int64_t)size->most; fits < most;) {
        int64_t middle = fits + (most - fits + 1) / 2;
        memcpy(trial + size->offset, &middle, sizeof middle);
        fc_memory_use use = fullest(job, trial);
        if (use.needed <= share * use.present)
            fits = middle;
        else
            most = middle - 1;
    }
    return fits;
}
