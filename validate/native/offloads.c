/* Kernel calls that run while the rank goes on, and sends or waits for messages. */
#include "validate/native/state.h"

static bool can_offload(const fc_rank *rank) {
    return fc_has_accelerator(rank) && !rank->fetched;
}

static fc_request *start(fc_rank *rank, fc_task task) {
    fc_request *request =
        fc_native_request_new(&(fc_request){.event = fc_task_event(rank, &task), .task = task});
    fc_task_start(rank, &request->task);
    return request;
}

static fc_request *hand_to_helper(fc_rank *rank, const fc_call *call) {
    fc_check_kernel_call(rank, call);
    return start(rank, (fc_task){*call, can_offload(rank) ? fc_feeder_context(rank) : NULL});
}

fc_request *fc_backend_queue(fc_rank *rank, const fc_call *call) {
    bool resident = fc_memory_of_call(rank, call) == FC_IN_ACCELERATOR;
    return start(rank, (fc_task){*call, resident ? fc_feeder_context(rank) : NULL, .queued = true,
                                 .activity = rank->activity});
}

double fc_record_hidden(fc_rank *rank, double start_s, double end_s) {
    FC_EACH_POINTER (fc_request, queued, rank->queue.requests) {
        fc_event part = queued->event;
        part.unfinished = true;
        part.start_s = start_s;
        part.end_s = fc_task_done(rank, &queued->task, false)
                         ? MIN(queued->task.end_s - fc_native(rank)->start_s, end_s)
                         : end_s;
        if (part.end_s > start_s)
            fc_native_write(rank, &part);
        start_s = MAX(start_s, part.end_s);
    }
    return start_s;
}

fc_request *fc_offload(fc_rank *rank, const fc_call *call) {
    if (can_offload(rank) && fc_memory_of_call(rank, call) != FC_IN_ACCELERATOR)
        return hand_to_helper(rank, call);
    fc_compute(rank, call);
    return NULL;
}

/* The helper computes, so that MPI stays with the main thread, which naps to leave it the core. */
void fc_wait_watching(fc_rank *rank, fc_request *request, fc_watch *watch) {
    enum { NAP_US = 100 };
    if (fc_poll(watch) && request) {
        fc_event part = request->event;
        part.unfinished = true;
        double start_s = fc_native_mark(rank);
        while (!fc_test(rank, request) && !fc_probe(watch->comm, watch->from, watch->tag))
            g_usleep(NAP_US);
        fc_native_record(rank, &part, start_s);
        fc_poll(watch);
    }
    fc_wait(rank, request);
}

void fc_offload_watching(fc_rank *rank, const fc_call *call, fc_watch *watch) {
    fc_wait_watching(rank, hand_to_helper(rank, call), watch);
}
