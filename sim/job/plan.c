/* One run of a request. */
#include "job/request.h"
#include "job/stock.h"

#include <string.h>

static fc_config *settings_of(const fc_opened *opened, int run) {
    fc_config *settings = fc_config_copy(opened->settings);
    for (int i = opened->lists ? fc_config_count(opened->lists) - 1 : -1; i >= 0; i--) {
        const fc_config *list = fc_config_at(opened->lists, i);
        const fc_config *value = fc_config_at(list, run % fc_config_count(list));
        fc_config_set(settings, list->name, value->text, value->where);
        run /= fc_config_count(list);
    }
    return settings;
}

fc_plan *fc_plan_new(fc_job_request *request, int run, GError **error) {
    fc_opened *opened = fc_job_request_open(request, error);
    if (!opened ||
        !((run >= 0 && run < opened->runs) ||
          fc_refuse(error, NULL, "the request has no run %d; it has %d, counted from 0", run, opened->runs)))
        return NULL;
    g_autoptr(fc_config) settings = settings_of(opened, run);
    const fc_job basis = {opened->loaded->workload, opened->loaded->sources.kernels,
                          .platform = opened->platform, .launched = request->processes,
                          .engine = request->engine};
    fc_job *job = opened->replay ? fc_replay_job(opened->replay, basis, settings, error)
                                 : fc_job_new(&basis, settings, error);
    if (!job)
        return NULL;
    json_array_extend(job->notes, opened->notes);
    return g_memdup2(&(fc_plan){g_rc_box_acquire(opened), job}, sizeof(fc_plan));
}

void fc_plan_free(fc_plan *plan) {
    if (!plan)
        return;
    fc_job_free(plan->job);
    fc_result_free(plan->outline);
    fc_opened_release(plan->opened);
    g_free(plan->digest);
    g_clear_pointer(&plan->improvements, g_array_unref);
    g_free(plan);
}

const fc_workload *fc_plan_workload(const fc_plan *plan) {
    return plan->job->workload;
}

int fc_plan_ranks(const fc_plan *plan) {
    return plan->job->ranks;
}

const fc_result *fc_plan_outline(const fc_plan *plan) {
    if (!plan->outline)
        ((fc_plan *)plan)->outline = fc_job_outline(plan->job);
    return plan->outline;
}

fc_job_setup fc_plan_setup(const fc_plan *plan) {
    static const fc_value_list none[] = {{0}};
    const fc_job *job = plan->job;
    const fc_platform *platform = job->platform;
    const fc_search *search = job->workload->search;
    return (fc_job_setup){
        .settings = job->settings,
        .demand = &job->demand,
        .places = job->places,
        .slots = job->slots,
        .platform_nodes = platform ? platform->node_count : 0,
        .balanced = job->policy != NULL,
        .weighted = fc_is_weighted(job),
        .has_accelerators = platform && fc_accelerated_nodes(platform) > 0 && job->accelerated != 0,
        .states_power = fc_job_states_power(job),
        .varies = !search || !search->ignores_seed || (platform && fc_states_variation(platform)),
        .tried = none};
}

int fc_plan_slow_nodes(const fc_plan *plan, int *counts, int most) {
    return plan->job->platform ? fc_slow_nodes(plan->job->platform, plan->job->accelerated, counts, most) : 0;
}

int64_t fc_plan_largest_size(const fc_plan *plan, double share) {
    return plan->job->workload->size_key && plan->job->platform ? fc_job_largest_size(plan->job, share) : 0;
}

static void digest_text(GChecksum *sum, const char *text) {
    g_checksum_update(sum, (const guchar *)(text ? text : ""), text ? (gssize)strlen(text) + 1 : 1);
}

static void digest_tree(GChecksum *sum, const fc_config *config) {
    int shape[] = {(int)config->shape, fc_config_count(config)};
    g_checksum_update(sum, (const guchar *)shape, sizeof shape);
    digest_text(sum, config->name);
    digest_text(sum, config->text);
    for (int i = 0; i < fc_config_count(config); i++)
        digest_tree(sum, fc_config_at(config, i));
}

const char *fc_plan_digest(fc_plan *plan) {
    if (plan->digest)
        return plan->digest;
    const fc_job *job = plan->job;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *outline = fc_result_to_json(fc_plan_outline(plan));
    digest_text(sum, plan->opened->loaded->digest);
    digest_text(sum, outline);
    digest_text(sum, fc_engine_names[job->engine]);
    digest_tree(sum, job->given);
    const fc_rules *const rules[] = {job->libraries.on_hosts, job->libraries.on_gpus};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (rules[i])
            g_checksum_update(sum, (const guchar *)&rules[i]->hash, sizeof rules[i]->hash);
    if (job->platform) {
        digest_tree(sum, job->platform->figures);
        digest_text(sum, job->platform->modules[0].digest);
    }
    if (job->recording) {
        digest_text(sum, g_checksum_get_string(job->recording->trace->digest));
        digest_tree(sum, job->recording->host->figures);
        digest_tree(sum, job->recording->device->figures);
    }
    plan->digest = g_strdup(g_checksum_get_string(sum));
    return plan->digest;
}
