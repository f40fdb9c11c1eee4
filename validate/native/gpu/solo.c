/* Running a workload on a single rank. */
#include "base/settings.h"
#include "validate/native/gpu/gpu.h"
#include "workloads/workloads.h"

static const fc_workload *const linked[] = {&fc_streams, &fc_sar, &fc_halo, &fc_linpack};

const fc_kernel_table *fc_gpu_kernels(void) {
    static fc_kernel_table *table;
    if (!table) {
        table = fc_shared_kernel_table();
        for (size_t i = 0; i < G_N_ELEMENTS(linked); i++)
            fc_kernel_table_add(table, linked[i]->kernels);
    }
    return table;
}

double fc_gpu_run(const char *line, FILE *events, GError **error) {
    g_autoptr(fc_config) given = fc_job_line(line);
    const fc_workload *workload = linked[0];
    for (size_t i = 1; i < G_N_ELEMENTS(linked); i++)
        if (g_str_equal(fc_config_get(given, "workload")->text, linked[i]->name))
            workload = linked[i];
    g_autoptr(fc_job) job = fc_job_new(&(fc_job){workload, fc_gpu_kernels(), .launched = 1}, given, error);
    if (!job)
        return -1;
    fc_native_rank *self = fc_native_rank_alloc(fc_process_of(job), fc_access_of(job, fc_measured_backend));
    self->common.world = (fc_comm){&self->common, NULL, 0, 1};
    void *state = fc_native_prepare(&self->common, job);
    double time_s = fc_native_time(&self->common, state, events);
    bool right = !workload->check || workload->check(state).passed;
    g_autofree char *failure = fc_native_rank_release(self);
    return (!failure && right) || fc_fail(error, "%s: %s", line, failure ? failure : "its result is wrong")
               ? time_s
               : -1;
}
