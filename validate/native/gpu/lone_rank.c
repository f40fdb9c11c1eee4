/* What the workloads use of the runtime's messages, for a rank that is the only one and has no MPI. */
#include "validate/native/gpu/gpu.h"

fc_comm fc_comm_split(const fc_comm *parent, int colour, int key) {
    return *parent;
}

fc_agreement fc_backend_collective(const fc_comm *comm, fc_signature call, bool on_gpus) {
    static fc_node_map *map;
    if (!map)
        map = fc_node_map_new(comm->rank->process->places, &(int){0}, 1);
    return (fc_agreement){call.bytes, on_gpus, 0, map};
}

bool fc_backend_collect(fc_pending *collective) {
    return false;
}

/* It has nothing else to do meanwhile, so it waits for each offload at once, and holds no requests. */
fc_request *fc_offload(fc_rank *rank, const fc_call *call) {
    fc_compute_on_accelerator(rank, call);
    return NULL;
}

fc_request *fc_backend_queue(fc_rank *rank, const fc_call *call) {
    fc_compute(rank, call);
    return NULL;
}

void fc_wait_for_message(const fc_comm *comm, int from, int tag) {
    fc_irecv(comm, from, tag, fc_control(NULL), 0);
}

void fc_offload_watching(fc_rank *rank, const fc_call *call, fc_watch *watch) {
    fc_offload(rank, call);
}

void fc_wait_watching(fc_rank *rank, fc_request *request, fc_watch *watch) {
}

int fc_wait(fc_rank *rank, fc_request *request) {
    return FC_ANY_SOURCE;
}

int fc_wait_any(fc_rank *rank, fc_request *const *requests, int count) {
    return 0;
}

bool fc_test(fc_rank *rank, fc_request *request) {
    return true;
}

bool fc_probe(const fc_comm *comm, int from, int tag) {
    return false;
}

fc_request *fc_isend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes) {
    fc_misused(comm->rank, "sends a message, but it is the only rank");
}

fc_request *fc_irecv(const fc_comm *comm, int from, int tag, fc_data data, int64_t bytes) {
    fc_misused(comm->rank, "expects a message, but it is the only rank");
}

fc_request *fc_issend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes) {
    return fc_isend(comm, to, tag, data, bytes);
}
