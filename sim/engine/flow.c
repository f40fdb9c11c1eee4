#include "engine/flow.h"

#include "engine/state.h"

#include <math.h>

enum { PAGE = 1024 };

/* Sums of limits carry rounding errors, which must not make a link that is exactly full look overfull. */
static const double full = 1 + 1e-10;

fc_links fc_links_new(const fc_platform *platform) {
    int pages = fc_link_count(platform) / PAGE + 1;
    return (fc_links){g_new0(fc_resource *, (size_t)pages), pages};
}

void fc_links_clear(fc_links *links) {
    for (int page = 0; page < links->page_count; page++)
        g_free(links->pages[page]);
    g_free(links->pages);
}

void fc_links_visit(const fc_links *links, void (*visit)(int link, const fc_resource *, void *),
                    void *context) {
    for (int page = 0; page < links->page_count; page++)
        for (int i = 0; links->pages[page] && i < PAGE; i++)
            if (links->pages[page][i].carried > 0)
                visit(page * PAGE + i, &links->pages[page][i], context);
}

static fc_resource *link_resource(fc_engine *engine, int link) {
    fc_resource **page = &engine->links.pages[link / PAGE];
    if (!*page)
        *page = g_new0(fc_resource, PAGE);
    fc_resource *resource = &(*page)[link % PAGE];
    if (resource->capacity == 0)
        resource->capacity = fc_link_bandwidth(engine->platform, link);
    return resource;
}

void fc_flow_route(fc_engine *engine, fc_flow *flow, int from_node, int to_node, double limit) {
    int links[FC_MAX_HOPS];
    flow->hop_count = fc_route(engine->platform, from_node, to_node, links);
    flow->limit = limit;
    for (int hop = 0; hop < flow->hop_count; hop++) {
        flow->hops[hop].resource = link_resource(engine, links[hop]);
        flow->limit = MIN(flow->limit, flow->hops[hop].resource->capacity);
    }
}

void fc_flow_through(fc_flow *flow, fc_resource *resource) {
    flow->hop_count = 1;
    flow->hops[0].resource = resource;
    flow->limit = resource->capacity;
}

static void enlist(fc_flow *flow) {
    for (fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        *hop = (fc_hop){hop->resource, flow, hop->resource->timed, &hop->resource->timed};
        if (hop->next)
            hop->next->link_to_me = &hop->next;
        hop->resource->timed = hop;
    }
}

static void delist(fc_flow *flow) {
    for (fc_hop *hop = flow->hops; hop < flow->hops + flow->hop_count && hop->link_to_me; hop++) {
        *hop->link_to_me = hop->next;
        if (hop->next)
            hop->next->link_to_me = hop->link_to_me;
        hop->link_to_me = NULL;
    }
}

static void release(fc_flow *flow, double left) {
    delist(flow);
    for (int hop = 0; hop < flow->hop_count; hop++) {
        fc_resource *resource = flow->hops[hop].resource;
        resource->demand = --resource->flows > 0 ? resource->demand - flow->limit : 0;
        resource->carried += (flow->amount - left) * flow->weight;
    }
}

static void finish(fc_engine *engine, fc_alarm *alarm) {
    fc_flow *flow = FC_OWNER(alarm, fc_flow, alarm);
    release(flow, 0);
    flow->done(engine, flow);
}

static void finished_in_simgrid(void *owner, double time_s) {
    fc_flow *flow = owner;
    flow->shared = NULL;
    flow->end_s = MAX(time_s, flow->engine->now_s);
    fc_agenda_set(&flow->engine->agenda, &flow->alarm, flow->end_s, finish);
}

/* SimGrid's clock lags while it has nothing to decide. */
static void bring_simgrid_up_to_date(fc_engine *engine) {
    if (!engine->simgrid_started)
        fc_simgrid_start(finished_in_simgrid);
    engine->simgrid_started = true;
    while (fc_simgrid_clock() < engine->now_s)
        fc_simgrid_advance(engine->now_s);
}

static void share(fc_flow *flow, double left) {
    fc_simgrid_link *links[FC_MAX_HOPS];
    for (int hop = 0; hop < flow->hop_count; hop++) {
        fc_resource *resource = flow->hops[hop].resource;
        if (!resource->link)
            resource->link = fc_simgrid_link_new(resource->capacity);
        links[hop] = resource->link;
    }
    flow->shared = fc_simgrid_flow_start(links, flow->hop_count, left, flow->limit, flow);
    flow->engine->shared_flows++;
}

static double left_of_timer(const fc_flow *flow) {
    return MIN(flow->amount, (flow->end_s - flow->engine->now_s) * flow->limit);
}

static void share_timers_of(fc_engine *engine, fc_resource *resource) {
    while (resource->timed) {
        fc_flow *flow = resource->timed->flow;
        delist(flow);
        if (flow->end_s > engine->now_s) {
            fc_agenda_cancel(&engine->agenda, &flow->alarm);
            share(flow, left_of_timer(flow));
        }
    }
}

void fc_flow_start(fc_engine *engine, fc_flow *flow, double amount, double weight,
                   void (*done)(fc_engine *, fc_flow *)) {
    flow->alarm.position = 0;
    flow->engine = engine;
    flow->done = done;
    flow->amount = amount;
    flow->weight = weight;
    flow->shared = NULL;
    bool contended = false;
    for (int hop = 0; hop < flow->hop_count; hop++) {
        fc_resource *resource = flow->hops[hop].resource;
        flow->hops[hop].link_to_me = NULL;
        resource->flows++;
        resource->demand += flow->limit;
        contended = contended || resource->demand > resource->capacity * full;
    }
    if (!contended || amount <= 0) {
        flow->end_s = engine->now_s + amount / flow->limit;
        enlist(flow);
        fc_agenda_set(&engine->agenda, &flow->alarm, flow->end_s, finish);
        return;
    }
    bring_simgrid_up_to_date(engine);
    for (int hop = 0; hop < flow->hop_count; hop++)
        if (flow->hops[hop].resource->demand > flow->hops[hop].resource->capacity * full)
            share_timers_of(engine, flow->hops[hop].resource);
    share(flow, amount);
}

double fc_flow_cancel(fc_engine *engine, fc_flow *flow) {
    if (flow->shared)
        bring_simgrid_up_to_date(engine); /* in which it may end */
    double left = flow->shared ? fc_simgrid_flow_cancel(flow->shared) : left_of_timer(flow);
    fc_agenda_cancel(&engine->agenda, &flow->alarm);
    release(flow, left);
    return left;
}

bool fc_flows_reach(fc_engine *engine, double time_s) {
    if (!engine->simgrid_started || time_s <= fc_simgrid_horizon())
        return true;
    fc_simgrid_advance(time_s);
    return false;
}

void fc_flows_stop(fc_engine *engine) {
    if (engine->simgrid_started)
        fc_simgrid_stop();
}
