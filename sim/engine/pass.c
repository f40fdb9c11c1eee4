#include "engine/pass.h"

#include "engine/choice.h"
#include "engine/compute/compute.h"
#include "engine/core/progress.h"
#include "engine/fast/fast.h"
#include "engine/gpu/device.h"
#include "engine/messages/messages.h"
#include "engine/modules/parts.h"
#include "engine/sampling/sampling.h"
#include "engine/sharing.h"
#include "engine/simgrid/simgrid.h"
#include "engine/stacks.h"
#include "engine/summary/summary.h"
#include "engine/symmetry/symmetry.h"

/* The fibers of the ranks' further threads follow those of the ranks. */
static int id_of(const fc_engine *engine, int fiber) {
    return fiber < engine->present_count ? engine->present[fiber] : fiber;
}

static void run_rank(void *argument, int fiber) {
    fc_engine *engine = argument;
    const fc_job *job = engine->job;
    int id = id_of(engine, fiber);
    fc_sim_rank *rank = &engine->ranks[id];
    if (id >= job->ranks) {
        fc_thread_serve(rank);
    } else if (id >= job->starting) {
        fc_spawned_serve(rank);
    } else {
        job->workload->run(job->workload->prepare(&rank->common, job->settings));
        fc_check_outside_sample(rank);
        fc_queue_wait(&rank->common, FC_QUEUE_END);
        fc_finish_computing(rank);
        fc_driver_drain(rank);
        rank->finished = true;
    }
}

static void create_ranks(fc_engine *engine) {
    const fc_job *job = engine->job;
    fc_group *world = fc_group_new(engine, job->starting);
    engine->ranks = g_new(fc_sim_rank, (size_t)job->ranks * (size_t)fc_host_threads(job));
    for (int id = 0; id < job->ranks; id++) {
        fc_sim_rank *rank = &engine->ranks[id];
        *rank = (fc_sim_rank){.common = {.process = &engine->process,
                                         .world = {&rank->common, world, id, job->starting},
                                         .id = id,
                                         .home = fc_home_of(job, id)},
                              .engine = engine,
                              .id = id,
                              .place = job->places[id],
                              .type = fc_type_of(job->platform, job->places[id].node),
                              .weight = 1,
                              .fold = 1};
    }
    for (int id = 0; id < job->starting; id++)
        world->world[id] = id;
}

static void start_ranks(fc_engine *engine) {
    const fc_job *job = engine->job;
    if (engine->pass->absent > 0) {
        fc_stand_ins_init(engine);
    } else {
        int *all = fc_engine_alloc(engine, sizeof(int) * (size_t)job->ranks, NULL);
        for (int id = 0; id < job->ranks; id++)
            all[id] = id;
        engine->present = all;
        engine->present_count = job->ranks;
    }
    int fibers = engine->present_count * fc_host_threads(job);
    engine->fibers = fc_stacks_new(job, engine->present_count, run_rank, engine);
    for (int fiber = 0; fiber < fibers; fiber++) {
        int id = id_of(engine, fiber);
        engine->ranks[id].fiber = fiber;
        if (id < job->starting)
            fc_wake(&engine->ranks[id]);
    }
}

static int count_of(const char *const *names) {
    return names ? (int)g_strv_length((GStrv)names) : 0;
}

static fc_machine *machine_for(const fc_engine *engine) {
    int64_t model = engine->platform->network_model;
    bool in_full = engine->options->exact || engine->options->ti_trace;
    return engine->pass->on_simgrid ? fc_simgrid_machine(model == FC_HLOGGP ? NULL : fc_network_models[model])
                                    : fc_fast_machine(in_full ? NULL : fc_should_gather, engine);
}

bool fc_engine_init(fc_engine *engine, const fc_job *job, const fc_run_options *options, fc_pass *pass,
                    GError **error) {
    *engine = (fc_engine){.job = job,
                          .platform = job->platform,
                          .options = options,
                          .process = fc_process_of(job),
                          .limits = {count_of(job->workload->activities), count_of(job->workload->stages),
                                     job->demand.part_count, fc_host_threads(job), job->recording != NULL},
                          .pass = pass,
                          .names = g_string_chunk_new(1U << 12U),
                          .ready_end = &engine->ready};
    engine->process.period = pass->period;
    engine->machine = machine_for(engine);
    create_ranks(engine);
    fc_processors_init(engine);
    fc_turns_init(engine);
    fc_links_init(engine);
    fc_messages_init(engine);
    fc_compute_init(engine);
    fc_parts_init(engine);
    fc_devices_init(engine);
    fc_threads_init(engine);
    fc_sampling_init(engine);
    start_ranks(engine);
    if (!fc_observers_init(&engine->observers, job, options, engine->stand_ins, error))
        return false;
    engine->path = fc_observer_state(&engine->observers, &fc_critical_path_observer);
    return engine->fibers || fc_stacks_refused(job, engine->present_count, error);
}

void fc_engine_clear(fc_engine *engine) {
    for (int id = 0; id < engine->job->ranks * fc_host_threads(engine->job); id++)
        fc_rank_clear(&engine->ranks[id].common);
    if (engine->fibers)
        fc_fibers_free(engine->fibers);
    fc_observers_clear(&engine->observers);
    engine->machine->kind->clear(engine->machine);
    g_string_chunk_free(engine->names);
    fc_pool_clear(&engine->requests);
    g_hash_table_unref(engine->answers);
    fc_engine_free_all(engine);
    g_free(engine->ranks);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_engine, fc_engine_clear)

static void resume_ready_ranks(fc_engine *engine) {
    while (engine->ready && !engine->pass->abandoned) {
        fc_sim_rank *rank = engine->ready;
        engine->ready = rank->next_ready;
        if (!engine->ready)
            engine->ready_end = &engine->ready;
        fc_fiber_resume(engine->fibers, rank->fiber);
        fc_pass_progress(engine);
    }
}

/* Returns false if the pass is left to another. */
static bool run_to_end(fc_engine *engine) {
    fc_machine *machine = engine->machine;
    for (;;) {
        resume_ready_ranks(engine);
        fc_timer *timer = machine->kind->next(machine);
        if (!timer || engine->pass->abandoned || machine->failure)
            return true;
        if ((engine->pass->on_simgrid && fc_choice_changes(engine, false)) || fc_returns_to_arrays(engine))
            return false;
        if (machine->gathered)
            fc_bound_sharing(engine);
        timer->handler(timer);
        fc_pass_progress(engine);
    }
}

fc_result *fc_pass_run(const fc_job *job, const fc_run_options *options, fc_pass *pass, GError **error) {
    g_auto(fc_engine) engine;
    if (!fc_engine_init(&engine, job, options, pass, error) || !run_to_end(&engine))
        return NULL;
    if (engine.machine->failure && !engine.error)
        fc_fail(&engine.error, "%s", engine.machine->failure);
    if (engine.error) {
        g_propagate_error(error, engine.error);
        return NULL;
    }
    if ((engine.grid && pass->rows_differ) || !fc_sampling_end(&engine) || !fc_check_finished(&engine, error))
        return NULL;
    if (engine.grid)
        fc_stand_ins_conclude(&engine);
    engine.detail.contended = engine.machine->contended;
    engine.detail.gathered_sharing = engine.machine->gathered;
    engine.detail.events += engine.machine->rated;
    g_autofree double *idle_s = g_new(double, (size_t)job->ranks);
    fc_watched *watched = &engine.observers.run;
    for (int id = 0; id < job->ranks; id++) {
        watched->end_s = MAX(watched->end_s, engine.ranks[id].clock_s);
        idle_s[id] = engine.loops->skipped_s - engine.ranks[id].loop->skipped_s;
    }
    watched->idle_s = idle_s;
    watched->whole = fc_detail_is_whole(&engine.detail);
    fc_pass_judge(&engine, watched->end_s);
    if (!pass->stands || fc_choice_changes(&engine, true))
        return NULL;
    fc_result *run = fc_observers_finish(&engine.observers, error);
    if (run)
        fc_summarise(&engine, run);
    return run;
}
