/* The host's side of streams, where the ways of sharing an accelerator differ.
 *
 * A process's calls take the driver's lock in turn, and passing it between threads costs time. Funneled
 * threads leave their calls to a master, which serves them in turn and keeps the lock. A switched thread has
 * a context of its own, and otherwise a rank has one; under MPS all on a device are one. */
#include "engine/gpu/device.h"

/* A call blocks while its stream holds this many, as CUDA's do. */
enum { DEEPEST_STREAM = 1024 };

/* A host thread, as its driver sees it. */
typedef struct {
    fc_gpu_context *context;
    GQueue posted; /* for the master */
    GList turn;
} caller;

typedef struct fc_driver {
    fc_engine *engine;
    GPtrArray *streams;
    fc_stream *offloads;
    double lock_free_s;
    int lock_holder; /* the thread that had it last, or -1 */
    GQueue turns;    /* the callers with calls for the master */
    fc_task *serving;
    fc_timer master;
    caller callers[];
} fc_driver;

static void driver_clear(void *driver) {
    g_ptr_array_unref(((fc_driver *)driver)->streams);
}

static fc_driver *driver_of(const fc_sim_rank *thread) {
    fc_engine *engine = thread->engine;
    fc_sim_rank *rank = &engine->ranks[thread->id];
    if (!rank->driver) {
        rank->driver = fc_engine_alloc(
            engine, sizeof(fc_driver) + sizeof(caller) * (size_t)fc_host_threads(engine->job), driver_clear);
        rank->driver->engine = engine;
        rank->driver->streams = g_ptr_array_new_with_free_func(g_free);
        rank->driver->lock_holder = -1;
    }
    return rank->driver;
}

static fc_gpu_context *context_for(fc_sim_rank *rank, int thread) {
    int64_t sharing = rank->engine->job->contexts;
    if (sharing == FC_MPS && rank->device->latest)
        return rank->device->latest;
    caller *owner = &driver_of(rank)->callers[sharing == FC_SWITCHED ? thread : 0];
    if (!owner->context)
        owner->context = fc_gpu_context_new(rank->device);
    return owner->context;
}

fc_stream *fc_stream_new(fc_rank *rank, fc_stream_role role) {
    fc_sim_rank *self = fc_sim(rank);
    fc_check_stream_role(rank, role);
    if (!self->device)
        fc_misused(rank, "creates a stream but has no accelerator");
    fc_stream *stream = g_new(fc_stream, 1);
    fc_gpu_context *context = context_for(self, role.thread);
    *stream = (fc_stream){role, &self->engine->ranks[self->id], context,
                          (int)(context->streams++ % self->device->model->scheduler.queues), .batch = -1};
    g_ptr_array_add(driver_of(self)->streams, stream);
    return stream;
}

fc_data fc_stream_bulk(fc_stream *stream, int64_t bytes, bool on_accelerator) {
    return (fc_data){.memory = on_accelerator ? FC_IN_ACCELERATOR : FC_IN_HOST};
}

static void wait_for(fc_sim_rank *thread, const fc_stream *stream, fc_counter *counter, int64_t needed) {
    fc_waiter waiter = {.counter = counter, .needed = needed};
    if (!fc_counter_await(&waiter))
        return;
    waiter.request = fc_request_new(thread, FC_EVENT_STREAM);
    waiter.request->event.tag = stream->role.number;
    fc_wait(&thread->common, waiter.request);
}

void fc_stream_wait(fc_rank *thread, fc_stream *stream, int64_t point) {
    wait_for(fc_sim(thread), stream, &stream->done, point == FC_STREAM_END ? stream->entries : point);
}

void fc_driver_drain(fc_sim_rank *rank) {
    for (guint i = 0; rank->driver && i < rank->driver->streams->len; i++)
        fc_stream_wait(&rank->common, rank->driver->streams->pdata[i], FC_STREAM_END);
}

void fc_driver_count(fc_sim_rank *rank, int64_t *issued, int64_t *done) {
    if (rank->driver)
        fc_catch_up(rank);
    for (guint i = 0; rank->driver && i < rank->driver->streams->len; i++) {
        const fc_stream *stream = rank->driver->streams->pdata[i];
        *issued += stream->entries;
        *done += stream->done.value;
    }
}

static void pass(fc_timer *timer) {
    fc_task_end(FC_OWNER(timer, fc_task, timer));
}

static void follow(fc_task *task) {
    fc_set_timer_after(task->stream->rank->engine, &task->timer, 0, pass);
}

static fc_task *task_new(fc_sim_rank *thread, fc_stream *stream, fc_task_kind kind, fc_event event) {
    static void (*const starts[])(fc_task *) = {[FC_ON_SMS] = fc_device_launch,
                                                [FC_ON_COPY_ENGINE] = fc_device_copy,
                                                [FC_FOLLOWING] = follow,
                                                [FC_STAGED_CALL] = fc_staged_start};
    fc_task *task = fc_pool_take(&thread->engine->gpus->tasks, sizeof *task);
    *task = (fc_task){{task},       {task}, {task}, kind,
                      starts[kind], stream, event,  .call_s = thread->device->model->scheduler.launch_s};
    task->event.rank = thread->id;
    task->event.weight = thread->weight;
    stream->entries++;
    fc_note_working(thread);
    return task;
}

static void arrive_now(fc_timer *timer) {
    fc_task_arrive(FC_OWNER(timer, fc_task, timer));
}

static void arrive(fc_timer *timer) {
    const fc_stream *stream = FC_OWNER(timer, fc_task, timer)->stream;
    if (stream->context->device->users > 1)
        fc_take_turn(stream->rank, timer, arrive_now);
    else
        arrive_now(timer);
}

static void serve(fc_timer *timer) {
    fc_driver *driver = FC_OWNER(timer, fc_driver, master);
    if (driver->serving)
        arrive(&driver->serving->timer);
    driver->serving = NULL;
    if (!driver->turns.head)
        return;
    caller *next = g_queue_pop_head_link(&driver->turns)->data;
    driver->serving = g_queue_pop_head_link(&next->posted)->data;
    if (next->posted.head)
        g_queue_push_tail_link(&driver->turns, &next->turn);
    fc_set_timer_after(driver->engine, timer, driver->serving->call_s, serve);
}

static void post(fc_sim_rank *thread, fc_driver *driver, fc_task *task) {
    caller *own = &driver->callers[thread->thread];
    own->turn.data = own;
    if (!own->posted.head)
        g_queue_push_tail_link(&driver->turns, &own->turn);
    g_queue_push_tail_link(&own->posted, &task->in_queue);
    if (!driver->master.is_set)
        fc_set_timer(thread->engine, &driver->master, thread->clock_s, serve);
}

static void issue(fc_sim_rank *thread, fc_task *task) {
    fc_driver *driver = driver_of(thread);
    fc_survey_refuse(thread, "the loop issues work to GPU streams");
    fc_catch_up(thread);
    if (fc_host_threads(thread->engine->job) > 1)
        fc_await_turn(thread);
    if (thread->engine->job->contexts == FC_FUNNELED) {
        post(thread, driver, task);
        return;
    }
    bool passes = driver->lock_holder >= 0 && driver->lock_holder != thread->thread;
    double start_s = thread->clock_s;
    thread->clock_s = driver->lock_free_s = MAX(start_s, driver->lock_free_s) +
                                            (passes ? thread->device->model->scheduler.lock_s : 0) +
                                            task->call_s;
    driver->lock_holder = thread->thread;
    fc_record(thread, &(fc_event){.kind = FC_EVENT_ISSUE, .tag = task->stream->role.number}, start_s);
    fc_set_timer(thread->engine, &task->timer, thread->clock_s, arrive);
}

void fc_enqueue(fc_rank *thread, fc_stream *stream, const fc_operation *operation) {
    fc_sim_rank *self = fc_sim(thread);
    const fc_accelerator *model = self->device->model;
    const fc_recording *recording = self->engine->job->recording;
    const fc_accelerator *recorder =
        recording ? &fc_first_accelerated(recording->device)->accelerator : model;
    fc_event event = fc_operation_event(self->engine->process.kernels, operation, stream->role);
    if (operation->kind == FC_LAUNCH &&
        (operation->geometry.blocks < 1 ||
         fc_block_size_on(&model->scheduler.sm, operation->geometry).most == 0)) {
        g_autofree char *misfit = fc_block_misfit(&model->scheduler.sm, operation->geometry);
        fc_misuse(self, "launches '%s', which can never run: %s",
                  fc_event_name(self->engine->process.kernels, &event),
                  misfit ? misfit : "it has no threads");
        return;
    }
    wait_for(self, stream, &stream->done, stream->entries - DEEPEST_STREAM + 1);
    bool on_engine = operation->kind != FC_LAUNCH && model->scheduler.copy_engines > 0;
    fc_task *task = task_new(self, stream, on_engine ? FC_ON_COPY_ENGINE : FC_ON_SMS, event);
    if (operation->kind == FC_LAUNCH) {
        task->run.cost = fc_launch_cost_on(model, operation, recorder);
        task->run.cost.block_s *=
            fc_next_variation(self, model->kernels[event.kernel].variation) / self->speed_seen;
        task->run.priority = stream->role.priority;
    } else if (on_engine) {
        task->cost.hold_s = fc_copy_time_on(model, operation, recorder);
    } else { /* with no engine for it, a copy takes the whole device */
        task->run.cost = (fc_launch_cost){{(int)model->scheduler.sm.warps, 0, 0, 1},
                                          model->scheduler.sms,
                                          fc_copy_time_on(model, operation, recorder)};
    }
    if (operation->recorded_call_s > 0)
        task->call_s = MAX(operation->recorded_call_s + task->call_s - recorder->scheduler.launch_s, 0);
    issue(self, task);
}

/* As with a CUDA event, the point must have been issued. */
void fc_stream_follow(fc_rank *thread, fc_stream *stream, fc_stream *other, int64_t point) {
    fc_sim_rank *self = fc_sim(thread);
    point = point == FC_STREAM_END ? other->entries : point;
    if (other->role.thread != self->thread)
        wait_for(self, other, &other->arrived, point);
    fc_task *task = task_new(self, stream, FC_FOLLOWING, (fc_event){0});
    task->waits[1] = (fc_waiter){.counter = &other->done, .needed = point};
    task->call_s = 0;
    issue(self, task);
}

/* It touches nothing shared until it starts, so the rank need not catch up. */
fc_request *fc_enqueue_staged(fc_sim_rank *rank, const fc_call *call) {
    fc_driver *driver = driver_of(rank);
    const fc_device *device = rank->device;
    fc_finish_computing(rank);
    if (!driver->offloads)
        driver->offloads = fc_stream_new(&rank->common, (fc_stream_role){.kind = FC_NON_BLOCKING});
    fc_task *task = task_new(rank, driver->offloads, FC_STAGED_CALL,
                             fc_call_event(rank->engine->process.kernels, call, FC_EVENT_LAUNCH));
    fc_request *request = task->request = fc_request_new(rank, FC_EVENT_OFFLOAD);
    request->event = fc_call_event(rank->engine->process.kernels, call, FC_EVENT_OFFLOAD);
    task->event.issued_s = rank->clock_s;
    task->cost = fc_staging_cost_of(device->model, (double)device->model->memory_bytes / device->users, call);
    task->cost.hold_s *=
        fc_next_variation(rank, device->model->kernels[task->event.kernel].variation) / rank->speed_seen;
    if (!task->cost.overlaps) {
        task->cost.hold_s *= rank->fold;
        task->cost.in_s = task->cost.out_s *= rank->fold;
    }
    fc_task_arrive(task);
    return request;
}
