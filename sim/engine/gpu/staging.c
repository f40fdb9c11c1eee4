/* A call whose operands cross the host link. DGEMM's tiles cross it while the device works, and the call ends
 * when both are done. Any other call is copied in, run, and copied out. */
#include "engine/gpu/device.h"
#include "engine/messages/messages.h"

static fc_device *device_of(const fc_task *task) {
    return task->stream->context->device;
}

static void end_part(fc_task *task) {
    if (--task->unfinished > 0)
        return;
    fc_request_complete(task->request, fc_clock(device_of(task)->engine));
    fc_task_end(task);
}

/* ---- Tiles ---- */

typedef struct {
    fc_flow flow;
    fc_task *task;
} tile_traffic;

static void end_traffic(fc_flow *flow) {
    g_autofree tile_traffic *traffic = FC_OWNER(flow, tile_traffic, flow);
    end_part(traffic->task);
}

/* The tiles cross at the pace at which the device takes them. If only this device's staged calls use the
 * link, they cannot be held up beyond `hold_s`, and so need no flow. */
static void start_traffic(fc_task *task, bool outward, double time_s) {
    fc_device *device = device_of(task);
    if (device->model->link_sharers == 1 &&
        !fc_host_link(device->engine, (fc_end){device->node, device->number}, outward)->has_had_flow) {
        fc_link_count(device, outward, time_s * task->event.weight);
        return;
    }
    tile_traffic *traffic = g_new(tile_traffic, 1);
    traffic->task = task;
    task->unfinished++;
    fc_link_occupy(device, &traffic->flow, outward, time_s, MIN(time_s / task->cost.hold_s, 1),
                   task->event.weight, end_traffic);
}

void fc_staged_begin(fc_task *task) {
    const fc_staging_cost *cost = &task->cost;
    bool duplex = device_of(task)->model->link_duplex;
    if (cost->overlaps)
        start_traffic(task, false, duplex ? cost->in_s : cost->in_s + cost->out_s);
    if (cost->overlaps && duplex)
        start_traffic(task, true, cost->out_s);
}

/* ---- Whole calls ---- */

static void copied_in(fc_flow *flow) {
    fc_device_take_staged(FC_OWNER(flow, fc_task, flow));
}

static void copied_out(fc_flow *flow) {
    end_part(FC_OWNER(flow, fc_task, flow));
}

void fc_staged_worked(fc_task *task) {
    if (task->cost.overlaps)
        end_part(task);
    else
        fc_link_occupy(device_of(task), &task->flow, true, task->cost.out_s, 1, task->event.weight,
                       copied_out);
}

static void begin(fc_timer *timer) {
    fc_task *task = FC_OWNER(timer, fc_task, timer);
    if (task->cost.overlaps) {
        fc_device_take_staged(task);
        return;
    }

    fc_link_occupy(device_of(task), &task->flow, false, task->cost.in_s, 1, task->event.weight, copied_in);
}

void fc_staged_start(fc_task *task) {
    fc_engine *engine = task->stream->rank->engine;
    task->unfinished = 1;
    fc_set_timer(engine, &task->timer,
                 MAX(fc_clock(engine), task->event.issued_s) + (task->cost.overlaps ? task->cost.lead_s : 0),
                 begin);
}
