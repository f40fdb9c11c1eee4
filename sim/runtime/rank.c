/* A rank's identity and memory, and the blocking forms of messages. */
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

void fc_send(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes) {
    fc_wait(comm->rank, fc_isend(comm, to, tag, data, bytes));
}

int fc_recv(const fc_comm *comm, int from, int tag, fc_data data, int64_t bytes) {
    return fc_wait(comm->rank, fc_irecv(comm, from, tag, data, bytes));
}

void fc_exchange(const fc_comm *comm, int peer, int tag, fc_data out, int64_t out_bytes, fc_data in,
                 int64_t in_bytes) {
    fc_request *incoming = in_bytes > 0 ? fc_irecv(comm, peer, tag, in, in_bytes) : NULL;
    if (out_bytes > 0)
        fc_send(comm, peer, tag, out, out_bytes);
    fc_wait(comm->rank, incoming);
}

bool fc_poll(fc_watch *watch) {
    if (!watch || !watch->comm)
        return false;
    if (!fc_probe(watch->comm, watch->from, watch->tag))
        return true;
    watch->comm = NULL;
    watch->receive(watch->context);
    return false;
}
