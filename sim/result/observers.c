#include "result/observers.h"

#include "trace/otf2/otf2_file.h"

/* A result with more would take gigabytes, and a page with more could not be read. */
enum { MOST_LISTED = 250000, MOST_DRAWN = 2000 };

bool fc_observers_init(fc_observers *observers, const fc_job *job, const fc_run_options *options,
                       GError **error) {
    *observers =
        (fc_observers){.job = job,
                       .by_rank = options->by_rank,
                       .breakdown = fc_breakdown_new(job->places, job->ranks, (int)g_strv_length(job->kinds)),
                       .cast = {job->ranks, job->places, job->kinds, job->workload->activities},
                       .energy = fc_energy_new(job),
                       .map = fc_time_map_new()};
    observers->launches =
        fc_launch_log_new(&observers->cast, job->demand.lists_launches && !options->summary ? MOST_LISTED
                                            : options->profile                              ? MOST_DRAWN
                                                                                            : 0);
    if (options->profile)
        observers->profile = fc_profile_new(&observers->cast);
    if (options->critical_path)
        observers->path = fc_critical_path_new(&observers->cast);
    return fc_timeline_open(&observers->timeline, options->timeline, error) &&
           fc_archive_open(&observers->archive, options->archive, error);
}

void fc_observers_clear(fc_observers *observers) {
    fc_breakdown_clear(&observers->breakdown);
    fc_energy_clear(&observers->energy);
    fc_profile_clear(&observers->profile);
    fc_critical_path_clear(&observers->path);
    fc_launch_log_clear(&observers->launches);
    fc_timeline_clear(&observers->timeline);
    fc_archive_clear(&observers->archive);
    fc_time_map_clear(&observers->map);
}

void fc_observe(fc_observers *observers, const fc_event *event) {
    if (observers->archive.events)
        fc_archive_observe(&observers->archive, event);
    if (event->kind == FC_EVENT_POST)
        return;
    bool on_device = fc_event_is_on_device(event);
    if (on_device)
        fc_launch_log_observe(&observers->launches, event);
    else
        fc_breakdown_observe(&observers->breakdown, event);
    fc_timeline_observe(&observers->timeline, event);
    if (observers->energy.nodes)
        fc_energy_observe(&observers->energy, event);
    if (observers->profile.bins)
        fc_profile_observe(&observers->profile, event);
    if (observers->path.heads && !on_device)
        fc_critical_path_observe(&observers->path, event);
}

static void add_means(json_t *target, const fc_job *job, const fc_tally *tally) {
    double shares = tally->ranks * job->demand.repetitions;
    json_t *by_activity = json_object();
    for (int activity = 0; job->workload->activities[activity]; activity++)
        json_object_set_new(by_activity, job->workload->activities[activity],
                            json_real(tally->activity_s[activity] / shares));
    json_object_set_new(by_activity, "idle", json_real(tally->idle_s / shares));
    json_object_set_new(target, "ranks", json_integer(tally->ranks));
    json_object_set_new(target, "breakdown_s", by_activity);
    json_object_set_new(target, "messaging_s", json_real(tally->messaging_s / shares));
}

static void add_breakdown(json_t *run, const fc_job *job, const fc_breakdown *breakdown) {
    fc_tally all = {0};
    json_t *kinds = json_array();
    for (int kind = 0; job->kinds[kind]; kind++) {
        const fc_tally *tally = &breakdown->kinds[kind];
        if (tally->ranks == 0)
            continue;
        json_t *entry = json_pack("{s:s}", "name", job->kinds[kind]);
        add_means(entry, job, tally);
        json_array_append_new(kinds, entry);
        all.ranks += tally->ranks;
        all.idle_s += tally->idle_s;
        all.messaging_s += tally->messaging_s;
        for (int activity = 0; activity < FC_MAX_ACTIVITIES; activity++)
            all.activity_s[activity] += tally->activity_s[activity];
    }
    add_means(run, job, &all);
    json_object_set_new(run, "rank_kinds", kinds);
}

static void add_kernels(json_t *run, const fc_observers *observers) {
    const fc_breakdown *breakdown = &observers->breakdown;
    double repetitions = observers->job->demand.repetitions;
    json_t *kernels = json_object();
    for (int slot = 0; fc_kernels[slot]; slot++)
        if (breakdown->kernel_s[slot] > 0)
            json_object_set_new(kernels, fc_kernels[slot]->name,
                                json_real(breakdown->kernel_s[slot] / breakdown->ranks / repetitions));
    json_object_set_new(run, "kernels_s", kernels);
    if (!observers->by_rank || !json_object_get(kernels, fc_dgemm.name))
        return;
    json_t *by_rank = json_array();
    for (int rank = 0; rank < breakdown->ranks; rank++)
        json_array_append_new(by_rank, json_real(breakdown->dgemm_s[rank] / repetitions));
    json_object_set_new(run, "rank_dgemm_s", by_rank);
}

static json_t *notes_of(const fc_observers *observers) {
    json_t *notes = json_deep_copy(observers->job->notes);
    fc_timeline_add_notes(&observers->timeline, observers->job->ranks, notes);
    return notes;
}

static bool write_archive(fc_observers *observers, bool whole, GError **error) {
    const fc_job *job = observers->job;
    g_autoptr(json_t) properties =
        json_pack("{s:s, s:s*, s:s*, s:o}", FC_OTF2_WORKLOAD, job->workload->name, FC_OTF2_PLATFORM,
                  job->launched ? NULL : job->platform->name, FC_OTF2_APPROXIMATED, whole ? NULL : "true",
                  FC_OTF2_REPETITIONS, json_sprintf("%.0f", job->demand.repetitions));
    g_autoptr(json_t) setup =
        json_pack("{s:o, s:O*, s:O*, s:f}", "settings", fc_job_settings_json(job), "overrides",
                  job->platform ? job->platform->overrides : NULL, "layout",
                  job->launched ? NULL : job->layout, "flops", job->demand.flops);
    return fc_archive_write(&observers->archive, &observers->cast, &observers->map, properties, setup, error);
}

json_t *fc_observers_finish(fc_observers *observers, double end_s, bool whole, GError **error) {
    const fc_job *job = observers->job;
    const fc_workload *workload = job->workload;
    if (!fc_timeline_write(&observers->timeline, &observers->cast, &observers->map, error) ||
        (observers->archive.events && !write_archive(observers, whole, error)))
        return NULL;
    fc_breakdown_finish(&observers->breakdown, end_s, &observers->map);
    double time_s = fc_time_map_at(&observers->map, end_s) / job->demand.repetitions;

    json_t *run =
        json_pack("{s:s, s:s, s:o, s:o, s:f}", "version", FC_VERSION, "workload", workload->name, "settings",
                  fc_job_settings_json(job), "overrides",
                  job->platform ? json_copy(job->platform->overrides) : json_array(), "time_s", time_s);
    if (job->demand.flops > 0)
        json_object_set_new(run, "gflops", json_real(job->demand.flops / time_s / 1e9));
    if (workload->table_row) {
        char row[160];
        workload->table_row(job->settings, time_s, row, sizeof row);
        json_object_set_new(run, "table_row", json_string(row));
    }
    add_breakdown(run, job, &observers->breakdown);
    add_kernels(run, observers);
    json_object_set_new(run, "messages", json_integer(observers->breakdown.messages));
    json_object_set_new(run, "notes", notes_of(observers));
    bool streamed = observers->launches.occupied_s > 0;
    if (streamed || workload->streaming)
        fc_launch_log_report(&observers->launches, &observers->map, run);
    if (job->recording)
        job->recording->compare(job->recording, run);
    if (observers->energy.nodes)
        fc_energy_report(&observers->energy, run);
    if (observers->profile.bins)
        json_object_set_new(run, "profile",
                            fc_profile_json(&observers->profile, fc_time_map_at(&observers->map, end_s),
                                            streamed ? observers->launches.devices : 0));
    if (observers->path.heads)
        fc_critical_path_report(&observers->path, job->demand.repetitions, run);
    return run;
}

double fc_run_merit(const json_t *run) {
    const double shortest_s = 1e-15;
    return json_object_get(run, "gflops") ? fc_number_in(run, "gflops")
                                          : 1 / MAX(fc_number_in(run, "time_s"), shortest_s);
}

json_t *fc_best_run(const json_t *runs) {
    json_t *best = json_array_get(runs, 0);
    for (size_t i = 1; i < json_array_size(runs); i++)
        best = fc_run_merit(json_array_get(runs, i)) > fc_run_merit(best) ? json_array_get(runs, i) : best;
    return best;
}

void fc_drop_profile(json_t *run) {
    const json_t *links = json_object_get(run, "links");
    json_object_del(run, "profile");
    for (size_t i = 0; i < json_array_size(links); i++)
        json_object_del(json_array_get(links, i), "map");
}
