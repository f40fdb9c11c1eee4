/* The network's links as resources for flows, and the path of a message. Resources are made a page at a time,
 * when first used.
 *
 * MPI libraries deal a host's traffic over its rails, so the rails of a link count as one wider link. But a
 * GPU keeps to its own NIC. So in a job with data on accelerators each rail of a link is a resource of its
 * own. */
#include "engine/messages/mirror.h"
#include "platform/topology.h"

enum { PAGE = 1024 };

typedef struct fc_links {
    fc_resource
        *ports; /* of each rank: what its messages to and from other nodes share, if it has a capacity */
    fc_resource *buffers;                                /* the same, for what it sends within its node */
    fc_resource *there[FC_MAX_HOPS], *back[FC_MAX_HOPS]; /* of the latest path */
    int rails;                                           /* that are told apart; 1 if none are */
    int page_count;                                      /* of each rail */
    fc_resource *pages[];
} fc_links;

static int rails_apart(const fc_job *job) {
    int64_t rails = 1;
    bool resident = fc_has_resident_rank(job);
    for (int module = 0; resident && module < job->platform->module_count; module++)
        rails = MAX(rails, job->platform->modules[module].rails);
    return rails <= FC_MAX_RAILS ? (int)rails : 1;
}

void fc_links_init(fc_engine *engine) {
    const fc_job *job = engine->job;
    int pages = engine->platform->link_count / PAGE + 1;
    int rails = rails_apart(job);
    fc_links *links =
        fc_engine_alloc(engine, sizeof *links + sizeof(fc_resource *) * (size_t)pages * (size_t)rails, NULL);
    links->rails = rails;
    links->page_count = pages;
    links->ports = fc_engine_alloc(engine, sizeof(fc_resource) * (size_t)job->ranks, NULL);
    links->buffers = fc_engine_alloc(engine, sizeof(fc_resource) * (size_t)job->ranks, NULL);
    engine->links = links;
    fc_node_links_init(engine);
}

void fc_links_visit(const fc_engine *engine, fc_link_visitor *visit, void *context) {
    const fc_links *links = engine->links;
    for (int page = 0; page < links->page_count * links->rails; page++) {
        for (int i = 0; links->pages[page] && i < PAGE; i++) {
            const fc_resource *link = &links->pages[page][i];
            if (link->carried > 0)
                visit(fc_link_class(engine->platform, page / links->rails * PAGE + i), link->name,
                      link->carried / link->capacity, context);
        }
    }
    fc_node_links_visit(engine, visit, context);
}

G_GNUC_NO_INLINE static fc_resource *make_link(fc_engine *engine, fc_resource **page, int link, int rail,
                                               int rails) {
    if (!*page)
        *page = fc_engine_alloc(engine, sizeof(fc_resource) * PAGE, NULL);
    g_autofree char *name = fc_link_name(engine->platform, link);
    fc_resource *resource = &(*page)[link % PAGE];
    *resource = (fc_resource){rails > 1 ? fc_engine_name(engine, "%s, rail %d", name, rail)
                                        : fc_engine_name(engine, "%s", name),
                              fc_link_bandwidth(engine->platform, link) / rails,
                              .never_fills = fc_link_never_fills(engine->platform, link)};
    return resource;
}

/* A link with fewer rails, such as a gateway, carries several on one. */
static inline fc_resource *link_resource(fc_engine *engine, int link, int rail) {
    fc_links *links = engine->links;
    int rails = links->rails > 1 ? fc_link_rails(engine->platform, link) : 1;
    rail = rail < rails ? rail : rail % rails;
    fc_resource **page = &links->pages[(unsigned)link / PAGE * (unsigned)links->rails + (unsigned)rail];
    fc_resource *resource = *page ? &(*page)[(unsigned)link % PAGE] : NULL;
    return resource && resource->capacity > 0 ? resource : make_link(engine, page, link, rail, rails);
}

static double load_of(void *engine, int link) {
    return link_resource(engine, link, 0)->flows;
}

static fc_resource *port_of(const fc_sim_rank *rank) {
    fc_engine *engine = rank->engine;
    fc_resource *port = &engine->links->ports[rank->id];
    if (!port->name)
        *port = (fc_resource){fc_engine_name(engine, "rank %d", rank->id),
                              fc_network_of(engine->platform, rank->place.node)->rank_bandwidth};
    return port;
}

/* All who read a rank's buffer draw on the one part of the memory that holds it. */
static fc_resource *buffer_of(const fc_sim_rank *rank) {
    fc_resource *buffer = &rank->engine->links->buffers[rank->id];
    if (!buffer->name)
        *buffer = (fc_resource){fc_engine_name(rank->engine, "memory of rank %d", rank->id),
                                rank->type->buffer_bandwidth};
    return buffer;
}

/* A rank with an accelerator keeps to that one's NIC, even for the host's data. Others, and a GPU with
 * several, go by the pair of ranks. */
static int rail_at(const fc_sim_rank *rank, const fc_sim_rank *peer) {
    if (rank->engine->links->rails == 1)
        return 0;
    return fc_rail_of(rank->engine->platform, fc_end_at(rank, FC_IN_ACCELERATOR), rank->id + peer->id);
}

size_t fc_sending_nic(const fc_ends *ends) {
    return (size_t)ends->from.node * (size_t)ends->sender->engine->links->rails +
           (size_t)rail_at(ends->sender, ends->receiver);
}

size_t fc_nic_count(const fc_engine *engine) {
    return (size_t)engine->platform->node_count * (size_t)engine->links->rails;
}

/* A rank that has its socket to itself sends at the G that a ping-pong shows. */
static bool crosses_sockets(const fc_ends *ends) {
    const fc_sim_rank *sender = ends->sender;
    return sender->type->socket_bandwidth > 0 && ends->from.node == ends->to.node && sender->socket >= 0 &&
           sender->socket != ends->receiver->socket;
}

static bool is_same_way_within(const fc_ends *one, const fc_ends *other) {
    return (one->sender->type->buffer_bandwidth == 0 || one->sender == other->sender) &&
           crosses_sockets(one) == crosses_sockets(other) &&
           (!crosses_sockets(one) || one->sender->socket == other->sender->socket);
}

bool fc_is_same_way(const fc_ends *one, const fc_ends *other) {
    const fc_platform *platform = one->sender->engine->platform;
    if (one->from.node != other->from.node || one->to.node != other->to.node ||
        MAX(one->from.accelerator, one->to.accelerator) >= 0 ||
        MAX(other->from.accelerator, other->to.accelerator) >= 0 ||
        one->sender->fold != other->sender->fold || one->sender->crowding[0] != other->sender->crowding[0] ||
        one->receiver->crowding[0] != other->receiver->crowding[0])
        return false;
    if (one->from.node == one->to.node)
        return is_same_way_within(one, other);
    return one->sender->engine->links->rails == 1 &&
           fc_network_of(platform, one->from.node)->rank_bandwidth == 0 &&
           fc_network_of(platform, one->to.node)->rank_bandwidth == 0;
}

/* A message between two rails changes from one to the other halfway, at the top of the network. */
static int network_route(const fc_ends *ends, fc_resource **resources) {
    fc_engine *engine = ends->sender->engine;
    int links[FC_MAX_HOPS];
    int count =
        fc_route(engine->platform, ends->from.node, ends->to.node, &(fc_traffic){load_of, engine}, links);
    const int rails[] = {rail_at(ends->sender, ends->receiver), rail_at(ends->receiver, ends->sender)};
    int last = 0;
    while (rails[0] != rails[1] && last < count && links[last] != ends->to.node * FC_NODE_LINKS + FC_LINK_IN)
        last++;
    for (int hop = 0; hop < count; hop++) {
        bool is_senders = hop <= last ? 2 * hop < last : links[hop] / FC_NODE_LINKS == ends->from.node;
        resources[hop] = link_resource(engine, links[hop], rails[!is_senders]);
    }
    if (ends->from.node == ends->to.node && ends->sender->type->buffer_bandwidth > 0)
        resources[count++] = buffer_of(ends->sender);
    if (crosses_sockets(ends))
        resources[count++] = fc_socket_link(ends->sender);
    if (ends->from.node != ends->to.node && ends->from.accelerator < 0 && port_of(ends->sender)->capacity > 0)
        resources[count++] = port_of(ends->sender);
    if (ends->from.node != ends->to.node && ends->to.accelerator < 0 && port_of(ends->receiver)->capacity > 0)
        resources[count++] = port_of(ends->receiver);
    return count;
}

static fc_route_taken route(const fc_ends *ends, fc_resource **resources) {
    fc_engine *engine = ends->sender->engine;
    if (ends->from.accelerator < 0 && ends->to.accelerator < 0)
        return (fc_route_taken){resources, network_route(ends, resources)};
    fc_way way = fc_way_between(engine->platform, ends->from, ends->to);
    int count = way == FC_BY_FABRIC ? fc_fabric_route(engine, ends->from, ends->to, resources)
                : way == FC_BY_NETWORK || way == FC_BY_HOST_MEMORY ? network_route(ends, resources)
                                                                   : 0;
    fc_resource *out = fc_crosses_host_link(engine->platform, way, ends->from)
                           ? fc_host_link(engine, ends->from, true)
                           : NULL;
    fc_resource *in =
        fc_crosses_host_link(engine->platform, way, ends->to) ? fc_host_link(engine, ends->to, false) : NULL;
    if (out)
        resources[count++] = out;
    if (in && in != out)
        resources[count++] = in;
    return (fc_route_taken){resources, count};
}

fc_route_taken fc_route_between(const fc_ends *ends) {
    if (ends->from.accelerator >= 0)
        fc_note_working(ends->sender);
    if (ends->to.accelerator >= 0)
        fc_note_working(ends->receiver);
    return route(ends, ends->sender->engine->links->there);
}

fc_path fc_path_between(const fc_ends *ends, double limit) {
    fc_engine *engine = ends->sender->engine;
    if (engine->bundles)
        return fc_bundle_path(fc_bundle_of(ends, false), 1, limit);
    fc_path path = {fc_node_processor(engine, ends->from.node), fc_node_processor(engine, ends->to.node),
                    fc_route_between(ends), limit, fc_has_network_model(ends->sender, ends->receiver)};
    if (path.has_model)
        path.back =
            route(&(fc_ends){ends->receiver, ends->sender, ends->to, ends->from}, engine->links->back);
    return path;
}
