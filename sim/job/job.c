#include "job/job.h"

#include "base/config_file.h"
#include "base/files.h"
#include "base/units.h"
#include "job/parts.h"
#include "job/policies/policy.h"
#include "result/result.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const fc_setting fc_job_settings[] = {
    {"workload", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "what to run", NULL},
    {"platform", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the machine: a shipped name, or a path from the job file",
     NULL},
    {"description", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "a line about the job, shown with its result", NULL},
    {"layout", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the ranks on each node; by default one on each core", NULL},
    {"balance", FC_CHOICE, offsetof(fc_job, balance), "none", 0, 0,
     "a policy that places the ranks, and on the command line replaces the job's layout and grid",
     fc_policy_names},
    {"accelerated", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "how many nodes keep their accelerators, or a share such as 50%; by default all", NULL},
    {"leave_out", FC_COUNT, offsetof(fc_job, leave_out), "0", 0, FC_MAX_NODES,
     "how many of the slowest nodes go unused", NULL},
    {"contexts", FC_CHOICE, offsetof(fc_job, contexts), "shared", 0, 0,
     "how host threads and ranks share an accelerator",
     (const char *const[]){"switched", "funneled", "shared", "mps", NULL}},
    {"backend", FC_CHOICE, offsetof(fc_job, backend), "any", 0, 0,
     "a real run's accelerator; any is a GPU where there is one, and otherwise a host thread",
     (const char *const[]){"any", "host", "cuda", NULL}},
    {"coupling", FC_CHOICE, offsetof(fc_job, coupled), "on", 0, 0,
     "whether a loop's stages get the platform's coupling coefficients",
     (const char *const[]){"off", "on", NULL}},
    {"seed", FC_COUNT, offsetof(fc_job, seed), "1", 0, 0x1p53 - 1,
     "of the random data and the typical pivots", NULL},
    {0},
};

static const char *where_of(const fc_config *settings, const char *key) {
    const fc_config *value = key ? fc_config_get(settings, key) : NULL;
    return value ? value->where : settings->where;
}

static bool check_memory(const fc_job *job, const fc_config *settings, GError **error) {
    fc_memory_use use = fc_job_fullest_memory(job);
    const char *key = job->workload->size_key;
    if (!key && use.needed > use.present)
        return fc_refuse(error, settings->where, "the job needs %s of memory on node %d, which has %s",
                         fc_quantity(use.needed, FC_BYTES).text, use.node,
                         fc_quantity(use.present, FC_BYTES).text);
    return use.needed <= use.present ||
           fc_refuse(error, where_of(settings, key),
                     "the job needs %s of memory on %snode %d, which has %s; the largest %s that fits on "
                     "these ranks is %" PRId64,
                     fc_quantity(use.needed, FC_BYTES).text, use.of_accelerator ? "an accelerator of " : "",
                     use.node, fc_quantity(use.present, FC_BYTES).text, key, fc_job_largest_size(job, 1));
}

fc_room fc_job_room(const fc_job *job, fc_room layout_room) {
    return (fc_room){MIN(layout_room.ranks, job->launched > 0 ? job->launched : FC_MAX_RANKS),
                     job->launched > 0 ? 0 : layout_room.bytes_per_rank,
                     layout_room.accelerator_bytes_per_rank, job->recording ? job->recording->trace : NULL};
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

void fc_job_weigh(fc_job *job) {
    g_free(job->weights);
    job->weights = job->workload->balancing->weigh(job->settings, job->places);
}

static void place(fc_job *job, const fc_layout *layout) {
    job->demand.repetitions = MAX(job->demand.repetitions, 1);
    job->starting = job->ranks = (int)job->demand.ranks;
    for (int part = 0; part < job->demand.part_count; part++)
        job->starting -= job->demand.parts[part].spawned ? (int)job->demand.parts[part].ranks : 0;
    g_free(job->places);
    job->places = fc_layout_places(layout, job->ranks);
    if (fc_is_weighted(job) || job->demand.accelerator_use == FC_SPLIT)
        fc_rate_places(job);
}

/* Makes the workload choose a setting again. */
static void unset(fc_job *job, const char *key) {
    const fc_setting *setting = fc_setting_named(job->workload->settings, key);
    memset((char *)job->settings + setting->offset, 0,
           setting->type == FC_GRID ? sizeof(fc_grid) : sizeof(int64_t));
}

/* Says what would fit if the workload chose its own ranks. Spoils the job. */
static char *advise(fc_job *job, const fc_layout *layout, fc_room room) {
    const fc_workload *workload = job->workload;
    const fc_setting *ranks =
        workload->ranks_key ? fc_setting_named(workload->settings, workload->ranks_key) : NULL;
    bool chooses = ranks && ranks->fallback && (!*ranks->fallback || g_str_equal(ranks->fallback, "0"));
    if (!chooses || !workload->size_key || !job->platform)
        return g_strdup("");
    unset(job, workload->ranks_key);
    job->demand = workload->plan(job->settings, room);
    if (job->demand.ranks < 1 || job->demand.ranks > room.ranks || job->demand.refusal)
        return g_strdup("");
    place(job, layout);
    int64_t largest = fc_job_largest_size(job, 1);
    const fc_setting *size = fc_setting_named(workload->settings, workload->size_key);
    if ((double)largest < size->least || (double)largest >= size->most) /* nothing fits, or everything */
        return g_strdup("");
    g_autoptr(json_t) values = fc_settings_json(workload->settings, job->settings);
    g_autofree char *value = json_dumps(json_object_get(values, workload->ranks_key), JSON_ENCODE_ANY);
    return g_strdup_printf("; with %s=%s the largest %s that fits is %" PRId64, workload->ranks_key,
                           g_strstrip(g_strdelimit(value, "\"", ' ')), workload->size_key, largest);
}

static bool refuse_launch(const fc_job *job, int64_t ranks, const char *where, GError **error) {
    return fc_refuse(error, where,
                     "the job needs %" PRId64 " ranks, but %d %s started; use mpirun -np %" PRId64, ranks,
                     job->launched, job->launched == 1 ? "was" : "were", ranks);
}

static bool fit(fc_job *job, const fc_layout *layout, const fc_config *settings, GError **error) {
    fc_room all = fc_layout_room(layout);
    if (all.ranks == 0)
        return fc_refuse(error, where_of(settings, "balance"), "no node has what this job's ranks need");
    fc_room room = fc_job_room(job, all);
    job->demand = job->workload->plan(job->settings, room);
    int64_t ranks = job->demand.ranks;
    const char *where = where_of(settings, job->workload->ranks_key);
    if (job->demand.accelerator_use == FC_RESIDENT && job->platform && all.accelerator_bytes_per_rank == 0)
        return fc_refuse(error, where_of(settings, "layout"),
                         "no rank has an accelerator to hold its data; set layout.accelerator_ranks");
    if (job->demand.refusal)
        return fc_refuse(error, job->demand.refused_at ? job->demand.refused_at : where, "%s",
                         job->demand.refusal);
    if (ranks < 1)
        return fc_refuse(error, where, "%s asks for no rank", job->workload->name);
    if (ranks > all.ranks && job->platform) {
        g_autofree char *advice = advise(job, layout, room);
        return fc_refuse(error, where, "the job needs %s ranks, but %s has room for %s%s%s",
                         fc_thousands(ranks).text, job->platform->name, fc_thousands(all.ranks).text,
                         fc_config_get(settings, "layout") ? " under this layout" : "", advice);
    }
    if (ranks * fc_host_threads(job) > FC_MAX_RANKS)
        return fc_refuse(error, where, "the job needs %s %s, more than the limit of %s",
                         fc_thousands(ranks * fc_host_threads(job)).text,
                         fc_host_threads(job) > 1 ? "host threads" : "ranks",
                         fc_thousands(FC_MAX_RANKS).text);
    if (ranks > all.ranks)
        return fc_refuse(error, where, "the job needs %" PRId64 " ranks, but its layout places %" PRId64,
                         ranks, all.ranks);
    if (ranks > room.ranks)
        return refuse_launch(job, ranks, where, error);
    place(job, layout);
    return true;
}

/* Plans the size again, so that the fullest memory is as full with weights as it was without. */
static void size_for_weights(fc_job *job, const fc_layout *layout) {
    fc_job weighed = *job;
    g_autofree void *settings = weighed.settings = g_memdup2(job->settings, job->workload->settings_bytes);
    void *weights = job->workload->balancing->weigh(settings, job->places);
    fc_memory_use even = fc_job_fullest_memory(job);
    fc_memory_use uneven = fc_job_fullest_memory(&weighed);
    g_free(weights);
    double scale = even.needed / even.present / (uneven.needed / uneven.present);
    fc_room room = fc_job_room(job, fc_layout_room(layout));
    room.bytes_per_rank = (int64_t)ceil((double)room.bytes_per_rank * scale);
    room.accelerator_bytes_per_rank = (int64_t)ceil((double)room.accelerator_bytes_per_rank * scale);
    unset(job, job->workload->size_key);
    job->demand = job->workload->plan(job->settings, room);
}

/* A modular job is planned first, since its parts decide which modules the layout is for. */
static fc_layout *lay_out_parts(fc_job *job, fc_config *settings, const GArray *stock, GError **error) {
    fc_config *given = fc_config_get(settings, "layout");
    job->room = (fc_room){job->launched > 0 ? job->launched : FC_MAX_RANKS};
    fc_room_add_modules(&job->room, job, stock);
    fc_demand *demand = &job->demand;
    *demand = job->workload->plan(job->settings, job->room);
    demand->ranks = fc_first_rank_of(demand, demand->part_count);
    if (demand->refusal || (given && fc_is_pooled(job)) || demand->ranks > FC_MAX_RANKS) {
        fc_refuse(error,
                  demand->refused_at
                      ? demand->refused_at
                      : where_of(settings, demand->refusal ? job->workload->size_key : "layout"),
                  "%s",
                  demand->refusal                ? demand->refusal
                  : demand->ranks > FC_MAX_RANKS ? "the job has more than the limit of 262,144 ranks"
                                                 : "a pool places this job's ranks, so it takes no layout");
        return NULL;
    }
    g_autoptr(fc_layout) layout =
        given ? fc_parts_in_layout(job, given, stock, error) : fc_parts_layout(job, settings, stock, error);
    if (!layout)
        return NULL;
    place(job, layout);
    return job->launched == 0 || job->starting <= job->launched ||
                   refuse_launch(job, job->starting, settings->where, error)
               ? g_steal_pointer(&layout)
               : NULL;
}

static fc_layout *lay_out(fc_job *job, fc_config *settings, const GArray *stock, GError **error) {
    if (fc_is_modular(job))
        return lay_out_parts(job, settings, stock, error);
    fc_config *given = fc_config_get(settings, "layout");
    g_autoptr(fc_layout) layout = job->policy && job->platform && !given
                                      ? fc_balanced_layout(job, stock)
                                      : fc_layout_new(given, job->platform, stock, job->workload, error);
    return layout && fit(job, layout, settings, error) ? g_steal_pointer(&layout) : NULL;
}

/* A policy runs again once the grid and size are settled, so that the job's settings alone reproduce it. */
static fc_layout *arrange(fc_job *job, fc_config *settings, GError **error) {
    g_autoptr(GArray) stock = fc_stock_new(job->platform, job->accelerated, job->leave_out);
    g_autoptr(fc_layout) first = lay_out(job, settings, stock, error);
    if (!first || job->policy == NULL)
        return g_steal_pointer(&first);
    bool weighted = fc_is_weighted(job);
    if (weighted && job->launched == 0 && !fc_config_get(settings, job->workload->size_key))
        size_for_weights(job, first);
    fc_layout *layout = lay_out(job, settings, stock, error);
    if (layout && weighted)
        fc_job_weigh(job);
    return layout;
}

static bool read_settings(fc_job *job, fc_config *settings, GError **error) {
    const fc_workload *workload = job->workload;
    const fc_config *description = fc_config_get(settings, "description");
    if (!fc_settings_known(settings, (const fc_setting *const[]){workload->settings, fc_job_settings, NULL},
                           error) ||
        !fc_settings_read(settings, fc_job_settings, job, error) ||
        !fc_settings_read(settings, workload->settings, job->settings, error) ||
        !fc_share_read(fc_config_get(settings, "accelerated"),
                       job->platform ? fc_accelerated_nodes(job->platform) : FC_MAX_NODES, &job->accelerated,
                       error) ||
        (description && !fc_config_expect(description, FC_SCALAR, error)))
        return false;
    job->policy = fc_policies[job->balance];
    if (description)
        json_array_append_new(job->notes, json_sprintf("The job: %s", description->text));
    if (job->policy && !workload->balancing)
        return fc_refuse(error, where_of(settings, "balance"), "%s has no work to balance", workload->name);
    if (!job->coupled && !workload->stages)
        return fc_refuse(error, where_of(settings, "coupling"), "%s has no stages to couple", workload->name);
    if (job->platform && job->leave_out >= job->platform->node_count)
        return fc_refuse(error, where_of(settings, "leave_out"), "leave_out: %s has only %d nodes",
                         job->platform->name, job->platform->node_count);
    return true;
}

static void add_notes(const fc_job *job, const fc_layout *layout) {
    const fc_platform *platform = job->platform;
    if (platform && job->demand.accelerator_use != FC_ON_CORES && job->policy == NULL &&
        !fc_config_get(job->given, "layout") && job->accelerated != 0 && fc_accelerated_nodes(platform) > 0)
        json_array_append_new(
            job->notes,
            json_string("The accelerators are idle; balance=virtual or a layout puts them to work."));
    if (fc_layout_lacks_accelerators(layout))
        json_array_append_new(job->notes, json_string("Accelerator ranks on nodes that have no accelerator "
                                                      "computed on their own cores."));
    if (job->contexts == FC_MPS && platform && fc_first_accelerated(platform) &&
        fc_first_accelerated(platform)->accelerator.scheduler.queues == 1)
        json_array_append_new(job->notes,
                              json_string("The real MPS needs a GPU with Hyper-Q, which this one lacks."));
    if (!platform && job->policy && job->policy->without_platform)
        json_array_append_new(job->notes, json_string(job->policy->without_platform));
    if (platform && job->accelerated != INT64_MAX && job->accelerated > fc_accelerated_nodes(platform))
        json_array_append_new(job->notes, json_sprintf("Only %" PRId64 " nodes of %s have an accelerator.",
                                                       fc_accelerated_nodes(platform), platform->name));
}

fc_job *fc_job_new(const fc_job *basis, const fc_config *settings, GError **error) {
    const fc_platform *platform = basis->platform;
    g_autoptr(fc_job) job = g_new(fc_job, 1);
    *job = (fc_job){.workload = basis->workload,
                    .kernels = platform ? platform->sources.kernels : basis->kernels,
                    .recording = basis->recording,
                    .platform = platform,
                    .launched = basis->launched,
                    .settings = g_malloc0(basis->workload->settings_bytes),
                    .notes = json_array()};
    job->given = fc_config_copy(settings);
    g_autoptr(fc_config) complete = fc_config_copy(settings);
    g_autoptr(fc_layout) layout = read_settings(job, complete, error) ? arrange(job, complete, error) : NULL;
    if (!layout || !fc_job_check_launches(job, where_of(complete, "layout"), error) ||
        (platform && job->launched == 0 &&
         !(check_memory(job, complete, error) && fc_job_rate_kernels(job, error))))
        return NULL;
    job->kinds = fc_layout_kinds(layout);
    job->slots = fc_layout_slots(layout, job->ranks);
    job->layout = fc_layout_json(layout, job->ranks);
    add_notes(job, layout);
    return g_steal_pointer(&job);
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
    g_autoptr(json_t) settings = fc_job_settings_json(job);
    fc_result_set(result, "settings", settings);
    fc_result_set(result, "notes", job->notes);
    json_t *overrides = job->platform ? job->platform->overrides : NULL;
    FC_LIST_RESERVE(result, result->overrides, json_object_size(overrides));
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(overrides, key, value) {
        g_autofree char *word =
            g_strconcat(key, "=", json_is_null(value) ? "default" : json_string_value(value), NULL);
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
    g_free(job->weights);
    g_free(job->places);
    g_free(job->coefficients);
    json_decref(job->layout);
    g_strfreev(job->kinds);
    json_decref(job->notes);
    fc_platform_free(job->own_platform);
    g_free(job);
}
