#include "model/pace.h"

#include "model/kernel_cost.h"
#include "model/staging.h"

static double on_cores_s(const fc_means *means, const fc_call *call) {
    int64_t busy = call->kernel->threaded ? means->busy_cores : means->busy_cores - means->threads + 1;
    fc_kernel_speed speed =
        fc_speed_in_crowd(means->type, fc_kernel_slot(means->type->kernel_table, call->kernel),
                          fc_crowding(busy, means->type->cores));
    return fc_kernel_time(&speed, call->kernel, fc_threads_of(call, (int)means->threads), (double)call->m,
                          (double)call->n, (double)call->k) /
           means->speed;
}

static double resident_s(const fc_means *means, const fc_call *call) {
    fc_kernel_speed speed = fc_speed_on_accelerator(&means->type->accelerator, call->kernel);
    return fc_kernel_time(&speed, call->kernel, 1, (double)call->m, (double)call->n, (double)call->k) *
           (double)means->sharers / means->speed;
}

/* Ranks that share an accelerator or its link are taken to want them at the same time. */
static double staged_s(const fc_means *means, const fc_call *call) {
    const fc_accelerator *accelerator = &means->type->accelerator;
    fc_staging_cost cost =
        fc_staging_cost_of(accelerator, (double)accelerator->memory_bytes / (double)means->sharers, call);
    double link_s = fc_staging_link_s(accelerator, &cost) * (double)accelerator->link_sharers;
    return cost.lead_s + MAX(cost.hold_s, link_s) * (double)means->sharers;
}

fc_pace fc_pace_of(const fc_means *means, const fc_demand *demand) {
    fc_accelerator_use use = means->sharers > 0 ? demand->accelerator_use : FC_ON_CORES;
    fc_pace pace = {0, 0};
    for (int i = 0; i < FC_TYPICAL_CALLS && demand->typical[i].kernel; i++) {
        const fc_call *call = &demand->typical[i];
        if (use == FC_RESIDENT || use == FC_ANYWHERE) {
            pace.step_s += resident_s(means, call);
        } else if (use == FC_STAGED ? call->kernel->flops != NULL : use != FC_ON_CORES && i == 0) {
            double handed_s = staged_s(means, call);
            pace.cpu_share = use == FC_SPLIT ? handed_s / (handed_s + on_cores_s(means, call)) : 0;
            pace.step_s += handed_s * (1 - pace.cpu_share);
        } else {
            pace.step_s += on_cores_s(means, call);
        }
    }
    return pace;
}
