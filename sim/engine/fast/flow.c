#include "engine/fast/flow.h"

#include <math.h>

/* Sums of limits carry rounding errors, which must not make a link that is exactly full look overfull. */
static const double full = 1 + 1e-10;

fc_sharing fc_sharing_new(fc_event_queue *queue, bool (*should_gather)(fc_sharing *sharing)) {
    return (fc_sharing){queue, should_gather, .unsettled = g_ptr_array_new()};
}

void fc_flow_set_path(fc_flow *flow, fc_resource *const *path, int count, double limit) {
    flow->hop_count = count;
    flow->hops =
        count > (int)G_N_ELEMENTS(flow->short_path) ? g_new(fc_hop, (size_t)count) : flow->short_path;
    flow->limit = limit;
    for (int hop = 0; hop < count; hop++) {
        flow->hops[hop].resource = path[hop];
        flow->limit = MIN(flow->limit, path[hop]->capacity);
    }
}

static bool is_overfull(const fc_resource *resource) {
    return resource->demand > resource->capacity * full;
}

static double left_of(const fc_flow *flow) {
    return fmin(flow->amount, (flow->end_s - flow->sharing->queue->now_s) * flow->rate);
}

static fc_handler finish, settle;

static void set_rate(fc_flow *flow, double left, double rate) {
    flow->rate = rate;
    flow->end_s = flow->sharing->queue->now_s + left / rate;
    fc_event_queue_cancel(flow->sharing->queue, &flow->timer);
    fc_event_queue_set(flow->sharing->queue, &flow->timer, flow->end_s, finish);
}

static void note_change(fc_sharing *sharing, fc_resource *resource, double time_s) {
    if (resource->changes++ == 0)
        g_ptr_array_add(sharing->unsettled, resource);
    resource->changed_s += (time_s - resource->changed_s) / resource->changes;
}

/* The sharing of an overfull resource has changed. A run that gathers changes lets that wait for a small part
 * of a flow's time. */
static void unsettle(fc_sharing *sharing, fc_resource *resource) {
    sharing->gathered = sharing->gathered || (sharing->should_gather && sharing->should_gather(sharing));
    double typical_s = resource->alone_s / resource->flows * resource->demand / resource->capacity;
    double due_s = sharing->queue->now_s + (sharing->gathered ? FC_PATIENCE * fmax(typical_s, 0) : 0);
    if (sharing->unsettled->len == 0 || due_s < sharing->due_s) {
        sharing->due_s = due_s;
        fc_event_queue_cancel(sharing->queue, &sharing->timer);
        fc_event_queue_set(sharing->queue, &sharing->timer, due_s, settle);
    }
    sharing->contended = true;
    note_change(sharing, resource, sharing->queue->now_s);
}

static void share(fc_sharing *sharing, fc_flow *flow) {
    fc_simgrid_link **links = g_newa(fc_simgrid_link *, flow->hop_count);
    if (sharing->shared_flows++ == 0)
        fc_simgrid_start();
    for (int hop = 0; hop < flow->hop_count; hop++) {
        fc_resource *resource = flow->hops[hop].resource;
        if (!resource->link)
            resource->link = fc_simgrid_link_new(resource->capacity);
        links[hop] = resource->link;
    }
    flow->shared = fc_simgrid_flow_start(links, flow->hop_count, flow->limit);
}

/* A gathered change of rate is backdated to when it was due. Otherwise the first of a burst of flows would
 * gain on the others at every hop. A new rate may change those of other flows, but only across overfull
 * resources. */
static void take_rates(fc_sharing *sharing, const fc_resource *resource, bool solved) {
    const double starved = 1e-12; /* SimGrid rounds tiny shares to nothing */
    for (const fc_hop *hop = resource->hops; hop; hop = hop->next) {
        fc_flow *flow = hop->flow;
        sharing->rated++;
        double rate = flow->shared && solved ? fmax(fc_simgrid_flow_rate(flow->shared), starved * flow->limit)
                                             : flow->limit;
        if (fabs(rate - flow->rate) <= 1e-12 * rate)
            continue;
        double overdue_s =
            sharing->gathered ? sharing->queue->now_s - fmax(resource->changed_s, flow->start_s) : 0;
        set_rate(flow, fmin(fmax(left_of(flow) + (flow->rate - rate) * overdue_s, 0), flow->amount), rate);
        for (int other = 0; other < flow->hop_count; other++)
            if (flow->hops[other].resource->changes == 0 && is_overfull(flow->hops[other].resource))
                note_change(sharing, flow->hops[other].resource, resource->changed_s);
    }
}

static bool holds_contender(const fc_resource *resource) {
    for (const fc_hop *hop = resource->hops; hop; hop = hop->next)
        for (int other = 0; other < hop->flow->hop_count; other++)
            if (is_overfull(hop->flow->hops[other].resource))
                return true;
    return false;
}

/* Where the contention has only ended, the flows go back to their limits, and SimGrid need not be asked. */
static void settle(fc_timer *timer) {
    fc_sharing *sharing = FC_OWNER(timer, fc_sharing, timer);
    GPtrArray *unsettled = sharing->unsettled;
    bool contended = false;
    for (guint i = 0; i < unsettled->len; i++) {
        const fc_resource *resource = unsettled->pdata[i];
        contended = contended || holds_contender(resource);
        for (const fc_hop *hop = resource->hops; hop && is_overfull(resource); hop = hop->next)
            if (!hop->flow->shared)
                share(sharing, hop->flow);
    }
    if (contended)
        fc_simgrid_solve();
    for (guint i = 0; i < unsettled->len; i++)
        take_rates(sharing, unsettled->pdata[i], contended);
    for (guint i = 0; i < unsettled->len; i++)
        ((fc_resource *)unsettled->pdata[i])->changes = 0;
    g_ptr_array_set_size(unsettled, 0);
}

static void release(fc_flow *flow, double left) {
    if (flow->shared)
        fc_simgrid_flow_stop(flow->shared);
    for (fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        fc_resource *resource = hop->resource;
        if (is_overfull(resource))
            unsettle(flow->sharing, resource);
        *hop->link_to_me = hop->next;
        if (hop->next)
            hop->next->link_to_me = hop->link_to_me;
        bool last = --resource->flows == 0;
        resource->demand = last ? 0 : resource->demand - flow->limit;
        resource->alone_s = last ? 0 : resource->alone_s - flow->amount / flow->limit;
        resource->carried += (flow->amount - left) * flow->weight;
    }
    if (flow->hops != flow->short_path)
        g_free(flow->hops);
}

static void finish(fc_timer *timer) {
    fc_flow *flow = FC_OWNER(timer, fc_flow, timer);
    release(flow, 0);
    flow->done(flow);
}

/* Until SimGrid is asked, a new flow gets what is spare, or an even share if that is more. */
void fc_flow_start(fc_sharing *sharing, fc_flow *flow, double amount, double weight, fc_flow_handler *done) {
    flow->timer.is_set = false;
    flow->sharing = sharing;
    flow->done = done;
    flow->start_s = sharing->queue->now_s;
    flow->amount = amount;
    flow->weight = weight;
    flow->shared = NULL;
    flow->hop_count = amount > 0 ? flow->hop_count : 0;
    double rate = flow->limit;
    for (fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        fc_resource *resource = hop->resource;
        double spare = resource->capacity - resource->demand;
        *hop = (fc_hop){resource, flow, resource->hops, &resource->hops};
        if (hop->next)
            hop->next->link_to_me = &hop->next;
        resource->hops = hop;
        resource->flows++;
        resource->demand += flow->limit;
        resource->alone_s += amount / flow->limit;
        if (is_overfull(resource)) {
            rate = fmin(rate, fmax(spare, resource->capacity / resource->flows));
            unsettle(sharing, resource);
        }
    }
    set_rate(flow, amount, rate);
}

double fc_flow_cancel(fc_flow *flow) {
    double left = left_of(flow);
    fc_event_queue_cancel(flow->sharing->queue, &flow->timer);
    release(flow, left);
    return left;
}

void fc_sharing_clear(fc_sharing *sharing) {
    if (sharing->shared_flows > 0)
        fc_simgrid_stop();
    g_ptr_array_unref(sharing->unsettled);
}
