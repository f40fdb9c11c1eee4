/* Calls that start a message, or make all of one. */
#include "trace/record/recorder.h"

/* The communicator of each message that a matched probe has taken. */
static GHashTable *taken;

static const fc_known_comm *comm_with(int result, MPI_Comm comm, int peer) {
    return result == MPI_SUCCESS && peer != MPI_PROC_NULL ? fc_comm_known(comm) : NULL;
}

static void note_send(const fc_known_comm *comm, int to, int tag, int count, MPI_Datatype type) {
    if (comm)
        OTF2_EvtWriter_MpiSend(fc_recorder.events, NULL, fc_recorder.now_ns, (uint32_t)to, comm->id,
                               (uint32_t)tag, fc_bytes_of(count, type));
}

static int received(const fc_function *function, int result, const fc_known_comm *comm,
                    const MPI_Status *status) {
    fc_returned();
    if (comm)
        OTF2_EvtWriter_MpiRecv(fc_recorder.events, NULL, fc_recorder.now_ns, (uint32_t)status->MPI_SOURCE,
                               comm->id, (uint32_t)status->MPI_TAG, fc_bytes_received(status));
    return fc_leave(function, result);
}

#define SEND(name)                                                                                           \
    FC_WRAP(name, POINT2POINT, const void *buf, int count, MPI_Datatype datatype, int dest, int tag,         \
            MPI_Comm comm) {                                                                                 \
        bool on = fc_enter(&(name));                                                                         \
        int result = next_##name(buf, count, datatype, dest, tag, comm);                                     \
        if (on)                                                                                              \
            note_send(comm_with(result, comm, dest), dest, tag, count, datatype);                            \
        return on ? received(&(name), result, NULL, NULL) : result;                                          \
    }

SEND(Send)
SEND(Ssend)
SEND(Bsend)
SEND(Rsend)

static int started(const fc_function *function, int result, const fc_known_comm *comm,
                   const MPI_Request *request, fc_transfer transfer, bool persistent) {
    if (comm)
        transfer.comm = comm->id;
    if (result == MPI_SUCCESS && (comm || transfer.peer == MPI_PROC_NULL))
        fc_request_follow(*request, comm ? transfer : (fc_transfer){FC_TO_NOBODY}, persistent);
    return received(function, result, NULL, NULL);
}

#define START(name, buffer, way, mode, persistent)                                                           \
    FC_WRAP(name, POINT2POINT, buffer, int count, MPI_Datatype datatype, int peer, int tag, MPI_Comm comm,   \
            MPI_Request *request) {                                                                          \
        bool on = fc_enter(&(name));                                                                         \
        int result = next_##name(buf, count, datatype, peer, tag, comm, request);                            \
        return on ? started(&(name), result, comm_with(result, comm, peer), request,                         \
                            (fc_transfer){way, mode, 0, peer, tag, fc_bytes_of(count, datatype)},            \
                            persistent)                                                                      \
                  : result;                                                                                  \
    }

START(Isend, const void *buf, FC_SENDS, FC_STANDARD_SEND, false)
START(Issend, const void *buf, FC_SENDS, FC_SYNCHRONOUS_SEND, false)
START(Ibsend, const void *buf, FC_SENDS, FC_BUFFERED_SEND, false)
START(Irsend, const void *buf, FC_SENDS, FC_STANDARD_SEND, false)
START(Irecv, void *buf, FC_RECEIVES, 0, false)
START(Send_init, const void *buf, FC_SENDS, FC_STANDARD_SEND, true)
START(Ssend_init, const void *buf, FC_SENDS, FC_SYNCHRONOUS_SEND, true)
START(Bsend_init, const void *buf, FC_SENDS, FC_BUFFERED_SEND, true)
START(Rsend_init, const void *buf, FC_SENDS, FC_STANDARD_SEND, true)
START(Recv_init, void *buf, FC_RECEIVES, 0, true)

static MPI_Status *or_own(MPI_Status *status, MPI_Status *own) {
    return status == MPI_STATUS_IGNORE ? own : status;
}

FC_WRAP(Recv, POINT2POINT, void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
        MPI_Status *status) {
    MPI_Status *seen = or_own(status, &(MPI_Status){0});
    bool on = fc_enter(&Recv);
    int result = next_Recv(buf, count, datatype, source, tag, comm, seen);
    return on ? received(&Recv, result, comm_with(result, comm, source), seen) : result;
}

FC_WRAP(Sendrecv, POINT2POINT, const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest,
        int sendtag, void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
        MPI_Comm comm, MPI_Status *status) {
    MPI_Status *seen = or_own(status, &(MPI_Status){0});
    bool on = fc_enter(&Sendrecv);
    int result = next_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype,
                               source, recvtag, comm, seen);
    if (on)
        note_send(comm_with(result, comm, dest), dest, sendtag, sendcount, sendtype);
    return on ? received(&Sendrecv, result, comm_with(result, comm, source), seen) : result;
}

FC_WRAP(Sendrecv_replace, POINT2POINT, void *buf, int count, MPI_Datatype datatype, int dest, int sendtag,
        int source, int recvtag, MPI_Comm comm, MPI_Status *status) {
    MPI_Status *seen = or_own(status, &(MPI_Status){0});
    bool on = fc_enter(&Sendrecv_replace);
    int result = next_Sendrecv_replace(buf, count, datatype, dest, sendtag, source, recvtag, comm, seen);
    if (on)
        note_send(comm_with(result, comm, dest), dest, sendtag, count, datatype);
    return on ? received(&Sendrecv_replace, result, comm_with(result, comm, source), seen) : result;
}

/* ---- Probes, all of which poll the same target ---- */

/* Returns the message's communicator. */
static const fc_known_comm *note_found(int result, MPI_Comm handle, const MPI_Status *status) {
    const fc_known_comm *comm = comm_with(result, handle, status->MPI_SOURCE);
    if (comm) {
        OTF2_AttributeList_AddCommRef(fc_recorder.attributes, FC_OTF2_PROBED_COMM, comm->id);
        OTF2_AttributeList_AddUint64(fc_recorder.attributes, FC_OTF2_PROBED_SENDER,
                                     (uint64_t)status->MPI_SOURCE);
        OTF2_AttributeList_AddUint64(fc_recorder.attributes, FC_OTF2_PROBED_TAG, (uint64_t)status->MPI_TAG);
    }
    return comm;
}

FC_WRAP(Probe, POINT2POINT, int source, int tag, MPI_Comm comm, MPI_Status *status) {
    MPI_Status *seen = or_own(status, &(MPI_Status){0});
    bool on = fc_enter(&Probe);
    int result = next_Probe(source, tag, comm, seen);
    if (on)
        note_found(result, comm, seen);
    return on ? received(&Probe, result, NULL, NULL) : result;
}

static int probed(const fc_function *function, int result, bool found) {
    if (!found)
        return fc_poll_failed(0, result);
    fc_poll_succeeded(function, 0);
    return fc_leave(function, result);
}

FC_WRAP(Iprobe, POINT2POINT, int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status) {
    MPI_Status *seen = or_own(status, &(MPI_Status){0});
    bool on = fc_poll_enter();
    int result = next_Iprobe(source, tag, comm, flag, seen);
    if (on && result == MPI_SUCCESS && *flag)
        note_found(result, comm, seen);
    return on ? probed(&Iprobe, result, result == MPI_SUCCESS && *flag) : result;
}

static void keep_taken(MPI_Message message, const fc_known_comm *comm) {
    taken = taken ? taken : g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    if (comm)
        g_hash_table_insert(taken, g_memdup2(&(uint64_t){(uintptr_t)message}, sizeof(uint64_t)),
                            g_memdup2(comm, sizeof *comm));
}

static fc_known_comm *comm_of_taken(MPI_Message message) {
    g_autofree void *key = NULL;
    void *comm = NULL;
    if (taken)
        g_hash_table_steal_extended(taken, &(uint64_t){(uintptr_t)message}, &key, &comm);
    return comm;
}

FC_WRAP(Mprobe, POINT2POINT, int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status) {
    MPI_Status *seen = or_own(status, &(MPI_Status){0});
    bool on = fc_enter(&Mprobe);
    int result = next_Mprobe(source, tag, comm, message, seen);
    if (on)
        keep_taken(*message, note_found(result, comm, seen));
    return on ? received(&Mprobe, result, NULL, NULL) : result;
}

FC_WRAP(Improbe, POINT2POINT, int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
        MPI_Status *status) {
    MPI_Status *seen = or_own(status, &(MPI_Status){0});
    bool on = fc_poll_enter();
    int result = next_Improbe(source, tag, comm, flag, message, seen);
    if (on && result == MPI_SUCCESS && *flag)
        keep_taken(*message, note_found(result, comm, seen));
    return on ? probed(&Improbe, result, result == MPI_SUCCESS && *flag) : result;
}

FC_WRAP(Mrecv, POINT2POINT, void *buf, int count, MPI_Datatype type, MPI_Message *message,
        MPI_Status *status) {
    MPI_Status *seen = or_own(status, &(MPI_Status){0});
    bool on = fc_enter(&Mrecv);
    g_autofree fc_known_comm *comm = on ? comm_of_taken(*message) : NULL;
    int result = next_Mrecv(buf, count, type, message, seen);
    return on ? received(&Mrecv, result, comm, seen) : result;
}

FC_WRAP(Imrecv, POINT2POINT, void *buf, int count, MPI_Datatype type, MPI_Message *message,
        MPI_Request *request) {
    bool on = fc_enter(&Imrecv);
    g_autofree fc_known_comm *comm = on ? comm_of_taken(*message) : NULL;
    int result = next_Imrecv(buf, count, type, message, request);
    return on ? started(&Imrecv, result, comm, request, (fc_transfer){FC_RECEIVES}, false) : result;
}
