#include "job/job.h"

#include "base/config_file.h"
#include "base/files.h"
#include "base/units.h"
#include "job/layout.h"
#include "job/policies/policy.h"
#include "platform/topology.h"
#include "result/result.h"

#include <inttypes.h>
#include <math.h>

const char *const fc_engine_names[] = {"any", "simgrid", "fast"};

const fc_setting fc_job_settings[] = {
    {"workload", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the workload to run", NULL},
    {"platform", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "the machine: a shipped platform's name, or a path relative to the job file", NULL},
    {"description", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "a one-line description, shown with the result", NULL},
    {"layout", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "the ranks on each node; by default one for each accelerator, or else for each core", NULL},
    {"balance", FC_CHOICE, offsetof(fc_job, balance), "none", 0, 0,
     "the load-balancing policy; on the command line it replaces the job file's layout and its choice of "
     "ranks",
     fc_policy_names},
    {"accelerated", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "how many nodes keep their accelerators, as a count or a share such as 50%; by default all", NULL},
    {"accelerator_data", FC_CHOICE, offsetof(fc_job, staged), "resident", 0, 0,
     "whether data stays on the accelerator, or crosses the host link for each kernel",
     (const char *const[]){"resident", "staged", NULL}},
    {"socket_order", FC_CHOICE, offsetof(fc_job, socket_order), FC_OPTIONAL, 0, 0,
     "whether a node's ranks take its sockets in turn, or fill one after another; by default the platform's",
     (const char *const[]){"cyclic", "block", NULL}},
    {"library", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "whose algorithms the collectives use: textbook, openmpi, openmpi-5, mpich, nccl or a file of rules; "
     "with mpi, a native run calls its own MPI's",
     NULL},
    {"leave_out", FC_COUNT, offsetof(fc_job, leave_out), "0", 0, FC_MAX_NODES,
     "how many of the slowest nodes to leave unused", NULL},
    {"contexts", FC_CHOICE, offsetof(fc_job, contexts), "shared", 0, 0,
     "how host threads and ranks share an accelerator",
     (const char *const[]){"switched", "funneled", "shared", "mps", NULL}},
    {"backend", FC_CHOICE, offsetof(fc_job, backend), "any", 0, 0,
     "the accelerator in a native run (any uses a GPU if there is one, or else a host thread)",
     (const char *const[]){"any", "host", "cuda", NULL}},
    {"coupling", FC_CHOICE, offsetof(fc_job, coupled), "on", 0, 0,
     "whether to apply the platform's kernel coupling coefficients",
     (const char *const[]){"off", "on", NULL}},
    {"seed", FC_COUNT, offsetof(fc_job, seed), "1", 0, 0x1p53 - 1,
     "the random seed, for a native run's data and a simulation's pivots", NULL},
    {0},
};

bool fc_is_setup_key(const fc_workload *workload, const char *path) {
    g_autofree char *key = g_strndup(path, strcspn(path, "."));
    if (g_strcmp0(key, workload->size_key) == 0 || g_str_equal(key, "workload"))
        return false;
    g_autofree char *word = g_strconcat(path, "=", NULL);
    for (const char *const *tried = workload->tuning; tried && *tried; tried++)
        if (g_str_has_prefix(*tried, word))
            return true;
    const fc_search *known = workload->search;
    return fc_setting_named(fc_job_settings, key) ||
           (known && known->setup_keys && g_strv_contains(known->setup_keys, key));
}

static bool check_memory(const fc_job *job, const fc_config *settings, GError **error) {
    fc_memory_use use = fc_job_fullest_memory(job);
    const char *key = job->workload->size_key;
    if (!key && use.needed > use.present)
        return fc_refuse(error, settings->where, "the job needs %s of memory on node %d, which has %s",
                         fc_quantity(use.needed, FC_BYTES).text, use.node,
                         fc_quantity(use.present, FC_BYTES).text);
    return use.needed <= use.present ||
           fc_refuse(error, fc_where_of(settings, key),
                     "the job needs %s of memory on %snode %d, which has %s; the largest %s that fits on "
                     "these ranks is %" PRId64,
                     fc_quantity(use.needed, FC_BYTES).text, use.of_accelerator ? "an accelerator of " : "",
                     use.node, fc_quantity(use.present, FC_BYTES).text, key, fc_job_largest_size(job, 1));
}

bool fc_is_weighted(const fc_job *job) {
    return job->policy && job->policy->weighs;
}

bool fc_job_states_power(const fc_job *job) {
    for (int rank = 0; rank < job->ranks; rank++)
        if (!job->platform || fc_type_of(job->platform, job->places[rank].node)->power.busy_w == 0)
            return false;
    return true;
}

static bool read_settings(fc_job *job, fc_config *settings, GError **error) {
    const fc_workload *workload = job->workload;
    const fc_config *description = fc_config_get(settings, "description");
    if (!fc_settings_known(settings, (const fc_setting *const[]){workload->settings, fc_job_settings, NULL},
                           error) ||
        !fc_settings_read(settings, workload->settings, job->settings, error) ||
        !fc_settings_read(settings, fc_job_settings, job, error) ||
        !fc_share_read(fc_config_get(settings, "accelerated"),
                       job->platform ? fc_accelerated_nodes(job->platform) : FC_MAX_NODES, &job->accelerated,
                       error) ||
        (description && !fc_config_expect(description, FC_SCALAR, error)))
        return false;
    job->policy = fc_policies[job->balance];
    if (description)
        fc_note(job->notes, "The job: %s", description->text);
    if (job->policy && !workload->balancing)
        return fc_refuse(error, fc_where_of(settings, "balance"),
                         "%s has no work to balance; remove the key 'balance'", workload->name);
    if (!job->coupled && !workload->stages)
        return fc_refuse(error, fc_where_of(settings, "coupling"),
                         "%s has no stages, so kernel coupling does not apply; remove the key 'coupling'",
                         workload->name);
    if (job->platform && job->leave_out >= job->platform->node_count)
        return fc_refuse(error, fc_where_of(settings, "leave_out"), "leave_out: %s has only %d nodes",
                         job->platform->name, job->platform->node_count);
    return true;
}

/* Only SimGrid has its own network models. */
static bool choose_engine(fc_job *job, GError **error) {
    const fc_platform *platform = job->platform;
    if (platform->network_model == FC_HLOGGP)
        return true;
    const char *model = fc_network_models[platform->network_model];
    if (job->engine == FC_FAST_ENGINE)
        return fc_refuse(error, fc_where_of(platform->figures, "network_model"),
                         "network_model: %s runs only on the simgrid engine; leave out --engine fast", model);
    job->engine = FC_SIMGRID_ENGINE;
    fc_note(job->notes, "Messages between nodes follow SimGrid's network model %s.", model);
    return true;
}

static bool has_accelerator_rank(const fc_job *job) {
    for (int rank = 0; rank < job->ranks; rank++)
        if (job->places[rank].accelerator >= 0)
            return true;
    return false;
}

static bool check_staging(const fc_job *job, const fc_config *settings, GError **error) {
    bool acts = job->staged ? job->demand.accelerator_use == FC_STAGED && !fc_is_pooled(job)
                            : fc_is_resident(&job->demand);
    bool has_accelerator = has_accelerator_rank(job);
    if (!fc_config_get(job->given, "accelerator_data") || (has_accelerator ? acts : !job->staged))
        return true;
    return fc_refuse(error, fc_where_of(settings, "accelerator_data"),
                     has_accelerator ? "%s places its data itself; remove the key 'accelerator_data'"
                                     : "no rank of %s has an accelerator; remove the key 'accelerator_data'",
                     job->workload->name);
}

/* Of the first part that leaves its nodes' accelerators idle. */
static void note_idle_part(const fc_job *job) {
    bool wanted = job->platform && job->accelerated != 0 && !job->on_cores &&
                  job->demand.accelerator_use != FC_ON_CORES;
    for (int part = 0, rank = 0; wanted && part < job->demand.part_count;
         rank += (int)job->demand.parts[part++].ranks) {
        const fc_place *first = job->demand.parts[part].ranks > 0 ? &job->places[rank] : NULL;
        const fc_accelerator *accelerator =
            first ? &fc_type_of(job->platform, first->node)->accelerator : NULL;
        if (first && first->accelerator < 0 && accelerator->count > 0 && accelerator->runs == FC_RUNS_ANY) {
            fc_note(job->notes,
                    "'%s' runs on the cores. A part uses accelerators only if its work can, and all %s have "
                    "them free.",
                    job->demand.parts[part].name, fc_is_pooled(job) ? "its module's nodes" : "its nodes");
            return;
        }
    }
}

static void add_notes(const fc_job *job, const fc_layout *layout) {
    const fc_platform *platform = job->platform;
    if (platform && fc_is_resident(&job->demand) && !job->policy && !fc_is_modular(job) &&
        has_accelerator_rank(job) && !fc_config_get(job->given, "layout") &&
        job->workload->placement != FC_RANK_PER_NODE && job->accelerated == INT64_MAX &&
        fc_accelerated_nodes(platform) < platform->node_count)
        fc_note(job->notes,
                "Only nodes with accelerators are used. For the cores of all nodes, give accelerated=0.");
    note_idle_part(job);
    if (job->demand.remark)
        fc_note(job->notes, "%s", job->demand.remark);
    if (platform && platform->modules[0].topology->whole)
        json_array_extend(job->notes, platform->notes);
    if (fc_layout_lacks_accelerators(layout))
        fc_note(job->notes, "Accelerator ranks on nodes that have no accelerator "
                            "computed on their own cores.");
    if (job->contexts == FC_MPS && platform && fc_first_accelerated(platform) &&
        fc_first_accelerated(platform)->accelerator.scheduler.queues == 1)
        fc_note(job->notes, "On real hardware MPS needs a GPU with Hyper-Q, which this GPU lacks.");
    if (!platform && job->policy && job->policy->without_platform)
        fc_note(job->notes, "%s", job->policy->without_platform);
    if (platform && job->accelerated != INT64_MAX && job->accelerated > fc_accelerated_nodes(platform))
        fc_note(job->notes, "There is an accelerator in only %" PRId64 " of the nodes of %s.",
                fc_accelerated_nodes(platform), platform->name);
}

static fc_job *job_new(const fc_job *basis, const fc_config *settings, bool on_cores, GError **error) {
    const fc_platform *platform = basis->platform;
    g_autoptr(fc_job) job = g_new(fc_job, 1);
    *job = (fc_job){.workload = basis->workload,
                    .kernels = platform ? platform->sources.kernels : basis->kernels,
                    .recording = basis->recording,
                    .platform = platform,
                    .launched = basis->launched,
                    .engine = basis->engine,
                    .on_cores = on_cores,
                    .settings = g_malloc0(basis->workload->settings_bytes),
                    .notes = json_array()};
    job->given = fc_config_copy(settings);
    g_autoptr(fc_config) complete = fc_config_copy(settings);
    g_autoptr(fc_layout) layout =
        read_settings(job, complete, error) ? fc_job_arrange(job, complete, error) : NULL;
    if (!layout || !fc_job_choose_libraries(job, error) || !check_staging(job, complete, error) ||
        !fc_job_check_launches(job, fc_where_of(complete, "layout"), error) ||
        (platform && job->launched == 0 &&
         !(choose_engine(job, error) && check_memory(job, complete, error) &&
           fc_job_rate_kernels(job, error))))
        return NULL;
    job->kinds = fc_layout_kinds(layout);
    job->slots = fc_layout_slots(layout, job->ranks);
    job->layout = fc_layout_json(layout, job->ranks);
    add_notes(job, layout);
    return g_steal_pointer(&job);
}

/* A job that only the defaults put on accelerators, and that does not fit there, may still fit on the cores.
 */
fc_job *fc_job_new(const fc_job *basis, const fc_config *settings, GError **error) {
    g_autoptr(GError) refusal = NULL;
    fc_job *job = job_new(basis, settings, false, &refusal);
    if (job)
        return job;
    if (basis->platform && fc_first_accelerated(basis->platform) &&
        fc_layout_is_open(fc_config_get(settings, "layout")))
        job = job_new(basis, settings, true, NULL);
    if (job)
        fc_note(job->notes, "The job runs on the cores, since it cannot run on the accelerators (%s).",
                refusal->message);
    else
        g_propagate_error(error, g_steal_pointer(&refusal));
    return job;
}

fc_config *fc_job_line(const char *line) {
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(line, NULL, &words, NULL);
    g_autofree char *shipped = fc_shipped_path("job", words[0]);
    fc_config *settings =
        g_file_test(shipped, G_FILE_TEST_EXISTS) ? fc_config_load(shipped, "job", NULL) : NULL;
    if (!settings) {
        settings = fc_config_new(FC_GROUP, NULL, line);
        fc_config_set(settings, "workload", words[0], line);
    }
    fc_apply_words(settings, words + 1, false, NULL);
    return settings;
}

json_t *fc_job_settings_json(const fc_job *job) {
    json_t *settings = fc_settings_json(job->workload->settings, job->settings);
    json_object_update_new(settings, fc_settings_json(fc_job_settings, job));
    if (job->accelerated != INT64_MAX)
        json_object_set_new(settings, "accelerated", json_integer(job->accelerated));
    if (job->leave_out == 0)
        json_object_del(settings, "leave_out");
    if (job->contexts == FC_SHARED && job->demand.host_threads == 0)
        json_object_del(settings, "contexts");
    if (job->backend == FC_ANY_BACKEND)
        json_object_del(settings, "backend");
    if (!job->staged)
        json_object_del(settings, "accelerator_data");
    if (fc_job_library(job))
        json_object_set_new(settings, "library", fc_json_text(fc_job_library(job)->text));
    if (!fc_config_get(job->given, "socket_order"))
        json_object_del(settings, "socket_order");
    if (job->coupled)
        json_object_del(settings, "coupling");
    if (!job->workload->balancing)
        json_object_del(settings, "balance");
    return settings;
}

fc_result *fc_job_outline(const fc_job *job) {
    fc_result *result = fc_result_new();
    result->version = FC_VERSION;
    result->workload = fc_result_text(result, job->workload->name);
    result->time_s = result->messaging_s = NAN;
    result->ranks = job->ranks;
    result->messages = result->nodes = FC_MISSING;
    g_autoptr(json_t) settings = fc_job_settings_json(job);
    fc_result_set(result, "settings", settings);
    fc_result_set(result, "notes", job->notes);
    json_t *overrides = job->platform ? job->platform->overrides : NULL;
    FC_LIST_RESERVE(result, result->overrides, json_object_size(overrides));
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(overrides, key, value) {
        g_autofree char *word = g_strconcat(key, "=", json_string_value(value), NULL);
        FC_LIST_ADD(result->overrides) = fc_result_text(result, word);
    }
    if (job->launched == 0)
        result->platform = fc_result_text(result, job->platform->name);
    if (job->launched == 0 && !fc_is_pooled(job))
        fc_result_set(result, "layout", job->layout);
    return result;
}

void fc_job_free(fc_job *job) {
    if (!job)
        return;
    if (job->workload->forget)
        job->workload->forget(job->settings);
    fc_config_free(job->given);
    fc_settings_clear(job->workload->settings, job->settings);
    g_free(job->settings);
    fc_rules_free(job->own_rules[0]);
    fc_rules_free(job->own_rules[1]);
    g_free(job->weights);
    g_free(job->places);
    g_free(job->coefficients);
    json_decref(job->layout);
    g_strfreev(job->kinds);
    json_decref(job->notes);
    g_free(job);
}
