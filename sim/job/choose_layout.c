#include "job/choose_layout.h"

#include "job/policies/policy.h"

/* What the workload would ask for with a rank on each accelerator. If there is no such layout, it is as if it
 * had no use for them. */
static fc_demand trial_demand(fc_job *job, const fc_config *given, const GArray *stock, fc_room *room) {
    const fc_workload *workload = job->workload;
    fc_layout_defaults defaults = {.sharers = job->platform && !job->on_cores, .resident = true};
    g_autoptr(fc_layout) layout = fc_layout_new(given, job->platform, stock, workload, defaults, NULL);
    *room = layout ? fc_layout_room(layout) : (fc_room){0};
    job->demand = (fc_demand){.accelerator_use = FC_ON_CORES};
    if (room->accelerated.ranks == 0 || workload->streaming || job->recording)
        return job->demand;
    g_autofree void *settings = g_memdup2(job->settings, workload->settings_bytes);
    fc_demand demand = fc_job_plan(job, settings, *room);
    if (workload->forget)
        workload->forget(settings);
    return demand;
}

fc_layout *fc_choose_layout(fc_job *job, const fc_config *given, const GArray *stock, GError **error) {
    fc_room room;
    fc_demand demand = trial_demand(job, given, stock, &room);
    fc_accelerator_use use = job->demand.accelerator_use = demand.accelerator_use;
    bool hands_over = use == FC_OFFLOADED || use == FC_SPLIT;

    /* Cores that hand over only the main call have other work, and may be worth ranks of their own. So may
     * nodes that have no accelerator. */
    fc_job balanced = *job;
    if (!job->policy && hands_over && job->launched == 0 && fc_has_typical_step(job, &demand))
        balanced.policy = &fc_virtual_policy;
    fc_layout *layout =
        balanced.policy && job->platform && !given ? fc_balanced_layout(&balanced, stock) : NULL;
    if (layout)
        return layout;

    fc_layout_defaults defaults = {.resident = fc_is_resident(&demand) || use == FC_STAGED,
                                   .with_cores = fc_accelerator_ranks_compute(&demand)};
    if (use != FC_ON_CORES && job->platform && !job->on_cores)
        defaults.sharers = MAX((demand.ranks - 1) / room.ranks + 1, 1);
    return fc_layout_new(given, job->platform, stock, job->workload, defaults, error);
}
