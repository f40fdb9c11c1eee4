/* Which part holds which nodes, and what that adds up to. Outside a pooled job each has its own. */
#include "engine/gpu/device.h"
#include "engine/modules/parts.h"

enum { CLAIM_TAG = -2 };

static int64_t nodes_of(const fc_live_part *part) {
    return fc_part_nodes(part->plan) + part->plan->spare_nodes;
}

/* A job's own layout may have put it elsewhere than it asked. */
static int module_of(const fc_live_part *part) {
    return part->plan->ranks > 0 ? part->ranks->type->module : part->plan->module;
}

static void move_to(fc_sim_rank *rank, int node) {
    const fc_platform *platform = rank->engine->platform;
    rank->place.node = node;
    rank->type = fc_type_of(platform, node);
    rank->speed = fc_slowest_socket(platform, node) * rank->speed_seen;
    if (rank->device)
        rank->device = fc_device_of(rank);
    else
        rank->place.threads = (int)rank->type->cores;
}

/* The lowest free nodes of its module. */
static void take(fc_engine *engine, fc_live_part *part) {
    const fc_platform *platform = engine->platform;
    part->nodes = g_new(int, (size_t)nodes_of(part) + 1);
    part->held_from_s = fc_clock(engine);
    part->first_s = part->first_s < 0 ? fc_clock(engine) : part->first_s;
    if (!fc_is_pooled(engine->job))
        return;
    engine->parts->free[part->plan->module] -= nodes_of(part);
    for (int node = 0, found = 0; found < nodes_of(part); node++) {
        if (engine->parts->taken[node] || fc_type_of(platform, node)->module != part->plan->module)
            continue;
        engine->parts->taken[part->nodes[found] = node] = true;
        int64_t on_a_node = MAX(part->plan->accelerators, 1);
        for (int64_t me = found * on_a_node; me < MIN((found + 1) * on_a_node, part->plan->ranks); me++)
            move_to(&part->ranks[me], node);
        found++;
    }
}

/* Claims are served in order: one that has to wait holds up the later ones for the same modules. */
static void grant(fc_engine *engine) {
    fc_parts *parts = engine->parts;
    unsigned closed = 0;
    for (GList *link = parts->queue.head, *next = NULL; link; link = next) {
        fc_sync_point *point = link->data;
        const fc_claim *claim = fc_claim_of(point);
        int64_t wanted[FC_MAX_MODULES] = {0};
        unsigned modules = 0;
        bool fits = true;
        next = link->next;
        for (int i = 0; i < claim->count && fc_is_pooled(engine->job); i++) {
            const fc_live_part *part = &parts->all[claim->parts[i]];
            modules |= 1U << (unsigned)part->plan->module;
            fits = (wanted[part->plan->module] += nodes_of(part)) <= parts->free[part->plan->module] && fits;
        }
        if (!fits || modules & closed) {
            closed |= modules;
            continue;
        }
        g_queue_delete_link(&parts->queue, link);
        parts->all[claim->parts[0]].waited_s += fc_clock(engine) - claim->since_s;
        for (int i = 0; i < claim->count; i++)
            if (!parts->all[claim->parts[i]].nodes)
                take(engine, &parts->all[claim->parts[i]]);
        claim->granted(point);
    }
}

static void line_up(fc_sync_point *point) {
    fc_claim_of(point)->since_s = fc_clock(point->engine);
    g_queue_push_tail(&point->engine->parts->queue, point);
    grant(point->engine);
}

void fc_pool_claim(fc_sync_point *point) {
    if (fc_is_pooled(point->engine->job))
        fc_sync_take_turn(point, line_up);
    else
        line_up(point);
}

static void grant_freed(fc_timer *timer) {
    fc_parts *parts = FC_OWNER(timer, fc_parts, timer);
    parts->has_freed = false;
    grant(parts->all->ranks->engine);
}

/* The next claim chooses among all the nodes that come free at this time. */
void fc_pool_give_back(fc_engine *engine, fc_live_part *part) {
    if (!part->nodes)
        return;
    for (int i = 0; fc_is_pooled(engine->job) && i < nodes_of(part); i++) {
        engine->parts->taken[part->nodes[i]] = false;
        engine->parts->free[part->plan->module]++;
    }
    g_clear_pointer(&part->nodes, g_free);
    part->held_s += fc_clock(engine) - part->held_from_s;
    part->last_s = fc_clock(engine);
    if (!engine->parts->has_freed)
        fc_take_turn(engine->ranks, &engine->parts->timer, grant_freed);
    engine->parts->has_freed = true;
}

void fc_claim_join(const fc_comm *comm, fc_claim *claim, const char *purpose, fc_sync_handler *on_complete) {
    fc_sim_rank *rank = fc_sim(comm->rank);
    for (int i = 0; i < claim->count; i++)
        fc_check_part(comm->rank, claim->parts[i]);
    double start_s = rank->clock_s;
    fc_sync_join(comm, CLAIM_TAG, comm->size, comm->me, claim, purpose, on_complete);
    fc_record(rank, &(fc_event){.kind = FC_EVENT_SPAWN, .tag = claim->parts[0], .cause = claim->cause},
              start_s);
}

void fc_reserve(const fc_comm *comm, const int *parts, int count) {
    fc_claim_join(comm, &(fc_claim){parts, count, fc_sync_release}, "be given nodes", fc_pool_claim);
}

static void give_back(fc_sync_point *point) {
    const fc_claim *claim = fc_claim_of(point);
    for (int i = 0; i < claim->count; i++)
        fc_pool_give_back(point->engine, &point->engine->parts->all[claim->parts[i]]);
    fc_sync_release(point);
}

void fc_give_back(const fc_comm *comm, const int *parts, int count) {
    fc_claim_join(comm, &(fc_claim){parts, count}, "give nodes back", give_back);
}

/* A part that never gave its nodes back has them to the end. Sampled loops stretch that time. */
static fc_part_use describe(const fc_engine *engine, const fc_live_part *part, double end_s) {
    const fc_time_map *map = &engine->observers.run.map;
    bool keeps = part->nodes || (!part->plan->spawned && !fc_is_pooled(engine->job));
    double first_s = fc_time_map_at(map, MAX(part->first_s, 0));
    double last_s = keeps ? end_s : fc_time_map_at(map, part->last_s);
    double held_s = part->spawns > 1 && !keeps ? part->held_s : last_s - first_s;
    return (fc_part_use){part->plan->name,
                         engine->platform->modules[module_of(part)].name,
                         nodes_of(part),
                         part->spawns,
                         first_s,
                         last_s,
                         part->waited_s,
                         held_s,
                         part->busy_s / (double)(MAX(nodes_of(part), 1) * MAX(part->plan->accelerators, 1))};
}

void fc_parts_report(const fc_engine *engine, fc_result *run) {
    const fc_platform *platform = engine->platform;
    double end_s = MAX(run->time_s, 1e-15);
    double held_s[FC_MAX_MODULES] = {0};
    double busy_s[FC_MAX_MODULES] = {0};
    double waiting_s = 0;
    FC_LIST_RESERVE(run, run->parts, engine->parts->count);
    for (const fc_live_part *part = engine->parts->all; part < engine->parts->all + engine->parts->count;
         part++) {
        if (nodes_of(part) == 0)
            continue;
        fc_part_use entry = FC_LIST_ADD(run->parts) = describe(engine, part, end_s);
        double nodes =
            (double)nodes_of(part) * (part->plan->ranks > 0 && part->plan->accelerators == 0
                                          ? part->ranks->place.threads / (double)part->ranks->type->cores
                                          : 1);
        held_s[module_of(part)] += nodes * entry.held_s;
        busy_s[module_of(part)] += nodes * entry.busy_s;
        waiting_s += part->waited_s;
    }
    FC_LIST_RESERVE(run, run->modules, platform->module_count);
    for (int i = 0; i < platform->module_count; i++) {
        double all_s = platform->modules[i].node_count * end_s;
        FC_LIST_ADD(run->modules) = (fc_module_use){
            platform->modules[i].name, platform->modules[i].node_count, held_s[i] / all_s, busy_s[i] / all_s};
    }
    if (fc_is_pooled(engine->job)) {
        run->waiting_s = waiting_s;
        run->utilisation = run->modules.items[run->modules.count - 1].utilisation;
    }
}
