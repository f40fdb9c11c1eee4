/* The platform's links as resources for flows. They are made a page at a time, when first used. */
#include "engine/messages/messages.h"
#include "platform/topology.h"

enum { PAGE = 1024 };

typedef struct fc_links {
    fc_resource
        *ports; /* of each rank: what its messages to and from other nodes share, if it has a capacity */
    fc_resource *there[FC_MAX_HOPS], *back[FC_MAX_HOPS]; /* of the latest path */
    int page_count;
    fc_resource *pages[];
} fc_links;

void fc_links_init(fc_engine *engine) {
    const fc_job *job = engine->job;
    int pages = engine->platform->link_count / PAGE + 1;
    fc_links *links = fc_engine_alloc(engine, sizeof *links + sizeof(fc_resource *) * (size_t)pages, NULL);
    links->page_count = pages;
    links->ports = fc_engine_alloc(engine, sizeof(fc_resource) * (size_t)job->ranks, NULL);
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
    if (resource->capacity == 0) {
        g_autofree char *name = fc_link_name(engine->platform, link);
        *resource =
            (fc_resource){fc_engine_name(engine, "%s", name), fc_link_bandwidth(engine->platform, link)};
    }
    return resource;
}

static double load_of(void *engine, int link) {
    return link_resource(engine, link)->flows;
}

static fc_resource *port_of(const fc_sim_rank *rank) {
    fc_engine *engine = rank->engine;
    fc_resource *port = &engine->links->ports[rank->id];
    if (!port->name)
        *port = (fc_resource){fc_engine_name(engine, "rank %d", rank->id),
                              fc_network_of(engine->platform, rank->place.node)->rank_bandwidth};
    return port;
}

static fc_route_taken route(const fc_sim_rank *from, const fc_sim_rank *to, fc_resource **resources) {
    fc_engine *engine = from->engine;
    int links[FC_MAX_HOPS];
    int count =
        fc_route(engine->platform, from->place.node, to->place.node, &(fc_traffic){load_of, engine}, links);
    for (int hop = 0; hop < count; hop++)
        resources[hop] = link_resource(engine, links[hop]);
    const fc_sim_rank *const ends[] = {from, to};
    for (size_t end = 0; end < G_N_ELEMENTS(ends) && from->place.node != to->place.node; end++)
        if (port_of(ends[end])->capacity > 0)
            resources[count++] = port_of(ends[end]);
    return (fc_route_taken){resources, count};
}

fc_path fc_path_between(const fc_sim_rank *from, const fc_sim_rank *to, double limit) {
    fc_engine *engine = from->engine;
    fc_path path = {fc_node_processor(engine, from->place.node), fc_node_processor(engine, to->place.node),
                    route(from, to, engine->links->there), limit, fc_has_network_model(from, to)};
    if (path.has_model)
        path.back = route(to, from, engine->links->back);
    return path;
}
