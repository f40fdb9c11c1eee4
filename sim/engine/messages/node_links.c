/* The host links, the fabric and the sockets' links of each node, as resources. They are made when first
 * used. */
#include "engine/messages/messages.h"

typedef struct {
    fc_resource host[2], port[2]; /* in and out. Of accelerators that share a host link, the first has it */
    fc_resource **mesh;           /* to each of the others; NULL where it is not used */
} device_links;

typedef struct fc_node_links {
    device_links *each;   /* NULL until one is used */
    fc_resource *sockets; /* the same */
} fc_node_links;

void fc_node_links_init(fc_engine *engine) {
    engine->node_links =
        fc_engine_alloc(engine, sizeof(fc_node_links) * (size_t)engine->platform->node_count, NULL);
}

static const fc_accelerator *model_on(const fc_engine *engine, int node) {
    return &fc_type_of(engine->platform, node)->accelerator;
}

static device_links *links_on(fc_engine *engine, int node) {
    device_links **links = &engine->node_links[node].each;
    if (!*links)
        *links = fc_engine_alloc(engine, sizeof **links * (size_t)model_on(engine, node)->count, NULL);
    return *links;
}

fc_resource *fc_host_link(fc_engine *engine, fc_end accelerator, bool outward) {
    const fc_accelerator *model = model_on(engine, accelerator.node);
    int owner = accelerator.accelerator - accelerator.accelerator % (int)model->link_sharers;
    fc_resource *link = &links_on(engine, accelerator.node)[owner].host[outward && model->link_duplex];
    if (!link->name)
        *link = (fc_resource){fc_engine_name(engine, "node %d accelerator bus %d%s", accelerator.node, owner,
                                             !model->link_duplex ? ""
                                             : outward           ? " out"
                                                                 : " in"),
                              model->link_bandwidth};
    return link;
}

fc_resource *fc_socket_link(const fc_sim_rank *rank) {
    fc_engine *engine = rank->engine;
    fc_resource **links = &engine->node_links[rank->place.node].sockets;
    if (!*links)
        *links = fc_engine_alloc(engine, sizeof **links * (size_t)rank->type->sockets, NULL);
    fc_resource *link = *links + rank->socket;
    if (!link->name)
        *link =
            (fc_resource){fc_engine_name(engine, "node %d from socket %d", rank->place.node, rank->socket),
                          rank->type->socket_bandwidth};
    return link;
}

static fc_resource *fabric_port(fc_engine *engine, fc_end end, bool outward) {
    fc_resource *port = &links_on(engine, end.node)[end.accelerator].port[outward];
    if (!port->name)
        *port = (fc_resource){fc_engine_name(engine, "node %d fabric %s %d", end.node,
                                             outward ? "from" : "to", end.accelerator),
                              model_on(engine, end.node)->fabric.bandwidth};
    return port;
}

static fc_resource *mesh_link(fc_engine *engine, int node, int from, int to) {
    const fc_accelerator *model = model_on(engine, node);
    device_links *own = &links_on(engine, node)[from];
    if (!own->mesh)
        own->mesh = fc_engine_alloc(engine, sizeof(fc_resource *) * (size_t)model->count, NULL);
    if (!own->mesh[to]) {
        own->mesh[to] = fc_engine_alloc(engine, sizeof(fc_resource), NULL);
        *own->mesh[to] = (fc_resource){fc_engine_name(engine, "node %d fabric from %d to %d", node, from, to),
                                       model->fabric.pairs[from * model->count + to]};
    }
    return own->mesh[to];
}

int fc_fabric_route(fc_engine *engine, fc_end from, fc_end to, fc_resource **resources) {
    const fc_accelerator *model = model_on(engine, from.node);
    int count = 0;
    resources[count++] = fabric_port(engine, from, true);
    for (int at = from.accelerator; model->fabric.topology == FC_MESH && at != to.accelerator;) {
        int next = model->fabric.next[at * model->count + to.accelerator];
        resources[count++] = mesh_link(engine, from.node, at, next);
        at = next;
    }
    resources[count++] = fabric_port(engine, to, false);
    return count;
}

static void visit_used(const char *class, const fc_resource *link, fc_link_visitor *visit, void *context) {
    if (link && link->carried > 0)
        visit(class, link->name, link->carried / link->capacity, context);
}

void fc_node_links_visit(const fc_engine *engine, fc_link_visitor *visit, void *context) {
    for (int node = 0; node < engine->platform->node_count; node++) {
        const fc_resource *sockets = engine->node_links[node].sockets;
        for (int socket = 0; sockets && socket < fc_type_of(engine->platform, node)->sockets; socket++)
            visit_used("socket link", &sockets[socket], visit, context);
        const device_links *links = engine->node_links[node].each;
        int count = links ? (int)model_on(engine, node)->count : 0;
        for (int number = 0; number < count; number++) {
            const device_links *own = &links[number];
            visit_used("accelerator bus", &own->host[own->host[true].carried > own->host[false].carried],
                       visit, context);
            for (int outward = 0; outward < 2; outward++)
                visit_used("fabric", &own->port[outward], visit, context);
            for (int to = 0; own->mesh && to < count; to++)
                visit_used("fabric", own->mesh[to], visit, context);
        }
    }
}
