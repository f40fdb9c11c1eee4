/* When a task may start: after its stream's earlier work, what it was told to follow, the default stream's
 * rule, and all that is before it in its hardware queue. */
#include "engine/gpu/device.h"

bool fc_counter_await(fc_waiter *waiter) {
    if (!waiter->counter || waiter->counter->value >= waiter->needed)
        return false;
    GList *before = waiter->counter->waiters.tail;
    while (before && ((fc_waiter *)before->data)->needed > waiter->needed)
        before = before->prev;
    waiter->link.data = waiter;
    g_queue_insert_after_link(&waiter->counter->waiters, before, &waiter->link);
    return true;
}

static bool is_free(fc_task *task) {
    if (task->released || task->stream->tasks.head != &task->in_stream ||
        (task->queue && task->queue->head != &task->in_queue))
        return false;
    for (fc_waiter *wait = task->waits; wait < task->waits + G_N_ELEMENTS(task->waits); wait++) {
        if (wait->task || fc_counter_await(wait)) {
            wait->task = task;
            return false;
        }
    }
    return true;
}

/* Starts the task if it may, and then those that it held up in its queue. */
static void release(fc_task *task) {
    while (task && is_free(task)) {
        GQueue *queue = task->queue;
        if (queue)
            g_queue_pop_head_link(queue);
        task->released = true;
        task->start(task);
        task = queue ? g_queue_peek_head(queue) : NULL;
    }
}

static void raise_to(fc_counter *counter, int64_t value, double now_s) {
    counter->value = value;
    while (counter->waiters.head && ((fc_waiter *)counter->waiters.head->data)->needed <= value) {
        fc_waiter *waiter = g_queue_pop_head_link(&counter->waiters)->data;
        if (waiter->task)
            release(g_steal_pointer(&waiter->task));
        else
            fc_request_complete(waiter->request, now_s);
    }
}

static void count_batches(fc_gpu_context *context, double now_s) {
    const fc_task *oldest = g_queue_peek_head(&context->unfinished);
    raise_to(&context->batches_done, oldest ? oldest->batch : context->batch, now_s);
}

/* A copy hears that its stream's kernel has ended only when the kernel's whole batch has. */
static void join_batch(fc_task *task, double now_s) {
    fc_stream *stream = task->stream;
    fc_gpu_context *context = stream->context;
    if (task->kind == FC_ON_SMS) {
        stream->batch = task->batch = context->batch;
        g_queue_push_tail_link(&context->unfinished, &task->in_batch);
    } else if (task->kind == FC_ON_COPY_ENGINE) {
        task->waits[1] = (fc_waiter){.counter = &context->batches_done, .needed = stream->batch + 1};
        stream->batch = -1;
        context->batch++;
        count_batches(context, now_s);
    }
}

/* Later work of these streams waits for the task, so counting their ends is enough. */
static void obey_default_stream(fc_task *task) {
    fc_gpu_context *context = task->stream->context;
    bool is_default = task->stream->role.kind == FC_DEFAULT_STREAM;
    task->waits[0] = is_default
                         ? (fc_waiter){.counter = &context->blocking_done, .needed = context->blocking_issued}
                         : (fc_waiter){.counter = &context->default_done, .needed = context->default_issued};
    context->blocking_issued++;
    context->default_issued += is_default;
}

void fc_task_arrive(fc_task *task) {
    fc_stream *stream = task->stream;
    fc_gpu_context *context = stream->context;
    const fc_scheduler *scheduler = &context->device->model->scheduler;
    double now_s = fc_clock(stream->rank->engine);
    task->order = context->device->arrivals++;
    task->event.issued_s = MAX(task->event.issued_s, now_s);
    if (stream->role.kind != FC_NON_BLOCKING)
        obey_default_stream(task);
    if (scheduler->late_signals)
        join_batch(task, now_s);
    if (task->kind == FC_ON_SMS || task->kind == FC_ON_COPY_ENGINE) {
        int engine = task->kind == FC_ON_SMS ? 0 : 1 + fc_copy_engine_of(task);
        task->queue = &context->queues[engine * scheduler->queues + stream->queue];
        g_queue_push_tail_link(task->queue, &task->in_queue);
    }
    g_queue_push_tail_link(&stream->tasks, &task->in_stream);
    release(task);
    raise_to(&stream->arrived, stream->arrived.value + 1, now_s);
}

void fc_task_end(fc_task *task) {
    fc_stream *stream = task->stream;
    fc_gpu_context *context = stream->context;
    fc_engine *engine = stream->rank->engine;
    task->event.end_s = fc_clock(engine);
    if (task->kind != FC_FOLLOWING)
        fc_observe(&engine->observers, &task->event);
    g_queue_pop_head_link(&stream->tasks);
    if (task->kind == FC_ON_SMS && context->device->model->scheduler.late_signals) {
        g_queue_unlink(&context->unfinished, &task->in_batch);
        count_batches(context, fc_clock(engine));
    }
    if (stream->role.kind != FC_NON_BLOCKING)
        raise_to(&context->blocking_done, context->blocking_done.value + 1, fc_clock(engine));
    if (stream->role.kind == FC_DEFAULT_STREAM)
        raise_to(&context->default_done, context->default_done.value + 1, fc_clock(engine));
    raise_to(&stream->done, stream->done.value + 1, fc_clock(engine));
    release(g_queue_peek_head(&stream->tasks));
    fc_pool_return(&engine->gpus->tasks, task);
}
