/* Which rule sets a job's collectives follow. */
#include "job/job.h"

/* A plug-in may have a key of that name for a purpose of its own. */
const fc_config *fc_job_library(const fc_job *job) {
    return fc_setting_named(job->workload->settings, "library") ? NULL : fc_config_get(job->given, "library");
}

static fc_rules *load(const fc_job *job, const fc_config *name, GError **error) {
    const fc_sources *sources = job->platform ? &job->platform->sources : &(fc_sources){0};
    return fc_rules_load(name, sources->files, sources->folders, error);
}

/* A lone rank needs no rules, so flopcast-gpu needs no files. */
bool fc_job_choose_libraries(fc_job *job, GError **error) {
    const fc_config *given = fc_job_library(job);
    job->libraries = job->platform ? job->platform->libraries : fc_usual_libraries;
    job->libraries.real = given && g_strcmp0(given->text, "mpi") == 0;
    if (given && !job->libraries.real) {
        job->libraries.on_hosts = job->libraries.on_gpus = job->own_rules[0] = load(job, given, error);
        return job->own_rules[0] != NULL;
    }
    if (job->platform || job->ranks == 1)
        return true;
    char *const names[] = {FC_USUAL_LIBRARY, FC_USUAL_GPU_LIBRARY};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (!(job->own_rules[i] = load(job, &(fc_config){FC_SCALAR, .text = names[i]}, error)))
            return false;
    job->libraries.on_hosts = job->own_rules[0];
    job->libraries.on_gpus = job->own_rules[1];
    return true;
}
