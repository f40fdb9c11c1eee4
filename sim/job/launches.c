/* Whether a streaming job's launches suit its accelerators. */
#include "job/job.h"
#include "model/occupancy.h"

static bool check_on(const fc_job *job, const fc_platform *platform, const fc_node_type *type,
                     const char *where, GError **error) {
    fc_operation launch;
    for (int64_t i = 0; job->workload->streaming->launch(job->settings, i, &launch); i++) {
        g_autofree char *misfit = launch.geometry.blocks > 0
                                      ? fc_block_misfit(&type->accelerator.scheduler.sm, launch.geometry)
                                      : NULL;
        if (misfit)
            return fc_refuse(error, launch.where ? launch.where : where,
                             "kernel '%.80s' can never run on %s: %s",
                             launch.name ? launch.name : launch.call.kernel->name, platform->name, misfit);
    }
    return true;
}

bool fc_job_check_launches(const fc_job *job, const char *where, GError **error) {
    bool checked[FC_MAX_NODE_TYPES] = {false};
    for (int rank = 0; rank < job->ranks && job->workload->streaming; rank++) {
        if (job->places[rank].accelerator < 0)
            return fc_refuse(error, where, "every rank of %s needs an accelerator, and rank %d has none",
                             job->workload->name, rank);
        int type = job->platform ? job->platform->nodes[job->places[rank].node].type : -1;
        if (type >= 0 && !checked[type] &&
            !check_on(job, job->platform, &job->platform->types[type], where, error))
            return false;
        checked[MAX(type, 0)] = true;
    }
    const fc_platform *recorder = job->recording && job->workload->streaming ? job->recording->device : NULL;
    return !recorder || check_on(job, recorder, fc_first_accelerated(recorder), where, error);
}
