/* What the workloads use of the runtime's messages, for a rank that is the only one and has no MPI. */
#include "validate/native/gpu/gpu.h"

fc_comm fc_comm_split(const fc_comm *parent, int colour, int key) {
    return *parent;
}

void fc_backend_collective(const fc_comm *comm, fc_collective_call call) {
}

/* It has nothing else to do meanwhile, so it waits for each offload at once, and holds no requests. */
fc_request *fc_offload(fc_rank *rank, const fc_call *call) {
    fc_compute_on_accelerator(rank, call);
    return NULL;
}

void fc_offload_watching(fc_rank *rank, const fc_call *call, fc_watch *watch) {
    fc_offload(rank, call);
}

void fc_wait_watching(fc_rank *rank, fc_request *request, fc_watch *watch) {
}

int fc_wait(fc_rank *rank, fc_request *request) {
    return FC_ANY_SOURCE;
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
