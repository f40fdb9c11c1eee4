/* The blocking forms of messages. */
#include "flopcast/flopcast.h"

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
