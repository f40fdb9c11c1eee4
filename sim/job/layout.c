#include "job/layout.h"

#include <inttypes.h>

typedef struct {
    int64_t nodes, cpu_ranks, threads, accelerator_ranks, accelerator_threads;
} entry;

enum { UNSET = -1 };

const fc_setting fc_layout_settings[] = {
    {"type", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "take only nodes of this type", NULL},
    {"nodes", FC_COUNT, offsetof(entry, nodes), FC_OPTIONAL, 0, FC_MAX_NODES,
     "how many nodes to take; by default all that are left", NULL},
    {"cpu_ranks", FC_COUNT, offsetof(entry, cpu_ranks), FC_OPTIONAL, 0, 65536,
     "ranks on a node that use its cores alone; by default as many as fit", NULL},
    {"threads", FC_COUNT, offsetof(entry, threads), "1", 1, 65536, "cores of each of those", NULL},
    {"accelerator_ranks", FC_COUNT, offsetof(entry, accelerator_ranks), "0", 0, 65536,
     "ranks on a node that hand their updates to its accelerators", NULL},
    {"accelerator_threads", FC_COUNT, offsetof(entry, accelerator_threads), "1", 1, 65536,
     "cores of each of those", NULL},
    {0},
};

/* Consecutive nodes of one type that are filled alike: CPU ranks first, then accelerator ranks. */
typedef struct {
    entry shape;
    int first_node;
    int accelerators;
    int64_t memory_bytes, accelerator_bytes;
    int cpu_kind, accelerator_kind;
} segment;

struct fc_layout {
    GArray *segments;
    GPtrArray *kinds;
};

/* The nodes of a type that no entry has taken yet. */
typedef struct {
    const fc_node_type *type;
    int64_t next, end;
} stock;

static int kind_of(fc_layout *layout, const fc_node_type *type, int64_t threads, bool accelerated) {
    char *name = g_strdup_printf("%s, %" PRId64 " core%s%s", type->name, threads, threads == 1 ? "" : "s",
                                 accelerated ? " + accelerator" : "");
    guint kind = layout->kinds->len;
    if (g_ptr_array_find_with_equal_func(layout->kinds, name, g_str_equal, &kind))
        g_free(name);
    else
        g_ptr_array_add(layout->kinds, name);
    return (int)kind;
}

static bool add_segment(fc_layout *layout, entry shape, stock *from, const char *where, GError **error) {
    const fc_node_type *type = from->type;
    int64_t drivers = MIN(type->accelerator.count, shape.accelerator_ranks) * type->accelerator.driver_cores;
    int64_t for_accelerators = drivers + shape.accelerator_ranks * shape.accelerator_threads;
    if (shape.cpu_ranks == UNSET && type->cores == 0)
        shape.cpu_ranks = shape.accelerator_ranks == 0;
    else if (shape.cpu_ranks == UNSET)
        shape.cpu_ranks = MAX((type->cores - for_accelerators) / shape.threads, shape.accelerator_ranks == 0);
    int64_t cores = shape.cpu_ranks * shape.threads + for_accelerators;
    if (type->cores > 0 && cores > type->cores)
        return fc_refuse(error, where,
                         "this layout needs %" PRId64 " cores on a node (%" PRId64 " for CPU ranks, %" PRId64
                         " for accelerator ranks, %" PRId64 " to drive accelerators), but '%s' has %" PRId64,
                         cores, cores - for_accelerators, for_accelerators - drivers, drivers, type->name,
                         type->cores);
    segment made = {shape,
                    (int)from->next,
                    (int)type->accelerator.count,
                    type->memory_bytes,
                    type->accelerator.memory_bytes,
                    kind_of(layout, type, shape.threads, false),
                    kind_of(layout, type, shape.accelerator_threads, type->accelerator.count > 0)};
    from->next += shape.nodes;
    if (cores > 0)
        g_array_append_val(layout->segments, made);
    return true;
}

static bool add_entry(fc_layout *layout, fc_config *group, const fc_platform *platform, GArray *stocks,
                      GError **error) {
    entry wanted = {.nodes = UNSET, .cpu_ranks = UNSET};
    if (!fc_settings_bind(group, fc_layout_settings, &wanted, error))
        return false;
    const fc_config *type_name = platform ? fc_config_get(group, "type") : NULL;
    int only_type = type_name ? fc_platform_type(platform, type_name, error) : UNSET;
    if (type_name && only_type < 0)
        return false;
    int64_t taken = 0;
    for (int type = 0; type < (int)stocks->len; type++) {
        stock *from = &g_array_index(stocks, stock, type);
        entry shape = wanted;
        shape.nodes =
            MIN(from->end - from->next, wanted.nodes == UNSET ? FC_MAX_NODES : wanted.nodes - taken);
        if (shape.nodes == 0 || (type_name && type != only_type))
            continue;
        if (!add_segment(layout, shape, from, group->where, error))
            return false;
        taken += shape.nodes;
    }
    if (taken < wanted.nodes)
        return fc_refuse(error, fc_config_get(group, "nodes")->where,
                         "this layout needs %" PRId64 " nodes here, but the platform has %" PRId64 " left",
                         wanted.nodes, taken);
    return true;
}

static GArray *stocks_of(const fc_platform *platform) {
    static const fc_node_type any_host = {.name = "host", .count = FC_MAX_NODES, .accelerator = {.count = 1}};
    GArray *stocks = g_array_new(FALSE, FALSE, sizeof(stock));
    int64_t first = 0;
    for (int i = 0; i < (platform ? platform->type_count : 1); i++) {
        const fc_node_type *type = platform ? &platform->types[i] : &any_host;
        stock all = {type, first, first + type->count};
        g_array_append_val(stocks, all);
        first = all.end;
    }
    return stocks;
}

fc_layout *fc_layout_new(fc_config *settings, const fc_platform *platform, bool spread, GError **error) {
    g_autoptr(fc_layout) layout = g_new(fc_layout, 1);
    *layout = (fc_layout){g_array_new(FALSE, FALSE, sizeof(segment)), g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GArray) stocks = stocks_of(platform);
    g_autoptr(fc_config) standard = fc_config_new(FC_GROUP, "layout", NULL);
    settings = settings ? settings : standard;
    const fc_config *nodes = fc_config_get(settings, "nodes");
    if (spread && platform && platform->node_count > 1 && settings->shape == FC_GROUP &&
        !(nodes && g_strcmp0(nodes->text, "1") == 0))
        fc_config_assume(settings, "cpu_ranks", "1", NULL);
    bool is_list = settings->shape == FC_LIST;
    for (int i = 0; i < (is_list ? fc_config_count(settings) : 1); i++)
        if (!add_entry(layout, is_list ? fc_config_at(settings, i) : settings, platform, stocks, error))
            return NULL;
    if (layout->segments->len == 0) {
        fc_refuse(error, settings->where, "this layout places no rank");
        return NULL;
    }
    return g_steal_pointer(&layout);
}

void fc_layout_free(fc_layout *layout) {
    g_array_unref(layout->segments);
    g_ptr_array_unref(layout->kinds);
    g_free(layout);
}

fc_room fc_layout_room(const fc_layout *layout) {
    fc_room room = {0, INT64_MAX, 0};
    for (guint i = 0; i < layout->segments->len; i++) {
        const segment *nodes = &g_array_index(layout->segments, segment, i);
        int64_t ranks = nodes->shape.cpu_ranks + nodes->shape.accelerator_ranks;
        room.ranks += nodes->shape.nodes * ranks;
        room.bytes_per_rank = MIN(room.bytes_per_rank, nodes->memory_bytes / ranks);
        if (nodes->accelerators > 0 && nodes->shape.accelerator_ranks > 0) {
            int64_t bytes =
                nodes->accelerator_bytes / ((nodes->shape.accelerator_ranks - 1) / nodes->accelerators + 1);
            room.accelerator_bytes_per_rank =
                room.accelerator_bytes_per_rank > 0 ? MIN(room.accelerator_bytes_per_rank, bytes) : bytes;
        }
    }
    return room;
}

static fc_place place_in(const segment *nodes, int64_t position) {
    const entry *shape = &nodes->shape;
    int64_t ranks = shape->cpu_ranks + shape->accelerator_ranks;
    int node = nodes->first_node + (int)(position / ranks);
    int among_accelerated = (int)(position % ranks - shape->cpu_ranks);
    if (among_accelerated < 0)
        return (fc_place){node, (int)shape->threads, -1, nodes->cpu_kind};
    return (fc_place){node, (int)shape->accelerator_threads,
                      nodes->accelerators > 0 ? among_accelerated % nodes->accelerators : -1,
                      nodes->accelerator_kind};
}

fc_place *fc_layout_places(const fc_layout *layout, int ranks) {
    fc_place *places = g_new(fc_place, (size_t)ranks);
    int rank = 0;
    for (guint i = 0; i < layout->segments->len; i++) {
        const segment *nodes = &g_array_index(layout->segments, segment, i);
        int64_t room = nodes->shape.nodes * (nodes->shape.cpu_ranks + nodes->shape.accelerator_ranks);
        for (int64_t position = 0; position < room && rank < ranks; position++)
            places[rank++] = place_in(nodes, position);
    }
    return places;
}

GStrv fc_layout_kinds(const fc_layout *layout) {
    GStrv names = g_new0(char *, layout->kinds->len + 1);
    for (guint kind = 0; kind < layout->kinds->len; kind++)
        names[kind] = g_strdup(g_ptr_array_index(layout->kinds, kind));
    return names;
}

bool fc_layout_lacks_accelerators(const fc_layout *layout) {
    for (guint i = 0; i < layout->segments->len; i++) {
        const segment *nodes = &g_array_index(layout->segments, segment, i);
        if (nodes->shape.accelerator_ranks > 0 && nodes->accelerators == 0)
            return true;
    }
    return false;
}
