/* What both engines do when work starts and ends: they keep which flows are on which resources, and what
 * those have carried. */
#include "engine/machine/machine.h"

#include <string.h>

/* What SimGrid spends on an activity; on each flow under way, whenever one ends; and on each when it solves
 * for the rates, which it does at two times for a flow. Measured over 30 jobs of all workloads. */
static const double activity_s = 1.6e-6, scan_s = 4e-9, solving_s = 3e-8;

void fc_execution_start(fc_machine *machine, fc_execution *execution) {
    execution->machine = machine;
    machine->cost_s += activity_s;
    machine->kind->execute(execution);
}

void fc_execution_cancel(fc_execution *execution) {
    if (execution->activity)
        execution->machine->kind->interrupt(execution);
    if (execution->timer.is_set)
        fc_event_queue_cancel(&execution->machine->queue, &execution->timer);
}

static void add_cost_of_flow(fc_machine *machine) {
    bool is_new_time = machine->queue.now_s > machine->latest_start_s;
    machine->cost_s += activity_s + machine->flows++ * (scan_s + (is_new_time ? 2 * solving_s : 0));
    machine->latest_start_s = machine->queue.now_s;
}

double fc_path_rate(const fc_path *path) {
    double rate = path->limit;
    for (int hop = 0; hop < path->there.count; hop++)
        rate = MIN(rate, path->there.resources[hop]->capacity / fc_copies_on(&path->there, hop));
    return rate;
}

void fc_hop_link(fc_hop *hop, fc_hop **list) {
    hop->next = *list;
    hop->link_to_me = list;
    if (hop->next)
        hop->next->link_to_me = &hop->next;
    *list = hop;
}

void fc_hop_unlink(fc_hop *hop) {
    if (!hop->link_to_me)
        return;
    *hop->link_to_me = hop->next;
    if (hop->next)
        hop->next->link_to_me = hop->link_to_me;
    hop->link_to_me = NULL;
}

void fc_flow_start(fc_machine *machine, fc_flow *flow, const fc_path *path, double amount, double weight,
                   fc_flow_handler *done) {
    flow->timer.is_set = false;
    flow->machine = machine;
    flow->done = done;
    flow->start_s = machine->queue.now_s;
    flow->amount = amount;
    flow->limit = fc_path_rate(path);
    flow->weight = weight;
    flow->activity = NULL;
    flow->hop_count = amount > 0 ? path->there.count : 0;
    flow->hops = fc_hops_new(flow->short_path, flow->hop_count);
    for (fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        fc_resource *resource = path->there.resources[hop - flow->hops];
        *hop =
            (fc_hop){resource, .flow = flow, .copies = fc_copies_on(&path->there, (int)(hop - flow->hops))};
        fc_hop_link(hop, &resource->hops);
        resource->flows += hop->copies;
        resource->has_had_flow = true;
        resource->demand += hop->copies * flow->limit;
        resource->alone_s += hop->copies * amount / flow->limit;
        machine->contended |= fc_is_overfull(resource);
    }
    add_cost_of_flow(machine);
    machine->kind->transfer(flow, path);
}

void fc_flow_skip(fc_machine *machine, const fc_path *path, double amount, double weight) {
    for (int hop = 0; hop < path->there.count; hop++)
        path->there.resources[hop]->carried += amount * weight;
    machine->cost_s += activity_s;
}

/* The bits of a time count its units in the last place. Each bin of times remembers one end. */
double fc_tied_end(fc_machine *machine, double end_s) {
    enum { TIE_ULPS = 256, BIN_ULPS = 2 * TIE_ULPS };
    int64_t end = 0;
    memcpy(&end, &end_s, sizeof end);
    for (int64_t near = end - TIE_ULPS; near <= end + TIE_ULPS; near += BIN_ULPS) {
        int64_t recent = machine->recent_ends[(uint64_t)near / BIN_ULPS % FC_RECENT_ENDS];
        if (ABS(recent - end) <= TIE_ULPS) {
            memcpy(&end_s, &recent, sizeof recent);
            return end_s;
        }
    }
    machine->recent_ends[(uint64_t)end / BIN_ULPS % FC_RECENT_ENDS] = end;
    return end_s;
}

void fc_flow_leave(fc_flow *flow, double left) {
    for (fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        fc_resource *resource = hop->resource;
        fc_hop_unlink(hop);
        resource->flows -= hop->copies;
        bool last = resource->flows == 0;
        resource->demand = last ? 0 : resource->demand - hop->copies * flow->limit;
        resource->alone_s = last ? 0 : resource->alone_s - hop->copies * flow->amount / flow->limit;
        resource->carried += (flow->amount - left) * flow->weight;
    }
    flow->machine->flows--;
    fc_hops_free(flow->hops, flow->short_path);
}

double fc_flow_cancel(fc_flow *flow) {
    fc_event_queue_cancel(&flow->machine->queue, &flow->timer);
    return flow->machine->kind->cancel(flow);
}
