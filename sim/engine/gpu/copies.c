/* Copies over the host link: by a copy engine, which takes the oldest that is ready, or by a rank itself. */
#include "engine/gpu/device.h"
#include "engine/messages/messages.h"

static fc_resource *link_of(fc_device *device, bool outward) {
    return fc_host_link(device->engine, (fc_end){device->node, device->number}, outward);
}

void fc_link_occupy(fc_device *device, fc_flow *flow, bool outward, double time_s, double pace, double weight,
                    fc_flow_handler *done) {
    fc_processor *ends[] = {fc_node_processor(device->engine, device->node), &device->processor};
    fc_resource *link = link_of(device, outward);
    fc_path path = {ends[outward], ends[!outward], {&link, 1}, pace * link->capacity};
    fc_flow_start(device->engine->machine, flow, &path, time_s * link->capacity, weight, done);
}

void fc_link_count(fc_device *device, bool outward, double time_s) {
    link_of(device, outward)->carried += time_s * device->model->link_bandwidth;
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
    task->event.start_s = fc_clock(device->engine);
    fc_link_occupy(device, &task->flow, task->event.kind == FC_EVENT_COPY_OUT, task->cost.hold_s, 1,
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

void fc_copy_over_link(fc_sim_rank *rank, int64_t bytes, bool outward) {
    double time_s = fc_host_link_s(rank->device->model, (double)bytes);
    fc_tally_call(rank, FC_TRANSFER_SLOT, time_s);
    if (rank->engine->surveyed) {
        rank->clock_s += time_s;
        return;
    }
    own_copy own = {.rank = rank};
    fc_catch_up(rank);
    fc_link_occupy(rank->device, &own.flow, outward, time_s * rank->fold, 1, rank->weight, end_copy);
    fc_sleep(rank);
}
