#include "job/choose_layout.h"

#include "job/policies/policy.h"

/* The room with a rank on each accelerator. Where the layout rules that out, it is the whole stock's, so that
 * the job is then refused for what its workload really wants. */
static fc_room trial_room(const fc_job *job, const fc_config *given, const GArray *stock) {
    bool has_any = false;
    for (guint i = 0; job->platform && !job->on_cores && i < stock->len; i++)
        has_any = has_any || g_array_index(stock, fc_nodes, i).accelerators > 0;
    fc_layout_defaults defaults = {.sharers = has_any, .resident = true};
    g_autoptr(fc_layout) layout = fc_layout_new(given, job->platform, stock, job->workload, defaults, NULL);
    if (!layout && has_any)
        layout = fc_layout_new(NULL, job->platform, stock, job->workload, defaults, NULL);
    return layout ? fc_layout_room(layout) : (fc_room){0};
}

/* What the workload would ask for in that room. Without accelerators, it is as if it had no use for them. */
static fc_demand trial_demand(fc_job *job, fc_room room) {
    const fc_workload *workload = job->workload;
    job->demand = (fc_demand){.accelerator_use = FC_ON_CORES};
    if (room.accelerated.ranks == 0 || workload->streaming || job->recording)
        return job->demand;
    g_autofree void *settings = g_memdup2(job->settings, workload->settings_bytes);
    fc_demand demand = fc_job_plan(job, settings, room);
    if (workload->forget)
        workload->forget(settings);
    return demand;
}

fc_layout *fc_choose_layout(fc_job *job, const fc_config *given, const GArray *stock, GError **error) {
    fc_room room = trial_room(job, given, stock);
    fc_demand demand = trial_demand(job, room);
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
    /* The slowest nodes to leave out are those among the ones that the job would use. */
    bool only_accelerated = defaults.sharers > 0 && job->leave_out > 0 && fc_layout_is_open(given) &&
                            (!given || (given->shape == FC_GROUP && !fc_config_get(given, "type")));
    g_autoptr(GArray) usable = only_accelerated
                                   ? fc_accelerated_stock(job->platform, job->accelerated, job->leave_out)
                                   : g_array_ref((GArray *)stock);
    return fc_layout_new(given, job->platform, usable, job->workload, defaults, error);
}
