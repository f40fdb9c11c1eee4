#include "job/job.h"

#include "base/units.h"
#include "job/layout.h"

#include <inttypes.h>
#include <string.h>

const fc_setting fc_job_settings[] = {
    {"workload", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "what to run", NULL},
    {"platform", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the machine: a shipped name, or a path from the job file",
     NULL},
    {"description", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "a line about the job, shown with its result", NULL},
    {"layout", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the ranks on each node; by default one on each core", NULL},
    {"seed", FC_COUNT, offsetof(fc_job, seed), "1", 0, 0x1p53 - 1,
     "of the random data and the typical pivots", NULL},
    {0},
};

static const fc_setting *setting_of(const fc_workload *workload, const char *key) {
    const fc_setting *setting = workload->settings;
    while (setting->key && g_strcmp0(setting->key, key) != 0)
        setting++;
    return setting->key ? setting : NULL;
}

static const char *where_of(const fc_config *settings, const char *key) {
    const fc_config *value = key ? fc_config_get(settings, key) : NULL;
    return value ? value->where : settings->where;
}

/* A memory that is too small for the job's ranks. */
typedef struct {
    int node; /* -1 if there is none */
    bool of_accelerator;
    double needed, present;
} shortfall;

static shortfall first_shortfall(const fc_job *job, const void *settings) {
    double needed[1 + FC_MAX_ACCELERATORS] = {0}; /* on the present node, and on each of its accelerators */
    for (int rank = 0; rank < job->ranks; rank++) {
        fc_place place = job->places[rank];
        const fc_node_type *type = fc_type_of(job->platform, place.node);
        needed[job->demand.resident ? 1 + place.accelerator : 0] += job->workload->memory(settings, rank);
        if (rank + 1 < job->ranks && job->places[rank + 1].node == place.node)
            continue;
        for (int memory = 0; memory <= type->accelerator.count; memory++) {
            double present = (double)(memory > 0 ? type->accelerator.memory_bytes : type->memory_bytes);
            if (needed[memory] > present)
                return (shortfall){place.node, memory > 0, needed[memory], present};
            needed[memory] = 0;
        }
    }
    return (shortfall){.node = -1};
}

int64_t fc_job_largest_size(const fc_job *job) {
    const fc_setting *size = setting_of(job->workload, job->workload->size_key);
    g_autofree char *trial = g_memdup2(job->settings, job->workload->settings_bytes);
    int64_t fits = 0;
    for (int64_t most = (int64_t)size->most; fits < most;) {
        int64_t middle = fits + (most - fits + 1) / 2;
        memcpy(trial + size->offset, &middle, sizeof middle);
        if (first_shortfall(job, trial).node < 0)
            fits = middle;
        else
            most = middle - 1;
    }
    return fits;
}

static bool check_memory(const fc_job *job, const fc_config *settings, GError **error) {
    shortfall lack = first_shortfall(job, job->settings);
    const char *key = job->workload->size_key;
    return lack.node < 0 ||
           fc_refuse(error, where_of(settings, key),
                     "the job needs %s of memory on %snode %d, which has %s; the largest %s that fits on "
                     "these ranks is %" PRId64,
                     fc_quantity(lack.needed, FC_BYTES).text, lack.of_accelerator ? "an accelerator of " : "",
                     lack.node, fc_quantity(lack.present, FC_BYTES).text, key, fc_job_largest_size(job));
}

static void place(fc_job *job, const fc_layout *layout) {
    job->ranks = (int)job->demand.ranks;
    job->places = fc_layout_places(layout, job->ranks);
}

/* Says what would fit if the workload chose its own ranks. Spoils the job. */
static char *advise(fc_job *job, const fc_layout *layout, fc_room room) {
    const fc_workload *workload = job->workload;
    const fc_setting *ranks = setting_of(workload, workload->ranks_key);
    if (!ranks || !job->platform)
        return g_strdup("");
    memset((char *)job->settings + ranks->offset, 0,
           ranks->type == FC_GRID ? sizeof(fc_grid) : sizeof(int64_t));
    job->demand = workload->plan(job->settings, room);
    if (job->demand.ranks > room.ranks)
        return g_strdup("");
    place(job, layout);
    g_autoptr(json_t) values = fc_settings_json(workload->settings, job->settings);
    g_autofree char *value = json_dumps(json_object_get(values, ranks->key), JSON_ENCODE_ANY);
    return g_strdup_printf("; with %s=%s the largest %s that fits is %" PRId64, ranks->key,
                           g_strstrip(g_strdelimit(value, "\"", ' ')), workload->size_key,
                           fc_job_largest_size(job));
}

static bool fit(fc_job *job, const fc_layout *layout, const fc_config *settings, int launched,
                GError **error) {
    fc_room all = fc_layout_room(layout);
    fc_room room = {MIN(all.ranks, launched > 0 ? launched : FC_MAX_RANKS),
                    launched > 0 ? 0 : all.bytes_per_rank, all.accelerator_bytes_per_rank};
    job->demand = job->workload->plan(job->settings, room);
    int64_t ranks = job->demand.ranks;
    const char *where = where_of(settings, job->workload->ranks_key);
    if (job->demand.resident && job->platform && all.accelerator_bytes_per_rank == 0)
        return fc_refuse(error, where_of(settings, "matrix"),
                         "no rank has an accelerator to hold its data; set layout.accelerator_ranks");
    if (job->demand.refusal)
        return fc_refuse(error, where, "%s", job->demand.refusal);
    if (ranks > all.ranks && job->platform) {
        g_autofree char *advice = advise(job, layout, room);
        return fc_refuse(error, where, "the job needs %s ranks, but %s has room for %s%s%s",
                         fc_thousands(ranks).text, job->platform->name, fc_thousands(all.ranks).text,
                         fc_config_get(settings, "layout") ? " under this layout" : "", advice);
    }
    if (ranks > FC_MAX_RANKS)
        return fc_refuse(error, where, "the job needs %s ranks, more than the limit of %s",
                         fc_thousands(ranks).text, fc_thousands(FC_MAX_RANKS).text);
    if (ranks > all.ranks)
        return fc_refuse(error, where, "the job needs %" PRId64 " ranks, but its layout places %" PRId64,
                         ranks, all.ranks);
    if (ranks > room.ranks)
        return fc_refuse(error, where,
                         "the job needs %" PRId64 " ranks, but %d %s started; use mpirun -np %" PRId64, ranks,
                         launched, launched == 1 ? "was" : "were", ranks);
    place(job, layout);
    return launched > 0 || check_memory(job, settings, error);
}

fc_job *fc_job_new(const fc_workload *workload, const fc_config *settings, const fc_platform *platform,
                   int launched, GError **error) {
    g_autoptr(fc_job) job = g_new(fc_job, 1);
    *job = (fc_job){.workload = workload,
                    .platform = platform,
                    .settings = g_malloc0(workload->settings_bytes),
                    .notes = json_array()};
    g_autoptr(fc_config) complete = fc_config_copy(settings);
    const fc_config *description = fc_config_get(complete, "description");
    if (!fc_settings_known(complete, (const fc_setting *const[]){workload->settings, fc_job_settings, NULL},
                           error) ||
        !fc_settings_read(complete, fc_job_settings, job, error) ||
        !fc_settings_read(complete, workload->settings, job->settings, error) ||
        (description && !fc_config_expect(description, FC_SCALAR, error)))
        return NULL;
    g_autoptr(fc_layout) layout =
        fc_layout_new(fc_config_get(complete, "layout"), platform, workload->spread, error);
    if (!layout || !fit(job, layout, complete, launched, error))
        return NULL;
    job->kinds = fc_layout_kinds(layout);
    if (description)
        json_array_append_new(job->notes, json_sprintf("The job: %s", description->text));
    if (fc_layout_lacks_accelerators(layout))
        json_array_append_new(job->notes, json_string("Accelerator ranks on nodes that have no accelerator "
                                                      "computed on their own cores."));
    return g_steal_pointer(&job);
}

fc_config *fc_job_line(const char *line) {
    g_auto(GStrv) words = g_strsplit_set(line, " =", -1);
    fc_config *settings = fc_config_new(FC_GROUP, NULL, line);
    fc_config_set(settings, "workload", words[0], line);
    for (GStrv key = words + 1; key[0] && key[1]; key += 2)
        fc_config_override(settings, key[0], key[1], line, NULL);
    return settings;
}

json_t *fc_job_settings_json(const fc_job *job) {
    json_t *settings = fc_settings_json(job->workload->settings, job->settings);
    json_object_update_new(settings, fc_settings_json(fc_job_settings, job));
    return settings;
}

void fc_job_free(fc_job *job) {
    if (!job)
        return;
    g_free(job->settings);
    g_free(job->places);
    g_strfreev(job->kinds);
    json_decref(job->notes);
    g_free(job);
}
