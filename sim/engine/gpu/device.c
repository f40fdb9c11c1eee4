/* An accelerator's SMs, which one context has at a time.
 *
 * A context keeps them until it runs out of kernels, or its time slice ends while another waits. A device
 * that cannot preempt first lets the started kernels end. Staged calls alternate so finely that each gets an
 * equal share of the time, as a flow; they never run together with blocks. */
#include "engine/gpu/device.h"

#include <math.h>

static void context_clear(void *context) {
    fc_sms_clear(&((fc_gpu_context *)context)->sms);
}

fc_gpu_context *fc_gpu_context_new(fc_device *device) {
    const fc_scheduler *scheduler = &device->model->scheduler;
    fc_gpu_context *context = fc_engine_alloc(
        device->engine, sizeof *context + sizeof(GQueue) * 3 * (size_t)scheduler->queues, context_clear);
    context->device = device;
    context->sms = fc_sms_new(scheduler);
    device->contexts++;
    return device->latest = context;
}

fc_device *fc_device_of(const fc_sim_rank *rank) {
    fc_engine *engine = rank->engine;
    const fc_accelerator *model = &rank->type->accelerator;
    fc_device ***on_node = &engine->gpus->of_node[rank->place.node];
    if (!*on_node)
        *on_node = fc_engine_alloc(engine, sizeof(fc_device *) * (size_t)model->count, NULL);
    fc_device *device = (*on_node)[rank->place.accelerator];
    if (device)
        return device;
    device = (*on_node)[rank->place.accelerator] = fc_engine_alloc(engine, sizeof *device, NULL);
    *device = (fc_device){
        engine,
        model,
        rank->place.node,
        rank->place.accelerator,
        rank->id,
        fc_is_pooled(engine->job),
        .processor = {rank->place.node, rank->place.accelerator, 1, model->kernels[FC_DGEMM_SLOT].rate},
        .time = {.capacity = FC_TICKS_PER_SECOND, .processor = &device->processor}};
    g_ptr_array_add(engine->gpus->devices, device);
    return device;
}

static void gpus_clear(void *record) {
    fc_gpus *gpus = record;
    g_ptr_array_unref(gpus->devices);
    g_ptr_array_unref(gpus->ended);
    fc_pool_clear(&gpus->tasks);
}

/* The parts of a pooled job take turns on a device, so it has one user. */
void fc_devices_init(fc_engine *engine) {
    engine->gpus = fc_engine_alloc(engine, sizeof(fc_gpus), gpus_clear);
    *engine->gpus =
        (fc_gpus){g_ptr_array_new(),
                  fc_engine_alloc(engine, sizeof(fc_device **) * (size_t)engine->platform->node_count, NULL),
                  g_ptr_array_new()};
    for (fc_sim_rank *rank = engine->ranks; rank < engine->ranks + engine->job->ranks; rank++) {
        if (rank->place.accelerator < 0)
            continue;
        rank->device = fc_device_of(rank);
        rank->device->users += !fc_is_pooled(engine->job);
    }
}

/* ---- Blocks ---- */

static bool is_busy(const fc_gpu_context *context) {
    return context->sms.running.head || context->sms.line.head || context->dispatching > 0;
}

static void note_occupancy(fc_device *device) {
    const fc_scheduler *scheduler = &device->model->scheduler;
    fc_engine *engine = device->engine;
    fc_event event = {.kind = FC_EVENT_OCCUPANCY,
                      .rank = device->first_rank,
                      .start_s = device->updated_s,
                      .end_s = fc_clock(engine),
                      .weight = engine->ranks[device->first_rank].weight,
                      .occupancy = (double)device->current->sms.warps /
                                   (double)(scheduler->sms * scheduler->sm.warps)};
    device->work_s += event.weight * (event.end_s - event.start_s);
    fc_observe(&engine->observers, &event);
}

/* Brings the SMs up to the engine's time. The clock's rounding must not leave a block just short of its end.
 */
static void advance(fc_device *device) {
    fc_engine *engine = device->engine;
    if (device->current && !device->switching && device->current->sms.running.head) {
        bool due = fc_clock(engine) >= device->updated_s + device->next_s;
        if (fc_clock(engine) > device->updated_s)
            note_occupancy(device);
        g_ptr_array_set_size(engine->gpus->ended, 0);
        fc_sms_advance(&device->current->sms, due ? device->next_s : fc_clock(engine) - device->updated_s,
                       engine->gpus->ended);
        for (guint i = 0; i < engine->gpus->ended->len; i++) {
            fc_task *task = FC_OWNER(engine->gpus->ended->pdata[i], fc_task, run);
            task->event.start_s = task->run.start_s;
            fc_task_end(task);
        }
    }
    device->updated_s = fc_clock(engine);
}

static fc_handler end_switch, end_blocks;
static void start_staged(fc_device *device);

/* The blocks on the SMs are one execution, until the next time at which they may change. */
static void run_blocks(fc_device *device, double until_s) {
    fc_execution_cancel(&device->blocks);
    device->blocks = (fc_execution){&device->processor, 1, fc_clock(device->engine), until_s, end_blocks};
    if (isfinite(until_s))
        fc_execution_start(device->engine->machine, &device->blocks);
}

static void line_up(fc_gpu_context *context) {
    context->turn.data = context;
    g_queue_push_tail_link(&context->device->waiting, &context->turn);
}

/* Where a context's work would outlast a thousand turns, several are taken as one. */
static void switch_context(fc_device *device) {
    enum { FINEST_TURNS = 1000 };
    const fc_scheduler *scheduler = &device->model->scheduler;
    fc_gpu_context *last = device->current;
    if (last && is_busy(last))
        line_up(last);
    fc_gpu_context *next = device->current = g_queue_pop_head_link(&device->waiting)->data;
    next->turn.data = NULL;
    double turns = fmax(1, floor(fc_sms_work_left(&next->sms) / scheduler->slice_s / FINEST_TURNS));
    double start_s = fc_clock(device->engine) + (last ? turns * scheduler->switch_s : 0);
    device->switching = true;
    device->turn_end_s = start_s + turns * scheduler->slice_s;
    fc_execution_cancel(&device->blocks);
    fc_set_timer(device->engine, &device->timer, start_s, end_switch);
}

/* Follows `advance`, and decides what the SMs do next. */
static void schedule(fc_device *device) {
    fc_gpu_context *context = device->current;
    double now_s = fc_clock(device->engine);
    if (device->switching || device->time.flows > 0)
        return;
    bool wanted = device->waiting.head != NULL;
    bool over = wanted && now_s >= device->turn_end_s && device->turn_used;
    bool preempted = over && device->model->scheduler.preempts;
    device->next_s =
        context && !preempted ? fc_sms_place(&context->sms, now_s, !over && !device->staged.head) : INFINITY;
    bool running = context && context->sms.running.head;
    device->turn_used |= running;
    if (!running && device->staged.head)
        start_staged(device);
    else if (wanted && (!context || !is_busy(context) || preempted || (over && !running)))
        switch_context(device);
    else
        run_blocks(device, fmin(now_s + device->next_s,
                                wanted && !over && running ? fmax(device->turn_end_s, now_s) : INFINITY));
}

static void end_blocks(fc_timer *timer) {
    fc_device *device = FC_OWNER(timer, fc_device, blocks.timer);
    advance(device);
    schedule(device);
}

static void end_switch(fc_timer *timer) {
    fc_device *device = FC_OWNER(timer, fc_device, timer);
    advance(device);
    device->turn_used = device->switching = false;
    schedule(device);
}

static void dispatch(fc_timer *timer) {
    fc_task *task = FC_OWNER(timer, fc_task, timer);
    fc_gpu_context *context = task->stream->context;
    advance(context->device);
    context->dispatching--;
    fc_sms_submit(&context->sms, &task->run);
    if (context != context->device->current && !context->turn.data)
        line_up(context);
    schedule(context->device);
}

void fc_device_launch(fc_task *task) {
    fc_device *device = task->stream->context->device;
    task->stream->context->dispatching++;
    fc_set_timer_after(device->engine, &task->timer, device->model->scheduler.dispatch_s, dispatch);
}

/* ---- Staged calls ---- */

static void end_staged(fc_flow *flow) {
    fc_task *task = FC_OWNER(flow, fc_task, flow);
    fc_device *device = task->stream->context->device;
    device->work_s += task->cost.work_s * task->event.weight;
    fc_staged_worked(task);
    advance(device);
    schedule(device);
}

/* Among other contexts, a call pays for a switch after each tile, or after each slice where that is longer.
 */
static void start_staged(fc_device *device) {
    const fc_scheduler *scheduler = &device->model->scheduler;
    bool is_alone = device->contexts == 1 && (device->users == 1 || device->engine->job->contexts == FC_MPS);
    while (device->staged.head) {
        fc_task *task = g_queue_pop_head_link(&device->staged)->data;
        double slices = ceil(task->cost.hold_s / scheduler->slice_s);
        double switches = is_alone ? 0 : scheduler->preempts ? slices : fmin(slices, task->cost.tiles);
        task->event.start_s = fc_clock(device->engine);
        fc_path path = {.there = {&(fc_resource *){&device->time}, 1}, .limit = INFINITY};
        fc_flow_start(device->engine->machine, &task->flow, &path,
                      (task->cost.hold_s + switches * scheduler->switch_s) * FC_TICKS_PER_SECOND,
                      task->event.weight, end_staged);
        fc_staged_begin(task);
    }
}

void fc_device_take_staged(fc_task *task) {
    fc_device *device = task->stream->context->device;
    g_queue_push_tail_link(&device->staged, &task->in_queue);
    advance(device);
    if (device->time.flows > 0)
        start_staged(device);
    else
        schedule(device);
}
