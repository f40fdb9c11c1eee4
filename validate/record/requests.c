/* Requests, from their start to the call that completes them. */
#include "validate/record/recorder.h"

#include <string.h>

typedef struct {
    uint64_t id; /* 0 while a persistent one is inactive */
    fc_transfer transfer;
    bool persistent;
} followed;

/* Open MPI gives one handle to all sends that were complete at once, so a handle has a queue. */
typedef struct {
    uint64_t handle;
    GQueue requests;
} holder;

static struct {
    GHashTable *holders;
    uint64_t started;
    MPI_Request *before; /* the handles that the present call was given */
    MPI_Status *statuses;
    int room;
} all;

static void free_holder(void *memory) {
    g_queue_clear_full(&((holder *)memory)->requests, g_free);
    g_free(memory);
}

static holder *holder_of(MPI_Request request) {
    all.holders =
        all.holders ? all.holders : g_hash_table_new_full(g_int64_hash, g_int64_equal, free_holder, NULL);
    return g_hash_table_lookup(all.holders, &(uint64_t){(uintptr_t)request});
}

static void start(followed *request) {
    const fc_transfer *transfer = &request->transfer;
    request->id = ++all.started;
    if (transfer->sends)
        OTF2_EvtWriter_MpiIsend(fc_recorder.events, NULL, fc_recorder.now_ns, (uint32_t)transfer->peer,
                                transfer->comm, (uint32_t)transfer->tag, transfer->bytes, request->id);
    else
        OTF2_EvtWriter_MpiIrecvRequest(fc_recorder.events, NULL, fc_recorder.now_ns, request->id);
}

void fc_request_follow(MPI_Request request, fc_transfer transfer, bool persistent) {
    holder *held = holder_of(request);
    if (!held)
        g_hash_table_add(all.holders, held = g_memdup2(&(holder){(uintptr_t)request}, sizeof *held));
    g_queue_push_tail(&held->requests, g_memdup2(&(followed){0, transfer, persistent}, sizeof(followed)));
    if (!persistent)
        start(g_queue_peek_tail(&held->requests));
}

void fc_requests_end(void) {
    g_clear_pointer(&all.holders, g_hash_table_unref);
}

static void drop(holder *held) {
    g_free(g_queue_pop_head(&held->requests));
    if (held->requests.length == 0)
        g_hash_table_remove(all.holders, held);
}

static void complete(MPI_Request handle, const MPI_Status *status) {
    holder *held = holder_of(handle);
    followed *request = held ? g_queue_peek_head(&held->requests) : NULL;
    if (!request || request->id == 0)
        return;
    int cancelled = 0;
    PMPI_Test_cancelled(status, &cancelled);
    if (cancelled)
        OTF2_EvtWriter_MpiRequestCancelled(fc_recorder.events, NULL, fc_recorder.now_ns, request->id);
    else if (request->transfer.sends)
        OTF2_EvtWriter_MpiIsendComplete(fc_recorder.events, NULL, fc_recorder.now_ns, request->id);
    else
        OTF2_EvtWriter_MpiIrecv(fc_recorder.events, NULL, fc_recorder.now_ns, (uint32_t)status->MPI_SOURCE,
                                request->transfer.comm, (uint32_t)status->MPI_TAG, fc_bytes_received(status),
                                request->id);
    request->id = 0;
    if (!request->persistent)
        drop(held);
}

static int restarted(const fc_function *function, int result, int count, const MPI_Request *requests) {
    for (int i = 0; i < count && result == MPI_SUCCESS; i++)
        if (holder_of(requests[i]))
            start(g_queue_peek_head(&holder_of(requests[i])->requests));
    fc_returned();
    return fc_leave(function, result);
}

FC_WRAP(Start, POINT2POINT, MPI_Request *request) {
    bool on = fc_enter(&Start);
    int result = next_Start(request);
    return on ? restarted(&Start, result, 1, request) : result;
}

FC_WRAP(Startall, POINT2POINT, int count, MPI_Request requests[]) {
    bool on = fc_enter(&Startall);
    int result = next_Startall(count, requests);
    return on ? restarted(&Startall, result, count, requests) : result;
}

FC_WRAP(Request_free, POINT2POINT, MPI_Request *request) {
    bool on = fc_enter(&Request_free);
    if (on && holder_of(*request))
        drop(holder_of(*request));
    int result = next_Request_free(request);
    return on ? restarted(&Request_free, result, 0, NULL) : result;
}

/* ---- Waits and tests ---- */

static void make_room(int count) {
    all.room = 2 * count + 1;
    all.before = g_renew(MPI_Request, all.before, (size_t)all.room);
    all.statuses = g_renew(MPI_Status, all.statuses, (size_t)all.room);
}

/* Keeps the handles, which MPI overwrites, and returns the statuses that it is to fill. */
static inline MPI_Status *prepare(bool on, int count, const MPI_Request *requests, MPI_Status *statuses) {
    if (!on || count < 0)
        return statuses;
    if (G_UNLIKELY(count >= all.room))
        make_room(count);
    for (int i = 0; i < count; i++)
        all.before[i] = requests[i];
    return statuses == MPI_STATUSES_IGNORE ? all.statuses : statuses;
}

/* `count` requests are complete: those at `indices`, or the first ones. */
static int completed(const fc_function *function, int result, int count, const int *indices,
                     const MPI_Status *statuses) {
    for (int i = 0; i < count && result == MPI_SUCCESS; i++)
        if (!indices || indices[i] != MPI_UNDEFINED)
            complete(all.before[indices ? indices[i] : i], &statuses[i]);
    return fc_leave(function, result);
}

static int waited(const fc_function *function, int result, int count, const int *indices,
                  const MPI_Status *statuses) {
    fc_returned();
    return completed(function, result, count, indices, statuses);
}

/* A test of requests that are all null is no success. */
static inline int tested(const fc_function *function, int result, const MPI_Request *requests, int count,
                         const int *indices, const MPI_Status *statuses) {
    bool any = false;
    for (int i = 0; i < count && !any; i++)
        any = indices ? indices[i] != MPI_UNDEFINED : all.before[i] != MPI_REQUEST_NULL;
    if (!any)
        return fc_poll_failed((uintptr_t)requests, result);
    fc_poll_succeeded(function, (uintptr_t)requests);
    return completed(function, result, count, indices, statuses);
}

FC_WRAP(Wait, POINT2POINT, MPI_Request *request, MPI_Status *status) {
    bool on = fc_enter(&Wait);
    MPI_Status *seen = prepare(on, 1, request, status);
    int result = next_Wait(request, seen);
    return on ? waited(&Wait, result, 1, NULL, seen) : result;
}

FC_WRAP(Waitall, POINT2POINT, int count, MPI_Request requests[], MPI_Status *statuses) {
    bool on = fc_enter(&Waitall);
    MPI_Status *seen = prepare(on, count, requests, statuses);
    int result = next_Waitall(count, requests, seen);
    return on ? waited(&Waitall, result, count, NULL, seen) : result;
}

FC_WRAP(Waitany, POINT2POINT, int count, MPI_Request requests[], int *index, MPI_Status *status) {
    bool on = fc_enter(&Waitany);
    MPI_Status *seen = prepare(on, count, requests, status);
    int result = next_Waitany(count, requests, index, seen);
    return on ? waited(&Waitany, result, 1, index, seen) : result;
}

FC_WRAP(Waitsome, POINT2POINT, int count, MPI_Request requests[], int *outcount, int indices[],
        MPI_Status statuses[]) {
    bool on = fc_enter(&Waitsome);
    MPI_Status *seen = prepare(on, count, requests, statuses);
    int result = next_Waitsome(count, requests, outcount, indices, seen);
    return on ? waited(&Waitsome, result, *outcount, indices, seen) : result;
}

FC_WRAP(Test, POINT2POINT, MPI_Request *request, int *flag, MPI_Status *status) {
    bool on = fc_poll_enter();
    MPI_Status *seen = prepare(on, 1, request, status);
    int result = next_Test(request, flag, seen);
    return on ? tested(&Test, result, request, *flag != 0, NULL, seen) : result;
}

FC_WRAP(Testall, POINT2POINT, int count, MPI_Request requests[], int *flag, MPI_Status statuses[]) {
    bool on = fc_poll_enter();
    MPI_Status *seen = prepare(on, count, requests, statuses);
    int result = next_Testall(count, requests, flag, seen);
    return on ? tested(&Testall, result, requests, *flag ? count : 0, NULL, seen) : result;
}

FC_WRAP(Testany, POINT2POINT, int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status) {
    bool on = fc_poll_enter();
    MPI_Status *seen = prepare(on, count, requests, status);
    int result = next_Testany(count, requests, index, flag, seen);
    return on ? tested(&Testany, result, requests, *flag != 0, index, seen) : result;
}

FC_WRAP(Testsome, POINT2POINT, int count, MPI_Request requests[], int *outcount, int indices[],
        MPI_Status statuses[]) {
    bool on = fc_poll_enter();
    MPI_Status *seen = prepare(on, count, requests, statuses);
    int result = next_Testsome(count, requests, outcount, indices, seen);
    return on ? tested(&Testsome, result, requests, *outcount, indices, seen) : result;
}
