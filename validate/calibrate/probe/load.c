/* Keeping the cores busy that have no rank, and noticing when other work takes those that have one. */
#include "kernels/libraries.h"
#include "validate/calibrate/probe/state.h"

#include <time.h>

fc_core_time fc_core_clocks(void) {
    struct timespec used = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (fc_core_time){MPI_Wtime(), (double)used.tv_sec + 1e-9 * (double)used.tv_nsec};
}

void fc_count_core_time(fc_probe_state *probe, fc_core_time since) {
    fc_core_time now = fc_core_clocks();
    probe->timed.elapsed_s += now.elapsed_s - since.elapsed_s;
    probe->timed.on_core_s += now.on_core_s - since.on_core_s;
}

struct fc_load {
    hwloc_topology_t topology;
    GPtrArray *threads;
    gint stopping;
};

fc_call fc_dgemm_new(int64_t m, int64_t n, int64_t k) {
    int64_t count = m * k + k * n + m * n;
    double *memory = g_new(double, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        memory[i] = 1e-3 * (double)(i % 1000);
    fc_data a = fc_matrix(fc_control(memory), m);
    fc_data b = fc_matrix(fc_at(a, 0, k), k);
    return (fc_call){&fc_dgemm, m, n, k, a, b, fc_matrix(fc_at(b, 0, n), m)};
}

/* A thread starts out bound to its rank's core. */
static void *keep_busy(void *argument) {
    fc_load *load = argument;
    hwloc_set_cpubind(load->topology, hwloc_topology_get_allowed_cpuset(load->topology),
                      HWLOC_CPUBIND_THREAD);
    fc_call call = fc_dgemm_new(1024, 1024, 128);
    while (!g_atomic_int_get(&load->stopping))
        fc_kernel_run(&call);
    g_free(call.a.base);
    return NULL;
}

fc_load *fc_load_start(const fc_probe_state *probe, int count) {
    fc_load *load = g_new(fc_load, 1);
    *load = (fc_load){probe->topology, g_ptr_array_new(), 0};
    for (int i = 0; i < count; i++)
        g_ptr_array_add(load->threads, g_thread_new("load", keep_busy, load));
    return load;
}

void fc_load_stop(fc_load *load) {
    g_atomic_int_set(&load->stopping, 1);
    for (guint i = 0; i < load->threads->len; i++)
        g_thread_join(load->threads->pdata[i]);
    g_ptr_array_unref(load->threads);
    g_free(load);
}
