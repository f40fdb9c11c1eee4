#include "job/parts.h"

#include "base/units.h"
#include "platform/follow.h"

int fc_first_rank_of(const fc_demand *demand, int part) {
    int64_t first = 0;
    for (int before = 0; before < part; before++)
        first += demand->parts[before].ranks;
    return (int)MIN(first, INT32_MAX);
}

static int module_of(const fc_job *job, const fc_part *part) {
    return job->platform ? part->module : 0;
}

/* Appends a module's entries of the stock to `runs`, which may be NULL. Returns how many nodes they have. */
static int64_t stock_of(const GArray *stock, int module, GArray *runs) {
    int64_t count = 0;
    for (guint i = 0; i < stock->len; i++) {
        const fc_nodes *nodes = &g_array_index(stock, fc_nodes, i);
        count += nodes->type->module == module ? nodes->count : 0;
        if (runs && nodes->type->module == module)
            g_array_append_vals(runs, nodes, 1);
    }
    return count;
}

static bool is_accelerated(const fc_nodes *nodes) {
    return nodes->accelerators > 0 && nodes->type->accelerator.runs == FC_RUNS_ANY;
}

/* A pool may give a part any of its nodes, so there all must have accelerators. */
void fc_room_add_modules(fc_room *room, const fc_job *job, const GArray *stock, bool with_accelerators) {
    room->module_count = job->platform ? job->platform->module_count : 0;
    for (int module = 0; module < room->module_count; module++) {
        const char *name = job->platform->modules[module].name;
        g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(fc_nodes));
        int64_t all = stock_of(stock, module, runs);
        int64_t accelerated = 0;
        int fewest = FC_MAX_ACCELERATORS;
        for (guint i = 0; with_accelerators && i < runs->len; i++) {
            const fc_nodes *nodes = &g_array_index(runs, fc_nodes, i);
            accelerated += is_accelerated(nodes) ? nodes->count : 0;
            fewest = is_accelerated(nodes) ? MIN(fewest, nodes->accelerators) : fewest;
        }
        g_strlcpy(room->modules[module].name, name ? name : "", sizeof room->modules[module].name);
        room->modules[module].nodes = MIN(all, job->launched > 0 ? job->launched : FC_MAX_NODES);
        room->modules[module].accelerated_nodes =
            fc_is_pooled(job) && accelerated < all ? 0 : MIN(accelerated, room->modules[module].nodes);
        room->modules[module].accelerators = room->modules[module].accelerated_nodes > 0 ? fewest : 0;
    }
}

/* The nodes of a module that are for parts with accelerators, which get the first `reserved` that have them;
 * or those for the other parts. */
static GArray *nodes_for(const GArray *stock, int module, int64_t reserved, bool accelerated) {
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(fc_nodes));
    for (guint i = 0; i < stock->len; i++) {
        fc_nodes nodes = g_array_index(stock, fc_nodes, i);
        if (nodes.type->module != module)
            continue;
        int own = is_accelerated(&nodes) ? (int)MIN(reserved, nodes.count) : 0;
        reserved -= own;
        nodes.first += accelerated ? 0 : own;
        nodes.count = accelerated ? own : nodes.count - own;
        if (nodes.count > 0)
            g_array_append_val(runs, nodes);
    }
    return runs;
}

/* `sharers` ranks share out the node's cores. */
static fc_filling filling_of(const fc_job *job, const fc_part *part, const fc_node_type *type,
                             int64_t sharers) {
    int64_t stated = (int64_t)fc_stated(fc_config_get(job->given, "layout"), "accelerator_threads", FC_COUNT);
    int64_t threads = MAX((type->cores - part->accelerators * type->accelerator.driver_cores) / sharers, 1);
    return part->accelerators > 0 ? (fc_filling){0, 1, part->accelerators,
                                                 stated > 0                                   ? stated
                                                 : fc_accelerator_ranks_compute(&job->demand) ? threads
                                                                                              : 1}
                                  : (fc_filling){1, threads, 0, 1};
}

/* Takes the part's nodes from `position` on. After the last node it starts again at the first. */
static void take(fc_layout *layout, const fc_job *job, const fc_part *part, const GArray *runs,
                 int64_t position, int64_t sharers) {
    int64_t count = fc_part_nodes(part);
    for (guint i = 0; count > 0; i = (i + 1) % runs->len) {
        fc_nodes nodes = g_array_index(runs, fc_nodes, i);
        int skipped = (int)MIN(position, nodes.count);
        position -= skipped;
        nodes.first += skipped;
        nodes.count = (int)MIN(nodes.count - skipped, count);
        count -= nodes.count;
        if (nodes.count > 0)
            fc_layout_add(layout, nodes, filling_of(job, part, nodes.type, sharers));
    }
}

static bool refuse(const fc_job *job, const fc_config *settings, const fc_part *part, int64_t left,
                   int64_t all, GError **error) {
    const fc_config *key = part->key ? fc_config_get(settings, part->key) : NULL;
    const char *module = job->platform ? job->platform->modules[part->module].name : NULL;
    int64_t wanted = fc_part_nodes(part) + part->spare_nodes;
    g_autofree char *taken =
        left < all ? g_strdup_printf(", of which %s are left", fc_thousands(left).text) : g_strdup("");
    return fc_refuse(error,
                     part->where ? part->where
                     : key       ? key->where
                                 : settings->where,
                     "'%.60s' needs %s node%s, but %s%s%s has %s%s", part->name, fc_thousands(wanted).text,
                     fc_plural(wanted), module ? "the module '" : "", module ? module : "the machine",
                     module ? "'" : "", fc_thousands(all).text, taken);
}

fc_layout *fc_parts_layout(const fc_job *job, const fc_config *settings, const GArray *stock,
                           GError **error) {
    const fc_demand *demand = &job->demand;
    g_autoptr(fc_layout) layout = fc_layout_empty();
    int64_t ranks[FC_MAX_MODULES] = {0};
    int64_t reserved[FC_MAX_MODULES] = {0};
    int64_t taken[FC_MAX_MODULES][2] = {{0}}; /* by parts without accelerators, and with */
    for (const fc_part *part = demand->parts; part < demand->parts + demand->part_count; part++) {
        ranks[module_of(job, part)] += part->ranks;
        reserved[module_of(job, part)] += part->accelerators > 0 ? fc_part_nodes(part) : 0;
    }
    for (const fc_part *part = demand->parts; part < demand->parts + demand->part_count; part++) {
        int module = module_of(job, part);
        g_autoptr(GArray) whole = g_array_new(FALSE, FALSE, sizeof(fc_nodes));
        int64_t all = stock_of(stock, module, whole);
        bool shares =
            all == 1 && !fc_is_pooled(job) && ranks[module] <= g_array_index(whole, fc_nodes, 0).type->cores;
        int64_t left = fc_is_pooled(job) ? all : all - taken[module][false] - taken[module][true];
        if (!shares && !fc_is_pooled(job) && part->accelerators == 0)
            left = all - taken[module][false] - reserved[module];
        if (!shares && fc_part_nodes(part) + part->spare_nodes > left) {
            refuse(job, settings, part, left, all, error);
            return NULL;
        }
        g_autoptr(GArray) own = shares || fc_is_pooled(job)
                                    ? g_array_ref(whole)
                                    : nodes_for(stock, module, reserved[module], part->accelerators > 0);
        int64_t *position = &taken[module][part->accelerators > 0];
        take(layout, job, part, own, *position % MAX(all, 1),
             shares ? ranks[module] : MAX(part->accelerators, 1));
        *position += fc_part_nodes(part);
    }
    return g_steal_pointer(&layout);
}

GArray *fc_parts_narrowed_stock(const fc_job *job, const fc_config *given, const GArray *stock) {
    if (!job->platform || job->on_cores || given->shape != FC_GROUP || fc_config_get(given, "threads") ||
        fc_stated(given, "cpu_ranks", FC_COUNT) > 0)
        return NULL;
    g_autoptr(fc_config) choice = fc_config_copy(given);
    fc_config_set(choice, "cpu_ranks", "1", given->where);
    fc_config_set(choice, "accelerator_ranks", "0", given->where);
    g_autoptr(fc_layout) chosen =
        fc_layout_new(choice, job->platform, stock, job->workload, (fc_layout_defaults){0}, NULL);
    g_autoptr(GArray) narrowed = chosen ? fc_layout_stock(chosen) : NULL;
    double ranks =
        fc_config_get(given, "accelerator_ranks") ? fc_stated(given, "accelerator_ranks", FC_COUNT) : -1;
    double threads = fc_stated(given, "accelerator_threads", FC_COUNT);
    bool has_any = false;
    for (guint i = 0; narrowed && i < narrowed->len; i++) {
        fc_nodes *nodes = &g_array_index(narrowed, fc_nodes, i);
        if (!is_accelerated(nodes))
            continue;
        if (ranks > nodes->accelerators ||
            threads * (ranks < 0 ? nodes->accelerators : ranks) > (double)nodes->type->cores)
            return NULL;
        nodes->accelerators = ranks < 0 ? nodes->accelerators : (int)ranks;
        has_any = has_any || nodes->accelerators > 0;
    }
    return has_any ? g_steal_pointer(&narrowed) : NULL;
}

/* Each part takes the next ranks that `offered` has in its module. */
static fc_layout *take_ranks(const fc_job *job, const fc_layout *offered, const char *where, GError **error) {
    const fc_part *end = job->demand.parts + job->demand.part_count;
    g_autoptr(fc_layout) layout = fc_layout_empty();
    int64_t taken[FC_MAX_MODULES] = {0};
    for (const fc_part *part = job->demand.parts; part < end;) {
        int module = module_of(job, part);
        int64_t ranks = 0;
        for (; part < end && module_of(job, part) == module; part++)
            ranks += part->ranks;
        int64_t room = fc_layout_add_from(layout, offered, module, taken[module], ranks);
        taken[module] += ranks;
        if (taken[module] <= room)
            continue;
        const char *name = job->platform ? job->platform->modules[module].name : NULL;
        fc_refuse(error, where, "the job needs %s ranks%s%s%s, but its layout places %s%s",
                  fc_thousands(taken[module]).text, name ? " in the module '" : "", name ? name : "",
                  name ? "'" : "", fc_thousands(room).text, name ? " there" : "");
        return NULL;
    }
    return g_steal_pointer(&layout);
}

static fc_layout *lay_out_in(const fc_job *job, fc_config *given, const GArray *stock, GError **error) {
    g_autoptr(fc_layout) offered =
        fc_layout_new(given, job->platform, stock, job->workload,
                      (fc_layout_defaults){.resident = fc_is_resident(&job->demand),
                                           .with_cores = fc_accelerator_ranks_compute(&job->demand)},
                      error);
    return offered ? take_ranks(job, offered, given->where, error) : NULL;
}

fc_layout *fc_parts_in_layout(const fc_job *job, fc_config *given, const GArray *stock, GError **error) {
    bool used[FC_MAX_MODULES] = {false};
    for (int part = 0; part < job->demand.part_count; part++)
        used[module_of(job, &job->demand.parts[part])] = true;
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(fc_nodes));
    for (int module = 0; module < FC_MAX_MODULES; module++)
        if (used[module])
            stock_of(stock, module, runs);
    g_autoptr(fc_config) spread = fc_config_copy(given);
    for (int i = 0; i < (spread->shape == FC_LIST ? fc_config_count(spread) : 1); i++) {
        fc_config *entry = spread->shape == FC_LIST ? fc_config_at(spread, i) : spread;
        if (entry->shape == FC_GROUP && !fc_config_get(entry, "accelerator_ranks"))
            fc_config_assume(entry, "cpu_ranks", "1", NULL);
    }
    fc_layout *layout = lay_out_in(job, spread, runs, NULL);
    /* A list may name the nodes of a module that this placement leaves unused. */
    layout = layout ? layout : lay_out_in(job, spread, stock, NULL);
    return layout ? layout : lay_out_in(job, given, stock, error);
}
