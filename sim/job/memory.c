/* What a job asks of the memories of its nodes and accelerators. */
#include "job/job.h"

#include <string.h>

typedef double node_needs[1 + FC_MAX_ACCELERATORS]; /* of a node's host, and of each of its accelerators */

/* Adds up the needs of the ranks from `first` on that share its node, and returns the rank after them. */
static int add_needs(const fc_job *job, const void *settings, int first, node_needs needed) {
    int rank = first;
    memset(needed, 0, sizeof(node_needs));
    for (; rank < job->ranks && job->places[rank].node == job->places[first].node; rank++)
        needed[fc_home_of(job, rank) == FC_IN_ACCELERATOR || job->workload->streaming
                   ? 1 + job->places[rank].accelerator
                   : 0] += job->workload->memory(settings, rank);
    return rank;
}

/* An APU's memory is a part of the node's. With coherent memory, or a workload that spills, the host holds
 * what an accelerator cannot. */
static fc_memory_use fullest(const fc_job *job, const void *settings) {
    fc_memory_use most = {.present = 1};
    node_needs needed;
    for (int first = 0, end = 0; first < job->ranks; first = end) {
        int node = job->places[first].node;
        const fc_node_type *type = fc_type_of(job->platform, node);
        int64_t kind = type->accelerator.host_memory;
        kind = job->demand.spills && kind == FC_SEPARATE_MEMORY ? FC_COHERENT_MEMORY : kind;
        end = add_needs(job, settings, first, needed);
        for (int memory = (int)type->accelerator.count; memory >= 0; memory--) {
            double present = (double)(memory > 0 ? type->accelerator.memory_bytes : type->memory_bytes);
            if (memory > 0 && kind != FC_SEPARATE_MEMORY)
                needed[0] += kind == FC_ONE_POOL ? needed[memory] : MAX(needed[memory] - present, 0);
            if (memory > 0 && kind == FC_COHERENT_MEMORY)
                needed[memory] = MIN(needed[memory], present);
            if (needed[memory] / present > most.needed / most.present)
                most = (fc_memory_use){node, memory > 0, needed[memory], present};
        }
    }
    return most;
}

double *fc_job_spills(const fc_job *job) {
    double *spills = g_new0(double, (size_t)job->ranks);
    node_needs needed;
    for (int rank = 0, end = 0; rank < job->ranks && !job->demand.spills; rank++) {
        const fc_accelerator *accelerator = &fc_type_of(job->platform, job->places[rank].node)->accelerator;
        if (accelerator->host_memory != FC_COHERENT_MEMORY || fc_home_of(job, rank) == FC_IN_HOST)
            continue;
        if (rank >= end)
            end = add_needs(job, job->settings, rank, needed);
        spills[rank] =
            MAX(1 - (double)accelerator->memory_bytes / MAX(needed[1 + job->places[rank].accelerator], 1), 0);
    }
    return spills;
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
