/* The platform's links as resources for flows. They are made a page at a time, when first used. */
#include "engine/messages/messages.h"
#include "platform/topology.h"

enum { PAGE = 1024 };

typedef struct fc_links {
    fc_resource
        *ports; /* of each rank: what its messages to and from other nodes share, if it has a capacity */
    int page_count;
    fc_resource *pages[];
} fc_links;

void fc_links_init(fc_engine *engine) {
    const fc_job *job = engine->job;
    int pages = engine->platform->link_count / PAGE + 1;
    fc_links *links = fc_engine_alloc(engine, sizeof *links + sizeof(fc_resource *) * (size_t)pages, NULL);
    links->page_count = pages;
    links->ports = fc_engine_alloc(engine, sizeof(fc_resource) * (size_t)job->ranks, NULL);
    for (int id = 0; id < job->ranks; id++)
        links->ports[id].capacity = fc_network_of(job->platform, job->places[id].node)->rank_bandwidth;
    engine->links = links;
}

void fc_links_visit(const fc_engine *engine, void (*visit)(int link, const fc_resource *, void *),
                    void *context) {
    const fc_links *links = engine->links;
    for (int page = 0; page < links->page_count; page++)
        for (int i = 0; links->pages[page] && i < PAGE; i++)
            if (links->pages[page][i].carried > 0)
                visit(page * PAGE + i, &links->pages[page][i], context);
}

static fc_resource *link_resource(fc_engine *engine, int link) {
    fc_resource **page = &engine->links->pages[link / PAGE];
    if (!*page)
        *page = fc_engine_alloc(engine, sizeof(fc_resource) * PAGE, NULL);
    fc_resource *resource = &(*page)[link % PAGE];
    if (resource->capacity == 0)
        resource->capacity = fc_link_bandwidth(engine->platform, link);
    return resource;
}

static double load_of(void *engine, int link) {
    return link_resource(engine, link)->flows;
}

void fc_flow_route(fc_flow *flow, const fc_sim_rank *from, const fc_sim_rank *to, double limit) {
    fc_engine *engine = from->engine;
    int links[FC_MAX_HOPS];
    fc_resource *path[FC_MAX_HOPS];
    int count =
        fc_route(engine->platform, from->place.node, to->place.node, &(fc_traffic){load_of, engine}, links);
    for (int hop = 0; hop < count; hop++)
        path[hop] = link_resource(engine, links[hop]);
    fc_resource *const ports[] = {&engine->links->ports[from->id], &engine->links->ports[to->id]};
    for (size_t end = 0; end < G_N_ELEMENTS(ports) && from->place.node != to->place.node; end++)
        if (ports[end]->capacity > 0)
            path[count++] = ports[end];
    fc_flow_set_path(flow, path, count, limit);
}
