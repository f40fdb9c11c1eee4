/* A rank's further host threads. Each has a fiber, a clock and a core of its own. */
#include "engine/core/core.h"

static fc_sim_rank *thread_of(const fc_sim_rank *rank, int number) {
    const fc_job *job = rank->engine->job;
    return &rank->engine->ranks[number * job->ranks + rank->id];
}

void fc_threads_init(fc_engine *engine) {
    for (fc_sim_rank *rank = engine->ranks; rank < engine->ranks + engine->job->ranks; rank++) {
        for (int number = 1; number < fc_host_threads(engine->job); number++) {
            fc_sim_rank *thread = thread_of(rank, number);
            *thread = *rank;
            thread->thread = number;
            fc_draws_restart(thread, -1 - number);
        }
    }
}

void fc_thread_serve(fc_sim_rank *thread) {
    fc_sim_rank *rank = thread_of(thread, 0);
    for (;;) {
        thread->clock_s = thread->engine->now_s;
        rank->body(&thread->common, thread->thread, rank->context);
        fc_catch_up(thread);
        if (--rank->working == 0 && rank->awaited && rank->awaited->event.tag < 0)
            fc_request_complete(rank->awaited, thread->clock_s);
        fc_sleep(thread);
    }
}

void fc_parallel(fc_rank *rank, fc_thread_body *body, void *context) {
    fc_sim_rank *self = fc_sim(rank);
    if (self->thread > 0 || self->working > 0)
        fc_misused(rank, FC_NESTS_THREADS);
    fc_survey_refuse(self, "the loop starts host threads");
    fc_catch_up(self);
    self->body = body;
    self->context = context;
    self->working = fc_host_threads(self->engine->job) - 1;
    for (int number = 1; number <= self->working; number++) {
        thread_of(self, number)->weight = self->weight;
        fc_wake(thread_of(self, number));
    }
    body(rank, 0, context);
    if (self->working == 0)
        return;
    fc_request *joined = fc_request_new(self, FC_EVENT_STREAM);
    joined->event.tag = -1;
    fc_wait(rank, joined);
}
