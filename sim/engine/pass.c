/* One pass of a simulation, from start to end. */
#include "engine/gpu/device.h"

/* Only the pages that a rank touches take memory: two or three for Linpack. */
enum { STACK_BYTES = 128 << 10 };

static void run_rank(void *argument, int id) {
    fc_engine *engine = argument;
    const fc_job *job = engine->job;
    if (id >= job->ranks) {
        fc_thread_serve(&engine->ranks[id]);
        return;
    }
    if (id >= job->starting) {
        fc_spawned_serve(&engine->ranks[id]);
        return;
    }
    job->workload->run(job->workload->prepare(&engine->ranks[id].common, job->settings));
    fc_check_outside_sample(&engine->ranks[id]);
    fc_driver_drain(&engine->ranks[id]);
    engine->ranks[id].finished = true;
}

static void create_ranks(fc_engine *engine) {
    const fc_job *job = engine->job;
    fc_group *world = fc_group_new(engine, job->starting);
    engine->ranks = g_new(fc_sim_rank, (size_t)job->ranks * (size_t)fc_host_threads(job));
    for (int id = 0; id < job->ranks; id++) {
        fc_sim_rank *rank = &engine->ranks[id];
        *rank = (fc_sim_rank){.common = {.process = &engine->process,
                                         .world = {&rank->common, world, id, job->starting},
                                         .id = id},
                              .engine = engine,
                              .id = id,
                              .place = job->places[id],
                              .type = fc_type_of(job->platform, job->places[id].node),
                              .port = {fc_network_of(job->platform, job->places[id].node)->rank_bandwidth},
                              .weight = 1,
                              .fold = 1,
                              .posted_end = &rank->posted,
                              .unexpected_end = &rank->unexpected};
    }
    for (int id = 0; id < job->starting; id++)
        fc_wake(&engine->ranks[world->world[id] = id]);
}

static int count_of(const char *const *names) {
    return names ? (int)g_strv_length((GStrv)names) : 0;
}

static bool engine_init(fc_engine *engine, const fc_job *job, const fc_run_options *options, fc_pass *pass,
                        GError **error) {
    *engine =
        (fc_engine){.job = job,
                    .platform = job->platform,
                    .options = options,
                    .activities = count_of(job->workload->activities),
                    .stages = count_of(job->workload->stages),
                    .pass = pass,
                    .loops = fc_loops_new(),
                    .process = fc_process_of(job),
                    .queue = fc_event_queue_new(),
                    .fibers = fc_fibers_new(job->ranks * fc_host_threads(job), STACK_BYTES, run_rank, engine),
                    .ready_end = &engine->ready,
                    .groups = g_ptr_array_new_with_free_func(fc_group_free),
                    .sharing = {.unsettled = g_ptr_array_new()},
                    .links = fc_links_new(job->platform),
                    .node_departure_s = g_new0(double, (size_t)job->platform->node_count),
                    .answers = fc_answers_new()};
    engine->process.period = pass->period;
    create_ranks(engine);
    fc_cores_init(engine);
    fc_parts_init(engine);
    fc_devices_init(engine);
    fc_threads_init(engine);
    if (!fc_observers_init(&engine->observers, job, options, error))
        return false;
    engine->path = fc_observer_state(&engine->observers, &fc_critical_path_observer);
    return engine->fibers ||
           fc_fail(error, "there is no address space for the stacks of %d ranks", job->ranks);
}

static void engine_clear(fc_engine *engine) {
    fc_sharing_clear(&engine->sharing);
    for (int id = 0; id < engine->job->ranks; id++)
        fc_messages_clear(&engine->ranks[id]);
    for (int id = 0; id < engine->job->ranks * fc_host_threads(engine->job); id++)
        fc_rank_clear(&engine->ranks[id].common);
    if (engine->fibers)
        fc_fibers_free(engine->fibers);
    fc_observers_clear(&engine->observers);
    fc_loops_clear(&engine->loops);
    fc_event_queue_free(engine->queue);
    fc_links_clear(&engine->links);
    fc_pool_clear(&engine->requests);
    fc_pool_clear(&engine->messages);
    fc_pool_clear(&engine->tasks);
    fc_pool_clear(&engine->pending_calls);
    g_ptr_array_unref(engine->groups);
    fc_devices_clear(engine);
    fc_parts_free(engine->parts);
    g_hash_table_unref(engine->answers);
    g_free(engine->node_departure_s);
    g_free(engine->ranks);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_engine, engine_clear)

static void resume_ready_ranks(fc_engine *engine) {
    while (engine->ready && !engine->pass->abandoned) {
        fc_sim_rank *rank = engine->ready;
        engine->ready = rank->next_ready;
        if (!engine->ready)
            engine->ready_end = &engine->ready;
        fc_fiber_resume(engine->fibers, (int)(rank - engine->ranks));
    }
}

static void run_to_end(fc_engine *engine) {
    for (;;) {
        resume_ready_ranks(engine);
        fc_timer *timer = fc_event_queue_take(engine->queue, &engine->now_s);
        if (!timer || engine->pass->abandoned)
            return;
        timer->handler(engine, timer);
    }
}

static double last_clock_s(const fc_engine *engine) {
    double end_s = 0;
    for (int id = 0; id < engine->job->ranks; id++)
        end_s = MAX(end_s, engine->ranks[id].clock_s);
    return end_s;
}

static void judge(fc_engine *engine) {
    double time_s = MAX(fc_time_map_at(&engine->observers.run.map, last_clock_s(engine)), DBL_MIN);
    fc_evidence evidence = fc_pace_evidence(engine, time_s);
    evidence.mismatch = engine->pass->on_trust ? fc_survey_mismatch(engine) : 0;
    int folding = 0;
    for (const fc_sim_rank *rank = engine->ranks; rank < engine->ranks + engine->job->ranks; rank++) {
        folding += rank->spent_s[FC_IN_SERIES] > 0;
        evidence.excess += rank->series.excess_s / time_s;
        evidence.in_series = MAX(evidence.in_series, rank->spent_s[FC_IN_SERIES] / time_s);
        evidence.in_rings = MAX(evidence.in_rings, rank->spent_s[FC_IN_RINGS] / time_s);
        evidence.in_uneven_rings = MAX(evidence.in_uneven_rings, rank->spent_s[FC_IN_UNEVEN_RINGS] / time_s);
        evidence.in_waits += rank->spent_s[FC_IN_WAITS] / time_s / engine->job->ranks;
    }
    evidence.excess = ABS(evidence.excess) / MAX(folding, 1);
    engine->detail.contended = engine->sharing.contended;
    engine->detail.gathered_sharing = engine->sharing.gathered;
    engine->detail.events += engine->sharing.rated;
    fc_pass_judge(engine->pass, &evidence, &engine->detail, engine->options->coarse);
}

fc_result *fc_pass_run(const fc_job *job, const fc_run_options *options, fc_pass *pass, GError **error) {
    g_auto(fc_engine) engine;
    if (!engine_init(&engine, job, options, pass, error))
        return NULL;
    run_to_end(&engine);
    if (engine.error) {
        g_propagate_error(error, engine.error);
        return NULL;
    }
    if (!pass->abandoned && !fc_loops_ended(&engine))
        pass->abandoned = "not every rank reaches the loop's end unless all of it runs";
    if (!pass->abandoned && engine.loops.surveyed)
        fc_survey_conclude(&engine);
    if (pass->abandoned || engine.loops.surveyed)
        return NULL;
    if (!fc_check_finished(&engine, error))
        return NULL;
    judge(&engine);
    if (!pass->stands)
        return NULL;
    g_autofree double *idle_s = g_new(double, (size_t)job->ranks);
    for (int id = 0; id < job->ranks; id++)
        idle_s[id] = engine.loops.skipped_s - engine.ranks[id].loop.skipped_s;
    engine.observers.run.idle_s = idle_s;
    engine.observers.run.end_s = last_clock_s(&engine);
    engine.observers.run.whole = fc_detail_is_whole(&engine.detail);
    fc_result *run = fc_observers_finish(&engine.observers, error);
    if (run)
        fc_summarise(&engine, run);
    return run;
}
