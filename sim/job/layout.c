#include "job/layout.h"

#include "model/kernel_cost.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    int64_t nodes;
    fc_filling filling;
} entry;

enum { UNSET = -1 };

const fc_setting fc_layout_settings[] = {
    {"type", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "use only nodes of this type", NULL},
    {"nodes", FC_COUNT, offsetof(entry, nodes), FC_OPTIONAL, 0, FC_MAX_NODES,
     "how many nodes to use; by default all that are left", NULL},
    {"cpu_ranks", FC_COUNT, offsetof(entry, filling.cpu_ranks), FC_OPTIONAL, 0, 65536,
     "CPU-only ranks per node; by default as many as fit, or none beside ranks whose data lies on "
     "accelerators",
     NULL},
    {"threads", FC_COUNT, offsetof(entry, filling.threads), "1", 1, 65536, "cores per CPU rank", NULL},
    {"accelerator_ranks", FC_COUNT, offsetof(entry, filling.accelerator_ranks), FC_OPTIONAL, 0, 65536,
     "ranks per node that use its accelerators; by default one for each, unless cpu_ranks or threads is "
     "given",
     NULL},
    {"accelerator_threads", FC_COUNT, offsetof(entry, filling.accelerator_threads), FC_OPTIONAL, 1, 65536,
     "cores per accelerator rank; by default 1, or all that are free if the workload uses them", NULL},
    {0},
};

typedef struct {
    fc_nodes nodes;
    fc_filling filling;
    int cpu_kind, accelerator_kind;
} segment;

struct fc_layout {
    GArray *segments;
    GPtrArray *kinds;
};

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

static int64_t ranks_of(const fc_filling *filling) {
    return filling->cpu_ranks + filling->accelerator_ranks;
}

fc_layout *fc_layout_empty(void) {
    fc_layout *layout = g_new(fc_layout, 1);
    *layout = (fc_layout){g_array_new(FALSE, FALSE, sizeof(segment)), g_ptr_array_new_with_free_func(g_free)};
    return layout;
}

void fc_layout_add(fc_layout *layout, fc_nodes nodes, fc_filling filling) {
    if (ranks_of(&filling) == 0)
        return;
    segment made = {nodes, filling};
    if (filling.cpu_ranks > 0)
        made.cpu_kind = kind_of(layout, nodes.type, filling.threads, false);
    if (filling.accelerator_ranks > 0)
        made.accelerator_kind =
            kind_of(layout, nodes.type, filling.accelerator_threads, nodes.accelerators > 0);
    segment *last = layout->segments->len > 0
                        ? &g_array_index(layout->segments, segment, layout->segments->len - 1)
                        : NULL;
    bool shares_node = last && last->nodes.first == nodes.first && last->nodes.count == 1 && nodes.count == 1;
    if (shares_node && last->filling.accelerator_ranks + filling.accelerator_ranks == 0 &&
        last->filling.threads == filling.threads)
        last->filling.cpu_ranks += filling.cpu_ranks;
    else
        g_array_append_val(layout->segments, made);
}

typedef struct {
    fc_layout *layout;
    const fc_platform *platform;
    const fc_workload *workload;
    fc_layout_defaults defaults;
    GArray *spare;
    bool one_on_each; /* node, where the entry does not say */
} builder;

static bool is_open(const fc_config *group) {
    const fc_config *cpu_ranks = fc_config_get(group, "cpu_ranks");
    return (!cpu_ranks || g_strcmp0(cpu_ranks->text, "0") == 0) && !fc_config_get(group, "threads") &&
           !fc_config_get(group, "accelerator_ranks");
}

bool fc_layout_is_open(const fc_config *settings) {
    bool open = !settings || (settings->shape == FC_GROUP && is_open(settings));
    for (int i = 0; settings && settings->shape == FC_LIST && i < fc_config_count(settings); i++)
        open = open || is_open(fc_config_at(settings, i));
    return open;
}

/* The accelerators for whose ranks a node has the cores. */
static int64_t drivable(fc_nodes nodes) {
    int64_t cores = nodes.type->cores;
    return cores > 0 ? CLAMP(cores / (1 + nodes.type->accelerator.driver_cores), 1, nodes.accelerators)
                     : nodes.accelerators;
}

static fc_filling complete(const builder *build, fc_filling filling, fc_nodes nodes, bool accelerated) {
    int64_t cores = nodes.type->cores;
    if (filling.accelerator_ranks == UNSET)
        filling.accelerator_ranks =
            accelerated ? (build->one_on_each ? 1 : drivable(nodes)) * MAX(build->defaults.sharers, 1) : 0;
    if (filling.cpu_ranks == UNSET && filling.accelerator_ranks > 0 &&
        (accelerated || build->defaults.resident))
        filling.cpu_ranks = 0;
    else if (filling.cpu_ranks == UNSET && build->one_on_each)
        filling.cpu_ranks = 1;
    cores -= MIN(nodes.accelerators, filling.accelerator_ranks) * nodes.type->accelerator.driver_cores;
    if (filling.accelerator_threads == UNSET)
        filling.accelerator_threads =
            build->defaults.with_cores && filling.cpu_ranks == 0 && filling.accelerator_ranks > 0
                ? MAX(cores / filling.accelerator_ranks, 1)
                : 1;
    if (filling.cpu_ranks == UNSET)
        filling.cpu_ranks =
            MAX((cores - filling.accelerator_ranks * filling.accelerator_threads) / filling.threads,
                filling.accelerator_ranks == 0);
    return filling;
}

static bool add_checked(fc_layout *layout, fc_nodes nodes, fc_filling filling, const char *where,
                        GError **error) {
    const fc_node_type *type = nodes.type;
    int64_t drivers = MIN(nodes.accelerators, filling.accelerator_ranks) * type->accelerator.driver_cores;
    int64_t for_accelerators = drivers + filling.accelerator_ranks * filling.accelerator_threads;
    int64_t cores = filling.cpu_ranks * filling.threads + for_accelerators;
    if (type->cores > 0 && cores > type->cores)
        return fc_refuse(error, where,
                         "this layout needs %" PRId64 " cores on a node (%" PRId64 " for CPU ranks, %" PRId64
                         " for accelerator ranks, %" PRId64 " to drive accelerators), but '%s' has %" PRId64,
                         cores, cores - for_accelerators, for_accelerators - drivers, drivers, type->name,
                         type->cores);
    fc_layout_add(layout, nodes, filling);
    return true;
}

/* Takes its nodes out of the spare ones. An entry that is to use accelerators passes over nodes that have
 * none, unless it names their type. */
static bool add_entry(builder *build, fc_config *group, GError **error) {
    const fc_platform *platform = build->platform;
    bool streaming = build->workload->streaming;
    bool accelerated = streaming || (build->defaults.sharers > 0 && is_open(group));
    entry wanted = {UNSET, {UNSET, 1, UNSET, UNSET}};
    if (!fc_settings_bind(group, fc_layout_settings, &wanted, error))
        return false;
    const fc_config *type_name = platform ? fc_config_get(group, "type") : NULL;
    int only_type = type_name ? fc_platform_type(platform, type_name, error) : UNSET;
    if (type_name && only_type < 0)
        return false;
    accelerated = accelerated || (build->defaults.sharers > 0 && build->defaults.resident &&
                                  wanted.filling.accelerator_ranks > 0 && wanted.filling.cpu_ranks <= 0 &&
                                  !fc_config_get(group, "nodes"));
    accelerated =
        accelerated && (streaming || !type_name || platform->types[only_type].accelerator.count > 0);
    int64_t taken = 0;
    for (guint i = 0; i < build->spare->len; i++) {
        fc_nodes *from = &g_array_index(build->spare, fc_nodes, i);
        fc_nodes nodes = *from;
        nodes.count = (int)MIN(from->count, wanted.nodes == UNSET ? FC_MAX_NODES : wanted.nodes - taken);
        if (nodes.count == 0 || (type_name && nodes.type != &platform->types[only_type]) ||
            (accelerated && nodes.accelerators == 0))
            continue;
        if (!add_checked(build->layout, nodes, complete(build, wanted.filling, nodes, accelerated),
                         group->where, error))
            return false;
        from->first += nodes.count;
        from->count -= nodes.count;
        taken += nodes.count;
    }
    if (taken < wanted.nodes)
        return fc_refuse(error, fc_config_get(group, "nodes")->where,
                         "this layout needs %" PRId64 " nodes here, but the platform has %" PRId64 " left%s",
                         wanted.nodes, taken, accelerated ? " with accelerators" : "");
    return true;
}

fc_layout *fc_layout_new(const fc_config *given, const fc_platform *platform, const GArray *stock,
                         const fc_workload *workload, fc_layout_defaults defaults, GError **error) {
    g_autoptr(fc_layout) layout = fc_layout_empty();
    g_autoptr(GArray) spare = g_array_copy((GArray *)stock);
    g_autoptr(fc_config) settings = given ? fc_config_copy(given) : fc_config_new(FC_GROUP, "layout", NULL);
    const fc_config *nodes = fc_config_get(settings, "nodes");
    builder build = {layout,
                     platform,
                     workload,
                     defaults,
                     spare,
                     workload->placement == FC_RANK_PER_NODE && platform && platform->node_count > 1 &&
                         settings->shape == FC_GROUP && !(nodes && g_strcmp0(nodes->text, "1") == 0)};
    bool is_list = settings->shape == FC_LIST;
    if (is_list)
        fc_config_unshare(settings);
    for (int i = 0; i < (is_list ? fc_config_count(settings) : 1); i++)
        if (!add_entry(&build, is_list ? fc_config_at(settings, i) : settings, error))
            return NULL;
    if (layout->segments->len == 0) {
        fc_refuse(error, settings->where,
                  workload->streaming ? "no rank has an accelerator, which %s needs; try -p c2050, add one "
                                        "to the platform, or leave out accelerated=0"
                                      : "this layout places no rank of %s",
                  workload->name);
        return NULL;
    }
    return g_steal_pointer(&layout);
}

void fc_layout_free(fc_layout *layout) {
    g_array_unref(layout->segments);
    g_ptr_array_unref(layout->kinds);
    g_free(layout);
}

void fc_room_add_accelerated(fc_room *room, const fc_nodes *nodes, int64_t on_a_node) {
    const fc_node_type *type = nodes->type;
    const fc_accelerator *accelerator = &type->accelerator;
    if (nodes->accelerators == 0 || on_a_node == 0)
        return;
    int64_t bytes = accelerator->memory_bytes / ((on_a_node - 1) / nodes->accelerators + 1);
    if (accelerator->host_memory == FC_ONE_POOL)
        bytes = MIN(bytes, type->memory_bytes / on_a_node);
    bool is_first = room->accelerated.ranks == 0;
    room->accelerator_bytes_per_rank = is_first ? bytes : MIN(room->accelerator_bytes_per_rank, bytes);
    int64_t spill_bytes = accelerator->host_memory == FC_COHERENT_MEMORY ? type->memory_bytes / on_a_node : 0;
    room->accelerated.spill_bytes = is_first ? spill_bytes : MIN(room->accelerated.spill_bytes, spill_bytes);
    room->accelerated.runs_any = accelerator->runs == FC_RUNS_ANY && (is_first || room->accelerated.runs_any);
    room->accelerated.ranks += nodes->count * on_a_node;
    if (!accelerator->kernels)
        return;
    double rate = accelerator->kernels[FC_DGEMM_SLOT].rate;
    double link = fc_far_bandwidth(type) / 2;
    room->accelerated.flops_per_byte = MAX(room->accelerated.flops_per_byte, rate / link);
    room->accelerated.speedup =
        MAX(room->accelerated.speedup,
            rate * nodes->accelerators / ((double)type->cores * type->kernels[FC_DGEMM_SLOT].rate));
}

fc_room fc_layout_room(const fc_layout *layout) {
    fc_room room = {0, INT64_MAX, 0};
    for (guint i = 0; i < layout->segments->len; i++) {
        const segment *part = &g_array_index(layout->segments, segment, i);
        int64_t ranks = ranks_of(&part->filling);
        room.ranks += part->nodes.count * ranks;
        room.bytes_per_rank = MIN(room.bytes_per_rank, part->nodes.type->memory_bytes / ranks);
        room.ranks_on_a_node = i == 0 || room.ranks_on_a_node == ranks ? ranks : 0;
        fc_room_add_accelerated(&room, &part->nodes, part->filling.accelerator_ranks);
    }
    return room;
}

static fc_place place_in(const segment *part, int64_t position) {
    const fc_filling *filling = &part->filling;
    int node = part->nodes.first + (int)(position / ranks_of(filling));
    int among_accelerated = (int)(position % ranks_of(filling) - filling->cpu_ranks);
    if (among_accelerated < 0)
        return (fc_place){node, (int)filling->threads, -1, part->cpu_kind};
    return (fc_place){node, (int)filling->accelerator_threads,
                      part->nodes.accelerators > 0 ? among_accelerated % part->nodes.accelerators : -1,
                      part->accelerator_kind};
}

fc_place *fc_layout_places(const fc_layout *layout, int ranks) {
    fc_place *places = g_new(fc_place, (size_t)ranks);
    int rank = 0;
    for (guint i = 0; i < layout->segments->len; i++) {
        const segment *part = &g_array_index(layout->segments, segment, i);
        int64_t room = part->nodes.count * ranks_of(&part->filling);
        for (int64_t position = 0; position < room && rank < ranks; position++)
            places[rank++] = place_in(part, position);
    }
    return places;
}

/* Adds the ranks of a segment from `first` to before `end`, which may begin and end within a node. */
static void add_range(fc_layout *layout, const segment *part, int64_t first, int64_t end) {
    int64_t on_a_node = ranks_of(&part->filling);
    while (first < end) {
        int64_t from = first % on_a_node;
        int64_t to = MIN(on_a_node, from + end - first);
        fc_nodes nodes = part->nodes;
        nodes.first += (int)(first / on_a_node);
        nodes.count = to - from == on_a_node ? (int)((end - first) / on_a_node) : 1;
        fc_filling filling = part->filling;
        filling.cpu_ranks = MAX(MIN(to, filling.cpu_ranks) - from, 0);
        filling.accelerator_ranks = to - from - filling.cpu_ranks;
        fc_layout_add(layout, nodes, filling);
        first += nodes.count * (to - from);
    }
}

int64_t fc_layout_add_from(fc_layout *layout, const fc_layout *source, int module, int64_t first,
                           int64_t count) {
    int64_t passed = 0;
    for (guint i = 0; i < source->segments->len; i++) {
        const segment *part = &g_array_index(source->segments, segment, i);
        if (module != FC_ANY_MODULE && part->nodes.type->module != module)
            continue;
        int64_t room = part->nodes.count * ranks_of(&part->filling);
        add_range(layout, part, MAX(first - passed, 0), MIN(first + count - passed, room));
        passed += room;
    }
    return passed;
}

int64_t fc_layout_slots(const fc_layout *layout, int ranks) {
    int64_t slots = 0;
    for (guint i = 0; i < layout->segments->len && slots < ranks; i++) {
        const segment *part = &g_array_index(layout->segments, segment, i);
        int64_t on_a_node = ranks_of(&part->filling);
        slots += MIN(part->nodes.count, (ranks - slots - 1) / on_a_node + 1) * on_a_node;
    }
    return slots;
}

json_t *fc_layout_json(const fc_layout *layout, int ranks) {
    g_autoptr(fc_layout) used = fc_layout_empty();
    fc_layout_add_from(used, layout, FC_ANY_MODULE, 0, ranks);
    json_t *entries = json_array();
    const segment *last = NULL;
    entry merged = {0};
    for (guint i = 0; i < used->segments->len; i++) {
        const segment *part = &g_array_index(used->segments, segment, i);
        if (last && last->nodes.type == part->nodes.type &&
            memcmp(&last->filling, &part->filling, sizeof(fc_filling)) == 0)
            json_array_remove(entries, json_array_size(entries) - 1);
        else
            merged = (entry){0, part->filling};
        merged.nodes += part->nodes.count;
        json_t *shown = json_pack("{s:s}", "type", part->nodes.type->name);
        json_object_update_new(shown, fc_settings_json(fc_layout_settings, &merged));
        json_array_append_new(entries, shown);
        last = part;
    }
    return entries;
}

GArray *fc_layout_stock(const fc_layout *layout) {
    GArray *stock = g_array_new(FALSE, FALSE, sizeof(fc_nodes));
    for (guint i = 0; i < layout->segments->len; i++)
        g_array_append_val(stock, g_array_index(layout->segments, segment, i).nodes);
    return stock;
}

GStrv fc_layout_kinds(const fc_layout *layout) {
    GStrv names = g_new0(char *, layout->kinds->len + 1);
    for (guint kind = 0; kind < layout->kinds->len; kind++)
        names[kind] = g_strdup(g_ptr_array_index(layout->kinds, kind));
    return names;
}

bool fc_layout_lacks_accelerators(const fc_layout *layout) {
    for (guint i = 0; i < layout->segments->len; i++) {
        const segment *part = &g_array_index(layout->segments, segment, i);
        if (part->filling.accelerator_ranks > 0 && part->nodes.accelerators == 0)
            return true;
    }
    return false;
}
