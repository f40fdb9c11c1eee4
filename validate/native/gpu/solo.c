/* Running a streaming workload on a single rank. */
#include "base/settings.h"
#include "validate/native/gpu/gpu.h"
#include "workloads/workloads.h"

const fc_kernel_table *fc_gpu_kernels(void) {
    static fc_kernel_table *table;
    if (!table) {
        table = fc_shared_kernel_table();
        fc_kernel_table_add(table, fc_sar.kernels);
    }
    return table;
}

double fc_gpu_run(const char *line, FILE *events, GError **error) {
    g_autoptr(fc_config) given = fc_job_line(line);
    const fc_workload *workload =
        g_str_equal(fc_config_get(given, "workload")->text, fc_sar.name) ? &fc_sar : &fc_streams;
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

/* A lone rank never reaches the reduction that sar is linked with. */
void fc_reduce(const fc_comm *comm, int root, const fc_reduction *reduction) {
    g_assert(comm->size == 1);
}
