#include "job/parts.h"

#include "base/units.h"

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

void fc_room_add_modules(fc_room *room, const fc_job *job, const GArray *stock) {
    room->module_count = job->platform ? job->platform->module_count : 0;
    for (int module = 0; module < room->module_count; module++) {
        const char *name = job->platform->modules[module].name;
        g_strlcpy(room->modules[module].name, name ? name : "", sizeof room->modules[module].name);
        room->modules[module].nodes =
            MIN(stock_of(stock, module, NULL), job->launched > 0 ? job->launched : FC_MAX_NODES);
    }
}

/* Takes `count` nodes from `position` on. After the last node it starts again at the first. */
static void take(fc_layout *layout, const GArray *runs, int64_t position, int64_t count, int64_t sharers) {
    for (guint i = 0; count > 0; i = (i + 1) % runs->len) {
        fc_nodes nodes = g_array_index(runs, fc_nodes, i);
        int skipped = (int)MIN(position, nodes.count);
        position -= skipped;
        nodes.first += skipped;
        nodes.count = (int)MIN(nodes.count - skipped, count);
        count -= nodes.count;
        if (nodes.count > 0)
            fc_layout_add(layout, nodes, (fc_filling){1, MAX(nodes.type->cores / MAX(sharers, 1), 1), 0, 1});
    }
}

static bool refuse(const fc_job *job, const fc_config *settings, const fc_part *part, int64_t left,
                   int64_t all, GError **error) {
    const fc_config *key = part->key ? fc_config_get(settings, part->key) : NULL;
    const char *module = job->platform ? job->platform->modules[part->module].name : NULL;
    int64_t wanted = part->ranks + part->spare_nodes;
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
    int64_t taken[FC_MAX_MODULES] = {0};
    for (const fc_part *part = demand->parts; part < demand->parts + demand->part_count; part++)
        ranks[module_of(job, part)] += part->ranks;
    for (const fc_part *part = demand->parts; part < demand->parts + demand->part_count; part++) {
        int module = module_of(job, part);
        g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(fc_nodes));
        int64_t all = stock_of(stock, module, runs);
        bool shares =
            all == 1 && !fc_is_pooled(job) && ranks[module] <= g_array_index(runs, fc_nodes, 0).type->cores;
        int64_t left = fc_is_pooled(job) ? all : all - taken[module];
        if (!shares && part->ranks + part->spare_nodes > left) {
            refuse(job, settings, part, left, all, error);
            return NULL;
        }
        take(layout, runs, taken[module] % MAX(all, 1), part->ranks, shares ? ranks[module] : 1);
        taken[module] += part->ranks;
    }
    return g_steal_pointer(&layout);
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
    g_autoptr(fc_layout) offered = fc_layout_new(given, job->platform, stock, job->workload, error);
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
