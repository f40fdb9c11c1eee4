#include "engine/fast/fast.h"

#include "base/each.h"
#include "engine/fast/patterns.h"
#include "engine/simgrid/solver.h"

#include <math.h>

typedef struct {
    fc_machine machine;
    bool (*should_gather)(const void *context);
    const void *context;
    fc_timer timer;
    double due_s;
    double usual_s;       /* that recent contending flows have taken */
    GPtrArray *unsettled; /* of fc_resource */
    GPtrArray *links;     /* of the latest flow that was shared */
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

static fc_handler finish, settle;

static void set_rate(fc_flow *flow, double left, double rate) {
    flow->rate = rate;
    flow->end_s = flow->machine->queue.now_s + left / rate;
    if (flow->is_contended)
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

/* Only an overfull resource can hold a flow back. SimGrid solves for all flows that its links connect, so it
 * is told of no others. A flow is given to it again when another of its resources fills up. It counts
 * on a link as often as its route names that. */
static void share(fc_flow *flow) {
    if (flow->activity)
        return;
    GPtrArray *links = fast_of(flow)->links;
    g_ptr_array_set_size(links, 0);
    for (fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        fc_resource *resource = hop->resource;
        hop->is_shared = hop->is_shared || fc_is_overfull(resource);
        if (hop->is_shared && !resource->link)
            resource->link = fc_solver_link_new(resource->capacity);
        for (int copy = 0; hop->is_shared && copy < hop->copies; copy++)
            g_ptr_array_add(links, resource->link);
    }
    flow->activity = fc_solver_flow_start((fc_solver_link **)links->pdata, (int)links->len, flow->limit);
}

/* A gathered change of rate is backdated to when it was due. Otherwise the first of a burst of flows would
 * gain on the others at every hop. A new rate may change those of other flows, but only across overfull
 * resources. */
static void take_rates(fast_machine *fast, const fc_resource *resource) {
    for (const fc_hop *hop = resource->hops; hop; hop = hop->next) {
        fc_flow *flow = hop->flow;
        fast->machine.rated++;
        double rate = flow->fair_rate;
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

static bool is_fully_shared(const fc_flow *flow) {
    for (const fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++)
        if (!hop->is_shared && fc_is_overfull(hop->resource))
            return false;
    return true;
}

static void prepare_to_share(fc_flow *flow) {
    if (flow->activity && is_fully_shared(flow))
        fc_solver_flow_affected(flow->activity);
    else if (flow->activity)
        fc_solver_flow_stop(g_steal_pointer(&flow->activity));
}

static void read_rate(fc_flow *flow) {
    const double starved = 1e-12; /* SimGrid rounds tiny shares to nothing */
    double rate = fc_solver_flow_rate(flow->activity);
    flow->fair_rate = MAX(rate, starved * flow->limit);
}

static void for_unknown_flows(const fast_machine *fast, fc_flow_handler *handle) {
    FC_EACH (const fc_component, component, fast->unknown) {
        fc_flow *const *flows = fc_component_flows(fast->patterns, component);
        for (size_t i = 0; i < component->count; i++)
            handle(flows[i]);
    }
}

/* SimGrid hears of a flow only when it must be asked about it. */
static void ask_simgrid(fast_machine *fast) {
    if (!fast->has_solver && !fc_solver_start())
        fast->machine.failure =
            "the fast engine gets wrong rates from this version of SimGrid; use --engine simgrid";
    fast->has_solver = true;
    for_unknown_flows(fast, prepare_to_share);
    for_unknown_flows(fast, share);
    fc_solver_solve();
    for_unknown_flows(fast, read_rate);
    FC_EACH (const fc_component, component, fast->unknown)
        fc_pattern_remember(fast->patterns, component);
    g_array_set_size(fast->unknown, 0);
}

/* A flow whose contention has ended goes back to its limit. */
static void find_fair_rates(fast_machine *fast, fc_flow *flow) {
    fc_component component = fc_component_of(fast->patterns, flow);
    if (component.count > 0 && !component.is_contended)
        flow->fair_rate = flow->limit;
    else if (component.is_contended && !fc_pattern_recall(fast->patterns, &component))
        g_array_append_val(fast->unknown, component);
}

static void settle(fc_timer *timer) {
    fast_machine *fast = FC_OWNER(timer, fast_machine, timer);
    GPtrArray *unsettled = fast->unsettled;
    fc_patterns_begin_round(fast->patterns);
    for (guint i = 0; i < unsettled->len; i++) {
        const fc_resource *resource = unsettled->pdata[i];
        for (const fc_hop *hop = resource->hops; hop; hop = hop->next) {
            if (!hop->flow->is_contended && fc_is_overfull(resource)) {
                hop->flow->is_contended = true;
                fast->machine.contended_flows++;
            }
            find_fair_rates(fast, hop->flow);
        }
    }
    if (fast->unknown->len > 0)
        ask_simgrid(fast);
    for (guint i = 0; i < unsettled->len; i++)
        take_rates(fast, unsettled->pdata[i]);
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
    flow->visit = 0;
    flow->is_contended = false;
    for (fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        fc_resource *resource = hop->resource;
        if (fc_is_overfull(resource)) {
            double spare = (resource->capacity - resource->demand) / hop->copies + flow->limit;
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
    g_ptr_array_unref(fast->links);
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
                           fc_patterns_new(),
                           g_array_new(FALSE, FALSE, sizeof(fc_component))};
    fast->machine.patience = FC_PATIENCE;
    return &fast->machine;
}
