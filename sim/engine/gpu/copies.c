/* Copy engines. Each takes the oldest copy that is ready, and moves it as a flow over the link to the host.
 */
#include "engine/gpu/device.h"

/* At the speed of the link, but not yet through it. */
static fc_path path_of(fc_device *device, bool outward) {
    fc_processor *ends[] = {fc_node_processor(device->engine, device->node), &device->processor};
    return (fc_path){ends[outward], ends[!outward], .limit = device->model->link_bandwidth};
}

static fc_handler transfer;

static void take_next(fc_device *device, fc_copy_engine *copier) {
    if (copier->busy || !copier->ready.head)
        return;
    fc_task *task = g_queue_pop_head_link(&copier->ready)->data;
    copier->busy = true;
    fc_set_timer_after(device->engine, &task->timer, device->model->scheduler.dispatch_s, transfer);
}

static void finish(fc_flow *flow) {
    fc_task *task = FC_OWNER(flow, fc_task, flow);
    fc_device *device = task->stream->context->device;
    fc_copy_engine *copier = &device->copy_engines[fc_copy_engine_of(task)];
    fc_task_end(task);
    copier->busy = false;
    take_next(device, copier);
}

static void transfer(fc_timer *timer) {
    fc_task *task = FC_OWNER(timer, fc_task, timer);
    fc_device *device = task->stream->context->device;
    bool outward = task->event.kind == FC_EVENT_COPY_OUT && device->model->link_duplex;
    task->event.start_s = fc_clock(device->engine);
    device->copy_s[outward] += task->cost.hold_s * task->event.weight;
    fc_resource *link = &device->link[outward];
    fc_path path = path_of(device, task->event.kind == FC_EVENT_COPY_OUT);
    path.there = (fc_route_taken){&link, 1};
    fc_flow_start(device->engine->machine, &task->flow, &path, task->cost.hold_s * link->capacity,
                  task->event.weight, finish);
}

void fc_device_copy(fc_task *task) {
    fc_device *device = task->stream->context->device;
    fc_copy_engine *copier = &device->copy_engines[fc_copy_engine_of(task)];
    GList *before = copier->ready.tail;
    while (before && ((fc_task *)before->data)->order > task->order)
        before = before->prev;
    g_queue_insert_after_link(&copier->ready, before, &task->in_queue);
    take_next(device, copier);
}

/* ---- A rank's own copies ---- */

typedef struct {
    fc_flow flow;
    fc_sim_rank *rank;
} own_copy;

static void end_copy(fc_flow *flow) {
    fc_wake(FC_OWNER(flow, own_copy, flow)->rank);
}

/* Nothing contends with it, so a machine that runs ahead needs no flow. */
void fc_device_copy_alone(fc_sim_rank *rank, int64_t bytes, bool outward) {
    const fc_accelerator *model = &rank->type->accelerator;
    rank->clock_s += model->link_latency_s;
    if (!rank->engine->machine->runs_ahead && !rank->engine->surveyed) {
        own_copy own = {.rank = rank};
        fc_path path = path_of(rank->device, outward);
        fc_catch_up(rank);
        fc_flow_start(rank->engine->machine, &own.flow, &path, (double)bytes, rank->weight, end_copy);
        fc_sleep(rank);
    } else {
        rank->clock_s += (double)bytes / model->link_bandwidth;
    }
}
