/* Real host threads and their streams, on any back end. Waiting for a point waits for all that its stream has
 * been given so far. */
#include "validate/native/rank.h"

struct fc_stream {
    fc_stream_role role;
    fc_feeder *feeder;
    void *context, *handle;
    int64_t entries;
    int64_t submitted; /* under the feeder's lock */
};

typedef struct {
    fc_stream *stream, *other; /* the second for one that follows */
    fc_operation operation;
    fc_event *timed;
} call;

typedef struct {
    void *context;
    GQueue posted; /* of call, for the master */
    GPtrArray *timed;
} client;

struct fc_feeder {
    fc_native_access access;
    void *device;
    GPtrArray *streams;
    bool recording;
    GMutex lock;
    GCond posted, submitted;
    GThread *master; /* that funneled threads leave their calls to */
    GQueue turns;    /* of client */
    int waiters;
    bool closing;
    client clients[];
};

static void make(const call *next) {
    fc_feeder *feeder = next->stream->feeder;
    if (next->other)
        feeder->access.backend->follow(next->stream->handle, next->other->handle);
    else
        feeder->access.backend->submit(next->stream->handle, &next->operation, next->timed);
    g_mutex_lock(&feeder->lock);
    next->stream->submitted++;
    if (feeder->waiters > 0)
        g_cond_broadcast(&feeder->submitted);
    g_mutex_unlock(&feeder->lock);
}

static void *serve(void *owner) {
    fc_feeder *feeder = owner;
    for (;;) {
        g_mutex_lock(&feeder->lock);
        while (!feeder->turns.head && !feeder->closing)
            g_cond_wait(&feeder->posted, &feeder->lock);
        client *turn = g_queue_pop_head(&feeder->turns);
        g_autofree call *next = turn ? g_queue_pop_head(&turn->posted) : NULL;
        if (turn && turn->posted.head)
            g_queue_push_tail(&feeder->turns, turn);
        g_mutex_unlock(&feeder->lock);
        if (!next)
            return NULL;
        make(next);
    }
}

static fc_feeder *feeder_of(fc_rank *rank) {
    fc_native_rank *self = fc_native(rank);
    if (self->feeder)
        return self->feeder;
    fc_feeder *feeder = self->feeder =
        g_malloc0(sizeof *feeder + sizeof(client) * (size_t)self->access.host_threads);
    feeder->access = self->access;
    feeder->device = self->access.backend->open(MAX(fc_place_of(rank, rank->world.me).accelerator, 0),
                                                rank->process->kernels->kernels);
    feeder->streams = g_ptr_array_new_with_free_func(g_free);
    g_mutex_init(&feeder->lock);
    g_cond_init(&feeder->posted);
    g_cond_init(&feeder->submitted);
    for (int thread = 0; thread < self->access.host_threads; thread++)
        feeder->clients[thread].timed = g_ptr_array_new_with_free_func(g_free);
    if (self->access.contexts == FC_FUNNELED)
        feeder->master = g_thread_new("master", serve, feeder);
    return feeder;
}

/* Under MPS threads have their own contexts too, and its server joins them. */
static void *context_for(fc_feeder *feeder, int thread) {
    bool own = thread > 0 && (feeder->access.contexts == FC_SWITCHED || feeder->access.contexts == FC_MPS);
    client *owner = &feeder->clients[own ? thread : 0];
    if (!owner->context)
        owner->context = feeder->access.backend->context_new(feeder->device, own);
    return owner->context;
}

void *fc_feeder_context(fc_rank *rank) {
    return context_for(feeder_of(rank), 0);
}

fc_stream *fc_stream_new(fc_rank *rank, fc_stream_role role) {
    fc_check_stream_role(rank, role);
    fc_feeder *feeder = feeder_of(rank);
    fc_stream *stream = g_new(fc_stream, 1);
    void *context = context_for(feeder, role.thread);
    *stream = (fc_stream){role, feeder, context, feeder->access.backend->stream_new(context, role)};
    g_ptr_array_add(feeder->streams, stream);
    return stream;
}

fc_data fc_stream_bulk(fc_stream *stream, int64_t bytes, bool on_accelerator) {
    void *made = stream->feeder->access.backend->memory(stream->context, bytes,
                                                        on_accelerator ? FC_DEVICE_ONLY : FC_PINNED);
    return (fc_data){made, .memory = on_accelerator ? FC_IN_ACCELERATOR : FC_IN_HOST};
}

static void issue(fc_rank *thread, const call *next) {
    fc_feeder *feeder = next->stream->feeder;
    double start_s = fc_native_mark(thread);
    next->stream->entries++;
    if (feeder->master) {
        client *own = &feeder->clients[fc_native(thread)->thread];
        g_mutex_lock(&feeder->lock);
        if (!own->posted.head)
            g_queue_push_tail(&feeder->turns, own);
        g_queue_push_tail(&own->posted, g_memdup2(next, sizeof *next));
        g_cond_signal(&feeder->posted);
        g_mutex_unlock(&feeder->lock);
    } else {
        make(next);
    }
    fc_native_record(thread, &(fc_event){.kind = FC_EVENT_ISSUE, .tag = next->stream->role.number}, start_s);
}

void fc_enqueue(fc_rank *thread, fc_stream *stream, const fc_operation *operation) {
    fc_event *timed = stream->feeder->recording ? g_new(fc_event, 1) : NULL;
    if (timed) {
        *timed = fc_operation_event(thread->process->kernels, operation, stream->role);
        timed->issued_s = fc_now(thread);
        g_ptr_array_add(stream->feeder->clients[fc_native(thread)->thread].timed, timed);
    }
    issue(thread, &(call){stream, NULL, *operation, timed});
}

static void await_submission(fc_stream *stream, int64_t point) {
    fc_feeder *feeder = stream->feeder;
    point = point == FC_STREAM_END ? stream->entries : point;
    g_mutex_lock(&feeder->lock);
    feeder->waiters++;
    while (stream->submitted < point)
        g_cond_wait(&feeder->submitted, &feeder->lock);
    feeder->waiters--;
    g_mutex_unlock(&feeder->lock);
}

void fc_stream_follow(fc_rank *thread, fc_stream *stream, fc_stream *other, int64_t point) {
    if (other->role.thread != fc_native(thread)->thread)
        await_submission(other, point);
    issue(thread, &(call){stream, other});
}

void fc_stream_wait(fc_rank *thread, fc_stream *stream, int64_t point) {
    double start_s = fc_native_mark(thread);
    await_submission(stream, point);
    stream->feeder->access.backend->wait(stream->handle);
    fc_native_record(thread, &(fc_event){.kind = FC_EVENT_STREAM, .tag = stream->role.number}, start_s);
}

void fc_feeder_begin(fc_native_rank *rank) {
    if (rank->feeder)
        rank->feeder->recording = rank->events != NULL;
}

void fc_feeder_drain(fc_native_rank *rank) {
    for (guint i = 0; rank->feeder && i < rank->feeder->streams->len; i++)
        fc_stream_wait(&rank->common, rank->feeder->streams->pdata[i], FC_STREAM_END);
}

void fc_feeder_record(fc_native_rank *rank) {
    fc_feeder *feeder = rank->feeder;
    if (!feeder || !feeder->recording)
        return;
    feeder->access.backend->collect(feeder->device);
    for (const client *each = feeder->clients; each < feeder->clients + feeder->access.host_threads; each++) {
        for (guint i = 0; i < each->timed->len; i++) {
            fc_event *event = each->timed->pdata[i];
            event->rank = rank->common.id;
            event->name = g_intern_string(event->name); /* it is read after the rank's memory is gone */
            event->start_s = MAX(event->start_s - rank->start_s, 0);
            event->end_s = MAX(event->end_s - rank->start_s, event->start_s);
            fc_event busy = {.kind = FC_EVENT_OCCUPANCY,
                             .rank = event->rank,
                             .start_s = event->start_s,
                             .end_s = event->end_s,
                             .occupancy = 1};
            (void)fwrite((fc_event[]){*event, busy}, sizeof busy, feeder->access.backend->serial ? 2 : 1,
                         rank->events);
        }
    }
    feeder->recording = false;
}

char *fc_feeder_free(fc_native_rank *rank) {
    g_autofree fc_feeder *feeder = g_steal_pointer(&rank->feeder);
    if (!feeder)
        return NULL;
    g_mutex_lock(&feeder->lock);
    feeder->closing = true;
    g_cond_signal(&feeder->posted);
    g_mutex_unlock(&feeder->lock);
    if (feeder->master)
        g_thread_join(feeder->master);
    char *failure = feeder->access.backend->close(feeder->device);
    for (int thread = 0; thread < feeder->access.host_threads; thread++)
        g_ptr_array_unref(feeder->clients[thread].timed);
    g_ptr_array_unref(feeder->streams);
    g_mutex_clear(&feeder->lock);
    g_cond_clear(&feeder->posted);
    g_cond_clear(&feeder->submitted);
    return failure;
}
