/* Messages and communicators, on MPI. */
#include "base/pool.h"
#include "kernels/libraries.h"
#include "validate/native/state.h"

#include <limits.h>

/* Open MPI 5's launcher may drop what it has not yet passed on, which is the reason for the stop. */
static void stop_all(void) {
    g_usleep(G_USEC_PER_SEC / 10);
    MPI_Abort(MPI_COMM_WORLD, FC_ERROR_RUN);
}

static bool is_truncation(int code) {
    int class = MPI_SUCCESS;
    MPI_Error_class(code, &class);
    return class == MPI_ERR_TRUNCATE;
}

/* Every error is fatal, but for the one that fc_wait names. */
static void on_error(MPI_Comm *mpi, int *code, ...) { // NOLINT(readability-non-const-parameter): MPI's type
    if (is_truncation(*code))
        return;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(*code, text, &(int){0});
    (void)fprintf(stderr, "flopcast-native: %s\n", text);
    stop_all();
}

fc_comm fc_native_comm(fc_rank *rank, MPI_Comm mpi) {
    fc_comm comm = {.rank = rank};
    MPI_Comm_rank(mpi, &comm.me);
    int inter = 0;
    MPI_Comm_test_inter(mpi, &inter);
    (inter ? MPI_Comm_remote_size : MPI_Comm_size)(mpi, &comm.size);
    comm.group = g_malloc(sizeof(fc_group) + sizeof(int) * (size_t)comm.size);
    *comm.group = (fc_group){mpi, inter};
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(mpi, handler);
    MPI_Errhandler_free(&handler);
    MPI_Allgather(&rank->id, 1, MPI_INT, comm.group->world, 1, MPI_INT, mpi);
    fc_native(rank)->groups = g_slist_prepend(fc_native(rank)->groups, comm.group);
    return comm;
}

fc_rank *fc_native_rank_new(MPI_Comm mpi, fc_process process, int first, fc_native_access access) {
    fc_native_rank *rank = fc_native_rank_alloc(process, access);
    MPI_Comm_rank(mpi, &rank->common.id);
    rank->common.id += first;
    rank->stop_others = stop_all;
    rank->common.world = fc_native_comm(&rank->common, mpi);
    fc_kernel_threads(process.places[rank->common.id].threads);
    return &rank->common;
}

static void free_group(void *group) {
    fc_ledger_free(((fc_group *)group)->ledger);
    g_free(((fc_group *)group)->map);
    if (((fc_group *)group)->mpi != MPI_COMM_NULL)
        MPI_Comm_free(&((fc_group *)group)->mpi);
    g_free(group);
}

char *fc_native_rank_free(fc_rank *rank) {
    if (fc_native(rank)->job)
        fc_native_settle(rank);
    g_slist_free_full(fc_native(rank)->groups, free_group);
    return fc_native_rank_release(fc_native(rank));
}

fc_comm fc_comm_split(const fc_comm *parent, int colour, int key) {
    MPI_Comm mpi = MPI_COMM_NULL;
    fc_native_barrier(parent);
    MPI_Comm_split(parent->group->mpi, colour, key, &mpi);
    return fc_native_comm(parent->rank, mpi);
}

/* MPI counts in int, so a longer message goes as one element of a type made for it. */
typedef struct {
    int count;
    MPI_Datatype type;
} extent;

static extent extent_of(int64_t bytes) {
    enum { CHUNK = 1 << 30 };
    if (bytes <= INT_MAX)
        return (extent){(int)bytes, MPI_BYTE};
    MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_BYTE};
    MPI_Type_contiguous(CHUNK, MPI_BYTE, &parts[0]);
    extent whole = {1, MPI_DATATYPE_NULL};
    MPI_Type_create_struct(2, (int[]){(int)(bytes / CHUNK), (int)(bytes % CHUNK)},
                           (MPI_Aint[]){0, bytes - bytes % CHUNK}, parts, &whole.type);
    MPI_Type_commit(&whole.type);
    MPI_Type_free(&parts[0]);
    return whole;
}

static void extent_clear(extent *size) {
    if (size->type != MPI_BYTE)
        MPI_Type_free(&size->type);
}

/* A request's memory stays after its wait, so that a second wait can be told. Host threads offload too. */
static fc_pool pool;
G_LOCK_DEFINE_STATIC(pool);

fc_request *fc_native_request_new(const fc_request *like) {
    G_LOCK(pool);
    fc_request *request = fc_pool_take(&pool, sizeof *request);
    G_UNLOCK(pool);
    *request = *like;
    request->open = true;
    return request;
}

static void request_free(fc_request *request) {
    request->open = false;
    g_free(request->staged);
    G_LOCK(pool);
    fc_pool_return(&pool, request);
    G_UNLOCK(pool);
}

void fc_native_check_receives(fc_rank *rank) {
    for (const GSList *each = pool.all; each; each = each->next) {
        const fc_request *request = each->data;
        if (request->open && request->event.kind == FC_EVENT_RECEIVE)
            fc_misused(rank, FC_NEVER_WAITS, request->event.tag);
    }
}

/* The event of a message from or to an accelerator's memory names the transfer as its kernel. */
static fc_request *request_new(const fc_comm *comm, fc_data data, fc_event event) {
    if (fc_memory_of(comm->rank, data) == FC_IN_ACCELERATOR)
        event.kernel = FC_TRANSFER_SLOT;
    if (!comm->group->inter)
        fc_native(comm->rank)->unreceived += event.kind == FC_EVENT_SEND ? 1 : -1;
    return fc_native_request_new(&(fc_request){.event = event, .group = comm->group});
}

/* MPI may know nothing of a GPU's memory, and neither its copies between processes nor a NIC can reach that.
 * So such a message passes through a buffer on the host. */
static bool is_staged(fc_rank *rank, fc_data data, int64_t bytes) {
    return data.memory == FC_IN_ACCELERATOR && bytes > 0 && fc_native(rank)->access.backend->copy;
}

static void copy(fc_rank *rank, void *to, const void *from, int64_t bytes) {
    fc_native(rank)->access.backend->copy(fc_feeder_context(rank), to, from, bytes);
    fc_native_check_accelerator(rank);
}

typedef int sender(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static fc_request *post_send(sender *send, const fc_comm *comm, int to, int tag, fc_data data,
                             int64_t bytes) {
    fc_check_send(comm, to, tag, bytes);
    double start_s = fc_native_mark(comm->rank);
    fc_request *request = request_new(comm, data,
                                      (fc_event){.kind = FC_EVENT_SEND,
                                                 .peer = comm->group->world[to],
                                                 .tag = tag,
                                                 .bytes = bytes,
                                                 .message = ++fc_native(comm->rank)->messages_sent});
    if (is_staged(comm->rank, data, bytes)) {
        request->staged = g_malloc((size_t)bytes);
        copy(comm->rank, request->staged, fc_address(data), bytes);
        data = fc_control(request->staged);
    }
    extent size = extent_of(bytes);
    send(fc_address(data), size.count, size.type, to, tag, comm->group->mpi, &request->mpi);
    extent_clear(&size);
    fc_native_record(comm->rank, &request->event, start_s);
    request->event.kind = FC_EVENT_SENT;
    return request;
}

fc_request *fc_isend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes) {
    return post_send(MPI_Isend, comm, to, tag, data, bytes);
}

fc_request *fc_issend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes) {
    return post_send(MPI_Issend, comm, to, tag, data, bytes);
}

static int source_of(int from) {
    return from == FC_ANY_SOURCE ? MPI_ANY_SOURCE : from;
}

/* The analyser cannot follow a request from the function that starts it to the one that waits for it. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
fc_request *fc_irecv(const fc_comm *comm, int from, int tag, fc_data data, int64_t bytes) {
    fc_check_receive(comm, from, tag, bytes);
    fc_request *request = request_new(comm, data,
                                      (fc_event){.kind = FC_EVENT_RECEIVE,
                                                 .tag = tag,
                                                 .bytes = bytes,
                                                 .post = ++fc_native(comm->rank)->receives_posted});
    fc_native_record(comm->rank, &(fc_event){.kind = FC_EVENT_POST, .post = request->event.post},
                     fc_native_mark(comm->rank));
    if (is_staged(comm->rank, data, bytes)) {
        request->into = fc_address(data);
        request->staged = g_malloc((size_t)bytes);
        data = fc_control(request->staged);
    }
    if (data.fresh && data.base && data.memory == FC_IN_HOST)
        fc_release_pages(data, bytes);
    extent size = extent_of(bytes);
    MPI_Irecv(fc_address(data), size.count, size.type, source_of(from), tag, comm->group->mpi, &request->mpi);
    extent_clear(&size);
    return request;
}

int fc_wait(fc_rank *rank, fc_request *request) {
    int source = FC_ANY_SOURCE;
    if (!request)
        return source;
    if (!request->open)
        fc_misused(rank, FC_WAITS_TWICE);
    if (rank->pending)
        fc_advance_pending(rank, request);
    double start_s = fc_native_mark(rank);
    MPI_Status status = {0};
    if (!request->group) {
        fc_task_done(rank, &request->task, true);
        request->event = fc_task_event(rank, &request->task);
    } else if (fc_native_wait(rank, &request->mpi, &status) != MPI_SUCCESS) {
        fc_native_refuse_truncation(rank, request, request->group->world[status.MPI_SOURCE]);
    }
    if (request->group && request->event.kind == FC_EVENT_RECEIVE) {
        MPI_Count bytes = 0;
        MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
        source = status.MPI_SOURCE;
        request->event.peer = request->group->world[source];
        request->event.bytes = bytes;
        if (request->staged)
            copy(rank, request->into, request->staged, bytes);
    }
    fc_native_record(rank, &request->event, start_s);
    request_free(request);
    return source;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

bool fc_probe(const fc_comm *comm, int from, int tag) {
    fc_check_receive(comm, from, tag, 0);
    int waiting = 0;
    MPI_Iprobe(source_of(from), tag, comm->group->mpi, &waiting, MPI_STATUS_IGNORE);
    return waiting;
}

void fc_wait_for_message(const fc_comm *comm, int from, int tag) {
    fc_check_receive(comm, from, tag, 0);
    double start_s = fc_native_mark(comm->rank);
    MPI_Status status;
    MPI_Probe(source_of(from), tag, comm->group->mpi, &status);
    fc_native_record(comm->rank,
                     &(fc_event){.kind = FC_EVENT_PAUSE,
                                 .peer = comm->group->world[status.MPI_SOURCE],
                                 .unfinished = true},
                     start_s);
}

bool fc_test(fc_rank *rank, fc_request *request) {
    int done = 1;
    if (request && !request->group)
        return fc_task_done(rank, &request->task, false);
    if (request)
        MPI_Request_get_status(request->mpi, &done, MPI_STATUS_IGNORE);
    return done;
}

int fc_wait_any(fc_rank *rank, fc_request *const *requests, int count) {
    for (int i = 0;; i = (i + 1) % count) {
        if (requests[i] && fc_test(rank, requests[i]))
            return i;
        if (i == 0)
            g_thread_yield();
    }
}

enum { EVENT_BATCH = 4096 };

void fc_native_send_events(FILE *events, int to, MPI_Comm mpi) {
    g_autofree fc_event *batch = g_new(fc_event, EVENT_BATCH);
    for (size_t count = EVENT_BATCH; count == EVENT_BATCH;) {
        count = fread(batch, sizeof *batch, EVENT_BATCH, events);
        MPI_Ssend(batch, (int)(count * sizeof *batch), MPI_BYTE, to, FC_TAG_EVENTS, mpi);
    }
}

void fc_native_receive_events(int from, MPI_Comm mpi, void (*take)(fc_event *event, void *context),
                              void *context) {
    g_autofree fc_event *batch = g_new(fc_event, EVENT_BATCH);
    for (int bytes = EVENT_BATCH * sizeof *batch; bytes == EVENT_BATCH * sizeof *batch;) {
        MPI_Status status;
        MPI_Recv(batch, bytes, MPI_BYTE, from, FC_TAG_EVENTS, mpi, &status);
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        for (fc_event *event = batch; event < batch + (size_t)bytes / sizeof *batch; event++) {
            event->name = NULL; /* another process's address */
            take(event, context);
        }
    }
}
