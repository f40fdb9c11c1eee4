/* A rank's identity and memory. */
#include "runtime/misuse.h"

void fc_rank_clear(fc_rank *rank) {
    fc_collectives_clear(rank);
    g_clear_pointer(&rank->queue.requests, g_ptr_array_unref);
    g_slist_free_full(g_steal_pointer(&rank->memory), g_free);
}

const fc_comm *fc_world(const fc_rank *rank) {
    return &rank->world;
}

fc_place fc_place_of(const fc_rank *rank, int world_rank) {
    return rank->process->places[rank->id - rank->world.me + world_rank];
}

int fc_part_of(const fc_rank *rank) {
    return rank->part;
}

const fc_comm *fc_parents(const fc_rank *rank) {
    return rank->parents.rank ? &rank->parents : NULL;
}

int fc_module_named(const fc_room *room, const char *name, int otherwise) {
    if (!name || room->module_count == 0)
        return otherwise;
    for (int module = 0; module < room->module_count; module++)
        if (g_str_equal(room->modules[module].name, name))
            return module;
    return -1;
}

void fc_part_accelerate(fc_part *part, fc_room *room) {
    if (part->ranks == 0 || room->modules[part->module].accelerated_nodes < part->ranks)
        return;
    room->modules[part->module].accelerated_nodes -= part->ranks;
    part->accelerators = room->modules[part->module].accelerators;
    part->ranks *= part->accelerators;
}

int fc_activity(fc_rank *rank, int activity) {
    int count = fc_backend_limits(rank).activities;
    if (activity < 0 || activity >= count)
        fc_misused(rank, "gave fc_activity %d, but there are %d activities", activity, count);
    int before = rank->activity;
    rank->activity = activity;
    return before;
}

void fc_stage(fc_rank *rank, int stage) {
    int count = fc_backend_limits(rank).stages;
    if (stage >= count)
        fc_misused(rank, "gave fc_stage %d, but there are %d stages", stage, count);
    rank->stage = MAX(stage, -1) + 1;
}

uint64_t fc_seed(const fc_rank *rank) {
    return rank->process->seed;
}

void *fc_alloc(fc_rank *rank, size_t bytes) {
    rank->memory = g_slist_prepend(rank->memory, g_malloc0(MAX(bytes, 1)));
    return rank->memory->data;
}

fc_data fc_bulk(fc_rank *rank, int64_t bytes) {
    return fc_bulk_in(rank, bytes, rank->home);
}
