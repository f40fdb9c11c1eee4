/* Fitting a job to its machine: the workload plans for the room that a layout has, and its ranks get places.
 */
#include "base/units.h"
#include "job/choose_layout.h"
#include "job/parts.h"
#include "job/policies/policy.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

fc_accelerator_use fc_job_accelerator_use(const fc_job *job, const fc_demand *demand, bool runs_any) {
    if (demand->accelerator_use != FC_ANYWHERE)
        return demand->accelerator_use;
    return job->workload->streaming || job->recording || !runs_any ? FC_ON_CORES
           : job->staged                                           ? FC_STAGED
                                                                   : FC_ANYWHERE;
}

/* A workload that leaves the place of its data open sizes it by `bytes_per_rank`. So that is the
 * accelerator's, once an earlier plan has shown that the data will lie there. */
fc_demand fc_job_plan(const fc_job *job, void *settings, fc_room room) {
    if (job->demand.accelerator_use == FC_ANYWHERE && room.accelerator_bytes_per_rank > 0)
        room.bytes_per_rank = room.accelerated.ranks < room.ranks
                                  ? MIN(room.bytes_per_rank, room.accelerator_bytes_per_rank)
                                  : room.accelerator_bytes_per_rank;
    room.ranks = MIN(room.ranks, job->launched > 0 ? job->launched : FC_MAX_RANKS);
    room.bytes_per_rank = job->launched > 0 ? 0 : room.bytes_per_rank;
    room.trace = job->recording ? job->recording->trace : NULL;
    fc_demand demand = job->workload->plan(settings, room);
    demand.accelerator_use =
        fc_job_accelerator_use(job, &demand, room.accelerated.ranks == 0 || room.accelerated.runs_any);
    return demand;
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
static char *advise(fc_job *job, const fc_layout *layout) {
    fc_room room = fc_layout_room(layout);
    const fc_workload *workload = job->workload;
    const fc_setting *ranks =
        workload->ranks_key ? fc_setting_named(workload->settings, workload->ranks_key) : NULL;
    bool chooses = ranks && ranks->fallback && (!*ranks->fallback || g_str_equal(ranks->fallback, "0"));
    if (!chooses || !workload->size_key || !job->platform)
        return g_strdup("");
    unset(job, workload->ranks_key);
    job->demand = fc_job_plan(job, job->settings, room);
    if (job->demand.ranks < 1 || job->demand.ranks > MIN(room.ranks, FC_MAX_RANKS) || job->demand.refusal)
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
        return fc_refuse(error, fc_where_of(settings, "balance"),
                         "no node has the cores or accelerators that this job's ranks need");
    job->demand = fc_job_plan(job, job->settings, all);
    int64_t ranks = job->demand.ranks;
    const char *where = fc_where_of(settings, job->workload->ranks_key);
    if (job->demand.accelerator_use == FC_RESIDENT && job->platform && all.accelerator_bytes_per_rank == 0)
        return fc_refuse(error, fc_where_of(settings, "layout"),
                         "this job keeps its data in accelerator memory, but no rank has an accelerator");
    if (job->demand.refusal)
        return fc_refuse(error, job->demand.refused_at ? job->demand.refused_at : where, "%s",
                         job->demand.refusal);
    if (ranks < 1)
        return fc_refuse(error, where, "%s asks for no ranks; a job needs at least one", job->workload->name);
    if ((job->policy || job->demand.accelerator_use == FC_SPLIT) && !fc_has_typical_step(job, &job->demand))
        return fc_refuse(error, job->workload->name,
                         "to balance or split its work, the demand needs `typical` calls of listed kernels, "
                         "the first with `flops`");
    if (ranks > all.ranks && job->platform) {
        g_autofree char *advice = advise(job, layout);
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
    if (job->launched > 0 && ranks > job->launched)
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
    fc_room room = fc_layout_room(layout);
    room.bytes_per_rank = (int64_t)ceil((double)room.bytes_per_rank * scale);
    room.accelerator_bytes_per_rank = (int64_t)ceil((double)room.accelerator_bytes_per_rank * scale);
    unset(job, job->workload->size_key);
    job->demand = fc_job_plan(job, job->settings, room);
}

/* A modular job is planned first, since its parts decide which modules the layout is for. */
static fc_layout *lay_out_parts(fc_job *job, fc_config *settings, const GArray *stock, GError **error) {
    fc_config *given = fc_config_get(settings, "layout");
    g_autoptr(GArray) narrowed =
        given && !fc_is_pooled(job) ? fc_parts_narrowed_stock(job, given, stock) : NULL;
    if (narrowed) {
        stock = narrowed;
        given = NULL;
    }
    job->room = (fc_room){job->launched > 0 ? job->launched : FC_MAX_RANKS};
    fc_room_add_modules(&job->room, job, stock, !given && !job->on_cores);
    fc_demand *demand = &job->demand;
    *demand = job->workload->plan(job->settings, job->room);
    demand->accelerator_use = fc_job_accelerator_use(job, demand, true);
    demand->ranks = demand->parts ? fc_first_rank_of(demand, demand->part_count) : 0;
    if (demand->ranks < 1 && !demand->refusal)
        demand->refusal = "the workload is placed in parts, but its demand has no `parts` with ranks";
    if (demand->refusal || (given && fc_is_pooled(job)) || demand->ranks > FC_MAX_RANKS) {
        fc_refuse(error,
                  demand->refused_at
                      ? demand->refused_at
                      : fc_where_of(settings, demand->refusal ? job->workload->size_key : "layout"),
                  "%s",
                  demand->refusal ? demand->refusal
                  : demand->ranks > FC_MAX_RANKS
                      ? "the job has more than the limit of 262,144 ranks"
                      : "this job takes no layout, because its ranks get their nodes from a pool as it runs");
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
    g_autoptr(fc_layout) layout = fc_choose_layout(job, fc_config_get(settings, "layout"), stock, error);
    return layout && fit(job, layout, settings, error) ? g_steal_pointer(&layout) : NULL;
}

/* A policy runs again once the ranks and the size are settled, so that the job's settings alone reproduce it.
 */
fc_layout *fc_job_arrange(fc_job *job, fc_config *settings, GError **error) {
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
