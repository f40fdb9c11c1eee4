#include "workloads/workloads.h"

#include <string.h>

const fc_workload *const fc_workloads[] = {
    &fc_linpack,    &fc_pingpong,   &fc_collective, &fc_halo,  &fc_adi, &fc_streams, &fc_sar,
    &fc_mpi_replay, &fc_gpu_replay, &fc_pic,        &fc_tasks, &fc_mix, NULL};

const fc_workload *fc_workload_named(const char *name) {
    const fc_workload *const *workload = fc_workloads;
    while (*workload && strcmp((*workload)->name, name) != 0)
        workload++;
    return *workload;
}

bool fc_is_name(const char *name) {
    return name &&
           g_regex_match_simple("^[A-Za-z][\\w-]{0,63}$", name, G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0);
}

const fc_workload *fc_workload_of(const fc_config *name, GError **error) {
    if (!fc_config_expect(name, FC_SCALAR, error))
        return NULL;
    if (fc_is_plugin(name->text) || fc_workload_named(name->text))
        return fc_is_plugin(name->text) ? fc_plugin_load(name, error) : fc_workload_named(name->text);
    const char *names[G_N_ELEMENTS(fc_workloads)] = {NULL};
    for (size_t i = 0; fc_workloads[i]; i++)
        names[i] = fc_workloads[i]->name;
    g_autofree char *hint = fc_suggest(name->text, names);
    fc_refuse(error, name->where, "'%.60s' is not a workload; %s", name->text, hint);
    return NULL;
}
