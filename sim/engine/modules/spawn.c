/* Spawning. A part's ranks are there from the start, asleep, and are woken once its start-up is paid for. */
#include "engine/modules/parts.h"
#include "engine/sampling/sampling.h"
#include "job/stock.h"

#include <string.h>

static void add_busy_time(const fc_sim_rank *rank, const fc_event *event) {
    fc_live_part *part = &rank->engine->parts->all[rank->common.part];
    if ((event->kind == FC_EVENT_KERNEL || event->kind == FC_EVENT_OFFLOAD) &&
        (part->nodes || !fc_is_pooled(rank->engine->job)))
        part->busy_s +=
            fc_event_count(&rank->engine->observers.run.cast, event) * (event->end_s - event->start_s);
}

static void parts_clear(void *record) {
    fc_parts *parts = record;
    for (int number = 0; number < parts->count; number++)
        g_free(parts->all[number].nodes);
    g_queue_clear(&parts->queue);
}

void fc_parts_init(fc_engine *engine) {
    const fc_demand *demand = &engine->job->demand;
    if (demand->part_count == 0)
        return;
    engine->on_record = add_busy_time;
    fc_live_part *all = fc_engine_alloc(engine, sizeof *all * (size_t)demand->part_count, NULL);
    fc_parts *parts = engine->parts = fc_engine_alloc(engine, sizeof *parts, parts_clear);
    *parts = (fc_parts){demand->part_count, all,
                        fc_engine_alloc(engine, (size_t)engine->platform->node_count, NULL)};
    memset(parts->taken, true, (size_t)engine->platform->node_count);
    g_autoptr(GArray) stock =
        fc_stock_new(engine->platform, engine->job->accelerated, engine->job->leave_out);
    for (guint i = 0; i < stock->len; i++) {
        const fc_nodes *nodes = &g_array_index(stock, fc_nodes, i);
        memset(parts->taken + nodes->first, false, (size_t)nodes->count);
        parts->free[nodes->type->module] += nodes->count;
    }
    fc_sim_rank *rank = engine->ranks;
    for (int number = 0; number < parts->count; number++) {
        const fc_part *plan = &demand->parts[number];
        fc_group *own = plan->spawned ? fc_group_new(engine, (int)plan->ranks) : NULL;
        parts->all[number] =
            (fc_live_part){plan, rank, .first_s = fc_is_pooled(engine->job) || plan->spawned ? -1 : 0};
        for (int me = 0; me < plan->ranks; me++, rank++) {
            rank->common.part = number;
            rank->finished = plan->spawned;
            if (!own)
                continue;
            own->world[me] = rank->id;
            rank->common.world = (fc_comm){&rank->common, own, me, own->size};
        }
    }
}

/* Each side's group lists the other side. They are kept for as long as the same ranks spawn the part. */
static void introduce(fc_engine *engine, fc_live_part *part, const fc_group *parents) {
    const fc_group *known = part->towards_parents;
    if (known && known->size == parents->size &&
        memcmp(known->world, parents->world, sizeof(int) * (size_t)known->size) == 0)
        return;
    const fc_group *children = part->ranks->common.world.group;
    fc_group *up = part->towards_parents = fc_group_new(engine, parents->size);
    fc_group *down = part->towards_children = fc_group_new(engine, children->size);
    memcpy(up->world, parents->world, sizeof(int) * (size_t)up->size);
    memcpy(down->world, children->world, sizeof(int) * (size_t)down->size);
    up->twin = down;
    down->twin = up;
    down->part = part->ranks->common.part;
}

static fc_live_part *claimed_part(const fc_sync_point *point) {
    return &point->engine->parts->all[fc_claim_of(point)->parts[0]];
}

static void start(fc_sync_point *point) {
    fc_engine *engine = point->engine;
    fc_live_part *part = claimed_part(point);
    introduce(engine, part, point->group);
    part->spawns++;
    part->alive = (int)part->plan->ranks;
    for (fc_sim_rank *rank = part->ranks; rank < part->ranks + part->plan->ranks; rank++) {
        double absent_s = rank->clock_s;
        rank->clock_s = fc_clock(engine);
        fc_record(rank, &(fc_event){.kind = FC_EVENT_ABSENT, .cause = fc_mark_now(point->members[0].rank)},
                  absent_s);
        rank->common.parents = (fc_comm){&rank->common, part->towards_parents, rank->common.world.me,
                                         part->towards_parents->size};
        rank->finished = false;
        fc_wake(rank);
    }
    fc_sync_release(point);
}

static void pay_for_start(fc_sync_point *point) {
    const fc_live_part *part = claimed_part(point);
    const fc_network *module = &point->engine->platform->modules[part->ranks->type->module];
    fc_sync_continue(
        point, fc_clock(point->engine) + module->spawn_s + module->spawn_rank_s * (double)part->plan->ranks,
        start);
}

static void find_nodes(fc_sync_point *point) {
    fc_live_part *part = claimed_part(point);
    part->until_release = !part->nodes;
    if (!part->plan->spawned || part->alive > 0)
        fc_misuse(point->members[0].rank, "spawns '%s', which %s", part->plan->name,
                  part->plan->spawned ? "is already running" : "is not marked as `spawned`");
    (part->until_release ? fc_pool_claim : pay_for_start)(point);
}

fc_comm fc_spawn(const fc_comm *parents, int part) {
    fc_sim_rank *rank = fc_sim(parents->rank);
    fc_claim_join(parents, &(fc_claim){&part, 1, pay_for_start}, "spawn", find_nodes);
    fc_group *children = rank->engine->parts->all[part].towards_children;
    return (fc_comm){parents->rank, children, parents->me, children->size};
}

static void end(fc_engine *engine, fc_live_part *part, bool waited) {
    fc_sync_point *point = g_steal_pointer(&part->releasing);
    for (int position = 0; waited && position < point->size; position++)
        ((fc_claim *)point->members[position].record)->cause = fc_mark_hold(part->last_end);
    if (part->until_release)
        fc_pool_give_back(engine, part);
    fc_sync_release(point);
}

static void await_end(fc_sync_point *point) {
    fc_live_part *part = claimed_part(point);
    part->releasing = point;
    if (part->alive == 0)
        end(point->engine, part, false);
}

void fc_release(const fc_comm *parents, const fc_comm *children) {
    fc_claim_join(parents, &(fc_claim){&children->group->part, 1}, "release a spawned part", await_end);
}

void fc_spawned_serve(fc_sim_rank *rank) {
    fc_engine *engine = rank->engine;
    const fc_job *job = engine->job;
    fc_live_part *part = &engine->parts->all[rank->common.part];
    for (;;) {
        job->workload->run(job->workload->prepare(&rank->common, job->settings));
        fc_check_outside_sample(rank);
        fc_catch_up(rank);
        fc_rank_clear(&rank->common);
        rank->placed_bytes = 0;
        rank->finished = true;
        fc_mark_release(engine->path, part->last_end);
        part->last_end = fc_mark_now(rank);
        if (--part->alive == 0 && part->releasing)
            end(engine, part, true);
        fc_sleep(rank);
    }
}
