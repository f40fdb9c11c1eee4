/* Kernel calls that a rank hands to its helper thread, which makes them itself or on the accelerator. */
#include "flopcast/shared_kernels.h"
#include "kernels/libraries.h"
#include "validate/native/state.h"

struct fc_helper {
    const fc_accelerator_backend *backend;
    GThreadPool *thread;
    GMutex lock; /* over the `done` of its requests */
    GCond done;
};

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
    fc_helper *helper = owner;
    if (request->context)
        helper->backend->multiply(request->context, &request->call);
    else
        fc_kernel_run(&request->call);
    g_mutex_lock(&helper->lock);
    request->done = true;
    g_cond_signal(&helper->done);
    g_mutex_unlock(&helper->lock);
}

fc_helper *fc_helper_new(const fc_accelerator_backend *backend) {
    fc_helper *helper = g_new(fc_helper, 1);
    *helper = (fc_helper){backend, g_thread_pool_new(work, helper, 1, TRUE, NULL)};
    g_mutex_init(&helper->lock);
    g_cond_init(&helper->done);
    return helper;
}

void fc_helper_free(fc_helper *helper) {
    g_thread_pool_free(helper->thread, FALSE, TRUE);
    g_mutex_clear(&helper->lock);
    g_cond_clear(&helper->done);
    g_free(helper);
}

static bool has_accelerator(const fc_rank *rank) {
    return fc_place_of(rank, rank->world.me).accelerator >= 0;
}

static fc_request *hand_to_helper(fc_rank *rank, const fc_call *call) {
    fc_check_kernel_call(rank, call);
    fc_request *request = fc_native_request_new(&(fc_request){
        .event = fc_call_event(rank->process->kernels, call,
                               has_accelerator(rank) ? FC_EVENT_OFFLOAD : FC_EVENT_KERNEL),
        .call = *call,
        .context = has_accelerator(rank) && call->kernel == &fc_dgemm ? fc_feeder_context(rank) : NULL});
    g_thread_pool_push(fc_native(rank)->helper->thread, request, NULL);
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

/* A real rank's data stays in the host's memory. */
void fc_fetch_to_host(fc_rank *rank, int64_t bytes) {
}

void fc_return_to_accelerator(fc_rank *rank, int64_t bytes) {
}

bool fc_native_offload_done(fc_native_rank *rank, fc_request *request, bool wait) {
    g_mutex_lock(&rank->helper->lock);
    while (wait && !request->done)
        g_cond_wait(&rank->helper->done, &rank->helper->lock);
    bool done = request->done;
    g_mutex_unlock(&rank->helper->lock);
    return done;
}
