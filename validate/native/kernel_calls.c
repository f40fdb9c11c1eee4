/* Kernel calls, on the rank's own thread or on its helper, which also stands in for its accelerator. */
#include "kernels/bodies.h"
#include "validate/native/state.h"

static fc_event event_of(const fc_call *call, fc_event_kind kind) {
    return (fc_event){
        .kind = kind, .kernel = fc_kernel_slot(call->kernel), .m = call->m, .n = call->n, .k = call->k};
}

void fc_compute(fc_rank *rank, const fc_call *call) {
    fc_event event = event_of(call, FC_EVENT_KERNEL);
    double start_s = fc_native_mark(rank);
    fc_kernel_run(call);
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

static void work(void *task, void *owner) {
    fc_request *request = task;
    fc_native_rank *rank = owner;
    fc_kernel_run(&request->call);
    g_mutex_lock(&rank->lock);
    request->done = true;
    g_cond_signal(&rank->offload_done);
    g_mutex_unlock(&rank->lock);
}

void fc_native_helper_start(fc_native_rank *rank) {
    rank->helper = g_thread_pool_new(work, rank, 1, TRUE, NULL);
}

static bool has_accelerator(const fc_rank *rank) {
    return fc_place_of(rank, rank->world.me).accelerator >= 0;
}

static fc_request *hand_to_helper(fc_rank *rank, const fc_call *call) {
    fc_request *request = g_new(fc_request, 1);
    *request = (fc_request){
        .event = event_of(call, has_accelerator(rank) ? FC_EVENT_OFFLOAD : FC_EVENT_KERNEL), .call = *call};
    g_thread_pool_push(fc_native(rank)->helper, request, NULL);
    return request;
}

fc_request *fc_offload(fc_rank *rank, const fc_call *call) {
    if (has_accelerator(rank) && call->m > 0 && call->n > 0)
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

/* The helper works in the host's memory. */
void fc_fetch_to_host(fc_rank *rank, int64_t bytes) {
}

void fc_return_to_accelerator(fc_rank *rank, int64_t bytes) {
}

bool fc_native_offload_done(fc_native_rank *rank, fc_request *request, bool wait) {
    g_mutex_lock(&rank->lock);
    while (wait && !request->done)
        g_cond_wait(&rank->offload_done, &rank->lock);
    bool done = request->done;
    g_mutex_unlock(&rank->lock);
    return done;
}
