/* A real rank's bulk data and kernel calls, which run where their data lies. */
#include "flopcast/shared_kernels.h"
#include "kernels/libraries.h"
#include "validate/native/rank.h"

bool fc_has_accelerator(const fc_rank *rank) {
    return fc_place_of(rank, rank->world.me).accelerator >= 0;
}

/* A rank cannot go on without what its kernels were to compute, such as its pivots. */
void fc_native_check_accelerator(fc_rank *rank) {
    const char *failure = fc_native(rank)->access.backend->failure(fc_feeder_context(rank));
    if (!failure)
        return;
    g_autofree char *message = g_strdup_printf(FC_ACCELERATOR_FAILED, rank->id, failure);
    fc_backend_stop(rank, message);
}

fc_data fc_bulk_in(fc_rank *rank, int64_t bytes, fc_memory memory) {
    if (fc_has_accelerator(rank)) {
        bool resident = memory == FC_IN_ACCELERATOR;
        void *made = fc_native(rank)->access.backend->memory(fc_feeder_context(rank), bytes,
                                                             resident ? FC_MANAGED : FC_PINNED);
        return (fc_data){made, .memory = resident ? FC_IN_ACCELERATOR : FC_IN_HOST};
    }
    return fc_control(fc_touched_lines(fc_alloc(rank, (size_t)bytes + FC_CACHE_LINE), bytes));
}

/* These two move nothing themselves. Managed memory migrates page by page, to whichever side touches it. */
void fc_fetch_to_host(fc_rank *rank, int64_t bytes) {
    rank->fetched = rank->home == FC_IN_ACCELERATOR;
}

void fc_return_to_accelerator(fc_rank *rank, int64_t bytes) {
    rank->fetched = false;
}

/* ---- The helper thread ---- */

struct fc_helper {
    const fc_accelerator_backend *backend;
    GThreadPool *thread;
    GMutex lock; /* over `pending`, and the `done` of its tasks */
    GCond progress;
    int pending;
};

static void perform(const fc_accelerator_backend *backend, fc_task *task) {
    if (task->context)
        task->declined = !backend->compute(task->context, &task->call);
    if (!task->context || task->declined)
        fc_kernel_run(&task->call);
}

static void work(void *given, void *owner) {
    fc_task *task = given;
    fc_helper *helper = owner;
    perform(helper->backend, task);
    task->end_s = fc_native_clock();
    g_mutex_lock(&helper->lock);
    task->done = true;
    helper->pending--;
    g_cond_broadcast(&helper->progress);
    g_mutex_unlock(&helper->lock);
}

fc_helper *fc_helper_new(const fc_accelerator_backend *backend) {
    fc_helper *helper = g_new(fc_helper, 1);
    *helper = (fc_helper){backend, g_thread_pool_new(work, helper, 1, TRUE, NULL)};
    g_mutex_init(&helper->lock);
    g_cond_init(&helper->progress);
    return helper;
}

void fc_helper_free(fc_helper *helper) {
    g_thread_pool_free(helper->thread, FALSE, TRUE);
    g_mutex_clear(&helper->lock);
    g_cond_clear(&helper->progress);
    g_free(helper);
}

static bool is_idle(fc_helper *helper) {
    g_mutex_lock(&helper->lock);
    bool idle = helper->pending == 0;
    g_mutex_unlock(&helper->lock);
    return idle;
}

void fc_task_start(fc_rank *rank, fc_task *task) {
    fc_helper *helper = fc_native(rank)->helper;
    g_mutex_lock(&helper->lock);
    helper->pending++;
    g_mutex_unlock(&helper->lock);
    g_thread_pool_push(helper->thread, task, NULL);
}

bool fc_task_done(fc_rank *rank, fc_task *task, bool wait) {
    fc_helper *helper = fc_native(rank)->helper;
    g_mutex_lock(&helper->lock);
    while (wait && !task->done)
        g_cond_wait(&helper->progress, &helper->lock);
    bool done = task->done;
    g_mutex_unlock(&helper->lock);
    if (done && task->context)
        fc_native_check_accelerator(rank);
    return done;
}

fc_event fc_task_event(const fc_rank *rank, const fc_task *task) {
    fc_event event = fc_call_event(rank->process->kernels, &task->call,
                                   task->context && !task->declined ? FC_EVENT_OFFLOAD : FC_EVENT_KERNEL);
    event.tag = task->declined ? FC_TAG_DECLINED : 0;
    event.queued = task->queued;
    event.activity = task->activity;
    return event;
}

/* ---- Calls that the rank waits for ---- */

/* A GPU is called from this thread, which saves two wake-ups, unless the call has to queue behind others. */
void fc_compute_on_accelerator(fc_rank *rank, const fc_call *call) {
    const fc_native_rank *self = fc_native(rank);
    fc_check_kernel_call(rank, call);
    fc_task task = {*call, fc_feeder_context(rank)};
    double start_s = fc_native_mark(rank);
    if (!self->access.backend->serial && is_idle(self->helper)) {
        perform(self->access.backend, &task);
        task.done = true;
    } else {
        fc_task_start(rank, &task);
    }
    fc_task_done(rank, &task, true);
    fc_event event = fc_task_event(rank, &task);
    fc_native_record(rank, &event, start_s);
}

void fc_compute(fc_rank *rank, const fc_call *call) {
    const fc_job *job = fc_native(rank)->job;
    fc_check_kernel_call(rank, call);
    if (fc_memory_of_call(rank, call) == FC_IN_ACCELERATOR ||
        (job && !rank->fetched && fc_is_staged(job, rank->id, call))) {
        fc_compute_on_accelerator(rank, call);
        return;
    }
    fc_event event = fc_call_event(rank->process->kernels, call, FC_EVENT_KERNEL);
    double start_s = fc_native_mark(rank);
    fc_kernel_run(call);
    fc_native_record(rank, &event, start_s);
}

void fc_backend_overhead(fc_rank *rank, double time_s) {
}

void fc_backend_copy(fc_rank *rank, fc_data to, fc_data from, const fc_copy_shape *shape) {
    const fc_accelerator_backend *backend = fc_native(rank)->access.backend;
    bool on_gpu = MAX(to.memory, from.memory) == FC_IN_ACCELERATOR && backend->copy;
    double start_s = fc_native_mark(rank);
    if (!on_gpu)
        fc_copy_pieces(to, from, shape);
    for (int64_t piece = 0; on_gpu && shape->bytes > 0 && piece < shape->count; piece++)
        backend->copy(fc_feeder_context(rank), fc_address(fc_skip(to, piece * shape->to_stride)),
                      fc_address(fc_skip(from, piece * shape->from_stride)), shape->bytes);
    fc_event event = fc_call_event(rank->process->kernels,
                                   &(fc_call){&fc_copy, shape->bytes * shape->count / fc_doubles(1), 1},
                                   on_gpu ? FC_EVENT_OFFLOAD : FC_EVENT_KERNEL);
    fc_native_record(rank, &event, start_s);
}

const void *fc_ask(fc_rank *rank, const fc_call *call, size_t answer_bytes) {
    fc_native_rank *self = fc_native(rank);
    self->answer = g_realloc(self->answer, answer_bytes);
    fc_call asked = *call;
    asked.c = fc_control(self->answer);
    fc_compute(rank, &asked);
    return self->answer;
}
