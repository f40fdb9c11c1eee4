#include "engine/fast/fast.h"

#include "engine/simgrid/solver.h"

#include <math.h>

typedef struct {
    fc_machine machine;
    bool (*should_gather)(const void *context);
    const void *context;
    fc_timer timer;
    double due_s;
    GPtrArray *unsettled; /* of fc_resource */
} fast_machine;

static fast_machine *fast_of(const fc_flow *flow) {
    return FC_OWNER(flow->machine, fast_machine, machine);
}

static double left_of(const fc_flow *flow) {
    return fmin(flow->amount, (flow->end_s - flow->machine->queue.now_s) * flow->rate);
}

static fc_handler finish, settle;

static void set_rate(fc_flow *flow, double left, double rate) {
    flow->rate = rate;
    flow->end_s = flow->machine->queue.now_s + left / rate;
    if (flow->activity)
        flow->end_s = fc_tied_end(flow->machine, flow->end_s);
    fc_event_queue_cancel(&flow->machine->queue, &flow->timer);
    fc_event_queue_set(&flow->machine->queue, &flow->timer, flow->end_s, finish);
}

static void note_change(fast_machine *fast, fc_resource *resource, double time_s) {
    if (resource->changes++ == 0)
        g_ptr_array_add(fast->unsettled, resource);
    resource->changed_s += (time_s - resource->changed_s) / resource->changes;
}

/* The sharing of an overfull resource has changed. A run that gathers changes lets that wait for a small part
 * of a flow's time. */
static void unsettle(fast_machine *fast, fc_resource *resource) {
    fast->machine.gathered =
        fast->machine.gathered || (fast->should_gather && fast->should_gather(fast->context));
    double typical_s = resource->alone_s / resource->flows * resource->demand / resource->capacity;
    double due_s = fast->machine.queue.now_s +
                   (fast->machine.gathered ? fast->machine.patience * fmax(typical_s, 0) : 0);
    if (fast->unsettled->len == 0 || due_s < fast->due_s) {
        fast->due_s = due_s;
        fc_event_queue_cancel(&fast->machine.queue, &fast->timer);
        fc_event_queue_set(&fast->machine.queue, &fast->timer, due_s, settle);
    }
    note_change(fast, resource, fast->machine.queue.now_s);
}

/* Only an overfull resource can hold a flow back. SimGrid solves for all flows that its links connect, so it
 * is told of no others. A flow is given to it again when another of its resources fills up. */
static void share(fast_machine *fast, fc_flow *flow) {
    fc_solver_link **links = g_newa(fc_solver_link *, flow->hop_count);
    int count = 0;
    if (flow->activity)
        fc_solver_flow_stop(flow->activity);
    else if (fast->machine.contended_flows++ == 0 && !fc_solver_start())
        fast->machine.failure =
            "the fast engine gets wrong rates from this version of SimGrid; use --engine simgrid";
    for (fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        fc_resource *resource = hop->resource;
        hop->is_shared = hop->is_shared || fc_is_overfull(resource);
        if (hop->is_shared && !resource->link)
            resource->link = fc_solver_link_new(resource->capacity);
        if (hop->is_shared)
            links[count++] = resource->link;
    }
    flow->activity = fc_solver_flow_start(links, count, flow->limit);
}

/* A gathered change of rate is backdated to when it was due. Otherwise the first of a burst of flows would
 * gain on the others at every hop. A new rate may change those of other flows, but only across overfull
 * resources. */
static void take_rates(fast_machine *fast, const fc_resource *resource, bool solved) {
    const double starved = 1e-12; /* SimGrid rounds tiny shares to nothing */
    for (const fc_hop *hop = resource->hops; hop; hop = hop->next) {
        fc_flow *flow = hop->flow;
        fast->machine.rated++;
        double rate = flow->activity && solved
                          ? fmax(fc_solver_flow_rate(flow->activity), starved * flow->limit)
                          : flow->limit;
        if (fabs(rate - flow->rate) <= 1e-12 * rate)
            continue;
        double overdue_s =
            fast->machine.gathered ? fast->machine.queue.now_s - fmax(resource->changed_s, flow->start_s) : 0;
        set_rate(flow, fmin(fmax(left_of(flow) + (flow->rate - rate) * overdue_s, 0), flow->amount), rate);
        for (int other = 0; other < flow->hop_count; other++)
            if (flow->hops[other].resource->changes == 0 && fc_is_overfull(flow->hops[other].resource))
                note_change(fast, flow->hops[other].resource, resource->changed_s);
    }
}

static bool holds_contender(const fc_resource *resource) {
    for (const fc_hop *hop = resource->hops; hop; hop = hop->next)
        for (int other = 0; other < hop->flow->hop_count; other++)
            if (fc_is_overfull(hop->flow->hops[other].resource))
                return true;
    return false;
}

/* Where the contention has only ended, the flows go back to their limits, and SimGrid need not be asked. */
static void settle(fc_timer *timer) {
    fast_machine *fast = FC_OWNER(timer, fast_machine, timer);
    GPtrArray *unsettled = fast->unsettled;
    bool contended = false;
    for (guint i = 0; i < unsettled->len; i++) {
        const fc_resource *resource = unsettled->pdata[i];
        contended = contended || holds_contender(resource);
        for (const fc_hop *hop = resource->hops; hop && fc_is_overfull(resource); hop = hop->next)
            if (!hop->is_shared)
                share(fast, hop->flow);
    }
    if (contended)
        fc_solver_solve();
    for (guint i = 0; i < unsettled->len; i++)
        take_rates(fast, unsettled->pdata[i], contended);
    for (guint i = 0; i < unsettled->len; i++)
        ((fc_resource *)unsettled->pdata[i])->changes = 0;
    g_ptr_array_set_size(unsettled, 0);
}

static double release(fc_flow *flow, double left) {
    if (flow->activity)
        fc_solver_flow_stop(flow->activity);
    for (fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++)
        if (fc_is_overfull(hop->resource))
            unsettle(fast_of(flow), hop->resource);
    fc_flow_leave(flow, left);
    return left;
}

static void finish(fc_timer *timer) {
    fc_flow *flow = FC_OWNER(timer, fc_flow, timer);
    release(flow, 0);
    flow->done(flow);
}

/* Until SimGrid is asked, a new flow gets what is spare, or an even share if that is more. */
static void transfer(fc_flow *flow, const fc_path *path) {
    double rate = flow->limit;
    for (fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        fc_resource *resource = hop->resource;
        if (fc_is_overfull(resource)) {
            double spare = resource->capacity - (resource->demand - flow->limit);
            rate = fmin(rate, fmax(spare, resource->capacity / resource->flows));
            unsettle(fast_of(flow), resource);
        }
    }
    set_rate(flow, flow->amount, rate);
}

static double cancel(fc_flow *flow) {
    return release(flow, left_of(flow));
}

static void execute(fc_execution *execution) {
    fc_event_queue_set(&execution->machine->queue, &execution->timer, execution->until_s, execution->done);
}

static fc_timer *next(fc_machine *machine) {
    return fc_event_queue_take(&machine->queue, INFINITY);
}

static void clear(fc_machine *machine) {
    fast_machine *fast = FC_OWNER(machine, fast_machine, machine);
    fc_event_queue_clear(&machine->queue);
    g_ptr_array_unref(fast->unsettled);
    g_free(fast);
}

fc_machine *fc_fast_machine(bool (*should_gather)(const void *context), const void *context) {
    static const fc_machine_kind kind = {next, execute, transfer, NULL, cancel, clear};
    fast_machine *fast = g_new(fast_machine, 1);
    *fast = (fast_machine){
        {&kind, true, fc_event_queue_new()}, should_gather, context, .unsettled = g_ptr_array_new()};
    fast->machine.patience = FC_PATIENCE;
    return &fast->machine;
}
