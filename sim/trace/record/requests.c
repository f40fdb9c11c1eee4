/* Requests, from their start to the call that completes them. */
#include "trace/record/recorder.h"

#include <string.h>

typedef struct {
    uint64_t id; /* 0 unless a message is under way */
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
    uint64_t held_until_ns; /* when those of them that are not followed were complete, if that is known */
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

static followed *oldest_of(MPI_Request request) {
    holder *held = holder_of(request);
    return held ? g_queue_peek_head(&held->requests) : NULL;
}

/* The name of the call shows the mode of a send, unless it is persistent. */
static void start(followed *request) {
    const fc_transfer *transfer = &request->transfer;
    request->id = transfer->way == FC_TO_NOBODY ? 0 : ++all.started;
    if (transfer->way == FC_SENDS && request->persistent && transfer->mode != FC_STANDARD_SEND)
        OTF2_AttributeList_AddUint64(fc_recorder.attributes, FC_OTF2_SEND_MODE, transfer->mode);
    if (transfer->way == FC_SENDS)
        OTF2_EvtWriter_MpiIsend(fc_recorder.events, fc_recorder.attributes, fc_recorder.now_ns,
                                (uint32_t)transfer->peer, transfer->comm, (uint32_t)transfer->tag,
                                transfer->bytes, request->id);
    else if (transfer->way == FC_RECEIVES)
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

static void drop(MPI_Request request) {
    holder *held = holder_of(request);
    g_free(g_queue_pop_head(&held->requests));
    if (held->requests.length == 0)
        g_hash_table_remove(all.holders, held);
}

static void end_message(followed *request, const MPI_Status *status) {
    if (request->id == 0)
        return;
    int cancelled = 0;
    PMPI_Test_cancelled(status, &cancelled);
    if (cancelled)
        OTF2_EvtWriter_MpiRequestCancelled(fc_recorder.events, NULL, fc_recorder.now_ns, request->id);
    else if (request->transfer.way == FC_SENDS)
        OTF2_EvtWriter_MpiIsendComplete(fc_recorder.events, NULL, fc_recorder.now_ns, request->id);
    else
        OTF2_EvtWriter_MpiIrecv(fc_recorder.events, NULL, fc_recorder.now_ns, (uint32_t)status->MPI_SOURCE,
                                request->transfer.comm, (uint32_t)status->MPI_TAG, fc_bytes_received(status),
                                request->id);
    request->id = 0;
}

/* Says that the present call waited for a request that is not followed. */
static void note_held(void) {
    if (!OTF2_AttributeList_TestAttributeByID(fc_recorder.attributes, FC_OTF2_HELD_UNTIL))
        OTF2_AttributeList_AddUint64(fc_recorder.attributes, FC_OTF2_HELD_UNTIL,
                                     all.held_until_ns > 0 ? all.held_until_ns : fc_recorder.now_ns);
}

static void complete(MPI_Request handle, const MPI_Status *status) {
    followed *request = oldest_of(handle);
    if (request)
        end_message(request, status);
    else if (handle != MPI_REQUEST_NULL)
        note_held();
    if (request && !request->persistent)
        drop(handle);
}

static int restarted(const fc_function *function, int result, int count, const MPI_Request *requests) {
    for (int i = 0; i < count && result == MPI_SUCCESS; i++)
        if (oldest_of(requests[i]))
            start(oldest_of(requests[i]));
    fc_returned();
    return fc_leave(function, result);
}

FC_WRAP(Start, POINT2POINT, MPI_Request *request) {
    FC_RETURN_RECORDED(Start, (request), restarted, 1, request);
}

FC_WRAP(Startall, POINT2POINT, int count, MPI_Request requests[]) {
    FC_RETURN_RECORDED(Startall, (count, requests), restarted, count, requests);
}

/* OTF2 marks the release of a send as it does its completion. */
FC_WRAP(Request_free, POINT2POINT, MPI_Request *request) {
    bool on = fc_enter(&Request_free);
    const followed *freed = on ? oldest_of(*request) : NULL;
    if (freed && freed->id > 0 && freed->transfer.way == FC_SENDS)
        OTF2_EvtWriter_MpiIsendComplete(fc_recorder.events, NULL, fc_recorder.now_ns, freed->id);
    if (freed)
        drop(*request);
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
    all.held_until_ns = 0;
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

/* The first request from `from` on that is followed, or is not, and is still under way. */
static int first_pending(int from, int count, bool is_followed) {
    for (int done = 1; from < count; from++)
        if (all.before[from] != MPI_REQUEST_NULL && (holder_of(all.before[from]) != NULL) == is_followed &&
            PMPI_Request_get_status(all.before[from], &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
            break;
    return from;
}

/* A replay keeps the time of the wait for requests that are not followed, and simulates the rest. So if the
 * messages take longer, it must know when the others were complete. */
static void time_unfollowed(int count) {
    int first = 0;
    while (first < count && (all.before[first] == MPI_REQUEST_NULL || holder_of(all.before[first])))
        first++;
    for (int message = 0; first < count && (message = first_pending(message, count, true)) < count;)
        if ((first = first_pending(first, count, false)) == count)
            all.held_until_ns = fc_clock_ns();
}

FC_WRAP(Waitall, POINT2POINT, int count, MPI_Request requests[], MPI_Status *statuses) {
    bool on = fc_enter(&Waitall);
    MPI_Status *seen = prepare(on, count, requests, statuses);
    if (on)
        time_unfollowed(count);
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

/* The request stays, and its wait then finds nothing to do. */
FC_WRAP(Request_get_status, POINT2POINT, MPI_Request request, int *flag, MPI_Status *status) {
    bool on = fc_poll_enter();
    MPI_Status *seen = prepare(on, 1, &request, status);
    int result = next_Request_get_status(request, flag, seen);
    if (!on || result != MPI_SUCCESS || !*flag || request == MPI_REQUEST_NULL)
        return on ? fc_poll_failed((uintptr_t)request, result) : result;
    followed *found = oldest_of(request);
    if (found && found->id == 0)
        return fc_poll_failed((uintptr_t)request, result);
    fc_poll_succeeded(&Request_get_status, (uintptr_t)request);
    if (found)
        end_message(found, seen);
    else
        note_held();
    return fc_leave(&Request_get_status, result);
}
