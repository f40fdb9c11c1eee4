/* A bundle's flow has the rate of one image, and loads each link as often as images cross it. Its path has
 * the links of the images that touch the stand-ins' nodes, and those of the image whose route is loaded most.
 */
#include "base/each.h"
#include "base/random.h"
#include "engine/messages/mirror.h"
#include "platform/topology.h"

#include <math.h>
#include <string.h>

/* The slowest image is found for a short message, and for a long one. */
static const int64_t probed_bytes[] = {8, 1 << 20};
enum { SIZES = G_N_ELEMENTS(probed_bytes), LONG_BYTES = 32 << 10 };

typedef struct {
    int sender, column, distance; /* the receiver's column, and how many rows further on it is */
    fc_memory from, to;
    int paired;
} identity;

struct fc_bundle {
    identity is;
    fc_engine *engine;
    fc_ends slowest[SIZES];
    int images, remote_images;
    fc_resource meter; /* the last of its path, which only counts the bytes of one image */
    int count;
    int *crossings; /* of each resource */
    fc_resource *resources[];
};

typedef struct fc_bundles {
    GHashTable *all;
    GPtrArray *made;    /* the same, in order */
    bool *has_stand_in; /* of each node */
    GPtrArray *routes;  /* of the images of the latest bundle, each followed by NULL */
    GArray *copies;     /* of the latest path */
} fc_bundles;

static guint hash_of(const void *key) {
    const identity *is = key;
    return (guint)fc_hash((uint64_t)is->sender << 32U | (uint32_t)is->column,
                          (uint64_t)is->distance * 2 + (uint64_t)is->paired);
}

static gboolean is_same(const void *a, const void *b) {
    return memcmp(a, b, sizeof(identity)) == 0;
}

static void bundles_clear(void *record) {
    fc_bundles *bundles = record;
    g_hash_table_unref(bundles->all);
    g_ptr_array_unref(bundles->made);
    g_ptr_array_unref(bundles->routes);
    g_array_unref(bundles->copies);
}

void fc_bundles_init(fc_engine *engine) {
    bool *has_stand_in = fc_engine_alloc(engine, (size_t)engine->platform->node_count, NULL);
    for (int i = 0; i < engine->present_count; i++)
        has_stand_in[engine->ranks[engine->present[i]].place.node] = true;
    engine->bundles = fc_engine_alloc(engine, sizeof(fc_bundles), bundles_clear);
    *engine->bundles =
        (fc_bundles){g_hash_table_new(hash_of, is_same), g_ptr_array_new_with_free_func(g_free), has_stand_in,
                     g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(int))};
}

/* ---- Making one ---- */

static fc_rows rows_of(const fc_engine *engine, const identity *is) {
    return engine->ranks[is->sender].common.rows;
}

/* The image so many rows on, among those of its class. It has no sender if it would leave the grid. */
static fc_ends image_of(const fc_engine *engine, const identity *is, int shift) {
    const fc_rank_grid *grid = engine->grid;
    fc_grid_position from = grid->positions[is->sender];
    fc_rows rows = rows_of(engine, is);
    int row = rows.numbers[(fc_chosen_among(grid, rows.count) + shift) % rows.count];
    int other = row + is->distance * (is->paired && (row - from.row) % 2 ? -1 : 1);
    if (!grid->wraps && (other < 0 || other >= grid->rows))
        return (fc_ends){NULL};
    const fc_sim_rank *sender = &engine->ranks[fc_rank_at(grid, row, from.column)];
    const fc_sim_rank *receiver =
        &engine->ranks[fc_rank_at(grid, (other + grid->rows) % grid->rows, is->column)];
    return (fc_ends){sender, receiver, fc_end_at(sender, is->from), fc_end_at(receiver, is->to)};
}

/* Only the first image of each sort is timed: one that leaves its node, and one that does not. */
static void note_cost(fc_bundle *bundle, const fc_ends *image, double longest_s[SIZES]) {
    bool remote = image->from.node != image->to.node;
    bool first = (remote ? bundle->remote_images : bundle->images - bundle->remote_images) == 0;
    bundle->images++;
    bundle->remote_images += remote;
    for (int size = 0; first && size < SIZES; size++) {
        fc_message_cost cost =
            fc_message_between(bundle->engine->platform, image->from, image->to, probed_bytes[size], 0);
        if (fc_one_way_s(&cost) >= longest_s[size]) {
            longest_s[size] = fc_one_way_s(&cost);
            bundle->slowest[size] = *image;
        }
    }
}

/* Lists the images' routes, and counts them on their resources. `near` gets the start of each route that
 * touches a stand-in's node. */
static void trace_images(fc_bundle *bundle, GArray *near) {
    const fc_bundles *bundles = bundle->engine->bundles;
    double longest_s[SIZES] = {0};
    g_ptr_array_set_size(bundles->routes, 0);
    for (int shift = 0; shift < rows_of(bundle->engine, &bundle->is).count; shift++) {
        fc_ends image = image_of(bundle->engine, &bundle->is, shift);
        if (!image.sender)
            continue;
        note_cost(bundle, &image, longest_s);
        if (bundles->has_stand_in[image.from.node] || bundles->has_stand_in[image.to.node])
            g_array_append_val(near, bundles->routes->len);
        fc_route_taken route = fc_route_between(&image);
        for (int hop = 0; hop < route.count; hop++) {
            route.resources[hop]->crossings++;
            g_ptr_array_add(bundles->routes, route.resources[hop]);
        }
        g_ptr_array_add(bundles->routes, NULL);
    }
}

/* Where the route starts whose links need the longest for their images. */
static guint most_loaded(const GPtrArray *routes) {
    guint best = 0;
    double most = 0;
    double load = 0;
    for (guint first = 0, at = 0; at < routes->len; at++) {
        const fc_resource *resource = routes->pdata[at];
        if (resource) {
            load += resource->crossings / resource->capacity;
            continue;
        }
        if (load > most * (1 + 1e-9)) {
            most = load;
            best = first;
        }
        load = 0;
        first = at + 1;
    }
    return best;
}

static fc_bundle *bundle_new(fc_engine *engine, const identity *is) {
    const GPtrArray *routes = engine->bundles->routes;
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    fc_bundle head = {*is, engine, .meter = {"", INFINITY}};
    trace_images(&head, kept);
    g_array_append_vals(kept, &(guint){most_loaded(routes)}, 1);
    FC_EACH (const guint, first, kept)
        for (guint at = *first; routes->pdata[at]; at++)
            if (!g_ptr_array_find(path, routes->pdata[at], NULL))
                g_ptr_array_add(path, routes->pdata[at]);
    head.count = (int)path->len + 1;
    fc_bundle *bundle = g_malloc(sizeof head + (sizeof(fc_resource *) + sizeof(int)) * (size_t)head.count);
    *bundle = head;
    bundle->crossings = (int *)(bundle->resources + head.count);
    g_ptr_array_add(path, &bundle->meter);
    for (int hop = 0; hop < head.count; hop++) {
        bundle->resources[hop] = path->pdata[hop];
        bundle->crossings[hop] = bundle->resources[hop]->crossings;
    }
    for (guint at = 0; at < routes->len; at++)
        if (routes->pdata[at])
            ((fc_resource *)routes->pdata[at])->crossings = 0;
    return bundle;
}

static fc_memory memory_at(fc_end end) {
    return end.accelerator >= 0 ? FC_IN_ACCELERATOR : FC_IN_HOST;
}

/* A bundle costs a route for each row. So far distances are rounded to two binary digits, which leaves few.
 */
static int rounded_distance(const fc_rank_grid *grid, const fc_ends *ends) {
    enum { NEAR = 4 };
    int distance = grid->positions[ends->receiver->id].row - grid->positions[ends->sender->id].row;
    if (grid->wraps)
        distance = (distance + grid->rows + grid->rows / 2) % grid->rows - grid->rows / 2;
    if (ABS(distance) <= NEAR)
        return distance;
    int unit = 2;
    while (4 * unit <= ABS(distance))
        unit *= 2;
    int rounded = MIN((ABS(distance) + unit / 2) / unit * unit, grid->rows / 2);
    return distance > 0 ? rounded : -rounded;
}

fc_bundle *fc_bundle_of(const fc_ends *ends, bool paired) {
    fc_engine *engine = ends->sender->engine;
    identity is = {ends->sender->id,
                   engine->grid->positions[ends->receiver->id].column,
                   rounded_distance(engine->grid, ends),
                   memory_at(ends->from),
                   memory_at(ends->to),
                   paired};
    fc_bundle *bundle = g_hash_table_lookup(engine->bundles->all, &is);
    if (!bundle) {
        bundle = bundle_new(engine, &is);
        g_hash_table_add(engine->bundles->all, bundle);
        g_ptr_array_add(engine->bundles->made, bundle);
    }
    return bundle;
}

/* ---- Using one ---- */

double fc_bundle_coverage(const fc_bundle *bundle) {
    return (double)bundle->images / rows_of(bundle->engine, &bundle->is).count;
}

double fc_bundle_remote_share(const fc_bundle *bundle) {
    return (double)bundle->remote_images / bundle->images;
}

/* The stand-in's own state counts, such as its fold. */
fc_message_cost fc_bundle_cost(const fc_bundle *bundle, int64_t bytes) {
    fc_ends ends = bundle->slowest[bytes >= LONG_BYTES];
    ends.sender = fc_stand_in_of(ends.sender);
    return fc_cost_between(&ends, bytes);
}

fc_path fc_bundle_path(fc_bundle *bundle, double share, double limit) {
    fc_engine *engine = bundle->engine;
    int *copies = (int *)g_array_set_size(engine->bundles->copies, (guint)bundle->count)->data;
    for (int hop = 0; hop < bundle->count; hop++)
        copies[hop] = MAX((int)(share * bundle->crossings[hop] + 0.5), 1);
    return (fc_path){fc_node_processor(engine, bundle->slowest->from.node),
                     fc_node_processor(engine, bundle->slowest->to.node),
                     {bundle->resources, bundle->count, copies},
                     limit};
}

/* ---- The links' use ---- */

double fc_bundles_crowded_s(const fc_engine *engine) {
    g_autoptr(GHashTable) loads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double most_s = 0;
    FC_EACH_POINTER (const fc_bundle, bundle, engine->bundles->made) {
        for (int hop = 0; bundle->is.distance == 0 && hop < bundle->count; hop++) {
            fc_resource *link = bundle->resources[hop];
            if (bundle->crossings[hop] < 2 || link->never_fills)
                continue;
            double *load_s = g_hash_table_lookup(loads, link);
            if (!load_s)
                g_hash_table_insert(loads, link, load_s = g_new0(double, 1));
            *load_s += bundle->meter.carried * bundle->crossings[hop] / link->capacity;
            most_s = MAX(most_s, *load_s);
        }
    }
    return most_s;
}

void fc_bundles_withdraw(fc_engine *engine) {
    FC_EACH_POINTER (fc_bundle, bundle, engine->bundles->made)
        for (int hop = 0; hop < bundle->count - 1; hop++)
            bundle->resources[hop]->carried = MAX(bundle->resources[hop]->carried - bundle->meter.carried, 0);
}

/* Row by row, since neighbouring columns use the same records. */
void fc_bundles_deal(fc_engine *engine) {
    for (int shift = 0; shift < engine->grid->rows; shift++) {
        FC_EACH_POINTER (const fc_bundle, bundle, engine->bundles->made) {
            if (bundle->meter.carried == 0 || shift >= rows_of(engine, &bundle->is).count)
                continue;
            fc_ends image = image_of(engine, &bundle->is, shift);
            fc_route_taken route = image.sender ? fc_route_between(&image) : (fc_route_taken){NULL};
            for (int hop = 0; hop < route.count; hop++)
                route.resources[hop]->carried += bundle->meter.carried;
        }
    }
}
