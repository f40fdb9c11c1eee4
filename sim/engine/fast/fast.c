#include "engine/fast/fast.h"

#include "base/each.h"
#include "engine/fast/patterns.h"
#include "engine/simgrid/solver.h"

#include <math.h>

/* A flow that has joined an aggregate, whose rate it has had since that time. */
typedef struct {
    fc_flow *flow;
    double since_s;
} newcomer;

typedef struct {
    fc_machine machine;
    bool (*should_gather)(const void *context);
    const void *context;
    fc_timer timer;
    double due_s;
    double usual_s;       /* that recent contending flows have taken */
    GPtrArray *unsettled; /* of fc_resource */
    GPtrArray *links;     /* of the latest aggregate that was shared */
    fc_pool aggregates;
    GArray *joining; /* of newcomer */
    fc_patterns *patterns;
    GArray *unknown; /* the components whose patterns SimGrid is being asked about */
    bool has_solver;
} fast_machine;

static fast_machine *fast_of(const fc_flow *flow) {
    return FC_OWNER(flow->machine, fast_machine, machine);
}

static double left_of(const fc_flow *flow) {
    return fmin(flow->amount, (flow->end_s - flow->machine->queue.now_s) * flow->rate);
}

static fc_handler settle;

static void note_change(fast_machine *fast, fc_resource *resource, double time_s) {
    if (resource->changes++ == 0)
        g_ptr_array_add(fast->unsettled, resource);
    resource->changed_s += (time_s - resource->changed_s) / resource->changes;
}

/* The sharing of an overfull resource has changed. A run that gathers changes lets that wait for a small part
 * of a flow's time. Where its patience has been raised, a short flow waits as long as the usual one. */
static void unsettle(fast_machine *fast, fc_resource *resource) {
    const double remembered_changes = 1024;
    fast->machine.gathered =
        fast->machine.gathered || (fast->should_gather && fast->should_gather(fast->context));
    double typical_s = resource->alone_s / resource->flows * resource->demand / resource->capacity;
    fast->usual_s += (typical_s - fast->usual_s) / remembered_changes;
    typical_s = fast->machine.patience > FC_PATIENCE ? MAX(typical_s, fast->usual_s) : typical_s;
    double due_s = fast->machine.queue.now_s +
                   (fast->machine.gathered ? fast->machine.patience * fmax(typical_s, 0) : 0);
    if (fast->unsettled->len == 0 || due_s < fast->due_s) {
        fast->due_s = due_s;
        fc_event_queue_cancel(&fast->machine.queue, &fast->timer);
        fc_event_queue_set(&fast->machine.queue, &fast->timer, due_s, settle);
    }
    note_change(fast, resource, fast->machine.queue.now_s);
}

/* ---- Asking SimGrid ---- */

/* Only an overfull resource can hold a flow back. SimGrid solves for all flows that its links connect, so it
 * is told of no others. An aggregate is given to it again when another of its resources fills up. It counts
 * on a link as often as its route names that. */
static void share(fast_machine *fast, fc_aggregate *aggregate) {
    if (aggregate->shared)
        return;
    GPtrArray *links = fast->links;
    g_ptr_array_set_size(links, 0);
    for (fc_hop *hop = aggregate->hops; hop < aggregate->hops + aggregate->hop_count; hop++) {
        fc_resource *resource = hop->resource;
        hop->is_shared = hop->is_shared || fc_is_overfull(resource);
        if (hop->is_shared && !resource->link)
            resource->link = fc_solver_link_new(resource->capacity);
        for (int copy = 0; hop->is_shared && copy < hop->copies; copy++)
            g_ptr_array_add(links, resource->link);
    }
    aggregate->shared = fc_solver_flow_start((fc_solver_link **)links->pdata, (int)links->len,
                                             aggregate->limit, aggregate->count);
}

static void prepare_to_share(fast_machine *fast, fc_aggregate *aggregate) {
    for (const fc_hop *hop = aggregate->hops; hop < aggregate->hops + aggregate->hop_count; hop++)
        if (!hop->is_shared && fc_is_overfull(hop->resource))
            fc_aggregate_withdraw(aggregate);
    if (aggregate->shared)
        fc_solver_flow_affected(aggregate->shared);
}

static void read_rate(fast_machine *fast, fc_aggregate *aggregate) {
    const double starved = 1e-12; /* SimGrid rounds tiny shares to nothing */
    double rate = fc_solver_flow_rate(aggregate->shared);
    aggregate->fair_rate = MAX(rate, starved * aggregate->limit);
    fast->machine.rated++;
}

static void for_unknown(fast_machine *fast, void (*handle)(fast_machine *, fc_aggregate *)) {
    FC_EACH (const fc_component, component, fast->unknown) {
        fc_aggregate *const *members = fc_component_members(fast->patterns, component);
        for (size_t i = 0; i < component->count; i++)
            handle(fast, members[i]);
    }
}

/* SimGrid hears of an aggregate only when it must be asked about it. */
static void ask_simgrid(fast_machine *fast) {
    if (!fast->has_solver && !fc_solver_start())
        fast->machine.failure =
            "the fast engine gets wrong rates from this version of SimGrid; use --engine simgrid";
    fast->has_solver = true;
    for_unknown(fast, prepare_to_share);
    for_unknown(fast, share);
    fc_solver_solve();
    for_unknown(fast, read_rate);
    FC_EACH (const fc_component, component, fast->unknown)
        fc_pattern_remember(fast->patterns, component);
    g_array_set_size(fast->unknown, 0);
}

/* ---- Settling the rates ---- */

static void aggregate_contenders(fast_machine *fast, const fc_resource *resource) {
    for (fc_hop *const *next = &resource->hops; *next;) {
        fc_flow *flow = (*next)->flow;
        if (flow->rate == flow->limit && !fc_is_overfull(resource)) {
            next = &(*next)->next;
            continue;
        }
        fc_aggregate_join(&fast->aggregates, flow);
        g_array_append_vals(fast->joining, &(newcomer){flow, MAX(resource->changed_s, flow->start_s)}, 1);
    }
}

/* An aggregate whose contention has ended goes back to its limit. */
static void find_fair_rates(fast_machine *fast, const fc_resource *resource) {
    for (const fc_hop *hop = resource->aggregates; hop; hop = hop->next) {
        fc_component component = fc_component_of(fast->patterns, hop->aggregate);
        if (component.count > 0 && !component.is_contended)
            hop->aggregate->fair_rate = hop->aggregate->limit;
        else if (component.is_contended && !fc_pattern_recall(fast->patterns, &component))
            g_array_append_val(fast->unknown, component);
    }
}

/* A gathered change of rate is backdated to when it was due. Otherwise the first of a burst of flows would
 * gain on the others at every hop. */
static double overdue_s(const fast_machine *fast, double since_s) {
    return fast->machine.gathered ? fast->machine.queue.now_s - since_s : 0;
}

/* A new rate may change those of other aggregates, but only across overfull resources. */
static void take_rates(fast_machine *fast, const fc_resource *resource) {
    for (const fc_hop *hop = resource->aggregates; hop; hop = hop->next) {
        fc_aggregate *aggregate = hop->aggregate;
        fast->machine.rated++;
        if (fabs(aggregate->fair_rate - aggregate->rate) <= 1e-12 * aggregate->fair_rate)
            continue;
        fc_aggregate_set_rate(aggregate, aggregate->fair_rate, overdue_s(fast, resource->changed_s));
        for (const fc_hop *other = aggregate->hops; other < aggregate->hops + aggregate->hop_count; other++)
            if (other->resource->changes == 0 && fc_is_overfull(other->resource))
                note_change(fast, other->resource, resource->changed_s);
    }
}

static void enqueue_newcomers(fast_machine *fast) {
    FC_EACH (const newcomer, joined, fast->joining) {
        fc_flow *flow = joined->flow;
        double left = left_of(flow) + (flow->rate - flow->aggregate->rate) * overdue_s(fast, joined->since_s);
        fc_aggregate_enqueue(flow, CLAMP(left, 0, flow->amount));
    }
    fast->machine.contended_flows += fast->joining->len;
    fast->machine.rated += fast->joining->len;
    g_array_set_size(fast->joining, 0);
}

static void settle(fc_timer *timer) {
    fast_machine *fast = FC_OWNER(timer, fast_machine, timer);
    GPtrArray *unsettled = fast->unsettled;
    for (guint i = 0; i < unsettled->len; i++)
        aggregate_contenders(fast, unsettled->pdata[i]);
    fc_patterns_begin_round(fast->patterns);
    for (guint i = 0; i < unsettled->len; i++)
        find_fair_rates(fast, unsettled->pdata[i]);
    if (fast->unknown->len > 0)
        ask_simgrid(fast);
    for (guint i = 0; i < unsettled->len; i++)
        take_rates(fast, unsettled->pdata[i]);
    enqueue_newcomers(fast);
    for (guint i = 0; i < unsettled->len; i++)
        ((fc_resource *)unsettled->pdata[i])->changes = 0;
    g_ptr_array_set_size(unsettled, 0);
}

/* ---- A flow's start and end ---- */

static double release(fc_flow *flow, double left) {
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
    flow->rate = flow->limit;
    flow->aggregate = NULL;
    for (fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        fc_resource *resource = hop->resource;
        if (fc_is_overfull(resource)) {
            double spare = (resource->capacity - resource->demand) / hop->copies + flow->limit;
            flow->rate = fmin(flow->rate, fmax(spare, resource->capacity / resource->flows));
            unsettle(fast_of(flow), resource);
        }
    }
    flow->end_s = flow->start_s + flow->amount / flow->rate;
    fc_event_queue_set(&flow->machine->queue, &flow->timer, flow->end_s, finish);
}

static double cancel(fc_flow *flow) {
    return release(flow, flow->aggregate ? fc_aggregate_leave(flow) : left_of(flow));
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
    g_ptr_array_unref(fast->links);
    fc_pool_clear(&fast->aggregates);
    g_array_unref(fast->joining);
    g_array_unref(fast->unknown);
    fc_patterns_free(fast->patterns);
    g_free(fast);
}

fc_machine *fc_fast_machine(bool (*should_gather)(const void *context), const void *context) {
    static const fc_machine_kind kind = {next, execute, transfer, NULL, cancel, clear};
    fast_machine *fast = g_new(fast_machine, 1);
    *fast = (fast_machine){{&kind, true, fc_event_queue_new()},
                           should_gather,
                           context,
                           .unsettled = g_ptr_array_new(),
                           g_ptr_array_new(),
                           .joining = g_array_new(FALSE, FALSE, sizeof(newcomer)),
                           fc_patterns_new(),
                           g_array_new(FALSE, FALSE, sizeof(fc_component))};
    fast->machine.patience = FC_PATIENCE;
    return &fast->machine;
}
