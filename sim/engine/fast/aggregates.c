#include "engine/fast/aggregates.h"

#include "engine/simgrid/solver.h"

#include <string.h>

void fc_aggregate_withdraw(fc_aggregate *aggregate) {
    if (aggregate->shared)
        fc_solver_flow_stop(g_steal_pointer(&aggregate->shared));
}

/* ---- Joining ---- */

static bool is_like(const fc_aggregate *aggregate, const fc_flow *flow) {
    bool alike = aggregate->limit == flow->limit && aggregate->hop_count == flow->hop_count;
    for (int hop = 0; alike && hop < flow->hop_count; hop++)
        alike = aggregate->hops[hop].resource == flow->hops[hop].resource &&
                aggregate->hops[hop].copies == flow->hops[hop].copies;
    return alike;
}

/* Among the newest on the flow's least busy resource. To miss one costs only time. */
static fc_aggregate *find_like(const fc_flow *flow) {
    enum { LONGEST_SCAN = 32 };
    const fc_resource *quietest = flow->hops->resource;
    for (const fc_hop *hop = flow->hops + 1; hop < flow->hops + flow->hop_count; hop++)
        quietest = hop->resource->flows < quietest->flows ? hop->resource : quietest;
    const fc_hop *other = quietest->aggregates;
    for (int step = 0; other && step < LONGEST_SCAN; step++, other = other->next)
        if (is_like(other->aggregate, flow))
            return other->aggregate;
    return NULL;
}

static fc_aggregate *new_like(fc_pool *pool, const fc_flow *flow) {
    fc_aggregate *made = fc_pool_take(pool, sizeof *made);
    memset(made, 0, offsetof(fc_aggregate, short_path));
    made->machine = flow->machine;
    made->pool = pool;
    made->limit = flow->limit;
    made->hop_count = flow->hop_count;
    made->hops = fc_hops_new(made->short_path, made->hop_count);
    for (int hop = 0; hop < flow->hop_count; hop++) {
        const fc_hop *own = &flow->hops[hop];
        made->hops[hop] = (fc_hop){own->resource, .aggregate = made, .copies = own->copies};
        fc_hop_link(&made->hops[hop], &own->resource->aggregates);
    }
    return made;
}

void fc_aggregate_join(fc_pool *pool, fc_flow *flow) {
    fc_aggregate *found = find_like(flow);
    flow->aggregate = found ? found : new_like(pool, flow);
    flow->aggregate->count++;
    fc_aggregate_withdraw(flow->aggregate);
    fc_event_queue_cancel(&flow->machine->queue, &flow->timer);
    for (int hop = 0; hop < flow->hop_count; hop++)
        fc_hop_unlink(&flow->hops[hop]);
}

/* ---- Being served ---- */

static double served_now(const fc_aggregate *aggregate) {
    return aggregate->served + (aggregate->machine->queue.now_s - aggregate->since_s) * aggregate->rate;
}

static double end_of_first(const fc_aggregate *aggregate) {
    const fc_flow *first = aggregate->members.head->data;
    return fc_tied_end(aggregate->machine,
                       aggregate->since_s + MAX(first->goal - aggregate->served, 0) / aggregate->rate);
}

static fc_handler release_ended;

static void set_timer(fc_aggregate *aggregate) {
    fc_event_queue *queue = &aggregate->machine->queue;
    fc_event_queue_cancel(queue, &aggregate->timer);
    if (aggregate->members.head)
        fc_event_queue_set(queue, &aggregate->timer, end_of_first(aggregate), release_ended);
}

void fc_aggregate_enqueue(fc_flow *flow, double left) {
    fc_aggregate *aggregate = flow->aggregate;
    flow->goal = served_now(aggregate) + left;
    flow->place = (GList){flow};
    GList *before = aggregate->members.tail;
    while (before && ((const fc_flow *)before->data)->goal > flow->goal)
        before = before->prev;
    g_queue_insert_after_link(&aggregate->members, before, &flow->place);
    if (!before)
        set_timer(aggregate);
}

void fc_aggregate_set_rate(fc_aggregate *aggregate, double rate, double overdue_s) {
    aggregate->served =
        aggregate->members.head ? served_now(aggregate) + (rate - aggregate->rate) * overdue_s : 0;
    aggregate->since_s = aggregate->machine->queue.now_s;
    aggregate->rate = rate;
    set_timer(aggregate);
}

/* ---- Leaving ---- */

static void take_out(fc_aggregate *aggregate, fc_flow *flow) {
    g_queue_unlink(&aggregate->members, &flow->place);
    aggregate->count--;
    flow->aggregate = NULL;
}

static void go_on_with_fewer(fc_aggregate *aggregate) {
    fc_aggregate_withdraw(aggregate);
    set_timer(aggregate);
    if (aggregate->count > 0)
        return;
    for (int hop = 0; hop < aggregate->hop_count; hop++)
        fc_hop_unlink(&aggregate->hops[hop]);
    fc_hops_free(aggregate->hops, aggregate->short_path);
    fc_pool_return(aggregate->pool, aggregate);
}

/* All that end now are released before the first one's handler can change the rates. */
static void release_ended(fc_timer *timer) {
    fc_aggregate *aggregate = FC_OWNER(timer, fc_aggregate, timer);
    fc_event_queue *queue = &aggregate->machine->queue;
    do {
        fc_flow *ended = aggregate->members.head->data;
        take_out(aggregate, ended);
        ended->end_s = queue->now_s;
        fc_event_queue_set(queue, &ended->timer, ended->end_s, ended->timer.handler);
    } while (aggregate->members.head && end_of_first(aggregate) <= queue->now_s);
    go_on_with_fewer(aggregate);
}

double fc_aggregate_leave(fc_flow *flow) {
    fc_aggregate *aggregate = flow->aggregate;
    double left = CLAMP(flow->goal - served_now(aggregate), 0, flow->amount);
    take_out(aggregate, flow);
    go_on_with_fewer(aggregate);
    return left;
}
