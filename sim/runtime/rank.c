/* A rank's identity and memory. */
#include "runtime/backend.h"

void fc_rank_clear(fc_rank *rank) {
    g_slist_free_full(rank->memory, g_free);
}

const fc_comm *fc_world(const fc_rank *rank) {
    return &rank->world;
}

fc_place fc_place_of(const fc_rank *rank, int world_rank) {
    return rank->process->places[world_rank];
}

int fc_activity(fc_rank *rank, int activity) {
    int before = rank->activity;
    rank->activity = activity;
    return before;
}

uint64_t fc_seed(const fc_rank *rank) {
    return rank->process->seed;
}

void *fc_alloc(fc_rank *rank, size_t bytes) {
    rank->memory = g_slist_prepend(rank->memory, g_malloc0(MAX(bytes, 1)));
    return rank->memory->data;
}
