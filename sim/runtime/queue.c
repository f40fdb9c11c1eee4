/* Kernel calls that run in order, while their rank goes on. */
#include "runtime/misuse.h"

void fc_queue(fc_rank *rank, const fc_call *call) {
    fc_call_queue *queue = &rank->queue;
    fc_check_kernel_call(rank, call);
    if (!queue->requests)
        queue->requests = g_ptr_array_new();
    g_ptr_array_add(queue->requests, fc_backend_queue(rank, call));
}

int64_t fc_queue_point(const fc_rank *rank) {
    return rank->queue.waited + (rank->queue.requests ? rank->queue.requests->len : 0);
}

void fc_queue_wait(fc_rank *rank, int64_t point) {
    fc_call_queue *queue = &rank->queue;
    if (!queue->requests || point <= queue->waited)
        return;
    guint count = (guint)MIN(point - queue->waited, (int64_t)queue->requests->len);
    for (guint i = 0; i < count; i++)
        fc_wait(rank, queue->requests->pdata[i]);
    g_ptr_array_remove_range(queue->requests, 0, count);
    queue->waited += count;
}
