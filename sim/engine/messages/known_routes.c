/* The latest routes between the host memories of two ranks. Most ranks have few peers, and finding a route
 * costs about as much as the rest of sending. */
#include "base/random.h"
#include "engine/messages/messages.h"

enum { MOST_HOPS = 6, ROUTES_A_RANK_BITS = 5, MOST_BITS = 16 };

/* It fills a line of the cache. */
typedef struct {
    const fc_sim_rank *sender;
    int receiver, count;
    fc_resource *resources[MOST_HOPS];
} known_route;

typedef struct fc_known_routes {
    unsigned bits;
    known_route *routes;
    char memory[];
} fc_known_routes;

/* A way between modules may depend on the gateways' load. */
void fc_known_routes_init(fc_engine *engine) {
    if (engine->platform->module_count > 1)
        return;
    unsigned bits = MIN(g_bit_storage((gulong)engine->job->ranks - 1) + ROUTES_A_RANK_BITS, MOST_BITS);
    fc_known_routes *known = engine->known_routes =
        fc_engine_alloc(engine, sizeof *known + sizeof(known_route) * (((size_t)1 << bits) + 1), NULL);
    known->bits = bits;
    known->routes = (void *)(known->memory + -(uintptr_t)known->memory % sizeof(known_route));
}

int fc_known_route(const fc_ends *ends, fc_resource **resources, fc_route_finder *find) {
    const fc_known_routes *known = ends->sender->engine->known_routes;
    if (!known)
        return find(ends, resources);
    const uint64_t key[] = {(uint64_t)ends->sender->id, (uint64_t)ends->receiver->id};
    known_route *route = &known->routes[fc_cache_place(key, G_N_ELEMENTS(key), known->bits)];
    if (route->sender == ends->sender && route->receiver == ends->receiver->id) {
        memcpy(resources, route->resources, sizeof route->resources);
        return route->count;
    }
    int count = find(ends, resources);
    if (count <= MOST_HOPS) {
        *route = (known_route){ends->sender, ends->receiver->id, count};
        memcpy(route->resources, resources, sizeof route->resources);
    }
    return count;
}
