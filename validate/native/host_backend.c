/* A host thread as an accelerator. It works in the order of issue, which honours every dependency. */
#include "kernels/libraries.h"
#include "validate/native/accelerator.h"

#include <limits.h>
#include <string.h>

typedef struct {
    GThreadPool *worker; /* NULL until there is a stream */
    GMutex lock;
    GCond progress;
    GSList *memory;
} device;

typedef struct {
    device *owner;
    int64_t submitted, done;
    int waiters;
} stream;

typedef struct {
    stream *in;
    fc_operation operation;
    fc_event *timed;
} task;

static void work(void *given, void *owner) {
    g_autofree task *next = given;
    const fc_operation *operation = &next->operation;
    device *self = owner;
    double start_s = fc_native_clock();
    if (operation->kind != FC_LAUNCH)
        memcpy(fc_address(operation->call.c), fc_address(operation->call.a), (size_t)operation->call.m);
    else if (operation->call.kernel)
        fc_kernel_run(&operation->call);
    else
        while (fc_native_clock() < start_s + operation->block_s * (double)operation->geometry.blocks) {
        }
    if (next->timed) {
        next->timed->start_s = start_s;
        next->timed->end_s = fc_native_clock();
    }
    g_mutex_lock(&self->lock);
    if (++next->in->done == next->in->submitted && next->in->waiters > 0)
        g_cond_broadcast(&self->progress);
    g_mutex_unlock(&self->lock);
}

static int count(const char **why) {
    return INT_MAX;
}

static void *open_device(int number, const fc_kernel *const *kernels) {
    device *self = g_new0(device, 1);
    g_mutex_init(&self->lock);
    g_cond_init(&self->progress);
    return self;
}

static char *close_device(void *opened) {
    g_autofree device *self = opened;
    if (self->worker)
        g_thread_pool_free(self->worker, FALSE, TRUE);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->progress);
    g_slist_free_full(self->memory, g_free);
    return NULL;
}

static void *context_new(void *opened, bool own) {
    return opened;
}

static const char *failure(void *context) {
    return NULL;
}

static void *memory(void *context, int64_t bytes, fc_allocation kind) {
    device *self = context;
    char *made = g_malloc((size_t)bytes + FC_CACHE_LINE);
    g_mutex_lock(&self->lock);
    self->memory = g_slist_prepend(self->memory, made);
    g_mutex_unlock(&self->lock);
    return fc_touched_lines(made, bytes);
}

static void ready(void *context, bool with_blas) {
}

/* The caller is the rank's helper thread, which is the accelerator for calls that are in no stream. */
static bool compute(void *context, const fc_call *call) {
    fc_kernel_run(call);
    return true;
}

static void *stream_new(void *context, fc_stream_role role) {
    device *self = context;
    if (!self->worker)
        self->worker = g_thread_pool_new(work, self, 1, TRUE, NULL);
    stream *made = memory(self, sizeof *made, FC_PINNED);
    made->owner = self;
    return made;
}

static void submit(void *into, const fc_operation *operation, fc_event *timed) {
    stream *self = into;
    g_mutex_lock(&self->owner->lock);
    self->submitted++;
    g_mutex_unlock(&self->owner->lock);
    g_thread_pool_push(self->owner->worker, g_memdup2(&(task){self, *operation, timed}, sizeof(task)), NULL);
}

static void follow(void *into, void *other) {
}

static void wait_for(void *awaited) {
    stream *self = awaited;
    g_mutex_lock(&self->owner->lock);
    self->waiters++;
    while (self->done < self->submitted)
        g_cond_wait(&self->owner->progress, &self->owner->lock);
    self->waiters--;
    g_mutex_unlock(&self->owner->lock);
}

static void collect(void *opened) {
}

const fc_accelerator_backend fc_host_backend = {.name = "host",
                                                .serial = true,
                                                .count = count,
                                                .open = open_device,
                                                .close = close_device,
                                                .context_new = context_new,
                                                .failure = failure,
                                                .memory = memory,
                                                .ready = ready,
                                                .compute = compute,
                                                .stream_new = stream_new,
                                                .submit = submit,
                                                .follow = follow,
                                                .wait = wait_for,
                                                .collect = collect};
