/* An accelerator's SMs, which one context has at a time.
 *
 * A context keeps them until it runs out of kernels, or its time slice ends while another waits. A device
 * that cannot preempt first lets the started kernels end. Tiled DGEMMs alternate so finely that each gets an
 * equal share of the time, as a flow; they and blocks exclude each other. */
#include "engine/gpu/device.h"

#include <math.h>

static void context_free(void *record) {
    fc_gpu_context *context = record;
    fc_sms_clear(&context->sms);
    g_free(context->queues);
    g_free(context);
}

fc_gpu_context *fc_gpu_context_new(fc_device *device) {
    const fc_scheduler *scheduler = &device->model->scheduler;
    fc_gpu_context *context = g_new(fc_gpu_context, 1);
    *context = (fc_gpu_context){device, fc_sms_new(scheduler),
                                .queues = g_new0(GQueue, 3 * (size_t)scheduler->queues)};
    g_ptr_array_add(device->contexts, context);
    return context;
}

static void device_free(void *device) {
    g_ptr_array_unref(((fc_device *)device)->contexts);
    g_free(device);
}

static void add_device(fc_engine *engine, const fc_sim_rank *rank) {
    const fc_resource whole = {.capacity = FC_TICKS_PER_SECOND};
    fc_device *device = g_new(fc_device, 1);
    *device = (fc_device){engine,           &rank->type->accelerator,
                          rank->place.node, rank->place.accelerator,
                          rank->id,         .contexts = g_ptr_array_new_with_free_func(context_free),
                          .time = whole,    .own_link = {whole, whole}};
    g_ptr_array_add(engine->devices, device);
    guint first_on_link = engine->devices->len - 1 - (guint)(device->number % device->model->link_sharers);
    device->link = ((fc_device *)engine->devices->pdata[first_on_link])->own_link;
}

void fc_devices_init(fc_engine *engine) {
    engine->devices = g_ptr_array_new_with_free_func(device_free);
    engine->drivers = g_ptr_array_new_with_free_func(fc_driver_free);
    engine->ended = g_ptr_array_new();
    guint first_of_node = 0;
    for (fc_sim_rank *rank = engine->ranks; rank < engine->ranks + engine->job->ranks; rank++) {
        if (rank > engine->ranks && rank->place.node != rank[-1].place.node)
            first_of_node = engine->devices->len;
        if (rank->place.accelerator < 0)
            continue;
        /* A node's ranks take its accelerators in order. */
        guint index = first_of_node + (guint)rank->place.accelerator;
        if (index == engine->devices->len)
            add_device(engine, rank);
        rank->device = g_ptr_array_index(engine->devices, index);
        rank->device->users++;
        rank->on_device = engine->job->demand.accelerator_use == FC_RESIDENT;
    }
}

void fc_devices_clear(fc_engine *engine) {
    g_ptr_array_unref(engine->devices);
    g_ptr_array_unref(engine->drivers);
    g_ptr_array_unref(engine->ended);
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
                      .end_s = engine->now_s,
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
        bool due = engine->now_s >= device->updated_s + device->next_s;
        if (engine->now_s > device->updated_s)
            note_occupancy(device);
        g_ptr_array_set_size(engine->ended, 0);
        fc_sms_advance(&device->current->sms, due ? device->next_s : engine->now_s - device->updated_s,
                       engine->ended);
        for (guint i = 0; i < engine->ended->len; i++) {
            fc_task *task = FC_OWNER(engine->ended->pdata[i], fc_task, run);
            task->event.start_s = task->run.start_s;
            fc_task_end(task);
        }
    }
    device->updated_s = engine->now_s;
}

static fc_handler ring;
static void start_tiled(fc_device *device);

static void ring_at(fc_device *device, double time_s) {
    fc_event_queue_cancel(device->engine->queue, &device->timer);
    if (isfinite(time_s))
        fc_event_queue_set(device->engine->queue, &device->timer, time_s, ring);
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
    double start_s = device->engine->now_s + (last ? turns * scheduler->switch_s : 0);
    device->switching = true;
    device->turn_end_s = start_s + turns * scheduler->slice_s;
    ring_at(device, start_s);
}

/* Follows `advance`, and decides what the SMs do next. */
static void schedule(fc_device *device) {
    fc_gpu_context *context = device->current;
    double now_s = device->engine->now_s;
    if (device->switching || device->time.flows > 0)
        return;
    bool wanted = device->waiting.head != NULL;
    bool over = wanted && now_s >= device->turn_end_s && device->turn_used;
    bool preempted = over && device->model->scheduler.preempts;
    device->next_s =
        context && !preempted ? fc_sms_place(&context->sms, now_s, !over && !device->tiled.head) : INFINITY;
    bool running = context && context->sms.running.head;
    device->turn_used |= running;
    if (!running && device->tiled.head)
        start_tiled(device);
    else if (wanted && (!context || !is_busy(context) || preempted || (over && !running)))
        switch_context(device);
    else
        ring_at(device, fmin(now_s + device->next_s,
                             wanted && !over && running ? fmax(device->turn_end_s, now_s) : INFINITY));
}

static void ring(fc_engine *engine, fc_timer *timer) {
    fc_device *device = FC_OWNER(timer, fc_device, timer);
    advance(device);
    device->turn_used &= !device->switching;
    device->switching = false;
    schedule(device);
}

static void dispatch(fc_engine *engine, fc_timer *timer) {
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
    fc_event_queue_set(device->engine->queue, &task->timer,
                       device->engine->now_s + device->model->scheduler.dispatch_s, dispatch);
}

/* ---- Tiled DGEMMs ---- */

static void end_tiled(fc_engine *engine, fc_flow *flow) {
    fc_task *task = FC_OWNER(flow, fc_task, flow);
    fc_device *device = task->stream->context->device;
    device->work_s += task->cost.work_s * task->event.weight;
    device->bus_s += task->cost.bus_s * task->event.weight;
    fc_request_complete(task->request, engine->now_s);
    fc_task_end(task);
    advance(device);
    schedule(device);
}

/* Among other contexts, a DGEMM pays for a switch after each tile, or after each slice where that is longer.
 */
static void start_tiled(fc_device *device) {
    const fc_scheduler *scheduler = &device->model->scheduler;
    while (device->tiled.head) {
        fc_task *task = g_queue_pop_head_link(&device->tiled)->data;
        double slices = ceil(task->cost.hold_s / scheduler->slice_s);
        double switches = device->contexts->len == 1 ? 0
                          : scheduler->preempts      ? slices
                                                     : fmin(slices, task->cost.tiles);
        task->event.start_s = device->engine->now_s;
        fc_flow_through(&task->flow, &device->time);
        fc_flow_start(device->engine, &task->flow,
                      (task->cost.hold_s + switches * scheduler->switch_s) * FC_TICKS_PER_SECOND,
                      task->event.weight, end_tiled);
    }
}

static void want_sms(fc_engine *engine, fc_timer *timer) {
    fc_task *task = FC_OWNER(timer, fc_task, timer);
    fc_device *device = task->stream->context->device;
    g_queue_push_tail_link(&device->tiled, &task->in_queue);
    advance(device);
    if (device->time.flows > 0)
        start_tiled(device);
    else
        schedule(device);
}

void fc_device_tile(fc_task *task) {
    fc_engine *engine = task->stream->rank->engine;
    fc_event_queue_set(engine->queue, &task->timer,
                       MAX(engine->now_s, task->event.issued_s) + task->cost.lead_s, want_sms);
}
